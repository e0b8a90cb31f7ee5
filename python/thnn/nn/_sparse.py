"""Layers whose input is indices. Without `doGradInput`, `backward` returns None for it."""

from __future__ import annotations

import contextlib
import os
import threading
from dataclasses import InitVar
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

import thnn
from thnn._backends import type2backend
from thnn._runtime import FloatTensor, Tensor
from thnn.nn._arrays import (
    Value,
    as_indices,
    converted,
    expect_rank,
    expect_shape,
    from_any,
    single,
    table,
)
from thnn.nn._layer import Layer, _Weighted, uniform_bound
from thnn.nn._module import Number

_BIAS_SCALE = 1e-6

# `maxNorm` writes the weight in evaluation too, and two threads must not both shrink a row.
_shrinking = threading.Lock()
os.register_at_fork(
    before=_shrinking.acquire, after_in_parent=_shrinking.release, after_in_child=_shrinking.release
)


class _Embedding(Layer):
    nIndex: int
    nOutput: int
    scaleGradByFreq = False

    def __post_init__(self) -> None:
        self.add_parameter("weight", [self.nIndex, self.nOutput])
        self._reset_own(None)

    def _reset_own(self, stdv: Number | None) -> None:
        self.stored_tensor("weight").normal_(0, 1 if stdv is None else stdv)

    def scale_grad_by_freq(self) -> Self:
        """Divides each row's gradient by how often the input names the row."""
        self.scaleGradByFreq = True
        return self


class LookupTable(_Embedding):
    """The rows of `weight` at a vector or a matrix of indices, counted from 0.

    The row `paddingValue` gets no gradient. With `maxNorm`, longer rows shrink to it when used.
    """

    renames: ClassVar = {"idx": "_rows"}
    paddingValue: int = -1
    maxNorm: Number | None = None
    normType: Number = 2

    def update_output(self, input: Value) -> Value:
        rows = expect_rank(as_indices(input, "input"), 1, 2)
        memory, flat = self.bind(rows), rows.reshape(rows.numel())
        weight = self.stored_tensor("weight")
        with contextlib.nullcontext() if self.maxNorm is None else _shrinking:
            if self.maxNorm is not None:
                memory._rows = flat.clone()
                self.call("renorm")
            output = thnn.index_select(weight, 0, flat, out=self.buffer("output", weight))
        return output.reshape(*rows.shape, self.nOutput)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        memory = self.require_forward()
        memory._input = as_indices(input, "input")
        memory._gradOutput, memory._scale = gradOutput, scale
        self.call("accGradParameters")


class LookupTableBag(_Embedding):
    """Takes [indices, where each bag starts], and gives each bag's sum (mode 0) or mean (1)."""

    mode: int = 0


class SparseLinear(_Weighted):
    """Linear, for samples of (column, value) rows whose columns count from 1.

    The input is one sample, a list of samples, or an array of [batch, entries, 2]. With
    `doGradInput` its gradient has a row for every column: an array for a batch, or else a list.
    """

    _axis_names: ClassVar = {"columns": "inputSize", "outputs": "outputSize"}
    inputSize: int
    outputSize: int
    doGradInput: bool = False
    weightDecay = 0.0

    def _draw(self, bound: Number) -> None:
        super()._draw(bound)
        self.stored_tensor("bias").mul_(_BIAS_SCALE)

    def _as_batch(self, input: Value) -> Tensor:
        if isinstance(input, Tensor) and input.ndim == 3:
            return input
        samples = [single(item) for item in input] if isinstance(input, list) else [input]
        for sample in samples:
            expect_shape(sample, "a sample", (*sample.shape[:1], 2))
        longest = max((sample.shape[0] for sample in samples), default=0)
        batch = self.buffer("batch", self.stored_tensor("weight"))
        batch.resize_(len(samples), longest, 2).zero_()
        for index, sample in enumerate(samples):
            batch.select(0, index).narrow(0, 0, sample.shape[0]).copy_(sample)
        return batch

    def update_output(self, input: Value) -> Value:
        memory = self.bind(self.stored_tensor("weight"))
        memory._input = self._as_batch(input)
        self.call("legacyUpdateOutput")
        output = self.working("output")[0]
        return output.select(0, 0) if isinstance(input, Tensor) and input.ndim == 2 else output

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        memory = self.require_forward()
        is_sample = single(gradOutput, "gradOutput").ndim == 1
        rows = gradOutput.unsqueeze(0) if is_sample else gradOutput
        memory._gradOutput, memory._scale = rows, scale
        self.call("legacyAccGradParameters")
        if not (self.doGradInput and propagate):
            return None
        gradInput = self.buffer("gradInput", rows).resize_(rows.shape[0], self.inputSize, 2)
        gradInput[:, :, 0] = rows.new(np.arange(1, self.inputSize + 1))
        gradInput[:, :, 1] = rows.mm(self.stored_tensor("weight"))
        return gradInput if isinstance(input, Tensor) and input.ndim == 3 else list(gradInput)


