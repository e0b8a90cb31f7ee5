"""Python's operators, in terms of the generated methods and functions."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from thnn import _runtime, _tensor
from thnn._runtime import Tensor
from thnn._tensors.interop import is_real
from thnn._tensors.sparse import SparseTensor

Operation = Callable[[Any, Any], Any]

_REALS = (_runtime.FloatTensor, _runtime.DoubleTensor)

# The operator, and the operation behind it.
_COMMUTATIVE = {
    "add": "add",
    "mul": "mul",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
}
_ORDERED = {"sub": "sub", "floordiv": "floor_divide", "mod": "remainder", "pow": "pow"}
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


def _operator(operation: Operation) -> Operation:
    """Leaves foreign operands to their own class. A number or an array gets the call's error."""

    def operator(self: Tensor, other: Any, /) -> Any:
        try:
            return operation(self, other)
        except TypeError:
            if isinstance(other, numbers.Number | np.generic | SparseTensor) or hasattr(
                other, "__dlpack__"
            ):
                raise
            return NotImplemented

    return operator


def _reflected(function: Operation) -> Operation:
    return _operator(lambda self, other: function(other, self))


def _holds_integers(tensor: Tensor) -> bool:
    return not isinstance(tensor, _REALS) and not is_real(tensor.dtype)


def _as_double(operand: Any) -> Any:
    return _runtime.from_dlpack(operand).double() if hasattr(operand, "__dlpack__") else operand


def _divide(self: Tensor, other: Any) -> Any:
    return self.double().div(_as_double(other)) if _holds_integers(self) else self.div(other)


def _divide_reflected(self: Tensor, other: Any) -> Any:
    if _holds_integers(self):
        self, other = self.double(), _as_double(other)
    return _tensor.div(other, self)


def _divide_in_place(self: Tensor, other: Any, /) -> Any:
    if _holds_integers(self):
        raise TypeError(f"/= cannot store a quotient in {self.dtype}: use //= or div_")
    return self.div_(other)


def _invert(self: Tensor, /) -> Any:
    # Bytes are masks, and a mask with its bits flipped would be true everywhere.
    return self.eq(0) if self.dtype == "uint8" else self.bitwise_xor(-1)


def _subtract_reflected(self: Tensor, other: Any) -> Any:
    # `1 - mask` is how Torch7 inverts one. As bytes, it would pick positions 0 and 1 of an array.
    is_inversion = self.is_mask and isinstance(other, int) and other == 1
    return self.eq(0) if is_inversion else _tensor.sub(other, self)


def operators() -> dict[str, object]:
    table: dict[str, object] = {
        "__truediv__": _operator(_divide),
        "__rtruediv__": _operator(_divide_reflected),
        "__itruediv__": _divide_in_place,
        "__matmul__": _operator(Tensor.matmul),
        "__rmatmul__": _reflected(_tensor.matmul),
        "__neg__": Tensor.neg,
        "__abs__": Tensor.abs,
        "__pos__": Tensor.clone,
        "__invert__": _invert,
        # Above NumPy's scalars, so that they leave `scalar * tensor` to us, and below its arrays.
        "__array_priority__": -1.0,
    }
    for symbol, name in (_COMMUTATIVE | _ORDERED).items():
        table[f"__{symbol}__"] = _operator(getattr(Tensor, name))
        table[f"__i{symbol}__"] = _operator(getattr(Tensor, f"{name}_"))
        table[f"__r{symbol}__"] = (
            _reflected(getattr(_tensor, name)) if symbol in _ORDERED else table[f"__{symbol}__"]
        )
    table["__rsub__"] = _operator(_subtract_reflected)
    for name in _COMPARISONS:
        table[f"__{name}__"] = _operator(getattr(Tensor, name))
    return table
