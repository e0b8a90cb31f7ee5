"""Pooling and unpooling."""

from __future__ import annotations

import re
from typing import Any, ClassVar, Self

import numpy as np

from thnn._runtime import Tensor
from thnn._tensors.interop import digits_of
from thnn.nn._arrays import Value, expect_rank, single
from thnn.nn._layer import Layer
from thnn.nn._module import Number
from thnn.nn._states import Loading
from thnn.nn._structure import joined

_STRIDE_IS_WINDOW = {"dW": "kW", "dH": "kH"}


class _Windowed(Layer):
    renames: ClassVar = {"pT": "padT", "pW": "padW", "pH": "padH", "ceilMode": "ceil_mode"}
    ceil_mode = False

    def ceil(self) -> Self:
        """Keeps a last window that hangs over the edge."""
        self.ceil_mode = True
        return self

    def floor(self) -> Self:
        self.ceil_mode = False
        return self

    def __repr__(self) -> str:
        return super().__repr__() + (".ceil()" if self.ceil_mode else "")


class _Unpoolable(Layer):
    def release(self) -> None:
        memory = self._thread_workspace.own
        input = getattr(memory, "_input", None)
        super().release()
        memory._input = input  # whose shape unpooling asks for


class _Averaging(_Windowed):
    count_include_pad = True

    def set_count_include_pad(self) -> Self:
        self.count_include_pad = True
        return self

    def set_count_exclude_pad(self) -> Self:
        """Divides by the number of real inputs in each window."""
        self.count_include_pad = False
        return self

    def __repr__(self) -> str:
        return super().__repr__() + ("" if self.count_include_pad else ".set_count_exclude_pad()")


class SpatialAveragePooling(_Averaging):
    """The mean of each window. The stride defaults to 1, not to the window."""

    kW: int
    kH: int
    dW: int = 1
    dH: int = 1
    padW: int = 0
    padH: int = 0


class SpatialMaxPooling(_Windowed, _Unpoolable):
    """The maximum of each window."""

    fallbacks: ClassVar = _STRIDE_IS_WINDOW
    kW: int
    kH: int
    dW: int | None = None
    dH: int | None = None
    padW: int = 0
    padH: int = 0


class SpatialDilatedMaxPooling(SpatialMaxPooling):
    """The maximum of each window, whose taps lie `dilationW` and `dilationH` apart."""

    kernel = "SpatialDilatedMaxPooling"
    dilationW: int = 1
    dilationH: int = 1


class TemporalMaxPooling(Layer):
    """The maximum of each window of time."""

    fallbacks: ClassVar = {"dW": "kW"}
    kW: int
    dW: int | None = None


class _Volumetric(_Windowed):
    fallbacks: ClassVar = {"dT": "kT", **_STRIDE_IS_WINDOW}
    kT: int
    kW: int
    kH: int
    dT: int | None = None
    dW: int | None = None
    dH: int | None = None
    padT: int = 0
    padW: int = 0
    padH: int = 0


class VolumetricAveragePooling(_Volumetric, _Averaging):
    """The mean of each window."""


class VolumetricMaxPooling(_Volumetric, _Unpoolable):
    """The maximum of each window."""


class VolumetricDilatedMaxPooling(VolumetricMaxPooling):
    """The maximum of each window, with dilation."""

    kernel = "VolumetricDilatedMaxPooling"
    dilationT: int = 1
    dilationW: int = 1
    dilationH: int = 1


class _Adaptive(Layer):
    renames: ClassVar = {"owidth": "W", "oheight": "H"}
    W: int
    H: int


class SpatialAdaptiveAveragePooling(_Adaptive):
    """Average pooling to H by W, whatever the input's size."""


class SpatialAdaptiveMaxPooling(_Adaptive):
    """Max pooling to H by W, whatever the input's size."""


class FeatureLPPooling(Layer):
    """The p-norm of each window of features: of axis 0, or of axis 1 in `batch_mode`."""

    renames: ClassVar = {"batchMode": "batch_mode"}
    width: int
    stride: int
    power: Number
    batch_mode: bool = False


