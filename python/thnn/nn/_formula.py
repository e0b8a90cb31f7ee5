"""The base of modules that are written in tensor operations, and what they share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import thnn
from thnn._runtime import Tensor
from thnn.nn._arrays import Value, expect_shape, single, table
from thnn.nn._memory import remembered
from thnn.nn._module import Module, Number


class Formula(Module):
    """Defines `_result` and `_gradient`, and keeps only its output's shape between the two."""

    def _result(self, input: Value) -> Value:
        raise NotImplementedError

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        raise NotImplementedError

    def _accumulate(self, input: Value, gradOutput: Value, scale: Number) -> None:
        """Adds to the gradients of the parameters."""

    def update_output(self, input: Value) -> Value:
        output = self._result(input)
        self._thread_workspace.own._shapes = _shapes_of(output)
        return output

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        _expect_shapes(gradOutput, remembered(self, "_shapes"))
        self._accumulate(input, gradOutput, scale)
        return self._gradient(input, gradOutput) if propagate else None


def _shapes_of(value: Value) -> Any:
    return list(map(_shapes_of, value)) if isinstance(value, list) else value.shape


def _expect_shapes(gradient: Value, shapes: Any) -> None:
    if not isinstance(shapes, list):
        expect_shape(single(gradient, "gradOutput"), "gradOutput", shapes)
        return
    for item, own in zip(table(gradient, "gradOutput", len(shapes)), shapes, strict=True):
        if item is not None:
            _expect_shapes(item, own)


def sizes_from(
    owner: Module, sizes: Sequence[int | Sequence[int]], may_infer: bool = False
) -> tuple[int, ...]:
    """A constructor's sizes, which come one by one or in a list."""
    flat = [n for size in sizes for n in (size if isinstance(size, Sequence) else [size])]
    if flat.count(-1) > may_infer or not all(
        hasattr(n, "__index__") and (n > 0 or n == -1) for n in flat
    ):
        expected = "positive integers" + ", or one -1" * may_infer
        raise ValueError(f"{type(owner).__name__}: sizes must be {expected}, but are {flat}")
    return tuple(flat)


def batch_axes(input: Value, sample_rank: int | None) -> int:
    """1 if the input has one axis more than a sample, and otherwise 0."""
    return int(single(input).ndim - 1 == sample_rank)


def shifted(axis: int, by: int) -> int:
    """An axis that counts from the end is the same in a batch."""
    return axis if axis < 0 else axis + by


def zeros_for(value: Value) -> Value:
    if isinstance(value, list):
        return list(map(zeros_for, value))
    return value.new(value).zero_()


def summed_to(gradient: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The gradient of a tensor of that shape, whose axes of size 1 were broadcast."""
    for axis, size in enumerate(shape):
        gradient = gradient.sum(axis, True) if size == 1 else gradient
    return gradient


def pieces(whole: Tensor, axis: int, shapes: Iterable[tuple[int, ...]]) -> list[Tensor]:
    """Undoes the joining of tensors of those shapes."""
    parts, start = [], 0
    for shape in shapes:
        parts.append(whole.narrow(axis, start, shape[axis]))
        start += shape[axis]
    return parts


def slices(tensor: Tensor, axis: int) -> list[Tensor]:
    return [tensor.select(axis, index) for index in range(tensor.size(axis))]


def stacked(gradients: list[Value], axis: int) -> Value:
    """Those of `slices`, of which any may be None."""
    model = next((gradient for gradient in gradients if gradient is not None), None)
    if model is None:
        return None
    return thnn.stack([zeros_for(model) if g is None else g for g in gradients], axis)
