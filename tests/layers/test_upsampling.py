import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.layers.checks import assert_gradient, drawn, generators
from tests.layers.planar import (
    assert_linear_layer,
    interpolation_matrix,
    leading_axes,
    refused,
    stale,
)
from thnn import ops


@pytest.mark.parametrize(("form", "rank"), [("Spatial", 2), ("Volumetric", 3)])
@drawn
@given(generators, leading_axes, st.integers(2, 4))
def test_nearest(form, rank, rng, leading, factor):
    assert_linear_layer(
        rng,
        leading,
        [np.eye(size).repeat(factor, 0) for size in rng.integers(1, 4, rank)],
        lambda x: getattr(ops, f"{form}UpSamplingNearest_updateOutput")(x, factor),
        lambda x, dy: getattr(ops, f"{form}UpSamplingNearest_updateGradInput")(x, dy, factor),
    )


@pytest.mark.parametrize(
    ("layer", "rank"), [("SpatialUpSamplingBilinear", 2), ("VolumetricUpSamplingTrilinear", 3)]
)
@drawn
@given(generators, st.sampled_from([(1, 1), (1, 2), (2, 1)]))
def test_linear(layer, rank, rng, leading):
    sizes, outs = rng.integers(1, 6, rank).tolist(), rng.integers(1, 9, rank).tolist()
    assert_linear_layer(
        rng,
        leading,
        list(map(interpolation_matrix, sizes, outs)),
        lambda x: getattr(ops, f"{layer}_updateOutput")(x, *outs),
        lambda x, dy: getattr(ops, f"{layer}_updateGradInput")(dy, *x.shape, *outs),
    )


def test_coordinates_have_full_precision():
    y = ops.SpatialUpSamplingBilinear_updateOutput(np.arange(1000.0).reshape(1, 1, 1, -1), 1, 2999)
    np.testing.assert_allclose(y.ravel(), np.linspace(0, 999, 2999), 1e-14)


@pytest.mark.parametrize("planes", [1, 20])
def test_infinity_reaches_only_the_outputs_that_weigh_it(planes):
    y = ops.SpatialUpSamplingBilinear_updateOutput(
        np.tile([1, np.inf, 3, 5], (1, planes, 1, 1)), 1, 7
    )
    assert y[0, -1, 0].tolist() == [1, np.inf, np.inf, np.inf, 3, 4, 5]


def sample(x, grid):
    """Each pixel counts by a tent function of its distance from the point."""

    def tents(coordinates, size):
        distances = (coordinates[..., None] + 1) / 2 * (size - 1) - np.arange(size)
        return np.maximum(1 - abs(distances), 0)

    rows, columns = tents(grid[..., 1], x.shape[2]), tents(grid[..., 0], x.shape[3])
    return np.einsum("nchw,nijh,nijw->ncij", x, rows, columns)


@drawn
@given(generators)
def test_grid_sampler(rng):
    x = rng.normal(size=rng.integers(1, [3, 3, 5, 5]))
    grid = rng.uniform(-2, 2, (len(x), *rng.integers(1, 4, 2), 2))
    forward = ops.SpatialGridSamplerBilinear_updateOutput
    y = forward(x, grid)
    np.testing.assert_allclose(y, sample(x, grid), 1e-12, 1e-12, strict=True)
    dy = rng.normal(size=y.shape)
    dx, dgrid = ops.SpatialGridSamplerBilinear_updateGradInput(x, grid, dy)
    assert_gradient(lambda x: forward(x, grid), x, dy, dx)
    assert_gradient(lambda grid: forward(x, grid), grid, dy, dgrid)


def test_grid_points_far_away_or_not_finite():
    x, grid = (
        np.ones((1, 1, 3, 3)),
        np.array([[[[1e300, 0], [0, -1e30], [np.nan, 0], [0, np.inf]]]]),
    )
    y = ops.SpatialGridSamplerBilinear_updateOutput(x, grid)
    np.testing.assert_array_equal(y.ravel(), [0, 0, np.nan, np.nan])
    dx, _ = ops.SpatialGridSamplerBilinear_updateGradInput(x, grid, np.ones_like(y))
    assert not dx.any()


X = np.ones((1, 1, 2, 2))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("SpatialUpSamplingNearest_updateOutput", (X, 1), "scale_factor must be at least 2"),
        ("VolumetricUpSamplingNearest_updateOutput", (X, 2**31 - 1), "64 bits"),
        ("SpatialUpSamplingBilinear_updateOutput", (X, 2, 0), "outputWidth must be positive"),
        (
            "SpatialUpSamplingBilinear_updateGradInput",
            (X, -1, 1, 2, 2, 2, 2),
            "negative: nbatch = -1",
        ),
        ("SpatialUpSamplingBilinear_updateGradInput", (X, 1, 1, 0, 2, 2, 2), "inputHeight must be"),
        ("SpatialUpSamplingBilinear_updateGradInput", (X, 1, 2, 2, 2, 2, 2), "gradOutput has"),
        ("SpatialGridSamplerBilinear_updateOutput", (X, np.ones((2, 1, 1, 2))), "grid has shape"),
    ],
)
def test_bad_arguments(function, arguments, message):
    result = stale()
    name = "output" if function.endswith("Output") else "gradInput"
    with refused(message, result, error=(ValueError, OverflowError)):
        getattr(ops, function)(*arguments, **{name: result})
