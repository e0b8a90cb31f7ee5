"""Linear maps: the dense one, and every convolution."""

from __future__ import annotations

from dataclasses import InitVar
from typing import Any, ClassVar

import numpy as np

from thnn.nn._layer import _Weighted

# Kernels spell the volumetric parameters in two ways.
_SHORT_NAMES = {f"{word[0]}{axis}": f"{word}{axis}" for word in ("pad", "adj") for axis in "TWH"}


class Linear(_Weighted):
    """x @ weight.T + bias, for a vector or a batch of vectors."""

    inputSize: int
    outputSize: int
    bias: InitVar[Any] = True

    def __post_init__(self, bias: bool) -> None:
        weight = self.outputSize, self.inputSize
        self.initialize(weight, weight[:1] if bias else None, weight[1:])


class _Spatial(_Weighted):
    fallbacks: ClassVar = {"padH": "padW"}
    nInputPlane: int
    nOutputPlane: int
    kW: int
    kH: int
    dW: int = 1
    dH: int = 1
    padW: int = 0
    padH: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.initialize(*self._shapes())

    def _shapes(self) -> tuple[list[int], list[int], list[int]]:
        """Those of the weight, the bias and the fan-in."""
        window = [self.nInputPlane, self.kH, self.kW]
        return [self.nOutputPlane, *window], [self.nOutputPlane], window


class SpatialConvolutionMM(_Spatial):
    """A convolution of [batch,] planes, height, width. The weight is [out, in, kH, kW]."""


class SpatialConvolution(SpatialConvolutionMM):
    """A convolution of [batch,] planes, height, width. The weight is [out, in, kH, kW]."""


class SpatialDilatedConvolution(_Spatial):
    """A spatial convolution whose taps lie `dilationW` and `dilationH` apart."""

    dilationW: int = 1
    dilationH: int = 1


class SpatialDepthWiseConvolution(_Spatial):
    """Filters each plane on its own, into `nOutputPlane` planes."""

    def _shapes(self) -> tuple[list[int], list[int], list[int]]:
        weight, _, window = super()._shapes()
        return weight, weight[:2], window


class _SpatialFull(_Spatial):
    fallbacks: ClassVar = {}
    padH: int = 0

    def _shapes(self) -> tuple[list[int], list[int], list[int]]:
        (outputs, inputs, *kernel), bias, window = super()._shapes()
        return [inputs, outputs, *kernel], bias, window


class SpatialFullConvolution(_SpatialFull):
    """A transposed spatial convolution. The weight is [in, out, kH, kW]."""

    adjW: int = 0
    adjH: int = 0


class SpatialFullDilatedConvolution(_SpatialFull):
    """A transposed spatial convolution with dilation."""

    dilationW: int = 1
    dilationH: int = 1
    adjW: int = 0
    adjH: int = 0


class SpatialConvolutionLocal(_Weighted):
    """A spatial convolution of iH by iW planes, with weights of its own at each position."""

    fallbacks: ClassVar = {"padH": "padW"}
    renames: ClassVar = {
        "inputWidth": "iW",
        "inputHeight": "iH",
        "outputWidth": "oW",
        "outputHeight": "oH",
    }
    nInputPlane: int
    nOutputPlane: int
    iW: int
    iH: int
    kW: int
    kH: int
    dW: int = 1
    dH: int = 1
    padW: int = 0
    padH: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dW < 1 or self.dH < 1:
            raise ValueError(f"SpatialConvolutionLocal: dW and dH are {self.dW} and {self.dH}")
        self.oW = (self.iW + 2 * self.padW - self.kW) // self.dW + 1
        self.oH = (self.iH + 2 * (self.padH or 0) - self.kH) // self.dH + 1
        window, area = [self.nInputPlane, self.kH, self.kW], [self.oH, self.oW]
        self.initialize([*area, self.nOutputPlane, *window], [self.nOutputPlane, *area], window)


