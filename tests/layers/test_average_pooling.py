import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.layers.checks import assert_gradient, drawn, generators
from tests.layers.planar import (
    adaptive_taps,
    apply_matrices,
    assert_linear_layer,
    leading_axes,
    refused,
    stale,
    sum_matrix,
    window_arguments,
    windows,
)
from thnn import ops


@pytest.mark.parametrize(("form", "rank"), [("Spatial", 2), ("Volumetric", 3)])
@drawn
@given(generators, leading_axes, st.tuples(st.booleans(), st.booleans()), st.data())
def test_sliding_windows(form, rank, rng, leading, modes, data):
    axes = [data.draw(windows()) for _ in range(rank)]
    arguments = [*window_arguments(axes, "kernel", "stride", "pad"), *modes]
    assert_linear_layer(
        rng,
        leading,
        [axis.averages(*modes) for axis in axes],
        lambda x: getattr(ops, f"{form}AveragePooling_updateOutput")(x, *arguments),
        lambda x, dy: getattr(ops, f"{form}AveragePooling_updateGradInput")(x, dy, *arguments),
    )


@drawn
@given(generators, leading_axes, st.tuples(*[st.integers(1, 7)] * 4))
def test_adaptive(rng, leading, sizes):
    height, width, out_height, out_width = sizes
    sums = [
        sum_matrix(adaptive_taps(s, n), s) for s, n in [(height, out_height), (width, out_width)]
    ]
    assert_linear_layer(
        rng,
        leading,
        [matrix / matrix.sum(1, keepdims=True) for matrix in sums],
        lambda x: ops.SpatialAdaptiveAveragePooling_updateOutput(x, out_width, out_height),
        ops.SpatialAdaptiveAveragePooling_updateGradInput,
    )


def assert_subsampling(rng, form, x, sums, channel_shape, arguments, forward_only=()):
    def forward(x, weight, bias):
        return getattr(ops, f"{form}_updateOutput")(x, weight, bias, *arguments, *forward_only)

    weight, bias, start = rng.normal(size=(3, channel_shape[0]))
    y = forward(x, weight, bias)
    want = sums * weight.reshape(channel_shape) + bias.reshape(channel_shape)
    np.testing.assert_allclose(y, want, 1e-12, 1e-12, strict=True)
    dy = rng.normal(size=y.shape)
    dx = getattr(ops, f"{form}_updateGradInput")(x, dy, weight, *arguments)
    assert_gradient(lambda x: forward(x, weight, bias), x, dy, dx)
    dw, db = start.copy(), start.copy()
    getattr(ops, f"{form}_accGradParameters")(x, dy, dw, db, *arguments, 0.5)
    assert_gradient(lambda weight: forward(x, weight, bias), weight, dy, 2 * (dw - start))
    assert_gradient(lambda bias: forward(x, weight, bias), bias, dy, 2 * (db - start))


@drawn
@given(generators, st.sampled_from([(2,), (2, 3)]), st.tuples(*[windows(padded=False)] * 2))
def test_spatial_subsampling(rng, leading, axes):
    x = rng.normal(size=(*leading, *(axis.size for axis in axes)))
    sums = apply_matrices([sum_matrix(axis.taps(), axis.size) for axis in axes], x)
    arguments = window_arguments(axes, "kernel", "stride")
    assert_subsampling(rng, "SpatialSubSampling", x, sums, (leading[-1], 1, 1), arguments)


@drawn
@given(generators, windows(padded=False), st.integers(1, 4))
def test_temporal_subsampling(rng, time, features):
    x = rng.normal(size=(time.size, features))
    sums = sum_matrix(time.taps(), time.size) @ x
    arguments = [time.kernel, time.stride]
    assert_subsampling(rng, "TemporalSubSampling", x, sums, (features,), arguments, [features])


