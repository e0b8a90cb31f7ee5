"""The types that kernels take, for annotations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from thnn._runtime import Generator, Tensor

__all__ = [
    "Any",
    "Array",
    "Flag",
    "Generator",
    "Integer",
    "Integers",
    "Real",
    "Sequence",
    "Sparse",
    "Tensor",
]


class Array(Protocol):
    """A thnn tensor, a NumPy array, a torch tensor or any other array that speaks DLPack."""

    def __dlpack__(self) -> Any: ...


class Sparse(Protocol):
    """A sparse tensor in coordinate form."""

    @property
    def indices(self) -> Array: ...
    @property
    def values(self) -> Array: ...
    @property
    def shape(self) -> Integers: ...


Flag: TypeAlias = bool | np.bool_
Integer: TypeAlias = int | np.integer[Any]
Integers: TypeAlias = Sequence[Integer]
Real: TypeAlias = float | np.floating[Any] | Integer
