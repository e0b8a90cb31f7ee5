"""Finds a module's kernels, each with the columns that this process can run."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from thnn import _columns, _functional, _runtime, _signatures
from thnn._signatures import Parameter
from thnn._tensors.interop import ELEMENT_TYPES, is_real

_ELEMENTS = {element.name: element for element in ELEMENT_TYPES}


@functools.cache
def dtype_named(name: str) -> np.dtype[Any]:
    dtype: np.dtype[Any] = getattr(_runtime, f"{_ELEMENTS[name].column}Tensor")().dtype
    return dtype


@functools.cache
def precision(dtype: np.dtype[Any]) -> tuple[float, float]:
    """The gap above 1 in this type, and in its arithmetic, which is never narrower than float."""
    gap = 2.0 ** (1 - _ELEMENTS[dtype.name].digits) if is_real(dtype) else 0
    return gap, min(gap, float(np.finfo(np.float32).eps))


class _Parameters(dict[str, Parameter]):
    def __missing__(self, name: str) -> Parameter:
        """The tensors of a list, such as `xs[0]`, have its parameter."""
        if "[" not in name:
            raise KeyError(name)
        return self[name.partition("[")[0]]


class Column(NamedTuple):
    function: Any
    dtype: np.dtype[Any]
    cuda: bool
    parameters: dict[str, Parameter]


class Kernel:
    def __init__(self, op: Any) -> None:
        self.op, self.name, self.marks = op, op.__name__, _signatures.marks(op)

    @functools.cached_property
    def columns(self) -> list[Column]:
        """The first is the reference, in which calls are drawn."""
        usable = map(_column, _columns.usable_columns(self.op))
        return sorted(usable, key=lambda c: (c.cuda, not is_real(c.dtype), -c.dtype.itemsize))

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter]:
        return self.columns[0].parameters

    @functools.cached_property
    def forward(self) -> Kernel | None:
        name = self.marks.get("backward_of")
        return Kernel(getattr(_functional.namespace_of(self.op), name)) if name else None

    @functools.cached_property
    def form(self) -> _functional.Form:
        """Of a backward kernel: its forward kernel, with this one alone."""
        assert self.forward
        return _functional.Form(self.forward.op, [self.op])

    @functools.cached_property
    def axes(self) -> dict[str, bool]:
        """The names that the inputs' marks bind, and whether each axis may be absent."""
        marks = self.marks.get("inputs", ())
        forms = [form for mark in marks for form in (*mark["forms"], *mark.get("otherwise", ()))]
        axes = [axis for form in forms if form["kind"] == "axes" for axis in form.get("axes", ())]
        bound = [name for kind, name in axes if kind in ("named", "optional")]
        return {name: ["optional", name] in axes for name in bound}

    def partner(self, column: Column) -> Column | None:
        """What a column should agree with: its twin on the CPU, or else the next wider type."""
        better = [
            other
            for other in self.columns
            if is_real(other.dtype) == is_real(column.dtype) and other.cuda <= column.cuda
            if other.dtype.itemsize > column.dtype.itemsize
            or (other.dtype == column.dtype and other.cuda != column.cuda)
        ]
        return min(better, key=lambda other: (other.cuda, other.dtype.itemsize), default=None)


def _column(function: Any) -> Column:
    dtype, on_device = dtype_named(_columns.element_of(function)), _columns.is_on_cuda(function)
    return Column(function, dtype, on_device, _Parameters({p.name: p for p in function.parameters}))
