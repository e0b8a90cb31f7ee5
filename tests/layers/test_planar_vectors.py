"""The vector paths of pooling and resampling, on every target, at sizes that reach them."""

import functools

import numpy as np
import pytest

from tests.layers.checks import assert_close_in_norm, threads
from tests.layers.planar import (
    Window,
    adaptive_taps,
    apply_matrices,
    interpolation_matrix,
    max_pool,
    sum_matrix,
    window_arguments,
)
from tests.layers.vectors import every_target, vector_target  # noqa: F401
from thnn import ops

pytestmark = every_target

# Between them: each way to fetch columns, rows narrower than a vector, and input left over.
GEOMETRIES = [
    ((3, 37), Window(30, 2, 2), Window(67, 2, 2)),
    ((2, 19), Window(41, 3, 2, 1), Window(75, 3, 2, 1)),
    ((23,), Window(19, 3, 1, 1), Window(53, 3, 1, 1)),
    ((23,), Window(9, 1, 2), Window(35, 2, 1)),
    ((17,), Window(29, 2, 4), Window(103, 4, 5, 2)),
    ((11,), Window(21, 5, 3, 2), Window(71, 5, 2, 2)),
    ((5, 331), Window(7, 7, 1), Window(7, 7, 1)),
    ((99,), Window(5, 3, 3), Window(9, 3, 2)),
    ((99,), Window(1, 2, 1, 1), Window(9, 3, 2)),
    ((3, 257), Window(5, 2, 2), Window(1, 1, 1)),
    ((1,), Window(19, 2, 1), Window(1301, 1, 2)),
    ((2, 7), Window(9, 3, 2, 1), Window(11, 2, 2), Window(37, 3, 2)),
]


@pytest.fixture(autouse=True)
def three_threads():
    with threads(3):
        yield


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request):
    return request.param


def assert_matches_matrices(leading, matrices, dtype, forward, backward):
    rng, tolerance = np.random.default_rng(0), 1e-6 if dtype == np.float32 else 1e-13
    x = rng.normal(size=(*leading, *(matrix.shape[1] for matrix in matrices))).astype(dtype)
    y = forward(x)
    assert_close_in_norm(y, apply_matrices(matrices, x), tolerance)
    dy = rng.normal(size=y.shape).astype(dtype)
    want = apply_matrices([matrix.T for matrix in matrices], dy)
    assert_close_in_norm(backward(x, dy), want, tolerance)


@functools.cache
def awkward_maxima(leading, axes, ceil_mode):
    """An input full of ties, with some NaN and infinities, and what max pooling makes of it."""
    shape = (*leading, *(axis.size for axis in axes))
    values = [np.nan, np.inf, *[-np.inf] * 30, *range(-9, 9), *range(-9, 9)]
    x = np.random.default_rng(0).choice(values, shape)
    return x, *max_pool(x, [axis.taps(ceil_mode) for axis in axes])


