"""Batch, layer and local response normalisation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import InitVar
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from thnn._runtime import Tensor
from thnn.nn._arrays import Value, expect_rank, expect_shape, single
from thnn.nn._layer import Layer
from thnn.nn._module import Number


def add_affine(layer: Layer, shape: Sequence[int], has_weight: bool, has_bias: bool) -> None:
    vars(layer).update(weight=None, bias=None, gradWeight=None, gradBias=None)
    if has_weight:
        layer.add_parameter("weight", shape)
    if has_bias:
        layer.add_parameter("bias", shape)


def reset_affine(layer: Layer) -> None:
    """As Torch7 starts them."""
    layer.stored_tensor("weight").uniform_(0, 1)
    layer.stored_tensor("bias").zero_()


class BatchNormalization(Layer):
    """Normalises each feature of a [batch, features] input, then scales and shifts it."""

    input_rank: ClassVar[int] = 2
    nOutput: int
    eps: Number = 1e-5
    momentum: Number = 0.1
    affine: bool = True

    def __post_init__(self) -> None:
        add_affine(self, [self.nOutput], self.affine, self.affine)
        self.running_mean = self.add_state("running_mean", np.zeros(self.nOutput))
        self.running_var = self.add_state("running_var", np.zeros(self.nOutput))
        self._reset_own(None)

    def _reset_own(self, stdv: Number | None) -> None:
        if self.affine:
            reset_affine(self)
        self.stored_tensor("running_mean").zero_()
        self.stored_tensor("running_var").fill_(1)

    def update_output(self, input: Value) -> Value:
        return super().update_output(expect_rank(input, self.input_rank))


class SpatialBatchNormalization(BatchNormalization):
    """Normalises each plane of a [batch, planes, height, width] input."""

    input_rank = 4


class VolumetricBatchNormalization(BatchNormalization):
    """Normalises each plane of a [batch, planes, time, height, width] input."""

    input_rank = 5


class _LastAxesNorm(Layer):
    shape: int | Sequence[int]
    eps: Number = 1e-5
    affine: bool = True
    if TYPE_CHECKING:  # which takes an InitVar to mean that there is no such attribute
        bias: Tensor | Any = True
    else:
        bias: InitVar[Any] = True

    def __post_init__(self, bias: bool = True) -> None:
        self.sizes = tuple(self.shape) if isinstance(self.shape, Sequence) else (self.shape,)
        if not self.sizes:
            raise ValueError(f"{type(self).__name__}: shape must have at least one size")
        add_affine(self, self.sizes, self.affine, self.affine and bias)
        self._reset_own(None)

    def _reset_own(self, stdv: Number | None) -> None:
        for name, _ in self.trained:
            self.stored_tensor(name).fill_(1 if name == "weight" else 0)

    def _is_implied(self, name: str) -> bool:
        return name == "bias" and not self.affine

    def _rows(self, x: Tensor) -> Tensor:
        """With the normalised axes as one, which is what the kernel takes."""
        rank = len(self.sizes)
        if x.shape[-rank:] != self.sizes:
            raise ValueError(f"input has shape {list(x.shape)}, not one ending in {[*self.sizes]}")
        return x if rank == 1 else x.reshape(*x.shape[:-rank], math.prod(self.sizes))

    def update_output(self, input: Value) -> Value:
        output = super().update_output(self._rows(single(input)))
        return output if len(self.sizes) == 1 else output.view(input.shape)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        expect_shape(single(gradOutput, "gradOutput"), "gradOutput", single(input).shape)
        rows = self._rows(input), self._rows(gradOutput)
        gradInput = super().update_gradients(*rows, scale, propagate)
        return gradInput.view(input.shape) if propagate else None


class LayerNorm(_LastAxesNorm):
    """Gives the last axes, of sizes `shape`, mean 0 and variance 1, then scales and shifts them."""


class RMSNorm(_LastAxesNorm):
    """Divides the last axes, of sizes `shape`, by their root mean square, then scales them."""

    eps: Number = 2**-23
    if TYPE_CHECKING:
        bias: Tensor | Any = False
    else:
        bias: InitVar[Any] = False


class SpatialCrossMapLRN(Layer):
    """x * (k + alpha / size * the sum of squares over `size` neighbouring planes) ** -beta."""

    size: int
    alpha: Number = 1e-4
    beta: Number = 0.75
    k: Number = 1
