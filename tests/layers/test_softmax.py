import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes

from tests.layers.checks import assert_close_in_norm, assert_gradient, drawn, generators, threads
from tests.layers.vectors import both_types, every_target, vector_target  # noqa: F401
from thnn import ops

pytestmark = pytest.mark.parametrize("log", [False, True])


def forward(log, x):
    return (ops.LogSoftMax_updateOutput if log else ops.SoftMax_updateOutput)(x)


def backward(log, y, dy):
    return (ops.LogSoftMax_updateGradInput if log else ops.SoftMax_updateGradInput)(None, dy, y)


def formula(log, x):
    axis = 1 - x.ndim % 2
    shifted = x.astype(float) - x.max(axis, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
    return logs if log else np.exp(logs)


@drawn
@given(shape=array_shapes(max_dims=4, max_side=4), rng=generators)
def test_value_and_gradient(log, shape, rng):
    x, dy = rng.normal(size=(2, *shape)) * 3
    y = forward(log, x)
    np.testing.assert_allclose(y, formula(log, x), 1e-12, 1e-14)
    assert_gradient(lambda x: forward(log, x), x, dy, backward(log, y, dy))


@every_target
@both_types
@pytest.mark.parametrize(
    "shape",
    [(9001, 2), (3001, 10), (700, 33), (37, 1001), (70_001,), (3, 21, 41, 43), (50, 700, 1, 3)],
)
def test_tuned_paths(log, dtype, shape):
    x, dy = (np.random.default_rng(0).normal(size=(2, *shape)) * 3).astype(dtype)
    x += 1000
    with threads(3):
        y = forward(log, x)
        dx = backward(log, y, dy)
    tolerance = 20 * np.finfo(dtype).eps
    want, axis = formula(log, x), 1 - x.ndim % 2
    np.testing.assert_allclose(y, want, 5 * tolerance, tolerance * log)
    if log:
        want = dy - np.exp(want) * dy.sum(axis, float, keepdims=True)
    else:
        want = want * (dy - (dy * want).sum(axis, keepdims=True))
    assert_close_in_norm(dx, want, 5 * tolerance)


@every_target
@both_types
@pytest.mark.parametrize("shape", [(6, 5), (6, 67), (6, 5, 2, 9)])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_masked_and_broken_lines(log, dtype, shape):
    x = np.random.default_rng(0).normal(size=shape).astype(dtype)
    x[0, 1:] = x[1] = x[2, -1] = -np.inf
    x[3, 0], x[4, -1] = np.inf, np.nan
    y = forward(log, x)
    np.testing.assert_allclose(y, formula(log, x), 1e-5)
    assert np.isnan(y[[1, 3, 4]]).all()
    assert np.isfinite(backward(log, y, np.ones_like(y))[[0, 2, 5]]).all()


@pytest.mark.parametrize("shape", [(10_000_000,), (1_000_000, 1, 2)])
def test_long_float_lines_keep_their_accuracy(log, shape):
    x = np.zeros(shape, "float32")
    x[0] = 1
    first = np.e / (np.e + len(x) - 1)
    np.testing.assert_allclose(forward(log, x)[0], np.log(first) if log else first, 3e-6)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (2, 3, 0, 4)])
def test_empty(log, shape):
    assert backward(log, forward(log, np.empty(shape)), np.empty(shape)).shape == shape


def test_bad_shapes(log):
    with pytest.raises(ValueError, match=r"input has shape .* 1 to 4 dimensions"):
        forward(log, np.ones((1,) * 5))
    with pytest.raises(ValueError, match="gradOutput has shape"):
        backward(log, np.ones((2, 3)), np.ones((3, 2)))
