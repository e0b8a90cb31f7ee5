"""Layers whose input is indices. It has no gradient, so `backward` returns None."""

from __future__ import annotations

import math
from dataclasses import InitVar
from typing import Any, ClassVar, Self

import thnn
from thnn._runtime import Tensor
from thnn.nn._arrays import Value, as_indices, expect_shape, single, table
from thnn.nn._layer import Layer, _Weighted
from thnn.nn._module import Number


class _Embedding(Layer):
    nIndex: int
    nOutput: int
    scaleGradByFreq = False

    def __post_init__(self) -> None:
        self.weight = self.add_parameter("weight", [self.nIndex, self.nOutput]).normal_(0, 1)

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
        rows = as_indices(input, "input")
        if rows.ndim not in (1, 2):
            raise ValueError(f"input has shape {list(rows.shape)}, expected 1 or 2 dimensions")
        self.bind(rows)
        flat = rows.reshape(rows.numel())
        if self.maxNorm is not None:
            self._rows = flat.clone()
            self.call("renorm")
        weight = self.stored_tensor("weight")
        output = thnn.index_select(weight, 0, flat, out=self.buffer("output", weight))
        return output.reshape(*rows.shape, self.nOutput)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        self.require_forward()
        self._input, self._gradOutput, self._scale = as_indices(input, "input"), gradOutput, scale
        self.call("accGradParameters")


class LookupTableBag(_Embedding):
    """Takes [indices, where each bag starts], and gives each bag's sum (mode 0) or mean (1)."""

    mode: int = 0

    def update_output(self, input: Value) -> Value:
        self.take([as_indices(item, "input") for item in table(input, "input")], "input", "offsets")
        self.call("updateOutput")
        return self.working("output")[0]

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        self.require_forward()
        self._gradOutput, self._scale_ = gradOutput, scale
        self.call("accGradParameters")


class SparseLinear(_Weighted):
    """Linear, for samples of (column, value) rows whose columns count from 1.

    The input is one sample, a list of samples, or an array of [batch, entries, 2].
    """

    inputSize: int
    outputSize: int
    weightDecay = 0.0

    def __post_init__(self) -> None:
        self.initialize([self.outputSize, self.inputSize], [self.outputSize], [self.inputSize])

    def _as_batch(self, input: Value) -> Tensor:
        if isinstance(input, Tensor) and input.ndim == 3:
            return input
        samples = [single(item) for item in input] if isinstance(input, list) else [input]
        for sample in samples:
            expect_shape(sample, "a sample", (*sample.shape[:1], 2))
        longest = max((sample.shape[0] for sample in samples), default=0)
        batch = self.buffer("batch", self._like).resize_(len(samples), longest, 2).zero_()
        for index, sample in enumerate(samples):
            batch.select(0, index).narrow(0, 0, sample.shape[0]).copy_(sample)
        return batch

    def update_output(self, input: Value) -> Value:
        self.bind(self.stored_tensor("weight"))
        self._input = self._as_batch(input)
        self.call("legacyUpdateOutput")
        output = self.working("output")[0]
        return output.select(0, 0) if isinstance(input, Tensor) and input.ndim == 2 else output

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        self.require_forward()
        is_sample = single(gradOutput, "gradOutput").ndim == 1
        self._gradOutput, self._scale = gradOutput.unsqueeze(0) if is_sample else gradOutput, scale
        self.call("legacyAccGradParameters")


def _joined(keys: Value, values: Value) -> list[Tensor]:
    """The keys, values and sizes of samples that came one by one."""
    keys = [as_indices(sample, "keys") for sample in table(keys, "keys")]
    for own_keys, own_values in zip(keys, table(values, "values", len(keys)), strict=True):
        expect_shape(single(own_values), "a sample's values", own_keys.shape)
    return [thnn.cat(keys), thnn.cat(values), keys[0].new([sample.numel() for sample in keys])]


class IndexLinear(Layer):
    """Linear, for [keys, values, sizes] or for [each sample's keys, each sample's values].

    `key + keysOffset` is a row of `weight`. With `normalize` the values are scaled by the largest
    seen in training, and `weight` has four leading columns for that.
    """

    renames: ClassVar = {"gradWeight": "_keyGradients", "train": "_train"}
    inputSize: int
    outputSize: int
    doGradInput: bool = False
    keysOffset: int = 0
    weight: InitVar[Any] = None
    bias: InitVar[Any] = None
    normalize: bool = False
    weightDecay = 0.0

    def __post_init__(self, weight: Any, bias: Any) -> None:
        if self.doGradInput:
            raise ValueError("IndexLinear: doGradInput is not supported")
        extra, bound = 4 * self.normalize, 1 / math.sqrt(max(self.inputSize, 1))
        shapes = {"weight": [self.inputSize, extra + self.outputSize], "bias": [self.outputSize]}
        for (name, shape), given in zip(shapes.items(), (weight, bias), strict=True):
            parameter = self.add_parameter(name, shape)
            if given is not None:
                expect_shape(parameter.new(given), f"IndexLinear: {name}", parameter.shape)
                parameter.copy_(parameter.new(given))
            else:
                parameter.narrow(-1, shape[-1] - self.outputSize, self.outputSize).uniform_(
                    -bound, bound
                )

    def _is_implied(self, name: str) -> bool:
        return name in ("weight", "bias")

    def update_output(self, input: Value) -> Value:
        parts = _joined(*input) if len(table(input, "input")) == 2 else input
        keys, values, sizes = table(parts, "input", 3)
        keys, sizes = as_indices(keys, "keys"), as_indices(sizes, "sizes")
        self.take([keys, values, sizes, sizes.cumsum(0)], "keys", "values", "sizes", "cumSumSizes")
        self._train = int(self.is_training)
        self.call("updateOutput")
        if self.normalize:
            self._values = self.working("normalizedValues")[0]
        return self.working("output")[0]

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        self.require_forward()
        self._gradOutput, self._scale = gradOutput, scale
        per_key = self.buffer("keyGradients", self._like)
        self.call("accGradParameters")
        # Optimisers take a dense gradient, so each key's row is added to its place.
        rows, gradient = (
            self.working("keys")[0].add(self.keysOffset),
            self.stored_tensor("gradWeight"),
        )
        if self.normalize:
            width = self.outputSize
            weights = self.stored_tensor("weight").index_select(0, rows).narrow(1, 4, width)
            shifts = per_key.narrow(1, 0, width).mul(weights).sum(1)
            gradient.select(1, 3).index_add_(0, rows, shifts)
            gradient, per_key = gradient.narrow(1, 4, width), per_key.narrow(1, width, width)
        gradient.index_add_(0, rows, per_key)
