"""Makes thnn.Tensor a Python container and number: length, conversions, repr and pickling."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from thnn import _runtime, _tensor
from thnn._runtime import Tensor
from thnn._tensors import indexing, operators
from thnn._tensors.interop import device_index, is_real, torch_function

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _on_host(tensor: Tensor) -> NDArray[Any]:
    if tensor.device != "cpu":
        tensor = _runtime.copy_tensor(tensor, -1, device_index("cpu"))
    return tensor.numpy()


def _length(self: Tensor, /) -> int:
    if self.ndim == 0:
        raise TypeError("a 0-dim tensor has no length")
    return self.shape[0]


def _iterate(self: Tensor, /) -> Iterator[Tensor]:
    return (self.select(0, index) for index in range(_length(self)))


def _contains(self: Tensor, value: Any, /) -> bool:
    return value in _on_host(self)


def _truth(self: Tensor, /) -> bool:
    if self.numel() != 1:
        raise ValueError(
            f"a tensor of shape {list(self.shape)} is neither true nor false: use any() or all()"
        )
    return bool(self.item())


def _as_int(self: Tensor, /) -> int:
    return int(self.item())


def _as_float(self: Tensor, /) -> float:
    return float(self.item())


def _as_index(self: Tensor, /) -> int:
    if self.ndim != 0 or is_real(self.dtype) or self.is_mask:
        raise TypeError("only a 0-dim tensor of integers can stand for an index")
    return int(self.item())


def _tolist(self: Tensor, /) -> Any:
    """The elements as nested lists, or as a number for a 0-dim tensor."""
    return _on_host(self).tolist()


def _reversed_axes(self: Tensor) -> Tensor:
    """A view with the axes in reverse order."""
    return self.permute(tuple(reversed(range(self.ndim))))


def _represent(self: Tensor, /) -> str:
    """NumPy's layout and print options. It shows the shape where the values do not."""
    prefix = f"{self.type()}("
    values = np.array2string(_on_host(self), separator=", ", prefix=prefix, suffix=")")
    hidden = "..." in values or (self.numel() == 0 and self.ndim > 1)
    shape = f", shape={self.shape}" if hidden else ""
    device = "" if self.device == "cpu" else f", device={self.device!r}"
    return f"{prefix}{values}{shape}{device})"


def _format(self: Tensor, spec: str, /) -> str:
    return format(self.item(), spec) if spec else repr(self)


def rebuild(kind: type[Tensor], values: NDArray[Any], device: str) -> Tensor:
    if device != "cpu":
        return _runtime.copy_tensor(values, -1, device_index(device))
    tensor = kind(values)
    return _tensor.ne(tensor, 0, out=tensor) if values.dtype == np.bool_ else tensor


rebuild.__module__ = "thnn._protocols"  # as in every pickle so far


def _reduce(self: Tensor, /) -> tuple[Any, ...]:
    return rebuild, (type(self), _on_host(self), self.device), getattr(self, "__dict__", None)


def install() -> None:
    """Runs once, after the generated methods are in place."""
    members = {
        **operators.operators(),
        "__getitem__": indexing.get_item,
        "__setitem__": indexing.set_item,
        "__len__": _length,
        "__iter__": _iterate,
        "__contains__": _contains,
        "__bool__": _truth,
        "__int__": _as_int,
        "__float__": _as_float,
        "__index__": _as_index,
        "__hash__": object.__hash__,  # by identity, so that a tensor can key an optimiser's state
        "__repr__": _represent,
        "__format__": _format,
        "__reduce__": _reduce,
        "tolist": _tolist,
        "T": property(_reversed_axes),
    }
    for name, member in members.items():
        setattr(Tensor, name, member)
    # Not on the others: torch takes nothing that has it for a size.
    for kind in (_runtime.ByteTensor, _runtime.CudaByteTensor):
        kind.__torch_function__ = property(torch_function)  # type: ignore[union-attr]