@pytest.mark.parametrize("ceil_mode", [False, True])
@pytest.mark.parametrize(
    "geometry", [*GEOMETRIES, ((9,), Window(17, 3, 1, 1, 2), Window(45, 3, 2, 1, 3))]
)
def test_max_pooling(geometry, ceil_mode, dtype):
    leading, *axes = geometry
    layer = "SpatialDilatedMaxPooling" if len(axes) == 2 else "VolumetricDilatedMaxPooling"
    arguments = [*window_arguments(axes, "kernel", "stride", "pad", "dilation"), ceil_mode]
    x, want, winners = awkward_maxima(leading, tuple(axes), ceil_mode)
    x = x.astype(dtype)
    y, indices = getattr(ops, f"{layer}_updateOutput")(x, *arguments)
    np.testing.assert_array_equal(y, want)
    np.testing.assert_array_equal(indices, winners)

    dy = np.random.default_rng(1).integers(-9, 9, y.shape).astype(dtype)
    planes = int(np.prod(leading))
    offsets = winners.reshape(planes, -1) + np.arange(0, x.size, x.size // planes)[:, None]
    dx = getattr(ops, f"{layer}_updateGradInput")(x, dy, indices, *arguments)
    np.testing.assert_array_equal(dx.ravel(), np.bincount(offsets.ravel(), dy.ravel(), x.size))


@pytest.mark.parametrize("modes", [(False, True), (True, False), (True, True)])
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_average_pooling(geometry, modes, dtype):
    leading, *axes = geometry
    layer = "SpatialAveragePooling" if len(axes) == 2 else "VolumetricAveragePooling"
    arguments = [*window_arguments(axes, "kernel", "stride", "pad"), *modes]
    assert_matches_matrices(
        leading,
        [axis.averages(*modes) for axis in axes],
        dtype,
        lambda x: getattr(ops, f"{layer}_updateOutput")(x, *arguments),
        lambda x, dy: getattr(ops, f"{layer}_updateGradInput")(x, dy, *arguments),
    )


RESIZES = [
    ((17, 33), (34, 66)),
    ((23, 41), (57, 131)),
    ((61, 97), (13, 22)),
    ((7, 7), (5, 4)),
    ((1, 2), (9, 301)),
]


@pytest.mark.parametrize(("sizes", "outs"), RESIZES)
def test_bilinear(sizes, outs, dtype):
    assert_matches_matrices(
        (3, 11),
        list(map(interpolation_matrix, sizes, outs)),
        dtype,
        lambda x: ops.SpatialUpSamplingBilinear_updateOutput(x, *outs),
        lambda x, dy: ops.SpatialUpSamplingBilinear_updateGradInput(dy, *x.shape, *outs),
    )


@pytest.mark.parametrize(("sizes", "outs"), RESIZES[2:])
def test_adaptive_pooling(sizes, outs, dtype):
    taps = list(map(adaptive_taps, sizes, outs))
    assert_matches_matrices(
        (31,),
        [m / m.sum(1, keepdims=True) for m in map(sum_matrix, taps, sizes)],
        dtype,
        lambda x: ops.SpatialAdaptiveAveragePooling_updateOutput(x, *outs[::-1]),
        ops.SpatialAdaptiveAveragePooling_updateGradInput,
    )
    x = np.random.default_rng(0).integers(0, 9, (31, *sizes)).astype(dtype)
    np.testing.assert_equal(
        ops.SpatialAdaptiveMaxPooling_updateOutput(x, *outs[::-1]), max_pool(x, taps)
    )


def test_reflection(dtype):
    assert_matches_matrices(
        (29,),
        [np.pad(np.eye(size), [(5, 9), (0, 0)], "reflect") for size in (13, 43)],
        dtype,
        lambda x: ops.SpatialReflectionPadding_updateOutput(x, 5, 9, 5, 9),
        lambda x, dy: ops.SpatialReflectionPadding_updateGradInput(x, dy, 5, 9, 5, 9),
    )


def test_infinity_stays_in_its_windows(dtype):
    x = np.ones((20, 5, 21), dtype)
    x[:, 0, 0], x[:, 4, 20] = np.inf, np.nan
    want = np.ones_like(x)
    want[:, :2, :2], want[:, 3:, 19:] = np.inf, np.nan
    y = ops.SpatialAveragePooling_updateOutput(x, 3, 3, 1, 1, 1, 1, False, False)
    np.testing.assert_allclose(y, want, 1e-6)


def test_nothing_is_written_past_the_results(dtype):
    x, count = np.ones((1, 34, 6), dtype), 17 * 3
    values, indices = np.full(count + 32, -1, dtype), np.full(count + 32, -1)
    output = values[:count].reshape(1, 17, 3)
    arguments = (2, 2, 2, 2, 0, 0, False)
    ops.SpatialMaxPooling_updateOutput(
        x, *arguments, output=output, indices=indices[:count].reshape(output.shape)
    )
    ops.SpatialAveragePooling_updateOutput(x, *arguments, True, output=output)
    assert values.tolist() == [1] * count + [-1] * 32
    assert indices[count:].tolist() == [-1] * 32
