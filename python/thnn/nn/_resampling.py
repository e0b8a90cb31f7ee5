"""Padding, upsampling and sampling at a grid."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from thnn.nn._arrays import Value, expect_rank, single
from thnn.nn._layer import Layer
from thnn.nn._module import Number


class _SpatialPadding(Layer):
    fallbacks: ClassVar = dict.fromkeys(["pad_r", "pad_t", "pad_b"], "pad_l")
    pad_l: int
    pad_r: int | None = None
    pad_t: int | None = None
    pad_b: int | None = None


class SpatialReflectionPadding(_SpatialPadding):
    """Pads with the mirror image. A negative amount crops."""


class SpatialReplicationPadding(_SpatialPadding):
    """Pads with the edge's values. A negative amount crops."""


class VolumetricReplicationPadding(Layer):
    """Pads with the edge's values. A negative amount crops."""

    fallbacks: ClassVar = dict.fromkeys(["pright", "ptop", "pbottom", "pfront", "pback"], "pleft")
    pleft: int
    pright: int | None = None
    ptop: int | None = None
    pbottom: int | None = None
    pfront: int | None = None
    pback: int | None = None


class SpatialUpSamplingNearest(Layer):
    """Repeats each value along the last two axes."""

    scale_factor: int


class VolumetricUpSamplingNearest(Layer):
    """Repeats each value along the last three axes."""

    scale_factor: int


class _Interpolation(Layer):
    axes: ClassVar[tuple[str, ...]]
    size: int | Sequence[int] | Mapping[str, int]

    def __post_init__(self) -> None:
        keys = [f"o{axis.lower()}" for axis in self.axes]
        if isinstance(self.size, Mapping) and set(self.size) == set(keys):
            self.size = [self.size[key] for key in keys]
        is_sizes = isinstance(self.size, Sequence) and len(self.size) == len(keys)
        if not (is_sizes or hasattr(self.size, "__index__")):
            expected = f"a whole scale factor, or the sizes {', '.join(keys)}"
            raise ValueError(f"{type(self).__name__} takes {expected}, not {self.size!r}")

    def update_output(self, input: Value) -> Value:
        memory = self.bind(single(input))
        rank = len(self.axes)
        expect_rank(input, rank + 1, rank + 2)
        batch = input if input.ndim == rank + 2 else input.unsqueeze(0)
        extents = batch.shape[2:]
        sizes = self.size if isinstance(self.size, Sequence) else [n * self.size for n in extents]
        for axis, size in zip(self.axes, sizes, strict=True):
            setattr(memory, f"_output{axis}", size)
        output = super().update_output(batch)
        return output if batch is input else output.select(0, 0)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        if single(input).ndim == len(self.axes) + 2:
            return super().update_gradients(input, gradOutput, scale, propagate)
        batch = single(gradOutput, "gradOutput").unsqueeze(0)
        return super().update_gradients(input.unsqueeze(0), batch, scale, True).select(0, 0)


class SpatialUpSamplingBilinear(_Interpolation):
    """Resizes by a whole factor, or to (height, width), with the corners aligned."""

    axes = "Height", "Width"


class VolumetricUpSamplingTrilinear(_Interpolation):
    """Resizes by a whole factor, or to (depth, height, width), with the corners aligned."""

    axes = "Depth", "Height", "Width"


class SpatialResizeBilinear(Layer):
    """Resizes to a `size` or by a `scale_factor`, without aligning the corners.

    Either is one number, or a pair for height and width. As in PyTorch, a scaled size rounds down.
    """

    size: int | Sequence[int] | None = None
    scale_factor: Number | Sequence[Number] | None = None

    def __post_init__(self) -> None:
        if (self.size is None) == (self.scale_factor is None):
            raise ValueError("SpatialResizeBilinear takes either a size or a scale_factor")
        if len(self._pair()) != 2 or not all(0 < x < math.inf for x in self._pair()):
            raise ValueError(
                f"SpatialResizeBilinear takes one or two positive numbers, not {[*self._pair()]}"
            )

    def _pair(self) -> Sequence[Any]:
        given = self.scale_factor if self.size is None else self.size
        return given if isinstance(given, Sequence) else [given] * 2

    def update_output(self, input: Value) -> Value:
        memory, pair = self.bind(expect_rank(input, 3, 4)), self._pair()
        memory._scaleH, memory._scaleW = pair if self.size is None else (0, 0)
        if self.size is None:
            pair = [int(n * factor) for n, factor in zip(input.shape[-2:], pair, strict=True)]
        memory._outputHeight, memory._outputWidth = pair
        return super().update_output(input)


class SpatialGridSamplerBilinear(Layer):
    """Takes [images, grid], and samples the images at the grid's (x, y) points, from -1 to 1."""
