"""What a tensor can be made from, beyond plain arrays and lists of Python's numbers."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from thnn import _runtime
from thnn._tensors.interop import dtype_index, is_real

if TYPE_CHECKING:
    from numpy.typing import NDArray

_PLAIN_NUMBERS = {int, float, bool}
_MAX_DEPTH = 64  # NumPy's limit on axes; it also ends a list that holds itself
_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")


def lost_meaning(kind: type[NDArray[Any]]) -> str | None:
    """Why the elements alone do not stand for an array of this subclass of ndarray."""
    masked = sys.modules.get("numpy.ma")
    if masked and issubclass(kind, masked.MaskedArray):
        return "is a masked array, whose mask would be lost; pass its filled(value) or compressed()"
    if kind.__array_ufunc__ is not np.ndarray.__array_ufunc__:
        return (
            f"is a {kind.__name__}, which has arithmetic of its own, as for units, and that would "
            "be lost; pass numpy.asarray() of it to use the bare elements"
        )
    return None


def to_array(request: tuple[object, np.dtype[Any] | None, str]) -> NDArray[Any]:
    """The data as an array of the dtype, or of NumPy's choice. The string names it in errors."""
    data, dtype, name = request
    array = np.asarray(_checked(data, dtype, name, 0), dtype)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _is_array(data: Any) -> bool:
    if any(hasattr(data, protocol) for protocol in _ARRAY_PROTOCOLS):
        return True
    try:
        memoryview(data).release()
    except TypeError:
        return False
    return True


def _needs_no_check(items: Any, dtype: np.dtype[Any] | None) -> bool:
    kinds = set(map(type, items)) - _PLAIN_NUMBERS
    if not kinds:
        return True
    if kinds == {np.ndarray}:
        found = {item.dtype for item in items if type(item) is np.ndarray}
    elif all(issubclass(kind, np.generic) for kind in kinds):
        found = set(map(np.dtype, kinds))
    else:
        return False
    # NumPy converts these as tensors do, and none can be out of range.
    return all(x.kind in "biuf" and (dtype is None or _holds(dtype, x)) for x in found)


def _is_number(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iu" or is_real(dtype)


def _holds(target: np.dtype[Any], source: np.dtype[Any]) -> bool:
    return is_real(target) or np.can_cast(source, target)


def _checked(data: Any, dtype: np.dtype[Any] | None, name: str, depth: int) -> Any:
    """The same values in a form from which NumPy loses nothing, and makes no cast of its own."""
    if isinstance(data, np.generic) and _is_number(data.dtype):
        # Unlike Python's numbers, NumPy's may be wrapped where they do not fit.
        return data if dtype is None or is_real(dtype) else int(data)
    if data is None:  # which NumPy takes for NaN
        raise TypeError(f"{name} {'holds' if depth else 'is'} None, which is no number")
    if isinstance(data, int | float | str | bytes | Mapping):
        return data
    if depth > _MAX_DEPTH:
        raise ValueError(f"{name} is nested more than {_MAX_DEPTH} deep")
    if (torch := sys.modules.get("torch")) and isinstance(data, torch.Tensor):
        data = _runtime.copy_tensor(data)  # NumPy would read one that is traced, dual or freed
    if not isinstance(data, list | tuple) and _is_array(data):
        array = np.asanyarray(data)
        if depth and type(array) is np.ndarray and array.ndim == 0 and _is_number(array.dtype):
            return _checked(array[()], dtype, name, depth)
        return _checked_array(array, dtype, name, depth)
    if isinstance(data, list | tuple | range) and _needs_no_check(data, dtype):
        return data
    if hasattr(data, "__len__") and hasattr(data, "__getitem__"):
        return [_checked(item, dtype, name, depth + 1) for item in data]
    return data


def _checked_array(array: NDArray[Any], dtype: np.dtype[Any] | None, name: str, depth: int) -> Any:
    if problem := lost_meaning(type(array)):
        raise TypeError(f"{name} {problem}" if depth == 0 else f"{name} has an item that {problem}")
    if dtype is None or array.dtype.kind in "biu" or array.dtype == dtype:
        return array  # NumPy wraps and rounds integers as tensors do
    if np.can_cast(array.dtype, np.float64):
        return _runtime.copy_tensor(array.astype(np.float64), dtype_index(dtype)).numpy()
    if array.dtype.kind not in "fOSUT":
        raise TypeError(
            f"{name} holds {array.dtype}, whose meaning would be lost in {dtype}; "
            "convert it to real numbers first"
        )
    # Objects, text and long doubles count as numbers, one by one.
    items = [_checked(item, dtype, name, depth + 1) for item in array.flat]
    return np.array(items, dtype).reshape(array.shape)
