"""NumPy formulas for layers that work on planes, one axis at a time."""

import contextlib
import itertools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import strategies as st

import thnn
from tests.layers.checks import assert_gradient

leading_axes = st.sampled_from([(1,), (2,), (1, 2), (2, 1)])


class Window(NamedTuple):
    size: int
    kernel: int
    stride: int
    pad: int = 0
    dilation: int = 1

    def spans(self, ceil_mode):
        """The taps of each window, padding and overhang included."""
        extent = (self.kernel - 1) * self.dilation + 1
        steps = Fraction(self.size + 2 * self.pad - extent, self.stride)
        count = (math.ceil if ceil_mode else math.floor)(steps) + 1
        starts = [i * self.stride - self.pad for i in range(count)]
        return [range(s, s + extent, self.dilation) for s in starts if s < self.size]

    def taps(self, ceil_mode=False):
        return [[i for i in span if 0 <= i < self.size] for span in self.spans(ceil_mode)]

    def averages(self, ceil_mode, count_include_pad):
        sums = sum_matrix(self.taps(ceil_mode), self.size)
        padded = [[sum(i < self.size + self.pad for i in span)] for span in self.spans(ceil_mode)]
        return sums / (padded if count_include_pad else sums.sum(1, keepdims=True))


@st.composite
def windows(draw, padded=True, dilated=False):
    kernel, dilation = draw(st.integers(1, 3)), draw(st.integers(1, 2 if dilated else 1))
    pad = draw(st.integers(0, kernel // 2 if padded else 0))
    size = max((kernel - 1) * dilation + 1 - 2 * pad, dilation) + draw(st.integers(0, 3))
    return Window(size, kernel, draw(st.integers(1, 3)), pad, dilation)


def window_arguments(axes, *fields):
    """Torch's order: [time,] width, height."""
    ordered = [*axes[:-2], axes[-1], axes[-2]]
    return [getattr(axis, field) for field in fields for axis in ordered]


def adaptive_taps(size, count):
    edges = [Fraction(i * size, count) for i in range(count + 1)]
    return [range(math.floor(a), math.ceil(b)) for a, b in itertools.pairwise(edges)]


def sum_matrix(taps, size):
    return np.array([np.bincount(list(window), minlength=size) for window in taps], float)


def interpolation_matrix(size, count):
    positions = np.linspace(0, size - 1, count)
    return np.stack([np.interp(positions, np.arange(size), unit) for unit in np.eye(size)], 1)


def apply_matrices(matrices, x):
    """Multiplies each of the last axes of x by its [out, in] matrix."""
    for matrix in matrices:
        x = np.moveaxis(x, -len(matrices), -1) @ matrix.T
    return x


def max_pool(x, taps):
    """The maxima over the last axes, and their offsets in a plane. The last NaN wins."""
    plane = x.shape[-len(taps) :]
    flat = x.reshape(*x.shape[: -len(taps)], -1)
    offsets = np.arange(flat.shape[-1]).reshape(plane)
    winners = np.empty(flat.shape[:-1] + tuple(map(len, taps)), np.int64)
    for index in np.ndindex(*map(len, taps)):
        window = offsets[np.ix_(*(axis[i] for axis, i in zip(taps, index, strict=True)))].ravel()
        nan = np.isnan(flat[..., window])
        last_nan = window[::-1][nan[..., ::-1].argmax(-1)]
        winners[..., *index] = np.where(nan.any(-1), last_nan, window[flat[..., window].argmax(-1)])
    values = np.take_along_axis(flat, winners.reshape(*flat.shape[:-1], -1), -1)
    return values.reshape(winners.shape), winners


def assert_linear_layer(rng, leading, matrices, forward, backward):
    """Checks forward(x) against the matrices, and backward(x, dy) against finite differences."""
    x = rng.normal(size=(*leading, *(matrix.shape[1] for matrix in matrices)))
    y = forward(x)
    np.testing.assert_allclose(y, apply_matrices(matrices, x), 1e-12, 1e-12, strict=True)
    dy = rng.normal(size=y.shape)
    assert_gradient(forward, x, dy, backward(x, dy))


@contextlib.contextmanager
def refused(message, *written, error=ValueError):
    """Expects an error that leaves the `written` arrays as they were."""
    before = [np.array(array) for array in written]
    with pytest.raises(error, match=message):
        yield
    for array, old in zip(written, before, strict=True):
        np.testing.assert_array_equal(array, old, strict=True)


def stale():
    """A resizable destination that shows whether a call touched it."""
    return thnn.tensor(np.full(3, 7.0))
