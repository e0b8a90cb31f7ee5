"""tensor[key], by NumPy's rules, in terms of views and the indexing operations."""

from __future__ import annotations

import numbers
import warnings
from typing import Any

import numpy as np

from thnn import _runtime, _tensor
from thnn._runtime import Tensor
from thnn._tensors.interop import device_index, dtype_index, is_real
from thnn._tensors.sources import to_array


def _beside(tensor: Tensor, data: object, dtype: int = -1) -> Tensor:
    """`data` as a tensor on the device of `tensor`."""
    if isinstance(data, Tensor) and data.device == tensor.device and dtype < 0:
        return data
    return _runtime.copy_tensor(data, dtype, device_index(tensor.device))


def _is_mask(item: object) -> bool:
    return isinstance(item, Tensor) and item.dtype.char in "B?"


def _convert(tensor: Tensor, item: Any) -> Any:
    """One part of a key as an int, a slice, None, Ellipsis, a mask or an int64 tensor."""
    if item is None or item is Ellipsis or type(item) in (int, slice):
        return item
    if _is_mask(item) and item.ndim and item.device == tensor.device:
        return item
    if isinstance(item, numbers.Integral) and not isinstance(item, bool):
        return int(item)
    if isinstance(item, list | tuple | range):
        item = to_array((item, None if len(item) else np.dtype(np.int64), "the index"))
    if not hasattr(item, "__dlpack__"):
        raise IndexError(
            "an index is an integer, a slice, None, ..., a mask or an array of integers, "
            f"not {type(item).__name__}"
        )
    if isinstance(item, np.ndarray) and item.dtype not in (np.bool_, np.uint8):
        if item.dtype.kind not in "iu":
            raise IndexError(f"an array of indices holds integers, not {item.dtype}")
        if item.dtype == np.uint64:
            item = np.minimum(item, np.iinfo(np.int64).max)  # out of range, not negative
        item = item.astype(np.int64, copy=False)
    index = _beside(tensor, item)
    if is_real(index.dtype):
        raise IndexError(f"an array of indices holds integers, not {index.dtype}")
    if _is_mask(index) and index.ndim == 0:
        raise IndexError("a mask needs at least one axis")
    return index if _is_mask(index) or index.dtype == np.int64 else index.long()


def _parts(tensor: Tensor, key: object) -> list[Any]:
    parts = []
    for item in key if isinstance(key, tuple) else (key,):
        parts.append(part := _convert(tensor, item))
        if _is_mask(part) and not part.is_mask and part.numel() and part.max() > 1:
            warnings.warn(
                "a uint8 index is a mask, but this one holds more than 0 and 1: "
                "convert it to int64 to pick positions, or compare it with 0 to get a mask",
                stacklevel=3,
            )
    return parts


def _slice(view: Tensor, axis: int, part: slice) -> Tensor:
    kept = range(view.shape[axis])[part]
    return view.narrow(
        axis, kept.start if kept else 0, len(kept), kept.step if len(kept) > 1 else 1
    )


def _select(view: Tensor, axis: int, index: int) -> Tensor:
    size = view.shape[axis]
    if not -size <= index < size:
        raise IndexError(f"index {index} is outside an axis of size {size}")
    return view.select(axis, index)