class _Fractional(Layer):
    # The input's axis for each letter.
    axes: ClassVar[dict[str, int]]
    fixed_regions = False

    def fix_pooling_regions(self, fixed: bool = True) -> Self:
        """Draws the windows once, not at each call."""
        if fixed:
            self._keep(getattr(self._thread_workspace.own, "_randomSamples", None))
        self.fixed_regions = fixed
        return self

    def _keep(self, samples: Tensor | None) -> None:
        """As an array in a public attribute, which outlasts pickling and conversion."""
        regions = vars(self).setdefault("region_samples", {})
        if samples is not None:
            regions.setdefault(samples.shape, samples.cpu().numpy().copy())

    def _drawn_state(self) -> dict[str, Any]:
        regions = vars(self).get("region_samples", {}) if self.fixed_regions else {}
        return {f"region_samples.{shape[0]}x{shape[1]}": x for shape, x in [*regions.items()]}

    def _read_drawn_state(self, loading: Loading, path: str) -> list[Tensor]:
        pattern = re.escape(joined(path, "region_samples")) + r"\.(\d+)x(\d+)"
        found = filter(None, (re.fullmatch(pattern, name) for name in loading.keys))
        return [loading.reals(x[0], (int(x[1]), int(x[2]), len(self.axes))) for x in found]

    def _set_drawn_state(self, tensors: list[Tensor]) -> None:
        vars(self.clear_state()).pop("region_samples", None)
        for samples in tensors:
            self._keep(samples)

    def _fixed_samples(self, input: Tensor, shape: tuple[int, ...]) -> Tensor:
        """The same in every thread: those of the last call if they fit, or else new ones."""
        tensors: dict[object, Tensor] = vars(self).setdefault("_regions", {})
        key = type(input), input.device, shape
        if key not in tensors:
            self._keep(getattr(self._thread_workspace.own, "_randomSamples", None))
            if shape not in vars(self)["region_samples"]:
                self._keep(input.new(*shape).uniform_(0, 1))
            # A narrower type must not round a sample up to 1.
            highest = 1 - 0.5 ** digits_of(input)
            tensors[key] = input.new(np.minimum(vars(self)["region_samples"][shape], highest))
        return tensors[key]

    def update_output(self, input: Value) -> Value:
        memory = self.bind(single(input))
        rank = len(self.axes)
        expect_rank(input, rank + 1, rank + 2)
        for letter, axis in self.axes.items():
            size = getattr(self, f"out{letter}")
            extent = int(size if size >= 1 else size * input.shape[axis])
            setattr(memory, f"_output{letter}", extent)
        shape = (1, *input.shape[:-rank], rank)[-3:]
        if self.fixed_regions:
            memory._randomSamples = self._fixed_samples(input, shape)
        else:
            memory._randomSamples = input.new(*shape).uniform_(0, 1)
            vars(self).pop("_regions", None)
            vars(self).pop("region_samples", None)
        return super().update_output(input)


class SpatialFractionalMaxPooling(_Fractional):
    """Max pooling over randomly placed windows. An output size below 1 is a ratio."""

    axes: ClassVar = {"W": -1, "H": -2}
    poolSizeW: int
    poolSizeH: int
    outW: Number
    outH: Number


class VolumetricFractionalMaxPooling(_Fractional):
    """The same for [batch,] planes, height, width, time."""

    axes: ClassVar = {"T": -1, "W": -2, "H": -3}
    poolSizeT: int
    poolSizeW: int
    poolSizeH: int
    outT: Number
    outW: Number
    outH: Number


class _Unpooling(Layer):
    pooling_type: ClassVar[type[Layer]]
    # The kernel's names for the sizes of the output, outermost first.
    sizes: ClassVar[tuple[str, ...]]
    references = ("pooling",)
    pooling: Layer

    def __post_init__(self) -> None:
        if not isinstance(self.pooling, self.pooling_type):
            expected = self.pooling_type.__name__
            raise TypeError(f"{type(self).__name__} takes a {expected}, not {self.pooling!r}")

    def update_output(self, input: Value) -> Value:
        memory = self.bind(single(input))
        pooled = self.pooling._thread_workspace.own
        if not hasattr(pooled, "_indices"):
            raise RuntimeError("the pooling layer must run first, in this thread")
        shape = pooled._input.shape[-len(self.sizes) :]
        vars(memory).update(zip(self.sizes, shape, strict=True), _indices=pooled._indices)
        return super().update_output(input)


class SpatialMaxUnpooling(_Unpooling):
    """Puts each value where a SpatialMaxPooling last found its maximum, and zeros elsewhere."""

    pooling_type = SpatialMaxPooling
    sizes = "_oheight", "_owidth"


class VolumetricMaxUnpooling(_Unpooling):
    """Puts each value where a VolumetricMaxPooling last found its maximum, and zeros elsewhere."""

    pooling_type = VolumetricMaxPooling
    sizes = "_oT", "_oH", "_oW"
    renames: ClassVar = {
        **{f"d{axis}": f"pooling.d{axis}" for axis in "TWH"},
        **{f"p{axis}": f"pooling.pad{axis}" for axis in "TWH"},
    }
