import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

from tests.layers.checks import assert_gradient, drawn, generators, threads
from tests.layers.vectors import every_target, vector_target  # noqa: F401
from thnn import ops


def formula(x, size, alpha, beta, k):
    starts = np.arange(x.shape[-3]) - (size - 1) // 2
    sums = [(x[..., max(s, 0) : s + size, :, :] ** 2).sum(-3) for s in starts]
    return x * (k + alpha / size * np.stack(sums, -3)) ** -beta


@drawn
@given(
    array_shapes(min_dims=3, max_dims=4, max_side=4),
    st.tuples(st.integers(1, 7), st.floats(0.01, 2), st.floats(0.1, 2), st.floats(0.5, 2)),
    generators,
)
def test_value_and_gradient(shape, parameters, rng):
    x, dy = rng.normal(size=(2, *shape))
    y, scale = ops.SpatialCrossMapLRN_updateOutput(x, *parameters)
    np.testing.assert_allclose(y, formula(x, *parameters))
    dx = ops.SpatialCrossMapLRN_updateGradInput(x, dy, scale, y, *parameters)
    assert_gradient(lambda x: ops.SpatialCrossMapLRN_updateOutput(x, *parameters)[0], x, dy, dx)


@every_target
@pytest.mark.parametrize("size", [5, 2**31 - 1])
def test_large_planes_on_threads(size):
    x = np.random.default_rng(0).normal(size=(3, 11, 29, 31)).astype("float32")
    with threads(3):
        y, _ = ops.SpatialCrossMapLRN_updateOutput(x, size, 0.5, 0.75, 2)
    np.testing.assert_allclose(y, formula(x.astype(float), size, 0.5, 0.75, 2), 2e-6)


def test_bad_arguments():
    x = np.ones((2, 2, 2))
    with pytest.raises(ValueError, match="size must be positive"):
        ops.SpatialCrossMapLRN_updateOutput(x, 0, 1, 1, 1)
    with pytest.raises(ValueError, match="3 or 4 dimensions"):
        ops.SpatialCrossMapLRN_updateOutput(x[0], 1, 1, 1, 1)
    with pytest.raises(ValueError, match="scale has shape"):
        ops.SpatialCrossMapLRN_updateGradInput(x, x, x[:1], x, 1, 1, 1, 1)
