"""Linear maps: the dense one, and every convolution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import InitVar
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from thnn._runtime import Tensor
from thnn._tensors.sources import to_array
from thnn.nn._arrays import Value, exact_limit, single, tensors_in
from thnn.nn._kernel_caller import Declared
from thnn.nn._layer import _Weighted, uniform_bound
from thnn.nn._module import Number
from thnn.nn._states import Layout

# Kernels spell the volumetric parameters in two ways.
_SHORT_NAMES = {f"{word[0]}{axis}": f"{word}{axis}" for word in ("pad", "adj") for axis in "TWH"}


class Linear(_Weighted):
    """x @ weight.T + bias, along the last axis of an array of any rank."""

    _axis_names: ClassVar = {"inputs": "inputSize", "outputs": "outputSize"}
    inputSize: int
    outputSize: int
    if TYPE_CHECKING:  # which takes an InitVar to mean that there is no such attribute
        bias: Tensor | Any = True
    else:
        bias: InitVar[Any] = True

    def __post_init__(self, bias: bool = True) -> None:
        outputs = self._marked_shape("bias") if bias else None
        self.initialize(self._marked_shape("weight"), outputs, self._fan_in())


class _Transposed(_Weighted):
    """Also takes [input, an array as large as the output should be], which then decides `adj`."""

    # The letters of the last axes.
    axes: ClassVar[str]
    renames: ClassVar = {
        **_SHORT_NAMES,
        **{f"{word}{axis}": f"_adj{axis}" for word in ("a", "adj") for axis in "TWH"},
    }

    def _fan_in(self) -> Sequence[int]:
        inputs, _, *window = self._marked_shape("weight")
        return [inputs, *window]

    def _adjust(self, input: Value) -> Tensor:
        """Sets the kernels' adjustments, and returns the input proper."""
        model = None
        if isinstance(input, list):
            input, model = tensors_in(input, 2)
            if model.ndim < len(self.axes):
                expected = f"at least {len(self.axes)} dimensions"
                raise ValueError(f"the second input has shape {list(model.shape)}, not {expected}")
        memory = self.bind(single(input))
        for index, axis in enumerate(self.axes, -len(self.axes)):
            adjustment = getattr(self, f"adj{axis}")
            if model is not None:
                size, stride, pad = (getattr(self, f"{word}{axis}") for word in ("k", "d", "pad"))
                span = getattr(self, f"dilation{axis}", 1) * (size - 1) + 1
                adjustment = (model.shape[index] + 2 * pad - span) % max(stride, 1)
            setattr(memory, f"_adj{axis}", adjustment)
        return single(input)

    def update_output(self, input: Value) -> Value:
        return super().update_output(self._adjust(input))

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        self.require_forward()
        gradInput = super().update_gradients(self._adjust(input), gradOutput, scale, propagate)
        if propagate and isinstance(input, list):
            return [gradInput, self.buffer("zeros", gradInput).resize_(input[1].shape).zero_()]
        return gradInput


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

    def torch_layouts(self, name: str, shape: tuple[int, ...]) -> list[Layout]:
        is_one_row = name == "weight" and self.kH == 1  # which is a 1-D convolution too
        return [Layout(shape), *([Layout(shape[:2] + shape[3:])] if is_one_row else [])]


class SpatialConvolutionMM(_Spatial):
    """A convolution of [batch,] planes, height, width. The weight is [out, in, kH, kW]."""

    loads_flattened = ("weight",)


class SpatialConvolution(SpatialConvolutionMM):
    """A convolution of [batch,] planes, height, width. The weight is [out, in, kH, kW]."""


class SpatialDilatedConvolution(_Spatial):
    """A spatial convolution whose taps lie `dilationW` and `dilationH` apart."""

    dilationW: int = 1
    dilationH: int = 1


class SpatialDepthWiseConvolution(_Spatial):
    """Filters each plane on its own, into `nOutputPlane` planes."""

    loads_flattened = ("weight",)
    _axis_names: ClassVar = {"planes": "nInputPlane", "multiplier": "nOutputPlane"}

    def torch_layouts(self, name: str, shape: tuple[int, ...]) -> list[Layout]:
        multiplier, planes, *window = shape
        theirs = (planes * multiplier, *([1, *window] if window else []))
        return [
            Layout(x.shape, lambda array: array.reshape(planes, multiplier, -1).transpose(0, 1))
            for x in super().torch_layouts(name, theirs)
        ]


