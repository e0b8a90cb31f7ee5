import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.layers.checks import assert_gradient, distinct, drawn, generators
from tests.layers.planar import (
    Window,
    adaptive_taps,
    leading_axes,
    max_pool,
    refused,
    stale,
    window_arguments,
    windows,
)
from thnn import ops


def assert_pools(rng, x, taps, layer, arguments, backward_arguments=None):
    forward = getattr(ops, f"{layer}_updateOutput")
    y, indices = forward(x, *arguments)
    for got, want in zip((y, indices), max_pool(x, taps), strict=True):
        np.testing.assert_array_equal(got, want, strict=True)
    dy = rng.normal(size=y.shape)
    backward_arguments = arguments if backward_arguments is None else backward_arguments
    dx = getattr(ops, f"{layer}_updateGradInput")(x, dy, indices, *backward_arguments)
    assert_gradient(lambda x: forward(x, *arguments)[0], x, dy, dx)


@pytest.mark.parametrize("dilated", [False, True])
@pytest.mark.parametrize(("form", "rank"), [("Spatial", 2), ("Volumetric", 3)])
@drawn
@given(generators, leading_axes, st.booleans(), st.data())
def test_sliding_windows(form, rank, dilated, rng, leading, ceil_mode, data):
    axes = [data.draw(windows(dilated=dilated)) for _ in range(rank)]
    x = distinct(rng, (*leading, *(axis.size for axis in axes)))
    arguments = window_arguments(axes, "kernel", "stride", "pad", *["dilation"] * dilated)
    layer = form + "Dilated" * dilated + "MaxPooling"
    assert_pools(rng, x, [axis.taps(ceil_mode) for axis in axes], layer, [*arguments, ceil_mode])


@drawn
@given(generators, st.sampled_from([(), (2,)]), windows(padded=False), st.integers(1, 3))
def test_temporal(rng, batch, time, features):
    x = distinct(rng, (*batch, time.size, features))
    taps = [time.taps(), [[f] for f in range(features)]]
    assert_pools(rng, x, taps, "TemporalMaxPooling", [time.kernel, time.stride])


@drawn
@given(generators, leading_axes, st.tuples(*[st.integers(1, 7)] * 4))
def test_adaptive(rng, leading, sizes):
    height, width, out_height, out_width = sizes
    x = distinct(rng, (*leading, height, width))
    taps = [adaptive_taps(height, out_height), adaptive_taps(width, out_width)]
    assert_pools(rng, x, taps, "SpatialAdaptiveMaxPooling", [out_width, out_height], [])


def fractional_taps(size, out, pool, u):
    spacing = (size - pool) / max(out - 1, 1)
    starts = [math.floor((i + u) * spacing) - math.floor(u * spacing) for i in range(out - 1)]
    return [range(start, start + pool) for start in [*starts, size - pool]]


@pytest.mark.parametrize(("form", "rank"), [("Spatial", 2), ("Volumetric", 3)])
@drawn
@given(generators, leading_axes)
def test_fractional(form, rank, rng, leading):
    outs, pools = rng.integers(1, 4, rank), rng.integers(1, 3, rank)
    x = distinct(rng, (*leading, *(outs + pools + rng.integers(0, 2, rank))))
    samples = rng.random((*(1, *leading)[-2:], rank))
    arguments = [*outs[::-1].tolist(), *pools[::-1].tolist()]
    forward = getattr(ops, f"{form}FractionalMaxPooling_updateOutput")
    y, indices = forward(x, *arguments, samples)
    for plane in np.ndindex(leading):
        u = samples.reshape(*leading, rank)[plane][::-1]
        want, winners = max_pool(
            x[plane], list(map(fractional_taps, x[plane].shape, outs, pools, u))
        )
        np.testing.assert_array_equal(y[plane], want)
        np.testing.assert_array_equal(indices[plane], winners)
    dy = rng.normal(size=y.shape)
    dx = getattr(ops, f"{form}FractionalMaxPooling_updateGradInput")(x, dy, *arguments, indices)
    assert_gradient(lambda x: forward(x, *arguments, samples)[0], x, dy, dx)


@pytest.mark.parametrize(("form", "rank"), [("Spatial", 2), ("Volumetric", 3)])
@drawn
@given(generators, leading_axes)
def test_unpooling(form, rank, rng, leading):
    plane = rng.integers(1, 4, rank)
    outs = plane + rng.integers(0, 3, rank)
    x = rng.normal(size=(*leading, *plane))
    offsets = rng.random((*leading, outs.prod())).argsort()[..., : plane.prod()]
    want = np.zeros((*leading, outs.prod()))
    np.put_along_axis(want, offsets, x.reshape(offsets.shape), -1)
    *time, height, width = outs.tolist()
    arguments = [offsets.reshape(x.shape), *time, width, height, *[1, 1, 1, 0, 0, 0] * len(time)]
    forward = getattr(ops, f"{form}MaxUnpooling_updateOutput")
    y = forward(x, *arguments)
    np.testing.assert_array_equal(y, want.reshape(*leading, *outs), strict=True)
    dy = rng.normal(size=y.shape)
    dx = getattr(ops, f"{form}MaxUnpooling_updateGradInput")(x, dy, *arguments)
    assert_gradient(lambda x: forward(x, *arguments), x, dy, dx)


