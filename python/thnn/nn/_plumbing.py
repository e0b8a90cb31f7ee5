"""Modules that need no kernel of their own."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar, Self

import thnn
from thnn._runtime import Tensor
from thnn.nn._arrays import Value, add_up, expect_rank, expect_shape, single, table
from thnn.nn._formula import sizes_from
from thnn.nn._kernel_caller import Declared
from thnn.nn._memory import go_back_from, remembered
from thnn.nn._module import Module, Number


class Identity(Module):
    """Passes its input on."""

    def update_output(self, input: Value) -> Value:
        return input

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        return gradOutput


class CAddTable(Declared, Module):
    """Adds up a list of arrays of one shape. `inplace` is accepted, and changes nothing."""

    inplace: bool = False
    spares_output = True

    def update_output(self, input: Value) -> Value:
        terms = [single(term, "each term") for term in table(input, "input")]
        if len(terms) == 1:
            return thnn.mul(terms[0], 1, out=self.buffer("output", terms[0]))
        return add_up(terms, self.buffer, "output")

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        expect_shape(single(gradOutput, "gradOutput"), "gradOutput", table(input, "input")[0].shape)
        return [gradOutput] * len(input)


class View(Module):
    """Reshapes each sample. One size may be -1.

    An input with a multiple of the elements that the sizes ask for is a batch. Where that is
    ambiguous (a size of -1, or a batch of one), `set_num_input_dims` gives the rank of a sample.
    """

    num_input_dims: int | None = None

    def __init__(self, *sizes: int | Sequence[int]) -> None:
        self.sizes = sizes_from(self, sizes, may_infer=True)

    def set_num_input_dims(self, count: int) -> Self:
        self.num_input_dims = count
        return self

    def _output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        rank = self.num_input_dims
        split = 0 if rank is None else max(len(shape) - rank, 0)
        multiple, rest = divmod(math.prod(shape[split:]), abs(math.prod(self.sizes)))
        if rest:
            raise ValueError(f"input has shape {list(shape)}, which does not divide into samples")
        batch, sizes = math.prod(shape[:split]), self.sizes
        if -1 in sizes:
            sizes = tuple(multiple if size == -1 else size for size in sizes)
        else:
            batch *= multiple
        return sizes if batch == 1 and split == 0 else (batch, *sizes)

    def update_output(self, input: Value) -> Value:
        return input.reshape(self._output_shape(single(input).shape))

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        expected = self._output_shape(single(input).shape)
        expect_shape(single(gradOutput, "gradOutput"), "gradOutput", expected)
        return gradOutput.reshape(input.shape)

    def __repr__(self) -> str:
        rank = "" if self.num_input_dims is None else f".set_num_input_dims({self.num_input_dims})"
        return f"View({', '.join(map(str, self.sizes))}){rank}"


class _Dropping(Declared, Module):
    p: Number = 0.5
    v1 = stochasticInference = False

    def __post_init__(self) -> None:
        if not 0 <= self.p < 1:
            name = type(self).__name__
            raise ValueError(f"{name}: p must be at least 0 and below 1, but is {self.p}")

    def _noise_shape(self, input: Tensor) -> tuple[int, ...]:
        return input.shape

    def _draw(self, input: Tensor) -> None:
        memory, keep = self._thread_workspace.own, 1 - self.p
        memory._factor, memory.went_back_from = keep if self.v1 else 1, None
        if self.p > 0 and (self.is_training or self.stochasticInference):
            noise = self.buffer("noise", input).resize_(self._noise_shape(input)).bernoulli_(keep)
            memory._factor = noise if self.v1 else noise.mul_(1 / keep)

    def _scaled(self, tensor: Tensor, result: Tensor) -> Tensor:
        factor: Tensor | Number = self._thread_workspace.own._factor
        if not isinstance(factor, Tensor) and factor == 1:
            return tensor
        return thnn.mul(tensor, factor, out=result)

    def update_output(self, input: Value) -> Value:
        self._draw(single(input))
        return self._scaled(input, self.buffer("output", input))

    def overwrite(self, input: Value) -> Value:
        self._draw(single(input))
        return self._scaled(input, input)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        is_random = isinstance(remembered(self, "_factor"), Tensor)
        go_back_from(self._thread_workspace.own, input, is_random)
        expect_shape(single(gradOutput, "gradOutput"), "gradOutput", single(input).shape)
        return self._scaled(gradOutput, self.buffer("gradInput", gradOutput))


class Dropout(_Dropping):
    """In training, zeroes each element with probability `p`, and scales the rest to make up for it.

    With `v1` evaluation does the scaling instead. `stochasticInference` drops in evaluation too.
    """

    v1: bool = False
    inplace: bool = False
    stochasticInference: bool = False


class SpatialDropout(_Dropping):
    """In training, zeroes each plane with probability `p`. Evaluation scales by 1 - p."""

    stochasticInference: bool = False
    v1 = True
    _plane_rank: ClassVar[int] = 2

    def _noise_shape(self, input: Tensor) -> tuple[int, ...]:
        rank = self._plane_rank
        expect_rank(input, rank + 1, rank + 2)
        return input.shape[:-rank] + (1,) * rank


class VolumetricDropout(SpatialDropout):
    """SpatialDropout for [batch,] planes, time, height, width."""

    _plane_rank = 3