def _joined(keys: Value, values: Value) -> list[Tensor]:
    """The keys, values and sizes of samples that came one by one, or of one alone."""
    if isinstance(keys, Tensor):
        keys, values = [keys], [values]
    keys = [as_indices(sample, "keys") for sample in table(keys, "keys")]
    for own_keys, own_values in zip(keys, table(values, "values", len(keys)), strict=True):
        expect_shape(single(own_values), "a sample's values", own_keys.shape)
    return [thnn.cat(keys), thnn.cat(values), keys[0].new([sample.numel() for sample in keys])]


def _is_one_sample(input: list[Value]) -> bool:
    return len(input) == 2 and isinstance(input[0], Tensor)


class IndexLinear(Layer):
    """Linear, for [keys, values, sizes], or for [keys, values] of one sample or of lists of them.

    `key + keysOffset` is a row of `weight`. With `normalize` the values are scaled by the largest
    seen in training, and `weight` has four leading columns for that. The parameters start at zero.
    A given `weight` or `bias` is shared, and a weight decides the sizes and the element type.
    With `doGradInput`, the input's gradient is [every key, its gradient] for each sample.
    """

    renames: ClassVar = {"gradWeight": "_keyGradients"}
    inputSize: int | Any
    outputSize: int | Any
    doGradInput: bool = False
    keysOffset: int = 0
    if TYPE_CHECKING:  # as in Linear
        weight: Tensor | Any = None
        bias: Tensor | Any = None
    else:
        weight: InitVar[Any] = None
        bias: InitVar[Any] = None
    normalize: bool = False
    weightDecay = 0.0

    def __post_init__(self, weight: Any = None, bias: Any = None) -> None:
        if self.doGradInput and self.normalize:
            raise ValueError("IndexLinear: doGradInput is not supported with normalize")
        extra = 4 * self.normalize
        given = {"weight": weight, "bias": bias}
        self.prototype = FloatTensor()
        if weight is not None:
            is_array, weight = hasattr(weight, "__dlpack__"), from_any(weight)
            if weight.ndim != 2 or weight.shape[1] <= extra:
                expected = f"a matrix of more than {extra} columns"
                raise ValueError(f"IndexLinear: weight has shape {[*weight.shape]}, not {expected}")
            self.inputSize, self.outputSize = weight.shape[0], weight.shape[1] - extra
            if is_array and type(weight) in type2backend:
                self.prototype = weight.new()
        shapes = {"weight": [self.inputSize, extra + self.outputSize], "bias": [self.outputSize]}
        for name, shape in shapes.items():
            self.add_parameter(name, shape)
            if given[name] is not None:
                tensor = converted(from_any(given[name]), self.prototype)
                expect_shape(tensor, f"IndexLinear: {name}", tuple(shape))
                setattr(self, name, tensor.clone() if tensor.read_only else tensor)

    def _reset_own(self, stdv: Number | None) -> None:
        weight = self.stored_tensor("weight")
        bound = uniform_bound(stdv, weight.shape[1:])
        weight.uniform_(-bound, bound).narrow(1, 0, 4 * self.normalize).zero_()
        self.stored_tensor("bias").uniform_(-bound, bound).mul_(_BIAS_SCALE)

    def _is_implied(self, name: str) -> bool:
        return name in ("weight", "bias")

    def update_output(self, input: Value) -> Value:
        parts = _joined(*input) if len(table(input, "input")) == 2 else input
        keys, values, sizes = table(parts, "input", 3)
        keys, sizes = as_indices(keys, "keys"), as_indices(sizes, "sizes")
        tensors = [keys, values, sizes, sizes.cumsum(0)]
        memory = self.take(tensors, "keys", "values", "sizes", "cumSumSizes")
        self.call("updateOutput")
        if self.normalize:
            memory._values = memory._normalizedValues
        return memory._output.select(0, 0) if _is_one_sample(input) else memory._output

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        memory = self.require_forward()
        if _is_one_sample(table(input, "input")):
            gradOutput = single(gradOutput, "gradOutput").unsqueeze(0)
        memory._gradOutput, memory._scale = gradOutput, scale
        per_key = self.buffer("keyGradients", memory._like)
        self.call("accGradParameters")
        # Optimisers take a dense gradient, so each key's row is added to its place.
        rows, gradient = memory._keys.add(self.keysOffset), self.stored_tensor("gradWeight")
        if self.normalize:
            width = self.outputSize
            weights = self.stored_tensor("weight").index_select(0, rows).narrow(1, 4, width)
            shifts = per_key.narrow(1, 0, width).mul(weights).sum(1)
            gradient.select(1, 3).index_add_(0, rows, shifts)
            gradient, per_key = gradient.narrow(1, 4, width), per_key.narrow(1, width, width)
        gradient.index_add_(0, rows, per_key)
        if not (self.doGradInput and propagate):
            return None
        dense = gradOutput.mm(self.stored_tensor("weight").t())
        keys = rows.new(np.arange(self.inputSize) - self.keysOffset).expand(dense.shape)
        if _is_one_sample(input):
            return [keys[0], dense[0]]
        return [keys, dense] if len(input) == 3 else [list(keys), list(dense)]