def test_unpooling_keeps_the_last_of_repeated_indices():
    y = ops.SpatialMaxUnpooling_updateOutput(np.array([[[1.0, 2.0]]]), np.array([[[1, 1]]]), 3, 1)
    assert y.tolist() == [[[0, 2, 0]]]


def test_padding_with_dilation_visits_every_tap():
    x = -np.arange(125.0).reshape(1, 5, 5, 5) % 17
    y, _ = ops.VolumetricDilatedMaxPooling_updateOutput(x, *[3] * 3, *[1] * 6, *[2] * 3, False)
    np.testing.assert_array_equal(y, max_pool(x, [Window(5, 3, 1, 1, 2).taps()] * 3)[0])


def test_ceil_mode_drops_an_empty_last_window():
    x = np.arange(5.0).reshape(1, 1, 5)
    assert ops.SpatialMaxPooling_updateOutput(x, 1, 1, 3, 1, 0, 0, True)[0].tolist() == [[[0, 3]]]


def test_adaptive_pooling_to_the_same_size_is_the_identity():
    x = distinct(np.random.default_rng(0), (1, 13, 13)).astype(np.float32)
    np.testing.assert_array_equal(ops.SpatialAdaptiveMaxPooling_updateOutput(x, 13, 13)[0], x)


def test_nan_and_infinity():
    x = np.array([[[np.nan, np.inf, 1, np.nan, -np.inf, -np.inf]]])
    y, indices = ops.SpatialMaxPooling_updateOutput(x, 2, 1, 2, 1, 0, 0, False)
    np.testing.assert_array_equal(y, [[[np.nan, np.nan, -np.inf]]])
    assert indices.tolist() == [[[0, 3, 4]]]


def test_empty_batch():
    x, arguments = np.ones((0, 3, 4, 6)), (2, 2, 2, 2, 0, 0, False)
    y, indices = ops.SpatialMaxPooling_updateOutput(x, *arguments)
    assert y.shape == indices.shape == (0, 3, 2, 3)
    assert ops.SpatialMaxPooling_updateGradInput(x, y, indices, *arguments).shape == x.shape


@pytest.mark.parametrize(
    ("shape", "arguments", "message"),
    [
        ((4, 4), (2, 2, 1, 1, 0, 0, 1, 1), "input has shape"),
        ((1, 0, 4), (2, 2, 1, 1, 1, 1, 1, 1), "H = 0 in dimension 1"),
        ((1, 4, 4), (0, 2, 1, 1, 0, 0, 1, 1), "kW must be positive"),
        ((1, 4, 4), (2, 2, 1, -1, 0, 0, 1, 1), "dH must be positive"),
        ((1, 4, 4), (3, 3, 1, 1, 2, 0, 1, 1), "padW must be at most kW / 2 = 1"),
        ((1, 4, 4), (2, 2, 1, 1, 0, 0, 1, 0), "dilationH must be positive"),
        ((1, 4, 4), (5, 2, 3, 1, 0, 0, 1, 1), "W = 4 in dimension 2: too small"),
        ((1, 4, 4), (2**31 - 1, 2, 1, 1, 0, 0, 2**31 - 1, 1), "too small"),
        ((1, 4, 1), (2, 2, 1, 1, 1, 0, 2, 1), "dilationW = 2 steps over all of input"),
    ],
)
def test_bad_geometry(shape, arguments, message):
    output = stale()
    with refused(message, output):
        ops.SpatialDilatedMaxPooling_updateOutput(np.ones(shape), *arguments, False, output=output)


@pytest.mark.parametrize(
    ("position", "name"), list(enumerate(["dT", "dW", "dH", "pT", "pW", "pH"]))
)
def test_bad_unpooling_geometry(position, name):
    x, indices, result = np.ones((1, 1, 1, 1)), np.zeros((1, 1, 1, 1), np.int64), stale()
    steps = [1, 1, 1, 0, 0, 0]
    steps[position] -= 1
    message = f"{name} must .*, but is {steps[position]}"
    with refused(message, result):
        ops.VolumetricMaxUnpooling_updateOutput(x, indices, 1, 1, 1, *steps, output=result)
    with refused(message, result):
        ops.VolumetricMaxUnpooling_updateGradInput(x, x, indices, 1, 1, 1, *steps, gradInput=result)


@pytest.mark.parametrize("index", [-1, 16, 2**62, -(2**63)])
def test_bad_indices(index):
    x, pooled, result = np.ones((1, 4, 4)), np.ones((1, 2, 2)), stale()
    indices = np.array([[[0, 2], [8, index]]])
    with refused("indices holds .* at position 3", result, error=IndexError):
        ops.SpatialMaxPooling_updateGradInput(
            x, pooled, indices, 2, 2, 2, 2, 0, 0, False, gradInput=result
        )
    with refused("indices holds", result, error=IndexError):
        ops.SpatialMaxUnpooling_updateOutput(pooled, indices, 4, 4, output=result)
    with refused("indices holds", result, error=IndexError):
        ops.SpatialMaxUnpooling_updateGradInput(pooled, x, indices, 4, 4, gradInput=result)


@pytest.mark.parametrize("samples", [[[[0.5, np.nan]]], [[[-0.1, 0]]], [[[0, 1.5]]], [[0.5, 0.5]]])
def test_bad_random_samples(samples):
    output = stale()
    with refused("randomSamples", output):
        ops.SpatialFractionalMaxPooling_updateOutput(
            np.ones((1, 6, 6)), 3, 3, 2, 2, np.array(samples), output=output
        )
