import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

from tests.layers.checks import assert_close_in_norm, assert_gradient, drawn, generators, threads
from tests.layers.vectors import every_target, vector_target  # noqa: F401
from thnn import ops

EPS = 1e-3


def forward(x, weight, bias, mean, var, train, momentum=0.25):
    return ops.BatchNormalization_updateOutput(x, weight, bias, mean, var, train, momentum, EPS)


def backward(x, dy, weight, mean, var, saved, train):
    dx, (dw, db) = np.empty_like(x), np.ones((2, x.shape[1]), x.dtype)
    ops.BatchNormalization_backward(
        x, dy, dw, db, weight, mean, var, *saved, train, 2.0, EPS, gradInput=dx
    )
    return dx, (dw - 1) / 2, (db - 1) / 2


def by_channel(x):
    return np.moveaxis(x.astype(float), 1, -1).reshape(-1, x.shape[1])


def fresh_statistics(x):
    return np.zeros(x.shape[1], x.dtype), np.ones(x.shape[1], x.dtype)


@drawn
@given(
    batch=st.integers(2, 4),
    rest=array_shapes(max_dims=3, max_side=3),
    train=st.booleans(),
    rng=generators,
)
def test_value_and_gradients(batch, rest, train, rng):
    x, dy = rng.normal(size=(2, batch, *rest))
    weight, bias, mean, var = rng.uniform(0.5, 2, (4, rest[0]))
    running = mean.copy(), var.copy()
    y, *saved = forward(x, weight, bias, *running, train)

    rows = by_channel(x)
    centre, spread = (rows.mean(0), rows.var(0)) if train else (mean, var)
    np.testing.assert_allclose(
        by_channel(y), (rows - centre) / np.sqrt(spread + EPS) * weight + bias
    )
    rate = 0.25 * train
    np.testing.assert_allclose(running[0], mean + rate * (rows.mean(0) - mean))
    np.testing.assert_allclose(running[1], var + rate * (rows.var(0, ddof=1) - var))

    def output(x, weight, bias):
        return forward(x, weight, bias, mean.copy(), var.copy(), train)[0]

    dx, dw, db = backward(x, dy, weight, mean, var, saved, train)
    assert_gradient(lambda x: output(x, weight, bias), x, dy, dx)
    assert_gradient(lambda weight: output(x, weight, bias), weight, dy, dw)
    assert_gradient(lambda bias: output(x, weight, bias), bias, dy, db)


@every_target
@pytest.mark.parametrize(
    "shape", [(30_001, 3), (301, 259), (203, 37, 3, 3), (41, 37, 7, 7), (3, 2, 131, 133)]
)
def test_tuned_paths(shape):
    rng = np.random.default_rng(0)
    x, dy = rng.normal(2, 3, (2, *shape)).astype("float32")
    weight, bias = rng.normal(size=(2, shape[1])).astype("float32")
    with threads(3):
        y, *saved = forward(x, weight, bias, *fresh_statistics(x), True)
        dx, dw, db = backward(x, dy, weight, *fresh_statistics(x), saved, True)
    rows, dy = by_channel(x), by_channel(dy)
    inverse = 1 / np.sqrt(rows.var(0) + EPS)
    unit = (rows - rows.mean(0)) * inverse
    assert_close_in_norm(by_channel(y), unit * weight + bias, 1e-6)
    assert_close_in_norm(db, dy.sum(0), 1e-6)
    assert_close_in_norm(dw, (dy * unit).sum(0), 1e-4)
    want = (dy - dy.mean(0) - unit * (dy * unit).mean(0)) * inverse * weight
    assert_close_in_norm(by_channel(dx), want, 1e-6)


@pytest.mark.parametrize("shape", [(10_000_000, 1), (10, 1, 1_000_000)])
def test_a_large_mean_over_ten_million_floats(shape):
    x = np.random.default_rng(0).standard_normal(shape, "float32") + np.float32(10_000)
    mean, var = fresh_statistics(x)
    y, *_ = forward(x, None, None, mean, var, True, momentum=1)
    np.testing.assert_allclose(mean, x.mean(dtype=float), 1e-7)
    np.testing.assert_allclose(var, x.var(dtype=float, ddof=1), 1e-6)
    assert abs(y.mean(dtype=float)) < 1e-6


def test_an_outlier_anywhere_costs_no_accuracy():
    for position in range(0, 90_000, 5_000):
        x = np.full((90_000, 1), 0.1, "float32")
        x[position] = 1e4
        mean, var = fresh_statistics(x)
        forward(x, None, None, mean, var, True, momentum=1)
        np.testing.assert_allclose(var, x.var(dtype=float, ddof=1), 2e-6)


@pytest.mark.parametrize("poison", [np.nan, np.inf])
@pytest.mark.parametrize("shape", [(4, 3), (4, 3, 19)])
def test_poison_stays_in_its_channel(poison, shape):
    x = np.random.default_rng(0).normal(size=shape)
    x[0, 1] = poison
    y, *_ = forward(x, None, None, *fresh_statistics(x), True)
    assert np.isnan(y[:, 1]).all()
    assert np.isfinite(y[:, ::2]).all()


def test_an_empty_batch_changes_nothing():
    x = np.empty((0, 3, 2))
    mean, var = fresh_statistics(x)
    y, *saved = forward(x, None, None, mean, var, True)
    assert (y.shape, mean.tolist(), var.tolist()) == (x.shape, [0] * 3, [1] * 3)
    assert not np.any(backward(x, x, None, mean, var, saved, True)[1:])


@pytest.mark.parametrize(
    ("shape", "weights", "message"),
    [
        ((3,), 3, "at least 2 dimensions"),
        ((1, 3), 3, "more than one value per channel"),
        ((2, 3), 4, "weight has shape"),
        ((2, 4), 4, "running_mean has shape"),
    ],
)
def test_bad_shapes(shape, weights, message):
    mean, var = np.zeros(3), np.ones(3)
    with pytest.raises(ValueError, match=message):
        forward(np.ones(shape), np.ones(weights), None, mean, var, True)
    assert not mean.any()


def test_backward_checks_what_was_saved():
    x = np.ones((2, 3))
    with pytest.raises(ValueError, match="save_std has shape"):
        backward(x, x, None, *fresh_statistics(x), (np.ones(3), np.ones(2)), True)
