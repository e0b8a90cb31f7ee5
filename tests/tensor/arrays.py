"""Strategies and comparisons that the tensor tests share.

The tests reach the device under test only through `put` and `get`, so that the same files check
the CUDA backend when $THNN_TEST_DEVICE names a device.
"""

import contextlib
import os

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import thnn

DEVICE = os.environ.get("THNN_TEST_DEVICE", "cpu")
ON_CPU = DEVICE == "cpu"
cpu_only = pytest.mark.skipif(not ON_CPU, reason="concerns the CPU alone")

INTEGERS = ["uint8", "int8", "int16", "int32", "int64"]
REALS = ["float32", "float64", "float16"]
NUMBERS = INTEGERS + REALS
# The method that casts to each.
CASTS = dict(
    zip(NUMBERS, ["byte", "char", "short", "int", "long", "float", "double", "half"], strict=True)
)
LAYOUTS = ["plain", "transposed", "reversed", "gaps"]

drawn = settings(max_examples=12 if ON_CPU else 4, report_multiple_bugs=False)
generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)
shapes = hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5)
full_shapes = hnp.array_shapes(min_dims=1, max_dims=4, min_side=1, max_side=5)


def broadcastable(count):
    return hnp.mutually_broadcastable_shapes(
        num_shapes=count, max_dims=3, min_side=0, max_side=6
    ).map(lambda drawn: drawn.input_shapes)


def each(dtypes):
    return pytest.mark.parametrize("dtype", dtypes)


def edges(dtype):
    """The values at which arithmetic goes wrong."""
    if dtype in INTEGERS:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        picks = {low, low + 1, -7, -2, -1, 0, 1, 2, 3, 7, high - 1, high}
        return np.array(sorted(value for value in picks if value >= low), dtype)
    info = np.finfo(dtype)
    positive = [
        0,
        info.smallest_subnormal,
        info.tiny,
        0.1,
        0.5,
        1,
        1.5,
        2,
        2.5,
        7,
        info.max,
        np.inf,
    ]
    return np.array([*positive, *(-value for value in np.array(positive)), np.nan], dtype)


def ordinary(rng, shape, dtype):
    """Integers of any size, or reals near 1."""
    if dtype not in INTEGERS:
        return np.asarray(rng.normal(0, 2, shape), dtype)
    info = np.iinfo(dtype)
    wide = rng.integers(info.min, info.max, shape, dtype, endpoint=True)
    return np.asarray(wide >> rng.integers(0, info.bits, shape, dtype), dtype)


def awkward(rng, shape, dtype):
    """Ordinary values, mixed with edge cases."""
    special = rng.choice(edges(dtype), shape)
    return np.where(rng.random(shape) < 0.3, special, ordinary(rng, shape, dtype))


def put(array, rng=None, layout="plain"):
    """The array as a tensor on the device, in the layout named or in a random one."""
    array = np.asarray(array)
    layout = layout if rng is None else rng.choice(LAYOUTS)
    if layout == "transposed":
        return put(array.T).T
    if layout == "reversed" and array.ndim:
        return put(array[::-1]).flip(0)
    if layout == "gaps":
        return put(np.stack([np.ones_like(array), array], -1)).select(-1, 1)
    tensor = thnn.tensor(array)
    return tensor if ON_CPU else tensor.cuda(DEVICE)


def get(tensor):
    assert tensor.device == DEVICE
    return np.array(tensor if ON_CPU else tensor.cpu())


def assert_same(tensor, expected):
    """Equal in shape, type and value, with NaN equal to NaN."""
    np.testing.assert_array_equal(get(tensor), np.asarray(expected), strict=True)


def assert_close(tensor, expected, ulps, scale=0):
    """Within `ulps` of the exact result, or of `scale` where larger terms cancel."""
    got = get(tensor)
    info = np.finfo(got.dtype)
    expected = np.asarray(expected)
    assert got.shape == expected.shape
    rounded = expected.astype(got.dtype)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(got[~finite], rounded[~finite])
    allowed = ulps * (float(info.eps) * np.maximum(abs(expected), scale) + info.smallest_subnormal)
    wrong = finite & ~(abs(got - expected) <= allowed)
    assert not wrong.any(), (got[wrong], expected[wrong])


def exact(array):
    """A wider copy, for reference results."""
    return np.asarray(array, np.longdouble)


@contextlib.contextmanager
def raises(kind, match):
    """pytest.raises, also for a bad value that a device reports at the next synchronisation."""
    with pytest.raises(kind, match=match):
        yield
        if not ON_CPU:
            thnn.cuda.synchronize(DEVICE)


@contextlib.contextmanager
def threads(count):
    before = thnn.get_num_threads()
    thnn.set_num_threads(count)
    try:
        yield
    finally:
        thnn.set_num_threads(before)


def vector_targets():
    """Runs the body of a `for` once on each instruction set."""
    before = thnn.get_vector_target()
    try:
        for name in thnn.vector_targets() if ON_CPU else [before]:
            thnn.set_vector_target(name)
            yield name
    finally:
        thnn.set_vector_target(before)
