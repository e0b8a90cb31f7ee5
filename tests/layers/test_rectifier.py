import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

import thnn
from tests.layers.checks import assert_gradient, distinct, drawn, generators, threads
from tests.layers.vectors import every_target, vector_target  # noqa: F401
from thnn import ops


def slope_gradient(x, dy, weight, planes, scale=1.0):
    total = np.ones_like(weight)
    ops.PReLU_accGradParameters(x, dy, None, weight, total, planes, scale)
    return (total - 1) / scale


@drawn
@given(shape=array_shapes(max_dims=4, max_side=3), shared=st.booleans(), rng=generators)
def test_prelu(shape, shared, rng):
    axis = min(1, len(shape) - 1)
    planes = 0 if shared else shape[axis]
    x, dy, weight = distinct(rng, shape), rng.normal(size=shape), rng.normal(size=planes or 1)
    slopes = weight.reshape(-1, *[1] * (len(shape) - axis - 1))
    y = ops.PReLU_updateOutput(x, weight, planes)
    np.testing.assert_allclose(y, np.where(x > 0, x, x * slopes))
    dx = ops.PReLU_updateGradInput(x, dy, weight, planes)
    assert_gradient(lambda x: ops.PReLU_updateOutput(x, weight, planes), x, dy, dx)
    dw = slope_gradient(x, dy, weight, planes, -0.5)
    assert_gradient(lambda w: ops.PReLU_updateOutput(x, w, planes), weight, dy, dw)


@every_target
@pytest.mark.parametrize("shape", [(9001, 7, 1), (301, 70, 5), (5, 3, 9001)])
def test_prelu_on_threads(shape):
    rng = np.random.default_rng(0)
    x, dy, weight = rng.normal(size=shape), rng.normal(size=shape), rng.normal(size=shape[1])
    with threads(3):
        y, dw = ops.PReLU_updateOutput(x, weight, shape[1]), slope_gradient(x, dy, weight, shape[1])
    np.testing.assert_allclose(y, np.where(x > 0, x, x * weight[:, None]))
    np.testing.assert_allclose(dw, (np.minimum(x, 0) * dy).sum((0, 2)))


def test_prelu_sums_ten_million_floats_accurately():
    x = np.full(10_000_000, -0.1, "float32")
    np.testing.assert_allclose(slope_gradient(x, x, np.ones(1, "float32"), 0), 1e5, 1e-6)


@pytest.mark.parametrize(
    ("slopes", "planes", "message"),
    [(3, -1, "nOutputPlane"), (3, 0, "weight has"), (2, 3, "weight has"), (2, 2, "input has")],
)
def test_prelu_refuses_mismatched_planes(slopes, planes, message):
    with pytest.raises(ValueError, match=message):
        ops.PReLU_updateOutput(np.ones((2, 3)), np.ones(slopes), planes)


def rrelu(x, train, seed=1):
    return ops.RReLU_updateOutput(x, 0.1, 0.4, train, False, thnn.Generator(seed))


@drawn
@given(shape=array_shapes(max_side=4), train=st.booleans(), rng=generators)
def test_rrelu_gradient(shape, train, rng):
    x, dy = distinct(rng, shape), rng.normal(size=shape)
    dx = ops.RReLU_updateGradInput(x, dy, rrelu(x, train)[1], 0.1, 0.4, train, False)
    assert_gradient(lambda x: rrelu(x, train)[0], x, dy, dx)


def test_rrelu_draws_uniform_slopes_whatever_the_threads():
    x = np.tile([-2.0, 3.0], 50_000)
    with threads(1):
        y, noise = rrelu(x, True)
    np.testing.assert_array_equal(y, x * noise)
    assert (noise[1::2] == 1).all()
    np.testing.assert_allclose(np.sort(noise[::2]), np.linspace(0.1, 0.4, 50_000), atol=0.003)
    with threads(3):
        np.testing.assert_array_equal(rrelu(x, True)[1], noise)
    assert (rrelu(x, True, seed=2)[1][::2] != noise[::2]).all()


def test_rrelu_refuses_reversed_bounds_and_stale_noise():
    x = np.ones(3)
    with pytest.raises(ValueError, match="lower must not exceed upper"):
        ops.RReLU_updateOutput(x, 0.4, 0.1, True, False, thnn.Generator(0))
    with pytest.raises(ValueError, match="noise has shape"):
        ops.RReLU_updateGradInput(x, x, np.ones(2), 0.1, 0.4, True, False)
