"""Reductions, running totals and sorting, against NumPy."""

import math

import numpy as np
import pytest
from hypothesis import given

import thnn
from tests.tensor.arrays import (
    INTEGERS,
    NUMBERS,
    ON_CPU,
    REALS,
    assert_close,
    assert_same,
    awkward,
    drawn,
    each,
    exact,
    full_shapes,
    generators,
    ordinary,
    put,
    raises,
    shapes,
    threads,
    vector_targets,
)


def pick_axis(rng, array):
    return int(rng.integers(-array.ndim, array.ndim))


def stable_order(a, axis, descending):
    """Equal elements stay in their order in both directions."""
    if not descending:
        return np.argsort(a, axis, kind="stable")
    return a.shape[axis] - 1 - np.flip(np.argsort(np.flip(a, axis), axis, kind="stable"), axis)


@each(INTEGERS)
@drawn
@given(shapes.filter(len), generators)
def test_integer_totals_are_int64_and_wrap(dtype, shape, rng):
    a = awkward(rng, shape, dtype)
    x, axis, keep = put(a, rng), pick_axis(rng, a), bool(rng.integers(2))
    for name in ("sum", "prod"):
        reference = getattr(a.astype("int64"), name)
        assert getattr(x, name)() == reference()
        assert_same(getattr(x, name)(axis, keep), reference(axis, keepdims=keep))
        assert_same(getattr(x, "cum" + name)(axis), getattr(a.astype("int64"), "cum" + name)(axis))


@each(REALS)
@drawn
@given(full_shapes, generators)
def test_statistics_of_reals(dtype, shape, rng):
    array = ordinary(rng, shape, dtype)
    x, a = put(array, rng), exact(array)
    axis, keep = pick_axis(rng, a), bool(rng.integers(2))
    along = {"axis": axis, "keepdims": keep}
    size = abs(a).sum(**along)
    assert_close(x.sum(axis, keep), a.sum(**along), 3, size)
    assert_close(x.mean(axis, keep), a.mean(**along), 3, size)
    assert_close(x.prod(axis, keep), a.prod(**along), 3)
    assert_close(x.cumsum(axis), a.cumsum(axis), 3, abs(a).cumsum(axis))
    assert_close(x.cumprod(axis), a.cumprod(axis), 3)
    assert_close(x.var(axis, keep, unbiased=False), a.var(**along), 8, size)
    assert_close(x.norm(dim=axis, keepdim=keep), np.linalg.norm(a, **along), 3)
    if a.shape[axis] > 1:
        assert_close(x.std(axis, keep), a.std(ddof=1, **along), 8, size)
    tolerance = 1e-13 if dtype == "float64" else 1e-5
    for p in (0, 0.5, 1, 2, 3, math.inf):
        assert_close(x.norm(p, axis, keep), np.linalg.norm(a, p, **along), 8)
        assert x.norm(p) == pytest.approx(float(np.linalg.norm(a.ravel(), p)), rel=tolerance)
    wholes = [x.sum(), x.mean(), x.var(unbiased=False), x.std(unbiased=False)]
    expected = [float(value) for value in (a.sum(), a.mean(), a.var(), a.std())]
    assert wholes == pytest.approx(expected, abs=tolerance * float(abs(a).sum()))


@each(NUMBERS)
@drawn
@given(full_shapes, generators)
def test_extremes_and_quantifiers(dtype, shape, rng):
    a = awkward(rng, shape, dtype)
    x, axis, keep = put(a, rng), pick_axis(rng, a), bool(rng.integers(2))
    for name in ("max", "min"):
        positions = getattr(a, "arg" + name)(axis, keepdims=keep)
        values, indices = getattr(thnn, name)(x, axis, keep)
        assert_same(values, getattr(a, name)(axis, keepdims=keep))
        assert_same(indices, positions)
        assert_same(getattr(x, "arg" + name)(axis, keep), positions)
        np.testing.assert_equal(getattr(x, name)() + 0, getattr(a, name)().item() + 0)
        assert getattr(x, "arg" + name)() == getattr(a, "arg" + name)()
    for name in ("any", "all"):
        assert getattr(x, name)() is bool(getattr(a, name)())
        assert_same(getattr(x, name)(axis, keep), getattr(a, name)(axis, keepdims=keep))
    assert x.equal(put(a, rng)) is bool(np.array_equal(a, a))


