import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import thnn
from tests.layers.checks import DOUBLE, assert_gradient, drawn, generators, threads
from tests.layers.planar import refused, stale
from thnn import ops


@drawn
@given(generators, st.sampled_from([(0,), (7,), (3, 4)]), st.booleans(), st.integers(-1, 4))
def test_gradient(rng, shape, by_frequency, padding):
    rows, start = rng.integers(0, 5, shape), rng.normal(size=(5, 3))
    dy, dw = rng.normal(size=(*shape, 3)), start.copy()
    ops.LookupTable_accGradParameters(rows, dy, dw, by_frequency, padding, 0.5)
    shares = (rows != padding) / (np.bincount(rows.ravel())[rows] if by_frequency else 1)
    assert_gradient(lambda w: w[rows] * shares[..., None], start, dy, 2 * (dw - start))


def test_threads_agree_on_long_sums():
    rows, dy = np.arange(300_000) % 3, np.full((300_000, 2), 0.1, np.float32)
    for count in (1, 3):
        dw = np.zeros((3, 2), np.float32)
        with threads(count):
            ops.LookupTable_accGradParameters(rows, dy, dw, False, -1, 1)
        np.testing.assert_array_equal(dw, np.float32(10_000))


@drawn
@given(generators, st.sampled_from([0.5, 1, 2, 3, np.inf]))
def test_renorm(rng, power):
    weight, rows = rng.normal(size=(6, 3)), rng.integers(0, 6, 5)
    norms = np.linalg.norm(weight, power, 1, keepdims=True)
    scaled = np.isin(np.arange(6), rows)[:, None] & (norms > 1.5)
    want = np.where(scaled, weight * 1.5 / (norms + 1e-7), weight)
    ops.LookupTable_renorm(rows, weight, 1.5, power)
    np.testing.assert_allclose(weight, want, 1e-12)


def bag_forward(rows, offsets, weight, mode, sizes=None, output=None):
    output, bags = thnn.DoubleTensor() if output is None else output, thnn.LongTensor()
    DOUBLE.LookupTableBag_updateOutput(
        DOUBLE.library_state, rows, offsets, weight, output, bags, mode, sizes
    )
    return np.asarray(output), np.asarray(bags)


def bag_backward(rows, dy, dw, bags, by_frequency, mode, sizes, scale):
    buffers = [thnn.LongTensor() for _ in range(3)]
    DOUBLE.LookupTableBag_accGradParameters(
        DOUBLE.library_state, rows, dy, dw, bags, *buffers, by_frequency, mode, sizes, scale
    )


@drawn
@given(
    generators, st.lists(st.integers(0, 3), min_size=1, max_size=4), st.tuples(*[st.booleans()] * 3)
)
def test_bags(rng, lengths, flags):
    mean, by_frequency, with_sizes = flags
    rows, weight = rng.integers(0, 5, sum(lengths)), rng.normal(size=(5, 3))
    offsets = np.cumsum([0, *lengths[:-1]])
    sizes = thnn.LongTensor() if with_sizes else None
    y, bags = bag_forward(rows, offsets, weight, int(mean), sizes)
    want = [weight[bag].sum(0) / max(len(bag) * mean, 1) for bag in np.split(rows, offsets[1:])]
    np.testing.assert_allclose(y, want, 1e-12)
    assert bags.tolist() == np.repeat(range(len(lengths)), lengths).tolist()
    assert sizes is None or np.asarray(sizes).tolist() == lengths

    dy, dw = rng.normal(size=y.shape), np.ones_like(weight)
    bag_backward(rows, dy, dw, bags, by_frequency, int(mean), sizes, 0.5)
    counts = np.bincount(rows, minlength=5)[:, None] if by_frequency else 1
    assert_gradient(
        lambda w: bag_forward(rows, offsets, w, int(mean))[0], weight, dy, 2 * (dw - 1) * counts
    )


@pytest.mark.parametrize(
    ("rows", "offsets", "mode", "error", "message"),
    [
        ([0, 3], [0], 0, IndexError, "input holds 3"),
        ([0, 1], [0, 3], 0, IndexError, "offsets holds 3"),
        ([0, 1], [1], 0, ValueError, "offsets holds 1 at position 0, expected 0"),
        ([0, 1], [0, 2, 1], 0, ValueError, "offsets holds 1 at position 2"),
        ([0, 1], [], 0, ValueError, "offsets is empty"),
        ([0, 1], [0], 2, ValueError, "mode must be"),
    ],
)
def test_bad_bags(rows, offsets, mode, error, message):
    output = stale()
    with refused(message, output, error=error):
        bag_forward(
            np.array(rows), np.array(offsets, np.int64), np.ones((3, 2)), mode, None, output
        )


def test_bad_arguments_leave_the_table_alone():
    table, dy, rows = np.ones((3, 2)), np.ones((2, 2)), np.array([0, 1])
    with refused("input holds -1", table, error=IndexError):
        ops.LookupTable_accGradParameters(-rows, dy, table, False, -1, 1)
    with refused("gradOutput has shape", table):
        ops.LookupTable_accGradParameters(rows, dy[:1], table, False, -1, 1)
    with refused("paddingValue", table):
        ops.LookupTable_accGradParameters(rows, dy, table, False, 3, 1)
    with refused("idx holds 3", table, error=IndexError):
        ops.LookupTable_renorm(3 * rows, table, 0.1, 2)
    with refused("normType", table):
        ops.LookupTable_renorm(rows, table, 0.1, 0)
    with refused("offset2bag holds 2", table, error=IndexError):
        bag_backward(rows, dy, table, 2 * rows, False, 0, None, 1)
