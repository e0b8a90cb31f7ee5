"""Modules that choose, rearrange or pad the elements of an array."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import thnn
from thnn._runtime import Tensor
from thnn.nn._arrays import Value, expect_rank, single
from thnn.nn._formula import Formula, batch_axes, shifted, sizes_from, zeros_for
from thnn.nn._kernel_caller import Declared
from thnn.nn._module import Number


def _extra_axes(input: Value, sample_rank: int | None) -> int:
    rank = single(input).ndim
    if sample_rank is not None and rank < sample_rank:
        shape = list(input.shape)
        raise ValueError(f"input has shape {shape}, expected at least {sample_rank} dimensions")
    return 0 if sample_rank is None else rank - sample_rank


class _Viewing(Formula):
    """For a contiguous input, `_result` is a view that repeats no element."""

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        gradient = zeros_for(input).contiguous()
        self._result(gradient).copy_(gradOutput)
        return gradient


class Contiguous(_Viewing):
    """Its input, in row-major order."""

    def _result(self, input: Value) -> Value:
        return single(input).contiguous()


class Reshape(_Viewing):
    """Reshapes a sample, or each in a batch. One size may be -1.

    Without `batchMode`, a sample is an input of as many elements whose first axis is not 1.
    """

    def __init__(self, *sizes: int | Sequence[int], batchMode: bool | None = None) -> None:
        if sizes and isinstance(sizes[-1], bool):
            sizes, batchMode = sizes[:-1], bool(sizes[-1])
        self.sizes, self.batchMode = sizes_from(self, sizes, may_infer=True), batchMode

    def _result(self, input: Value) -> Value:
        is_batch = self.batchMode
        if is_batch is None:
            is_batch = single(input).numel() != math.prod(self.sizes) or input.shape[:1] == (1,)
        return single(input).reshape(input.shape[:is_batch] + self.sizes)

    def _shown_settings(self) -> list[str]:
        mode = [] if self.batchMode is None else [f"batchMode={self.batchMode}"]
        return [*map(str, self.sizes), *mode]


class Narrow(Declared, _Viewing):
    """`length` slices of an axis, from `offset` on. A length of -1 reaches the last one."""

    dimension: int
    offset: int
    length: int = 1

    def _result(self, input: Value) -> Value:
        size = single(input).size(self.dimension)
        start = self.offset + size * (self.offset < 0)
        if start < 0:  # which `narrow` would count from the end once more
            raise IndexError(f"input has only {size} slices")
        length = self.length if self.length >= 0 else size - start + self.length + 1
        return input.narrow(self.dimension, start, length)


class Select(Declared, _Viewing):
    """One slice of an axis."""

    dimension: int
    index: int

    def _result(self, input: Value) -> Value:
        return single(input).select(self.dimension, self.index)


class Transpose(_Viewing):
    """Swaps pairs of axes in turn: those of a sample, after `set_num_input_dims`."""

    numInputDims = None

    def __init__(self, *permutations: Sequence[int]) -> None:
        if not all(isinstance(pair, Sequence) and len(pair) == 2 for pair in permutations):
            raise ValueError(f"Transpose takes pairs of axes, not {list(permutations)}")
        self.permutations = tuple(map(tuple, permutations))

    def set_num_input_dims(self, count: int | None) -> Self:
        vars(self)["numInputDims"] = count
        return self

    def _result(self, input: Value) -> Value:
        extra = _extra_axes(input, self.numInputDims)
        for first, second in self.permutations:
            input = input.transpose(shifted(first, extra), shifted(second, extra))
        return input

    def __repr__(self) -> str:
        rank = "" if self.numInputDims is None else f".set_num_input_dims({self.numInputDims})"
        return f"Transpose({', '.join(map(str, self.permutations))}){rank}"


class Squeeze(Declared, _Viewing):
    """Drops an axis if its size is 1, or all such axes but a batch's. One axis always remains."""

    dim: int | None = None
    numInputDims: int | None = None

    def _result(self, input: Value) -> Value:
        batch = batch_axes(input, self.numInputDims)
        shape = list(input.shape)
        if self.dim is None:
            shape[batch:] = [size for size in shape[batch:] if size != 1]
        elif input.size(axis := shifted(self.dim, batch)) == 1:
            del shape[axis]
        return input.reshape(shape or [1])