@each(NUMBERS)
@drawn
@given(shapes.filter(len), generators)
def test_sort_and_topk(dtype, shape, rng):
    a = awkward(rng, shape, dtype)
    x, axis, descending = put(a, rng), pick_axis(rng, a), bool(rng.integers(2))
    order = stable_order(a, axis, descending)
    k = int(rng.integers(a.shape[axis] + 1))
    for (values, indices), expected in [
        (x.sort(axis, descending), order),
        (x.topk(k, axis, descending), order.take(range(k), axis)),
    ]:
        assert_same(indices, expected)
        assert_same(values, np.take_along_axis(a, expected, axis))


@each(["int8", "float32"])
@pytest.mark.parametrize("largest", [False, True])
def test_the_first_few_of_long_lines(dtype, largest, rng):
    a = awkward(rng, (3, 300), dtype)
    values, indices = put(a).topk(20, largest=largest)
    expected = stable_order(a, 1, largest)[:, :20]
    assert_same(indices, expected)
    assert_same(values, np.take_along_axis(a, expected, 1))


@pytest.mark.parametrize("shape", [(40_000,), (3, 9000), (50, 2, 600)] if ON_CPU else [(3, 2100)])
def test_large_reductions(shape, rng):
    a = rng.integers(-50, 50, shape).astype("float32")
    x = put(a)
    with threads(3):
        for _ in vector_targets():
            for axis in range(a.ndim):
                assert_same(x.sum(axis), a.sum(axis))
                assert_same(x.argmax(axis), a.argmax(axis))
                assert_same(x.int().sum(axis), a.astype("int64").sum(axis))
                assert_close(x.var(axis), exact(a).var(axis, ddof=1), 16)


def test_the_first_nan_of_a_long_line_wins():
    a = np.arange(20_000, dtype="float32")
    a[[8192, 8193, 17_000]] = np.nan
    assert put(a).argmax() == put(a).argmin() == 8192


def test_long_sums_and_offset_variances_stay_accurate():
    count = 3_000_000 if ON_CPU else 30_000
    tenths = put(np.float32([0.1])).expand(count)
    assert tenths.sum() == pytest.approx(count * float(np.float32(0.1)), rel=1e-6)
    assert put(1e9 + np.arange(3.0)).var() == 1


def test_empty_and_0_dim_tensors():
    empty = put(np.zeros((2, 0)))
    assert (empty.sum(), empty.prod(), empty.norm(), empty.any(), empty.all()) == (0, 1, 0, 0, 1)
    assert math.isnan(empty.mean()) and math.isnan(empty.var()) and math.isnan(put([1.0]).std())
    assert_same(empty.sum(1), [0.0, 0.0])
    assert empty.max(0)[0].shape == (0,)
    for call in (empty.max, empty.argmin, lambda: empty.min(1)):
        with raises(ValueError, "no elements to compare"):
            call()
    scalar = put(2.5)
    for result in (scalar.sum(0), scalar.cumsum(-1), scalar.max(0, True)[0], scalar.sort()[0]):
        assert_same(result, 2.5)


def test_nan_and_infinity_propagate():
    x = put([[1, np.nan], [np.inf, 1], [np.inf, -np.inf]])
    assert_same(x.sum(1), [np.nan, np.inf, np.nan])
    assert_same(x.norm(math.inf, 1), [np.nan, np.inf, np.inf])
    assert_same(x.var(1), [np.nan] * 3)


def test_equal_compares_shapes_and_values():
    x = put([1, 2])
    assert not x.equal(put([[1, 2]])) and not x.equal(put([1, 3])) and thnn.equal(x, x)


def test_bad_arguments():
    x = put(np.ones((2, 3)))
    for dim in (2, -3, 2**32):
        for name in ("sum", "cumsum", "max", "sort", "any", "var"):
            with raises(IndexError, rf"dim is {dim}, expected an axis in \[-2, 2\)"):
                getattr(x, name)(dim)
    for k in (-1, 4):
        with raises(ValueError, f"k is {k}, expected 0 to 3"):
            x.topk(k)
    for p in (-1, math.nan):
        with raises(ValueError, "p is"):
            x.norm(p)
    both = put([0, 0])
    with raises(ValueError, "share memory"):
        thnn.max(x.long(), 1, out=(both, both))
