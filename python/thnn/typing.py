"""The types that kernels take, for annotations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from thnn._runtime import Generator, Tensor

if TYPE_CHECKING:
    from thnn._signatures import Parameter

__all__ = [
    "Any",
    "Array",
    "Flag",
    "Generator",
    "Integer",
    "Integers",
    "Op",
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


class Op(Protocol):
    """A kernel in its `ops` form. Its extension's stub adds the signature of a call."""

    @property
    def __name__(self) -> str: ...
    @property
    def parameters(self) -> tuple[Parameter, ...]: ...
    @property
    def result_shapes(self) -> Callable[..., tuple[tuple[Any, ...], ...]]: ...


Flag: TypeAlias = bool | np.bool_
Integer: TypeAlias = int | np.integer[Any]
Integers: TypeAlias = Sequence[Integer]
Real: TypeAlias = float | np.floating[Any] | Integer