class _Selection:
    """What a key picks: `view`, and then the arrays `indices` along some of its axes."""

    def __init__(self, tensor: Tensor, items: list[Any]):
        if sum(item is Ellipsis for item in items) > 1:
            raise IndexError("an index can hold only one ...")
        named = sum(
            item.ndim if _is_mask(item) else item is not None and item is not Ellipsis
            for item in items
        )
        if named > tensor.ndim:
            raise IndexError(f"the index names {named} axes, but the tensor has {tensor.ndim}")

        self.view = tensor
        self.indices: dict[int, Tensor] = {}
        pickers: list[tuple[int, int]] = []  # each integer's or array's place in the key, and axis
        axis = 0
        for place, item in enumerate(items):
            if item is Ellipsis:
                axis += tensor.ndim - named
            elif item is None:
                self.view = self.view.unsqueeze(axis)
                axis += 1
            elif isinstance(item, slice):
                self.view = _slice(self.view, axis, item)
                axis += 1
            else:
                pickers.append((place, axis))
                axis = self._pick(axis, item)
        # The arrays' axes stay where they were if they stand together, and else come first.
        together = pickers and pickers[-1][0] - pickers[0][0] == len(pickers) - 1
        self.axis = pickers[0][1] if together else 0

    def _pick(self, axis: int, item: int | Tensor) -> int:
        """Returns the next axis."""
        if isinstance(item, int):
            self.view = _select(self.view, axis, item)
            return axis
        if not _is_mask(item):
            self.indices[axis] = item
            return axis + 1
        masked = self.view.shape[axis : axis + item.ndim]
        if item.shape != masked:
            raise IndexError(f"the mask has shape {list(item.shape)}, expected {list(masked)}")
        coordinates = item.nonzero()
        self.indices.update({axis + i: coordinates.select(1, i) for i in range(item.ndim)})
        return axis + item.ndim

    def points(self) -> tuple[Tensor, Tensor, tuple[int, ...]]:
        """The view with the indexed axes side by side from `self.axis` on, a row of coordinates
        for each of them, and the shape of what they pick."""
        rest = [axis for axis in range(self.view.ndim) if axis not in self.indices]
        moved = self.view.permute([*rest[: self.axis], *self.indices, *rest[self.axis :]])
        before, after = moved.shape[: self.axis], moved.shape[self.axis + len(self.indices) :]
        indices = list(self.indices.values())
        if len(indices) == 1:
            return moved, indices[0].flatten().unsqueeze(0), (*before, *indices[0].shape, *after)
        try:
            joint = np.broadcast_shapes(*(index.shape for index in indices))
        except ValueError:
            shapes = " and ".join(str(list(index.shape)) for index in indices)
            raise IndexError(f"indices of shapes {shapes} do not broadcast") from None
        coordinates = _tensor.stack([index.expand(joint).flatten() for index in indices])
        return moved, coordinates, (*before, *joint, *after)


def _is_whole_mask(parts: list[Any], tensor: Tensor) -> bool:
    """Whether the key is one mask, with an element for each of the tensor's."""
    return len(parts) == 1 and _is_mask(parts[0]) and parts[0].shape == tensor.shape


def get_item(self: Tensor, key: Any, /) -> Tensor:
    if type(key) is int and self.ndim:
        return _select(self, 0, key)
    parts = _parts(self, key)
    if _is_whole_mask(parts, self):
        return self.masked_select(parts[0])
    selection = _Selection(self, parts)
    if not selection.indices:
        return self.view(self.shape) if selection.view is self else selection.view
    moved, coordinates, shape = selection.points()
    picked = moved._point_select(selection.axis, coordinates)
    return picked if picked.shape == shape else picked.view(shape)


def set_item(self: Tensor, key: Any, value: Any, /) -> None:
    is_number = isinstance(value, numbers.Number | np.bool_)
    if isinstance(value, bool | np.bool_):
        value = int(value)
    parts = _parts(self, key)
    if is_number and _is_whole_mask(parts, self):
        self.masked_fill_(parts[0], value)
        return
    selection = _Selection(self, parts)
    if not is_number and not (isinstance(value, Tensor) and not selection.indices):
        is_listed = isinstance(value, list | tuple)
        value = _beside(self, value, dtype_index(self.dtype))
        if is_listed and self.is_mask and value.le(1).all():  # as the numbers would, one by one
            value = value.ne(0)
    if not selection.indices:
        (selection.view.fill_ if is_number else selection.view.copy_)(value)
        return
    moved, coordinates, shape = selection.points()
    axis = selection.axis
    if is_number:
        moved._point_fill_(axis, coordinates, value)
    else:
        rows, count = coordinates.shape
        slices = (*moved.shape[:axis], count, *moved.shape[axis + rows :])
        moved._point_copy_(axis, coordinates, value.expand(shape).reshape(slices))
