"""Steps that work along the last axis of plain arrays, as a transformer's do."""

from __future__ import annotations

from dataclasses import dataclass

from thnn import _blocked
from thnn.nn._arrays import Value, single
from thnn.nn._frozen.blocks import Pool, Rows, readable
from thnn.nn._frozen.convolution import Convolution
from thnn.nn._frozen.steps import LINEAR, OwnStep, Pooled, Step
from thnn.nn._heads import attention_inputs, attention_mask, by_heads


class Dense(Convolution):
    """A Linear layer, on any rank until it takes over a batch norm."""

    def absorb(self, step: Step) -> bool:
        if self.gate or (isinstance(step, Convolution) and step.ranks != (2,)):
            return False
        if not step.gate or self.activation != LINEAR:
            return super().absorb(step)
        self.gate = step.gate
        return self._absorbed(step)

    def run(self, pool: Pool, *inputs: Value) -> Value:
        input, output = single(readable(inputs[0])), pool.take()
        shape, is_matrix = input.shape, self.ranks == (2,)
        if shape[-1:] != (self.planes,) or (is_matrix and len(shape) != 2):
            expected = f"[{'batch' if is_matrix else '...'}, {self.planes}]"
            raise ValueError(f"input has shape {list(shape)}, expected {expected}")
        addend = single(readable(inputs[1]), "a term") if self.has_addend else None
        settings = self.filters, *self.activation, self.gate
        _blocked.Floatlinear(input, self.weight, self.bias, addend, output, *settings)
        return Rows(output, output)


@dataclass(repr=False, eq=False)
class Argument(OwnStep):
    """The query, key, value or mask of an input whose form shows only when it comes."""

    place: int

    def run(self, pool: Pool, *inputs: Value) -> Value:
        return [*attention_inputs(inputs[0]), None][self.place]


@dataclass(repr=False, eq=False)
class Heads(Pooled):
    """Attention on the projected query, key and value, and any mask."""

    heads: int

    def run(self, pool: Pool, *inputs: Value) -> Value:
        query, *others = map(readable, inputs)
        split = [by_heads(x, self.heads) for x in (query, *others[:2])]
        output = pool.take()
        mask = [attention_mask(x) for x in others[2:] if x is not None]
        return Rows(self._call_into(output, split + mask, query).view(query.shape), output)
