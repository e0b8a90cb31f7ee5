"""Normalisation of each sample on its own, and pooling by norms."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np

from thnn import ops
from thnn._runtime import Tensor
from thnn.nn._activations import LogSoftMax, SoftMax, Sqrt, Square, Threshold
from thnn.nn._arithmetic import MulConstant, Power
from thnn.nn._arrays import Value, converted, expect_rank, expect_shape, from_any, single, widened
from thnn.nn._containers import ConcatTable, Sequential
from thnn.nn._formula import Formula, zeros_for
from thnn.nn._kernel_caller import Declared
from thnn.nn._layer import Layer
from thnn.nn._module import Number
from thnn.nn._normalization import add_affine, reset_affine
from thnn.nn._plumbing import Identity
from thnn.nn._pooling import SpatialAveragePooling
from thnn.nn._tables import CDivTable, CSubTable


class SpatialSoftMax(SoftMax):
    """SoftMax over the planes, at each pixel."""


class SpatialLogSoftMax(LogSoftMax):
    """LogSoftMax over the planes, at each pixel."""


class Normalize(Declared, Formula):
    """A vector, or each row, over (sum(|x| ** p) + eps) ** (1 / p). For inf, max(|x|) + eps."""

    p: Number
    eps: Number = 1e-10

    def __post_init__(self) -> None:
        if not self.p > 0:
            raise ValueError(f"Normalize: p must be positive, but is {self.p}")

    def _unit_and_norm(self, input: Value) -> tuple[Tensor, Tensor]:
        x = widened(expect_rank(input, 1, 2))
        if self.p == math.inf:
            norm = x.abs().max(-1, True)[0].add_(self.eps)
        else:
            norm = x.abs().pow_(self.p).sum(-1, True).add_(self.eps).pow_(1 / self.p)
        return x.div(norm), norm

    def _result(self, input: Value) -> Value:
        return converted(self._unit_and_norm(input)[0], input)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        unit, norm = self._unit_and_norm(input)
        if self.p == math.inf:
            slopes = zeros_for(unit).scatter_(-1, unit.abs().max(-1, True)[1], 1)
        else:
            slopes = unit.abs().pow_(self.p - 1).masked_fill_(unit.eq(0), 0)
        incoming = converted(gradOutput, unit)
        along = slopes.mul_(unit.sign()).mul_(incoming.mul(unit).sum(-1, True))
        return converted(incoming.sub(along).div_(norm), input)


class InstanceNormalization(Layer):
    """Normalises each plane of each image by its own statistics, in either mode."""

    # It is batch normalisation of one sample, whose features are all the planes of the batch.
    kernel = "BatchNormalization"
    renames: ClassVar = {
        "train": "_uses_own_statistics",
        **{name: f"_{name}" for name in ("running_mean", "running_var")},
        **{name: f"_each_{name}" for name in ("weight", "bias", "gradWeight", "gradBias")},
    }
    nOutput: int
    eps: Number = 1e-5
    affine: bool = True
    momentum = 1.0
    _uses_own_statistics = True

    def __post_init__(self) -> None:
        add_affine(self, [self.nOutput], self.affine, self.affine)
        self._reset_own(None)

    def _reset_own(self, stdv: Number | None) -> None:
        if self.affine:
            reset_affine(self)

    def _as_sample(self, images: Tensor) -> Tensor:
        return images.reshape(1, math.prod(images.shape[:-2]), math.prod(images.shape[-2:]))

    def update_output(self, input: Value) -> Value:
        if expect_rank(input, 3, 4).shape[-3] != self.nOutput:
            raise ValueError(f"input has shape {list(input.shape)}, expected {self.nOutput} planes")
        memory, sample = self.bind(input), self._as_sample(input)
        count = sample.shape[1]
        for name in "running_mean", "running_var", "each_gradWeight", "each_gradBias":
            self.buffer(name, input).resize_(count).zero_()
        memory._each_weight, memory._each_bias = (
            self.stored_tensor(name).expand(input.shape[:-2]).reshape(count)
            if self.affine
            else None
            for name in ("weight", "bias")
        )
        return super().update_output(sample).reshape(input.shape)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        self.require_forward()
        expect_shape(single(gradOutput, "gradOutput"), "gradOutput", single(input).shape)
        sample, incoming = self._as_sample(input), self._as_sample(gradOutput)
        gradInput = super().update_gradients(sample, incoming, scale, propagate)
        for _, name in self.trained:
            each = self.buffer(f"each_{name}", input)
            self.stored_tensor(name).add_(each.reshape(-1, self.nOutput).sum(0))
            each.zero_()
        return gradInput.reshape(input.shape) if propagate else None


class _LocalMean(Declared, Formula):
    """The weighted mean of all planes around each pixel.

    Near an edge it is divided by the share of the weights that fall inside, to the power `power`.
    """

    kernel: Any
    power: int

    def __post_init__(self) -> None:
        weights = np.ones((9, 9)) if self.kernel is None else from_any(self.kernel).cpu().numpy()
        if weights.ndim not in (1, 2) or weights.size % 2 == 0 or not weights.sum():
            raise ValueError(
                "kernel must be a vector or a matrix of odd sizes whose sum is not 0, but has "
                f"shape {list(weights.shape)} and sum {weights.sum()}"
            )
        self.kernel = weights / weights.sum(dtype=float)

    def _filtered(self, planes: Tensor, is_flipped: bool = False) -> Tensor:
        kernel = planes.new(self.kernel)
        passes = [kernel] if kernel.ndim == 2 else [kernel.unsqueeze(0), kernel.unsqueeze(1)]
        for taps in passes:
            kH, kW = taps.shape
            weight = (taps.flip(0).flip(1) if is_flipped else taps).reshape(1, 1, kH, kW)
            planes = ops.SpatialConvolutionMM_updateOutput(
                planes, weight, None, kW=kW, kH=kH, dW=1, dH=1, padW=kW // 2, padH=kH // 2
            )
        return planes

    def _shares(self, input: Tensor) -> Tensor:
        return self._filtered(input.new(1, *input.shape[-2:]).fill_(1)).pow_(self.power)

    def _result(self, input: Value) -> Value:
        means = self._filtered(expect_rank(input, 3, 4).mean(-3, True))
        return means.div_(self._shares(input)).expand(input.shape)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        means = gradOutput.mean(-3, True).div_(self._shares(input))
        return self._filtered(means, True).expand(input.shape)


class SpatialSubtractiveNormalization(Sequential):
    """Subtracts the mean of all planes around each pixel, weighted by `kernel`.

    That is a matrix, by default 9 by 9 ones, or a vector that weights both axes.
    """

    def __init__(self, nInputPlane: int = 1, kernel: Any = None) -> None:
        super().__init__(ConcatTable(Identity(), _LocalMean(kernel, 1)), CSubTable())


class SpatialDivisiveNormalization(Sequential):
    """Divides by the root of such a mean of squares, or by `thresval` up to `threshold`."""

    def __init__(
        self,
        nInputPlane: int = 1,
        kernel: Any = None,
        threshold: Number = 1e-4,
        thresval: Number | None = None,
    ) -> None:
        floor = Threshold(threshold, threshold if thresval is None else thresval)
        deviation = Sequential(Square(), _LocalMean(kernel, 2), Sqrt(), floor)
        super().__init__(ConcatTable(Identity(), deviation), CDivTable())


class SpatialContrastiveNormalization(Sequential):
    """The subtractive normalisation, and then the divisive one."""

    def __init__(
        self,
        nInputPlane: int = 1,
        kernel: Any = None,
        threshold: Number = 1e-4,
        thresval: Number | None = None,
    ) -> None:
        super().__init__(
            SpatialSubtractiveNormalization(nInputPlane, kernel),
            SpatialDivisiveNormalization(nInputPlane, kernel, threshold, thresval),
        )


class SpatialLPPooling(Sequential):
    """sum(x ** pnorm) ** (1 / pnorm) over each window. The stride defaults to the window."""

    def __init__(
        self,
        nInputPlane: int,
        pnorm: Number,
        kW: int,
        kH: int,
        dW: int | None = None,
        dH: int | None = None,
    ) -> None:
        if not pnorm > 0:
            raise ValueError(f"SpatialLPPooling: pnorm must be positive, but is {pnorm}")
        power, root = (Square(), Sqrt()) if pnorm == 2 else (Power(pnorm), Power(1 / pnorm))
        mean = SpatialAveragePooling(kW, kH, kW if dW is None else dW, kH if dH is None else dH)
        super().__init__(power, mean, MulConstant(kW * kH), root)
