"""A linear layer, with what follows it folded in."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from thnn import _blocked
from thnn._runtime import FloatTensor
from thnn.nn._arrays import Value
from thnn.nn._frozen.blocks import LANES, Blocks, Pool, as_blocks, in_lanes
from thnn.nn._frozen.steps import LINEAR, OwnStep, Step

_NO_WINDOW = 1, 1, 0, 0, 1, 1


@dataclass(repr=False, eq=False)
class Convolution(OwnStep):
    """Until `pack`, the weight is a view of the network's, as [filters, planes, kH, kW]."""

    weight: Any
    bias: Any  # of doubles
    ranks: tuple[int, ...]
    window: tuple[int, ...] = _NO_WINDOW  # strides, paddings and dilations, rows first
    is_depthwise: bool = False
    # Each tap gives a pixel of its own, as in a transposed convolution whose windows just touch.
    spreads: bool = False

    def __post_init__(self) -> None:
        self.filters = len(self.weight)
        self.planes = self.filters if self.is_depthwise else self.weight.shape[1]
        self.scale = np.ones(self.filters)
        self.has_addend, self.activation = False, LINEAR

    def absorb(self, step: Step) -> bool:
        """Takes over a step that is the only reader of this one's result, if it can."""
        if self.activation != LINEAR:
            return False
        if isinstance(step, Convolution):
            is_affine = step.is_depthwise and step.weight[0].size == 1 and step.window == _NO_WINDOW
            fits = step.planes == self.filters and {*step.ranks} <= {*self.ranks}
            if self.has_addend or not (is_affine and fits):
                return False
            factor = step.weight.ravel()
            self.scale, self.bias = self.scale * factor, self.bias * factor + step.bias
            self.ranks = step.ranks
        elif step.activation != LINEAR:
            self.activation = step.activation
        elif step.is_sum_of_two and not (self.has_addend or self.spreads):
            self.has_addend = True
        else:
            return False
        return self._absorbed(step)

    def _absorbed(self, step: Step) -> bool:
        self.absorbed += (step.label.partition("(")[0],)
        return True

    def pack(self) -> None:
        """Makes the weight [blocks, planes, kH, kW, LANES], with each value rounded once."""
        source, blocks = self.weight, -(-self.filters // LANES)
        self.factors = source.shape[2:] if self.spreads else (1, 1)
        if self.spreads:
            taps = [source[:, :, i : i + 1, j : j + 1] for i, j in np.ndindex(self.factors)]
        else:
            taps = [source]
        shape = len(taps) * blocks, *taps[0].shape[1:], LANES
        self.weight = _on_a_cache_line(np.empty(math.prod(shape) + LANES, np.float32), shape)
        for index, block in enumerate(np.moveaxis(self.weight, -1, 1)):
            own = slice(index % blocks * LANES, (index % blocks + 1) * LANES)
            filters = taps[index // blocks][own]
            block[: len(filters)] = filters * self.scale[own, None, None, None]
            block[len(filters) :] = 0
        bias = np.pad(self.bias, (0, -self.filters % LANES)).reshape(blocks, LANES)
        self.bias = FloatTensor(np.tile(bias, (len(taps), 1)))
        del self.scale

    def __getstate__(self) -> Any:
        """A bytearray never goes out of band, so whoever loads it has it to themselves."""
        memory = bytearray(self.weight.data.cast("B")) + bytes(4 * LANES)
        return vars(self) | {"weight": memory}, self.weight.shape

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """Keeps the memory that the pickle was read into, of which a copy would double the peak."""
        vars(self).update(state[0])
        memory = np.frombuffer(self.weight, np.float32)
        self.weight = _on_a_cache_line(memory, state[1])
        self.weight.ravel()[:] = memory[:-LANES]

    def run(self, pool: Pool, *inputs: Value) -> Value:
        input = as_blocks(inputs[0], self.ranks, self.planes, "input")
        addend = None
        if self.has_addend:
            addend = in_lanes(as_blocks(inputs[1], (input.rank,), self.filters, "a term"))
        kernel = _blocked.Floatconvolve_planes if self.is_depthwise else _blocked.Floatconvolve
        image, output = in_lanes(input) if self.is_depthwise else input.tensor, pool.take()
        settings: Any = self.window + self.activation
        try:
            kernel(image, self.weight, self.bias, addend, output, *settings)
        except ValueError:
            # The term is at fault if all is well without it. The kernel gave its shape in blocks.
            kernel(image, self.weight, self.bias, None, output, *settings)
            shape = list(inputs[1].shape)
            raise ValueError(f"a term has shape {shape}, unlike this layer's output") from None
        result = Blocks(output, self.filters, input.rank)
        return self._spread(pool, result) if self.spreads else result

    def _spread(self, pool: Pool, taps: Blocks) -> Blocks:
        (batch, blocks, height, width, _), (down, across) = taps.tensor.shape, self.factors
        blocks //= down * across
        output = pool.take().resize_(batch, blocks, height * down, width * across, LANES)
        source = taps.tensor.view(batch, down, across, blocks, height, width, LANES)
        target = output.view(batch, blocks, height, down, width, across, LANES)
        target.copy_(source.permute(0, 3, 4, 1, 5, 2, 6))
        pool.give_back(taps)
        return taps._replace(tensor=output)


def _on_a_cache_line(memory: Any, shape: tuple[int, ...]) -> Any:
    """A view of all but LANES of the floats."""
    return memory[-memory.ctypes.data % 64 // 4 :][: math.prod(shape)].reshape(shape)
