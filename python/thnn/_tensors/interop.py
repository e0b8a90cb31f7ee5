"""Conversions between tensors and other libraries' arrays."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from thnn import _runtime, cuda

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class ElementType(NamedTuple):
    """A row of th/THDtypes.h."""

    name: str
    column: str
    cuda_column: str
    kind: str
    digits: int


ELEMENT_TYPES = [ElementType(*row) for row in _runtime.element_types]
_REAL_NAMES = {element.name for element in ELEMENT_TYPES if element.kind == "f"}


def is_real(dtype: np.dtype[Any]) -> bool:
    """NumPy files the bfloat16 of ml_dtypes under "V", with its records."""
    return dtype.kind == "f" or (dtype.kind == "V" and dtype.name in _REAL_NAMES)


def digits_of(tensor: _runtime.Tensor) -> int:
    """How many binary digits its elements have."""
    return ELEMENT_TYPES[dtype_index(tensor.dtype)].digits


def dtype_name(dtype: Any) -> str:
    """NumPy's name for a NumPy or torch dtype, or for anything else that NumPy takes for one."""
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    # NumPy knows the name bfloat16 only once ml_dtypes has been imported.
    is_own = isinstance(dtype, str) and any(dtype == element.name for element in ELEMENT_TYPES)
    return dtype if is_own else str(np.dtype(dtype))


def dtype_index(dtype: Any) -> int:
    """The THDtype of a NumPy or torch dtype."""
    names = [element.name for element in ELEMENT_TYPES]
    name = dtype_name(dtype)
    if name not in names:
        raise TypeError(f"dtype must be one of {', '.join(names)}, not {name}")
    return names.index(name)


def device_index(device: object) -> int:
    """-1 for "cpu", and the ordinal for a CUDA device."""
    return -1 if str(device) == "cpu" else cuda._ordinal(device)


def tensor(data: object, dtype: DTypeLike | None = None) -> _runtime.Tensor:
    """A resizable copy of an array, a nested sequence or a number, on the same device.

    Without `dtype` the element type is the one NumPy would pick, and booleans give a mask.
    """
    if dtype is None:
        return _runtime.copy_tensor(data)
    copy = _runtime.copy_tensor(data, dtype_index(dtype))
    return copy.new().new(copy) if copy.is_mask else copy  # the caller asked for bytes


def convert_like(request: tuple[_runtime.Tensor, Any]) -> object:
    """Hands a result to the library of the given array. It stays a tensor if there is no way."""
    result, like = request
    if hasattr(like, "__array_namespace__"):
        library = like.__array_namespace__()
    else:
        library = sys.modules.get(type(like).__module__.partition(".")[0])
    from_dlpack = getattr(library, "from_dlpack", None)
    return from_dlpack(result) if from_dlpack else result


def torch_function(tensor: _runtime.Tensor) -> Any:
    """Only a mask has __torch_function__, since torch's legacy constructors refuse what has it."""
    if not tensor.is_mask:
        raise AttributeError("__torch_function__")
    return _index_torch


def _index_torch(function: Any, types: object, args: tuple[Any, ...], kwargs: Any = None) -> Any:
    """Lets a mask index a torch tensor."""
    torch = sys.modules["torch"]
    if function not in (torch.Tensor.__getitem__, torch.Tensor.__setitem__):
        return NotImplemented

    def converted(item: Any) -> Any:
        if isinstance(item, tuple | list):
            return (tuple if isinstance(item, tuple) else list)(map(converted, item))
        return torch.from_dlpack(item) if isinstance(item, _runtime.Tensor) else item

    return function(*converted(args))


def convert_array(request: tuple[NDArray[Any], DTypeLike, bool | None]) -> NDArray[Any]:
    """The rest of Tensor.__array__, where it is asked for a cast or a copy."""
    view, dtype, copy = request
    if view.dtype == np.bool_ and dtype is not None and np.dtype(dtype) == np.uint8:
        view = view.view(np.uint8)
    return np.array(view, dtype=dtype, copy=copy)