class SpatialGroupedConvolution(_Spatial):
    """A spatial convolution of each group of planes. The weight is [out, in / groups, kH, kW].

    `padW` may be a pair (left, right), and `padH` a pair (top, bottom).
    """

    padW: int | Sequence[int] = 0  # type: ignore[assignment]
    padH: int | Sequence[int] | None = None  # type: ignore[assignment]
    dilationW: int = 1
    dilationH: int = 1
    groups: int = 1

    @property
    def pad_l(self) -> int:
        return self._sides("padW")[0]

    @property
    def pad_r(self) -> int:
        return self._sides("padW")[1]

    @property
    def pad_t(self) -> int:
        return self._sides("padH")[0]

    @property
    def pad_b(self) -> int:
        return self._sides("padH")[1]

    def __post_init__(self) -> None:
        Declared.__post_init__(self)
        planes, filters, groups = self.nInputPlane, self.nOutputPlane, self.groups
        if groups < 1 or planes % groups or filters % groups:
            raise ValueError(
                f"SpatialGroupedConvolution: {groups} groups do not divide both {planes} input "
                f"planes and {filters} output planes"
            )
        for name in "padW", "padH":
            self._sides(name)
        self.initialize([filters, *self._fan_in()], [filters], self._fan_in())

    def _sides(self, name: str) -> Sequence[int]:
        given = getattr(self, name)
        sides = given if isinstance(given, Sequence) else [given] * 2
        if len(sides) != 2:
            raise ValueError(
                f"SpatialGroupedConvolution: {name} is {given}, not a number or a pair"
            )
        return sides

    def _fan_in(self) -> Sequence[int]:
        return [self.nInputPlane // self.groups, self.kH, self.kW]


class _SpatialFull(_Transposed, _Spatial):
    axes = "HW"
    fallbacks: ClassVar = {}
    padH: int = 0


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
        Declared.__post_init__(self)
        if self.dW < 1 or self.dH < 1:
            raise ValueError(f"SpatialConvolutionLocal: dW and dH are {self.dW} and {self.dH}")
        self.oW = (self.iW + 2 * self.padW - self.kW) // self.dW + 1
        self.oH = (self.iH + 2 * (self.padH or 0) - self.kH) // self.dH + 1
        super().__post_init__()

    def _fan_in(self) -> Sequence[int]:
        return [self.nInputPlane, self.kH, self.kW]


class _Map(_Weighted):
    connTable: Any
    kW: int
    kH: int
    dW: int = 1
    dH: int = 1

    def __post_init__(self) -> None:
        pairs = to_array((self.connTable, None, f"{type(self).__name__}: connTable"))
        if pairs.shape[1:] != (2,) or len(pairs) == 0 or (pairs < 0).any() or (pairs % 1).any():
            raise ValueError(
                f"{type(self).__name__}: connTable must have rows of (input plane, output plane), "
                "counted from 0"
            )
        pairs = pairs.astype(np.int64)
        self.nInputPlane, self.nOutputPlane = (pairs.max(0) + 1).tolist()
        self._expect_convertible(self.add_parameter("weight", [len(pairs), self.kH, self.kW]))
        self.add_parameter("bias", [self.nOutputPlane])
        self.add_state("connTable", pairs)
        self._reset_own(None)

    def _expect_convertible(self, prototype: Tensor) -> None:
        """The kernels take the table as reals."""
        last = max(self.nInputPlane, self.nOutputPlane) - 1
        if last > (limit := exact_limit(prototype)):
            raise ValueError(
                f"{type(self).__name__}: connTable names plane {last}, but {prototype.dtype} "
                f"rounds whole numbers above {limit}"
            )

    def _reset_own(self, stdv: Number | None) -> None:
        weight, bias = self.stored_tensor("weight"), self.stored_tensor("bias")
        outputs = self.stored_tensor("connTable").cpu().numpy()[:, 1].astype(np.int64)
        fan_ins = np.maximum(np.bincount(outputs), 1) * self.kH * self.kW
        bounds = fan_ins**-0.5 if stdv is None else np.full(len(fan_ins), uniform_bound(stdv, []))
        weight.uniform_(-1, 1).mul_(weight.new(bounds[outputs, None, None]))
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

    def _fan_in(self) -> Sequence[int]:
        return [self.kW, self.kH]


class TemporalConvolution(_Weighted):
    """A convolution of [batch,] time, features."""

    inputFrameSize: int
    outputFrameSize: int
    kW: int
    dW: int = 1

    def torch_layouts(self, name: str, shape: tuple[int, ...]) -> list[Layout]:
        filters = self.outputFrameSize, self.inputFrameSize, self.kW
        return [Layout(filters, lambda x: x.transpose(1, 2)) if name == "weight" else Layout(shape)]


class TemporalRowConvolution(_Weighted):
    """Filters each feature on its own. `featFirst` puts the features before the time axis."""

    _axis_names: ClassVar = {"features": "inputFrameSize"}
    inputFrameSize: int
    kW: int
    dW: int = 1
    featFirst: bool = False
    padW: int = 0

    def _fan_in(self) -> Sequence[int]:
        return self._marked_shape("weight")


class TemporalSubSampling(_Weighted):
    """The sum over each window of time, times a weight and plus a bias for each feature."""

    inputFrameSize: int
    kW: int
    dW: int = 1

    def _fan_in(self) -> Sequence[int]:
        return [self.kW]


class _Volumetric(_Weighted):
    renames: ClassVar = _SHORT_NAMES
    is_transposed: ClassVar[bool] = False  # only for callers, since 0.1.0 had it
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


class _VolumetricPlain(_Volumetric):
    fallbacks: ClassVar = {"padW": "padT", "padH": "padW"}
    padW: int | None = None
    padH: int | None = None


class _VolumetricFull(_Transposed, _Volumetric):
    axes = "THW"
    is_transposed = True


class VolumetricConvolutionMM(_VolumetricPlain):
    """A convolution of [batch,] planes, time, height, width."""


class VolumetricConvolution(VolumetricConvolutionMM):
    """A convolution of [batch,] planes, time, height, width."""


class VolumetricDilatedConvolution(_VolumetricPlain):
    """A volumetric convolution with dilation."""

    dilationT: int = 1
    dilationW: int = 1
    dilationH: int = 1


class VolumetricFullConvolution(_VolumetricFull):
    """A transposed volumetric convolution. The weight is [in, out, kT, kH, kW]."""

    adjT: int = 0
    adjW: int = 0
    adjH: int = 0


class VolumetricFullDilatedConvolution(_VolumetricFull):
    """A transposed volumetric convolution with dilation."""

    dilationT: int = 1
    dilationW: int = 1
    dilationH: int = 1
    adjT: int = 0
    adjW: int = 0
    adjH: int = 0
