"""What a frozen network runs. A step takes plain values, Blocks or Rows, and may give any."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import Any

import thnn
from thnn import _blocked
from thnn._runtime import FloatTensor, Tensor
from thnn.nn._arrays import Value, single
from thnn.nn._frozen.blocks import LANES, Blocks, Pool, Rows, plain, readable
from thnn.nn._module import Module

# A slope for what is not positive, and then a least and a greatest value.
Activation = tuple[float, float, float]
LINEAR: Activation = 1, -math.inf, math.inf


class Step:
    # Of the layer that it stands for, and the classes of those that were folded in.
    path = label = ""
    absorbed: tuple[str, ...] = ()
    # What a convolution could do in its place.
    activation = LINEAR
    is_sum_of_two = False
    gate = 0  # as the kernel `linear` numbers them

    def run(self, pool: Pool, *inputs: Value) -> Value:
        raise NotImplementedError

    def absorb(self, step: Step) -> bool:
        return False

    def pack(self) -> None:
        """Ends all dependence on the network's weights."""

    def __repr__(self) -> str:
        return " + ".join([self.label, *self.absorbed])

    @property
    def title(self) -> str:
        return f"layer {self.path}, " * bool(self.path) + repr(self)


class OwnStep(Step, Module):
    """A step that runs no module. It is one itself, so that an error names it as any layer."""


@dataclass
class Plan:
    """Value 0 is the input, and each step gives the next."""

    order: list[Step]
    inputs: list[list[int]]
    last_uses: list[list[int]]  # the values that no later step reads
    result: int


class Table(Step):
    def run(self, pool: Pool, *inputs: Value) -> Value:
        return list(map(plain, inputs))


@dataclass(repr=False, eq=False)
class Join(OwnStep):
    axis: int

    def run(self, pool: Pool, *inputs: Value) -> Value:
        if _are_blocks(inputs) and len({x._replace(planes=0).shape for x in inputs}) == 1:
            rank = inputs[0].rank
            is_across_planes = self.axis in (1 - rank % 2, 1 - rank % 2 - rank)
            if is_across_planes and not any(x.planes % LANES for x in inputs[:-1]):
                joined = thnn.cat([x.tensor for x in inputs], 1, out=pool.take())
                return Blocks(joined, sum(x.planes for x in inputs), rank)
        return thnn.cat([single(readable(x), "each output") for x in inputs], self.axis)


@dataclass(repr=False, eq=False)
class AsItIs(Step):
    module: Any

    def run(self, pool: Pool, *inputs: Value) -> Value:
        return self._call(plain(inputs[0]))

    def _call(self, input: Value) -> Value:
        output = self.module.update_output(input)
        self.module.release()
        return output


class Pooled(AsItIs):
    """A layer that only reads its input, and can write its output into the pool."""

    def run(self, pool: Pool, *inputs: Value) -> Value:
        input = readable(inputs[0])
        if type(input) is not FloatTensor:
            return self._call(input)
        output = pool.take()
        return Rows(self._call_into(output, input, input), output)

    def _call_into(self, output: Tensor, input: Value, like: Tensor) -> Value:
        self.module.bind(like)._output = output
        return self._call(input)


class Elementwise(Pooled):
    def run(self, pool: Pool, *inputs: Value) -> Value:
        (input,) = inputs
        if type(input) is Blocks:
            return input._replace(tensor=self._call(input.tensor))
        return super().run(pool, input)


class Sum(AsItIs):
    def run(self, pool: Pool, *inputs: Value) -> Value:
        if len(inputs) > 1 and _are_blocks(inputs) and len({x.shape for x in inputs}) == 1:
            add = functools.partial(thnn.add, out=pool.take())
            return inputs[0]._replace(tensor=functools.reduce(add, [x.tensor for x in inputs]))
        return self._call(list(map(readable, inputs)))


class _OnImages(AsItIs):
    def run(self, pool: Pool, *inputs: Value) -> Value:
        (input,) = inputs
        if type(input) is Blocks and input.rank > 2:
            try:
                return input._replace(tensor=self._on_blocks(input.tensor, pool.take()))
            except (TypeError, ValueError):  # of which the module tells in its own terms
                pass
        return super().run(pool, input)

    def _on_blocks(self, input: Any, output: Any) -> Any:
        raise NotImplementedError


class MaxPooling(_OnImages):
    def _on_blocks(self, input: Any, output: Any) -> Any:
        m = self.module
        _blocked.Floatmax_pool(input, output, m.kH, m.kW, m.dH, m.dW, m.padH, m.padW, m.ceil_mode)
        return output


class Repetition(_OnImages):
    def _on_blocks(self, input: Any, output: Any) -> Any:
        (batch, blocks, height, width, _), factor = input.shape, self.module.scale_factor
        output.resize_(batch, blocks, height * factor, width * factor, LANES)
        target = output.view(batch, blocks, height, factor, width, factor, LANES)
        target.copy_(input.view(batch, blocks, height, 1, width, 1, LANES).expand(target.shape))
        return output


def _are_blocks(values: tuple[Value, ...]) -> bool:
    return all(type(value) is Blocks for value in values)