@drawn
@given(
    generators, st.sampled_from([1, 1.5, 2, 3]), st.booleans(), st.sampled_from([(), (2,), (3, 2)])
)
def test_feature_lp_pooling(rng, power, batched, trailing):
    width, stride, extra = rng.integers([2, 1, 0], [6, 5, 6]).tolist()
    x = rng.uniform(0.2, 2, (*[2] * batched, width + extra, *trailing))
    arguments = (power, width, stride, batched)
    y = ops.FeatureLPPooling_updateOutput(x, *arguments)
    spans = np.lib.stride_tricks.sliding_window_view(x, width, int(batched))
    want = np.linalg.norm(spans.take(range(0, extra + 1, stride), int(batched)), power, -1)
    np.testing.assert_allclose(y, want, 1e-12, strict=True)
    dy = rng.normal(size=y.shape)
    dx = ops.FeatureLPPooling_updateGradInput(dy, x, y, *arguments)
    assert_gradient(lambda x: ops.FeatureLPPooling_updateOutput(x, *arguments), x, dy, dx)


def test_a_zero_norm_passes_no_gradient():
    dx = ops.FeatureLPPooling_updateGradInput(np.ones(1), np.zeros(2), np.zeros(1), 2, 2, 1, False)
    assert dx.tolist() == [0, 0]


def test_ceil_mode_drops_an_empty_last_window():
    x = np.arange(5.0).reshape(1, 1, 5)
    assert ops.SpatialAveragePooling_updateOutput(x, 1, 1, 3, 1, 0, 0, True, False).tolist() == [
        [[0, 3]]
    ]


def test_nan_and_infinity_stay_in_their_windows():
    x = np.array([[[np.inf, 1, np.inf, -np.inf, 1, 3, np.nan]]])
    y = ops.SpatialAveragePooling_updateOutput(x, 2, 1, 2, 1, 0, 0, False, True)
    np.testing.assert_array_equal(y, [[[np.inf, np.nan, 2]]])


def test_mean_of_ten_million_floats():
    x = np.full((1, 1, 10**7), 0.1, np.float32)
    assert ops.SpatialAdaptiveAveragePooling_updateOutput(x, 1, 1).item() == np.float32(0.1)


X, PAIR = np.ones((2, 4, 4)), np.ones(2)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("SpatialSubSampling_updateOutput", (X, PAIR, PAIR, 2, 2, 0, 1), "dW must be positive"),
        ("SpatialSubSampling_updateOutput", (X, PAIR, np.ones(3), 2, 2, 1, 1), "bias has shape"),
        ("SpatialSubSampling_updateGradInput", (X, X, PAIR, 2, 2, 1, 1), "gradOutput has shape"),
        ("TemporalSubSampling_updateOutput", (X[0], PAIR, PAIR, 2, 1, 2), "inputFrameSize. = 2"),
        ("SpatialAdaptiveAveragePooling_updateOutput", (X, 0, 2), "owidth must be positive"),
        ("SpatialAdaptiveAveragePooling_updateGradInput", (X, X[:1]), "gradOutput has shape"),
        (
            "SpatialAdaptiveAveragePooling_updateGradInput",
            (X, X[:, :0]),
            "gradOutput has oheight = 0",
        ),
        ("FeatureLPPooling_updateOutput", (X, 0, 2, 1, True), "power must be"),
        ("FeatureLPPooling_updateOutput", (np.ones((1, 20)), 2, 17, 1, True), "width must be"),
        ("FeatureLPPooling_updateOutput", (X, 2, 1, 1, True), "width must be at least 2"),
        ("FeatureLPPooling_updateOutput", (X, 2, 2, 0, True), "stride must be"),
        ("FeatureLPPooling_updateOutput", (X, 2, 2, 5, False), "stride must be at most 4"),
        ("FeatureLPPooling_updateGradInput", (X, X, X, 2, 1, 1, True), "width must be at least 2"),
        ("FeatureLPPooling_updateOutput", (X, 2, 3, 1, False), "n = 2 in dimension 0: too small"),
    ],
)
def test_bad_arguments(function, arguments, message):
    result = stale()
    name = "output" if function.endswith("Output") else "gradInput"
    with refused(message, result):
        getattr(ops, function)(*arguments, **{name: result})