class Unsqueeze(Declared, _Viewing):
    """Inserts an axis of size 1: into each sample, if `numInputDims` gives its rank."""

    pos: int
    numInputDims: int | None = None

    def _result(self, input: Value) -> Value:
        axis = shifted(self.pos, _extra_axes(input, self.numInputDims))
        return input.unsqueeze(axis)


class Replicate(Declared, Formula):
    """Repeats the input along a new axis. An input of more than `ndim` axes is a batch."""

    nfeatures: int
    dim: int = 0
    ndim: int | None = None

    def __post_init__(self) -> None:
        sizes_from(self, [self.nfeatures])

    def _axis(self, input: Tensor) -> int:
        return shifted(self.dim, self.ndim is not None and input.ndim > self.ndim)

    def _result(self, input: Value) -> Value:
        axis = self._axis(single(input))
        shape = list(input.unsqueeze(axis).shape)
        shape[axis] = self.nfeatures
        return input.unsqueeze(axis).expand(shape)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return gradOutput.sum(self._axis(input))


class PixelShuffle(Declared, Formula):
    """Turns each r * r planes into one of r times the height and the width."""

    upscaleFactor: int

    def __post_init__(self) -> None:
        sizes_from(self, [self.upscaleFactor])

    def _result(self, input: Value) -> Value:
        r, (*batch, planes, height, width) = self.upscaleFactor, expect_rank(input, 3, 4).shape
        if planes % (r * r):
            raise ValueError(f"input has {planes} planes, which is no multiple of {r * r}")
        blocks = input.reshape(math.prod(batch) * planes // (r * r), r, r, height, width)
        shape = *batch, planes // (r * r), height * r, width * r
        return blocks.permute(0, 3, 1, 4, 2).reshape(shape)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        r, (height, width) = self.upscaleFactor, input.shape[-2:]
        blocks = gradOutput.reshape(math.prod(gradOutput.shape[:-2]), height, r, width, r)
        return blocks.permute(0, 2, 4, 1, 3).reshape(input.shape)


class Padding(Declared, Formula):
    """Inserts |pad| slices of `value`: `index` slices from the end, or the start if pad < 0.

    An input whose rank is not `nInputDim` is a batch.
    """

    dim: int
    pad: int
    nInputDim: int | None = None
    value: Number = 0
    index: int = 0

    def _gap(self, input: Tensor) -> tuple[int, int, int]:
        """The axis, and how many of the input's slices come before the padding and after it."""
        axis = shifted(self.dim, self.nInputDim not in (None, input.ndim))
        size = input.size(axis)
        if not 0 <= self.index <= size:
            raise IndexError(f"input has only {size} slices")
        before = size - self.index if self.pad > 0 else self.index
        return axis, before, size - before

    def _result(self, input: Value) -> Value:
        axis, before, after = self._gap(single(input))
        shape = list(input.shape)
        shape[axis] = abs(self.pad)
        filling = input.new(*shape).fill_(self.value)
        parts = [input.narrow(axis, 0, before), filling, input.narrow(axis, before, after)]
        return thnn.cat(parts, axis)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        axis, before, after = self._gap(input)
        runs = (0, before), (before + abs(self.pad), after)
        return thnn.cat([gradOutput.narrow(axis, *run) for run in runs], axis)


class SpatialZeroPadding(Declared, Formula):
    """Pads with zeros. A negative amount crops."""

    fallbacks: ClassVar = dict.fromkeys(["pad_r", "pad_t", "pad_b"], "pad_l")
    pad_l: int
    pad_r: int | Any = None
    pad_t: int | Any = None
    pad_b: int | Any = None

    def _padded(self, planes: Tensor, sign: int) -> Tensor:
        pads = {-2: (self.pad_t, self.pad_b), -1: (self.pad_l, self.pad_r)}
        sizes = [planes.shape[axis] + sign * sum(pair) for axis, pair in pads.items()]
        if min(sizes) < 1:
            raise ValueError(f"input has shape {list(planes.shape)}, of which nothing would remain")
        result = window = planes.new(*planes.shape[:-2], *sizes).zero_()
        for axis, (first, _) in pads.items():
            start, skipped = max(sign * first, 0), max(-sign * first, 0)
            length = min(window.shape[axis] - start, planes.shape[axis] - skipped)
            if length < 1:
                return result
            window, planes = (
                window.narrow(axis, start, length),
                planes.narrow(axis, skipped, length),
            )
        window.copy_(planes)
        return result

    def _result(self, input: Value) -> Value:
        return self._padded(expect_rank(input, 3, 4), 1)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return self._padded(gradOutput, -1)
