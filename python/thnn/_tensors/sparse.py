"""The sparse tensor."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from thnn import _runtime, _tensor
from thnn._runtime import Tensor
from thnn._tensors.interop import device_index, is_real, tensor


class SparseTensor:
    """A tensor in coordinate form: zeros, plus values[j] at the coordinates indices[:, j].

    `indices` has a row for each of the first axes of `shape`, and `values` has the other axes after
    its first. Entries with equal coordinates add up. Tensors are kept, and other data is copied.
    """

    __slots__ = ("indices", "shape", "values")

    def __init__(self, indices: object, values: object, shape: Iterable[int]):
        self.values = values if isinstance(values, Tensor) else tensor(values)
        if not (isinstance(indices, Tensor) and indices.device == self.values.device):
            indices = _runtime.copy_tensor(indices, -1, device_index(self.values.device))
        if is_real(indices.dtype) and indices.numel():
            raise TypeError(f"SparseTensor: indices must hold integers, not {indices.dtype}")
        self.indices = indices if indices.dtype == np.int64 else indices.long()
        self.shape = tuple(map(operator.index, shape))
        self._check_shapes()

    def _check_shapes(self) -> None:
        if any(size < 0 for size in self.shape):
            raise ValueError(f"SparseTensor: shape {list(self.shape)} has a negative size")
        if self.indices.ndim != 2 or not 1 <= self.indices.shape[0] <= len(self.shape):
            raise ValueError(
                f"SparseTensor: indices has shape {list(self.indices.shape)}, "
                f"expected a row for each of the first axes of {list(self.shape)}"
            )
        rows, entries = self.indices.shape
        if self.values.shape != (expected := (entries, *self.shape[rows:])):
            raise ValueError(
                f"SparseTensor: values has shape {list(self.values.shape)}, "
                f"expected {list(expected)}"
            )

    @classmethod
    def from_dense(cls, dense: Tensor) -> Self:
        """The elements that are not 0."""
        return cls(dense.nonzero().t(), dense.masked_select(dense.ne(0)), dense.shape)

    @property
    def nnz(self) -> int:
        """The number of entries."""
        return self.values.shape[0]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    @property
    def device(self) -> str:
        return self.values.device

    def to_dense(self) -> Tensor:
        dense: Tensor = _tensor.to_dense(self)
        return dense

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.indices, self.values, self.shape)

    def __repr__(self) -> str:
        parts = (f"indices={self.indices!r}", f"values={self.values!r}", f"shape={self.shape}")
        lines = (part.replace("\n", "\n" + " " * (part.index("=") + 5)) for part in parts)
        return "SparseTensor(\n" + "".join(f"    {line},\n" for line in lines) + ")"


SparseTensor.__module__ = "thnn"
_runtime.set_sparse_type(SparseTensor)
