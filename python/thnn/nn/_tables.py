"""Modules that take or give lists."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import thnn
from thnn._runtime import Tensor
from thnn.nn._arrays import Value, as_indices, expect_rank, expect_shape, table, tensors_in
from thnn.nn._formula import (
    Formula,
    batch_axes,
    pieces,
    shifted,
    slices,
    stacked,
    summed_to,
    zeros_for,
)
from thnn.nn._kernel_caller import Declared


def _terms(input: Value, count: int | None = None) -> list[Tensor]:
    """All in the shape of the first. As in Torch7, they need only have as many elements."""
    first, *others = tensors_in(input, count)
    for term in others:
        if term.numel() != first.numel():
            expect_shape(term, "a term", first.shape)
    return [first, *(term.reshape(first.shape) for term in others)]


class JoinTable(Declared, Formula):
    """Joins a list of arrays along an axis: that of a sample, if `nInputDims` gives its rank."""

    dimension: int
    nInputDims: int | None = None
    spares_output = True

    def _axis(self, input: Value) -> int:
        return shifted(self.dimension, batch_axes(tensors_in(input)[0], self.nInputDims))

    def _result(self, input: Value) -> Value:
        axis = self._axis(input)
        return thnn.cat(input, axis, out=self.buffer("output", input[0]))

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return pieces(gradOutput, self._axis(input), [item.shape for item in input])


class SplitTable(Declared, Formula):
    """The list of slices along an axis: that of a sample, if `nInputDims` gives its rank."""

    dimension: int
    nInputDims: int | None = None

    def _axis(self, input: Value) -> int:
        return shifted(self.dimension, batch_axes(input, self.nInputDims))

    def _result(self, input: Value) -> Value:
        return slices(input, self._axis(input))

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return stacked(gradOutput, self._axis(input))


class _Choosing(Formula):
    regroups = True

    def _place(self, count: int) -> int | slice:
        raise NotImplementedError

    def _result(self, input: Value) -> Value:
        return input[self._place(len(table(input, "input")))]

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        gradients = zeros_for(input)
        gradients[self._place(len(input))] = gradOutput
        return gradients


class SelectTable(Declared, _Choosing):
    """One item of a list."""

    index: int

    def _place(self, count: int) -> int:
        if not -count <= self.index < count:
            raise IndexError(f"input has only {count} items")
        return self.index


class NarrowTable(Declared, _Choosing):
    """`length` items of a list, from `offset` on."""

    offset: int
    length: int = 1

    def _place(self, count: int) -> slice:
        if not 0 <= self.offset < self.offset + self.length <= count:
            raise IndexError(f"input has {count} items")
        return slice(self.offset, self.offset + self.length)


class FlattenTable(Formula):
    """The arrays in nested lists, as one list."""

    def _result(self, input: Value) -> Value:
        items = table(input, "input")
        return [x for item in items for x in (self._result(item) if type(item) is list else [item])]

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return _nested_like(input, iter(gradOutput))


def _nested_like(model: Value, leaves: Iterator[Value]) -> Value:
    return [_nested_like(item, leaves) for item in model] if type(model) is list else next(leaves)


class _Combining(Formula):
    def _term_gradients(self, terms: list[Tensor], gradOutput: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        gradients = self._term_gradients(_terms(input), gradOutput)
        return [gradient.reshape(x.shape) for gradient, x in zip(gradients, input, strict=True)]


class CSubTable(_Combining):
    """The first of two arrays less the second."""

    def _result(self, input: Value) -> Value:
        first, second = _terms(input, 2)
        return first.sub(second)

    def _term_gradients(self, terms: list[Tensor], gradOutput: Tensor) -> list[Tensor]:
        return [gradOutput, gradOutput.neg()]


class CDivTable(_Combining):
    """The first of two arrays over the second."""

    def _result(self, input: Value) -> Value:
        first, second = _terms(input, 2)
        return first.div(second)

    def _term_gradients(self, terms: list[Tensor], gradOutput: Tensor) -> list[Tensor]:
        first = gradOutput.div(terms[1])
        return [first, self._result(terms).mul_(first).neg_()]


class CMulTable(_Combining):
    """The product of a list of arrays, element by element."""

    def _result(self, input: Value) -> Value:
        return functools.reduce(thnn.mul, _terms(input))

    def _term_gradients(self, terms: list[Tensor], gradOutput: Tensor) -> list[Tensor]:
        return [self._result([gradOutput, *terms[:i], *terms[i + 1 :]]) for i in range(len(terms))]


class _Extreme(_Combining):
    def _term_gradients(self, terms: list[Tensor], gradOutput: Tensor) -> list[Tensor]:
        best, gradients = self._result(terms), []
        for term in terms:
            gradients.append(gradOutput.masked_fill(term.ne(best), 0))
            gradOutput = gradOutput.masked_fill(term.eq(best), 0)
        return gradients


class CMaxTable(_Extreme):
    """The largest of a list of arrays, element by element. The first of equals has the gradient."""

    def _result(self, input: Value) -> Value:
        return functools.reduce(thnn.maximum, _terms(input))


class CMinTable(_Extreme):
    """CMaxTable, for the smallest."""

    def _result(self, input: Value) -> Value:
        return functools.reduce(thnn.minimum, _terms(input))


class MM(Declared, Formula):
    """The product of two matrices, or of two batches of them, either of which may be transposed."""

    transA: bool = False
    transB: bool = False

    def _oriented(self, pair: Value) -> list[Tensor]:
        a, b = tensors_in(pair, 2)
        expect_shape(b, "the second input", (*expect_rank(a, 2, 3).shape[:-2], *b.shape[-2:]))
        return [x.transpose(-1, -2) if t else x for x, t in [(a, self.transA), (b, self.transB)]]

    def _result(self, input: Value) -> Value:
        a, b = self._oriented(input)
        return a.matmul(b)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        a, b = (x.transpose(-1, -2) for x in self._oriented(input))
        return self._oriented([gradOutput.matmul(b), a.matmul(gradOutput)])


class Index(Declared, Formula):
    """Takes [array, indices], and gives those slices of an axis. The indices get no gradient."""

    dimension: int

    def _result(self, input: Value) -> Value:
        values, indices = tensors_in(input, 2)
        return values.index_select(self.dimension, as_indices(indices, "the second input"))

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        indices = as_indices(input[1], "the second input")
        return [zeros_for(input[0]).index_add_(self.dimension, indices, gradOutput), None]


class MixtureTable(Declared, Formula):
    """Takes [gates, experts], and sums the experts times their gates, a vector or a batch of them.

    The experts are a list, or the slices along `dim`, which by default is the gates' last axis.
    """

    dim: int | None = None

    def _aligned(self, input: Value) -> tuple[Tensor, Tensor, int]:
        """The gates in a shape that broadcasts, the experts as one array, and their axis."""
        gates, experts = table(input, "input", 2)
        batch = expect_rank(gates, 1, 2).ndim - 1
        axis = batch if self.dim is None else self.dim
        if isinstance(experts, list):
            experts = thnn.stack(tensors_in(experts), axis)
        expect_shape(gates, "the first input", (*experts.shape[:batch], experts.size(axis)))
        shape = [*gates.shape[:batch]] + [1] * (experts.ndim - batch)
        shape[axis] = gates.shape[-1]
        return gates.reshape(shape), experts, axis

    def _result(self, input: Value) -> Value:
        gates, experts, axis = self._aligned(input)
        return experts.mul(gates).sum(axis)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        gates, experts, axis = self._aligned(input)
        incoming = gradOutput.unsqueeze(axis)
        ofGates = summed_to(experts.mul(incoming), gates.shape).reshape(input[0].shape)
        ofExperts = incoming.mul(gates)
        return [ofGates, slices(ofExperts, axis) if isinstance(input[1], list) else ofExperts]
