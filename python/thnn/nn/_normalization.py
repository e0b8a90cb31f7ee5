"""Batch and local response normalisation."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from thnn.nn._arrays import Value, single
from thnn.nn._layer import Layer
from thnn.nn._module import Number


class BatchNormalization(Layer):
    """Normalises each feature of a [batch, features] input, then scales and shifts it."""

    input_rank: ClassVar[int] = 2
    nOutput: int
    eps: Number = 1e-5
    momentum: Number = 0.1
    affine: bool = True

    def __post_init__(self) -> None:
        vars(self).update(weight=None, bias=None, gradWeight=None, gradBias=None)
        if self.affine:
            self.add_parameter("weight", [self.nOutput])
            self.add_parameter("bias", [self.nOutput])
        self.running_mean = self.add_state("running_mean", np.zeros(self.nOutput))
        self.running_var = self.add_state("running_var", np.zeros(self.nOutput))
        self._reset_own(None)

    def _reset_own(self, stdv: Number | None) -> None:
        if self.affine:
            self.stored_tensor("weight").uniform_(0, 1)
            self.stored_tensor("bias").zero_()
        self.stored_tensor("running_mean").zero_()
        self.stored_tensor("running_var").fill_(1)

    def update_output(self, input: Value) -> Value:
        if single(input).ndim != self.input_rank:
            shape = list(input.shape)
            raise ValueError(f"input has shape {shape}, expected {self.input_rank} dimensions")
        return super().update_output(input)


class SpatialBatchNormalization(BatchNormalization):
    """Normalises each plane of a [batch, planes, height, width] input."""

    input_rank = 4


class VolumetricBatchNormalization(BatchNormalization):
    """Normalises each plane of a [batch, planes, time, height, width] input."""

    input_rank = 5


class SpatialCrossMapLRN(Layer):
    """x * (k + alpha / size * the sum of squares over `size` neighbouring planes) ** -beta."""

    size: int
    alpha: Number = 1e-4
    beta: Number = 0.75
    k: Number = 1
