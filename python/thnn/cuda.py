"""CUDA devices, streams and tensor classes. Importing this needs no driver."""

from __future__ import annotations

import contextlib
import functools
import operator
import os
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from thnn import _runtime
from thnn._extensions import import_if_built
from thnn._runtime import CudaBFloat16Tensor as BFloat16Tensor
from thnn._runtime import CudaByteTensor as ByteTensor
from thnn._runtime import CudaCharTensor as CharTensor
from thnn._runtime import CudaDoubleTensor as DoubleTensor
from thnn._runtime import CudaFloatTensor as FloatTensor
from thnn._runtime import CudaHalfTensor as HalfTensor
from thnn._runtime import CudaIntTensor as IntTensor
from thnn._runtime import CudaLongTensor as LongTensor
from thnn._runtime import CudaShortTensor as ShortTensor

__all__ = [
    "BFloat16Tensor",
    "ByteTensor",
    "CharTensor",
    "DoubleTensor",
    "FloatTensor",
    "HalfTensor",
    "IntTensor",
    "LongTensor",
    "ShortTensor",
    "current_device",
    "current_stream",
    "device",
    "device_count",
    "empty_cache",
    "is_available",
    "set_device",
    "stream",
    "synchronize",
]

_LEGACY_STREAM = 1  # cudaStreamLegacy, another name for stream 0


def is_available() -> bool:
    """Whether this is a CUDA build and finds a device. If not, current_device() says why."""
    return device_count() > 0


def device_count() -> int:
    try:
        return _load()
    except RuntimeError:
        return 0


def current_device() -> int:
    """The device on which the calling thread makes new tensors."""
    return _ordinal(None)


def set_device(device: object) -> None:
    """`device` is an ordinal, "cuda:N", or a torch.device."""
    _runtime.cuda_set_device(_ordinal(device))


@contextlib.contextmanager
def device(device: object) -> Iterator[None]:
    """Makes a device current inside a `with` block."""
    previous = current_device()
    set_device(device)
    try:
        yield
    finally:
        set_device(previous)


def current_stream(device: object = None) -> int:
    """The calling thread's cudaStream_t; 0 is the default stream."""
    return _runtime.cuda_get_stream(_ordinal(device))


@contextlib.contextmanager
def stream(stream: object, device: object = None) -> Iterator[None]:
    """Runs the calls inside a `with` block on a stream: torch's, CuPy's, or a cudaStream_t.

    The stream first waits for earlier calls, and later calls wait for it. The host never waits.
    """
    handle, own_device = _identify(stream)
    ordinal = _ordinal(own_device if device is None else device)
    previous = _runtime.cuda_get_stream(ordinal)
    was_chosen = _runtime.cuda_set_stream(ordinal, handle, True)
    try:
        yield
    finally:
        _runtime.cuda_set_stream(ordinal, previous, was_chosen)


def synchronize(device: object = None) -> None:
    """Waits for the current stream, and raises for a bad index that a kernel has met."""
    _runtime.cuda_synchronize(_ordinal(device))


def empty_cache() -> None:
    """Returns the unused memory of the current device's pool to the driver."""
    _runtime.cuda_release_memory(current_device())


@functools.cache
def _load() -> int:
    """The number of devices. A failure is not cached: another extension may bring the backend."""
    try:
        built = import_if_built("_THCUNN") is not None
    except ImportError as error:
        raise RuntimeError(f"CUDA is not available: {error}") from error
    try:
        count = _runtime.cuda_device_count()
    except RuntimeError as error:
        reason = error if built else "this thnn was built without --config=cuda"
        raise RuntimeError(f"CUDA is not available: {reason}") from None
    if library := _find_cublas():
        _runtime.cuda_set_blas_library(library)
    return count


def _extension(name: str) -> ModuleType:
    """Imports a CUDA extension, or raises a RuntimeError that says why CUDA cannot be used."""
    _load()
    module = import_if_built(name)
    if module is None:
        raise RuntimeError(f"CUDA is not available: this thnn was built without thnn.{name}")
    return module


def _find_cublas() -> str | None:
    """The library of the nvidia-cublas package. Without one, the system's is used."""
    for folder in sys.path:
        for package in ("cu13", "cublas"):
            library = os.path.join(folder, "nvidia", package, "lib", "libcublas.so.13")
            if os.path.exists(library):
                return os.path.abspath(library)
    return None


def _ordinal(device: Any) -> int:
    """Loads the backend, and checks a device. None and "cuda" are the current one."""
    if hasattr(device, "__index__") and not isinstance(device, bool):
        ordinal = operator.index(device)
    elif device is None or str(device) == "cuda":
        _load()
        return _runtime.cuda_get_device()
    elif str(device).startswith("cuda:") and str(device)[5:].isdecimal():
        ordinal = int(str(device)[5:])
    else:
        raise ValueError(f"a CUDA device is an ordinal, 'cuda' or 'cuda:N', not {device!r}")
    if not 0 <= ordinal < _load():
        raise ValueError(f"there is no CUDA device {ordinal}; the last is {_load() - 1}")
    return ordinal


def _identify(stream: Any) -> tuple[int, int | None]:
    """The handle of a stream, and its device if it knows."""
    if hasattr(stream, "cuda_stream"):  # torch
        handle, ordinal = stream.cuda_stream, stream.device_index
    elif hasattr(stream, "ptr"):  # CuPy, whose default streams are on device -1
        handle, ordinal = stream.ptr, getattr(stream, "device_id", -1)
    elif hasattr(stream, "__cuda_stream__"):
        handle, ordinal = stream.__cuda_stream__()[1], -1
    else:
        handle, ordinal = stream, -1
    if not isinstance(handle, int) or isinstance(handle, bool) or not 0 <= handle < 2**64:
        raise TypeError(f"stream must be a stream of torch or CuPy, or a handle, not {stream!r}")
    return (0 if handle == _LEGACY_STREAM else handle), (ordinal if ordinal >= 0 else None)


def _stream_of_library(array: Any) -> int | None:
    """For the runtime: the current stream of a DLPack array's library, if that has the notion."""
    cupy = sys.modules.get("cupy")
    if cupy is None or not isinstance(array, cupy.ndarray):
        return None
    return _identify(cupy.cuda.get_current_stream(array.device.id))[0]


def _allocate_like(request: tuple[Any, tuple[int, ...], str]) -> Any:
    """For the runtime: an empty array of this shape and dtype from the library of `like`."""
    like, shape, dtype = request
    if hasattr(like, "new_empty"):
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
    with like.device:
        return sys.modules["cupy"].empty(shape, dtype)


def _as_booleans(array: Any) -> Any:
    """For the runtime: a boolean view of a uint8 array that `_allocate_like` made."""
    return array.view(sys.modules["torch"].bool if hasattr(array, "new_empty") else "bool")