class _Map(_Weighted):
    connTable: Any
    kW: int
    kH: int
    dW: int = 1
    dH: int = 1

    def __post_init__(self) -> None:
        pairs = np.asarray(self.connTable)
        if pairs.shape[1:] != (2,) or len(pairs) == 0 or (pairs < 0).any() or (pairs % 1).any():
            raise ValueError(
                f"{type(self).__name__}: connTable must have rows of (input plane, output plane), "
                "counted from 0"
            )
        pairs = pairs.astype(np.int64)
        self.nInputPlane, self.nOutputPlane = (pairs.max(0) + 1).tolist()
        weight = self.add_parameter("weight", [len(pairs), self.kH, self.kW])
        bias = self.add_parameter("bias", [self.nOutputPlane])
        self.add_state("connTable", pairs)
        bounds = (np.maximum(np.bincount(pairs[:, 1]), 1) * self.kH * self.kW) ** -0.5
        weight.uniform_(-1, 1).mul_(weight.new(bounds[pairs[:, 1], None, None]))
        bias.uniform_(-1, 1).mul_(bias.new(bounds))


class SpatialConvolutionMap(_Map):
    """A spatial convolution that connects only the listed (input plane, output plane) pairs."""


class SpatialFullConvolutionMap(_Map):
    """The transposed form of SpatialConvolutionMap."""


class SpatialSubSampling(_Weighted):
    """The sum over each window, times a weight and plus a bias for each plane."""

    nInputPlane: int
    kW: int
    kH: int
    dW: int = 1
    dH: int = 1

    def __post_init__(self) -> None:
        self.initialize([self.nInputPlane], [self.nInputPlane], [self.kW, self.kH])


class TemporalConvolution(_Weighted):
    """A convolution of [batch,] time, features."""

    inputFrameSize: int
    outputFrameSize: int
    kW: int
    dW: int = 1

    def __post_init__(self) -> None:
        weight = [self.outputFrameSize, self.kW * self.inputFrameSize]
        self.initialize(weight, weight[:1], weight[1:])


class TemporalRowConvolution(_Weighted):
    """Filters each feature on its own. `featFirst` puts the features before the time axis."""

    inputFrameSize: int
    kW: int
    dW: int = 1
    featFirst: bool = False
    padW: int = 0

    def __post_init__(self) -> None:
        weight = [self.inputFrameSize, 1, self.kW]
        self.initialize(weight, weight[:1], weight)


class TemporalSubSampling(_Weighted):
    """The sum over each window of time, times a weight and plus a bias for each feature."""

    inputFrameSize: int
    kW: int
    dW: int = 1

    def __post_init__(self) -> None:
        self.initialize([self.inputFrameSize], [self.inputFrameSize], [self.kW])


class _Volumetric(_Weighted):
    renames: ClassVar = _SHORT_NAMES
    is_transposed: ClassVar[bool] = False
    nInputPlane: int
    nOutputPlane: int
    kT: int
    kW: int
    kH: int
    dT: int = 1
    dW: int = 1
    dH: int = 1
    padT: int = 0
    padW: int | None = 0
    padH: int | None = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        planes = [self.nOutputPlane, self.nInputPlane][:: -1 if self.is_transposed else 1]
        kernel = [self.kT, self.kH, self.kW]
        self.initialize([*planes, *kernel], [self.nOutputPlane], [self.nInputPlane, *kernel])


class VolumetricConvolutionMM(_Volumetric):
    """A convolution of [batch,] planes, time, height, width."""

    fallbacks: ClassVar = {"padW": "padT", "padH": "padW"}
    padW: int | None = None
    padH: int | None = None


class VolumetricConvolution(VolumetricConvolutionMM):
    """A convolution of [batch,] planes, time, height, width."""


class VolumetricDilatedConvolution(_Volumetric):
    """A volumetric convolution with dilation."""

    dilationT: int = 1
    dilationW: int = 1
    dilationH: int = 1


class VolumetricFullConvolution(_Volumetric):
    """A transposed volumetric convolution. The weight is [in, out, kT, kH, kW]."""

    is_transposed = True
    adjT: int = 0
    adjW: int = 0
    adjH: int = 0


class VolumetricFullDilatedConvolution(_Volumetric):
    """A transposed volumetric convolution with dilation."""

    is_transposed = True
    dilationT: int = 1
    dilationW: int = 1
    dilationH: int = 1
    adjT: int = 0
    adjW: int = 0
    adjH: int = 0
