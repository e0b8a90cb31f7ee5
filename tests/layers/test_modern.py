import math
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.layers import modern
from tests.layers.checks import assert_gradient, drawn, threads
from tests.layers.vectors import every_target, vector_target  # noqa: F401
from thnn import nn, ops

every_case = pytest.mark.parametrize("case", modern.small() + modern.large(), ids=modern.label)


def gelu(m, x):
    if m.approximate:
        return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2
    return x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2


def softmax(x, axis):
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-1e300))
    return powers / np.maximum(powers.sum(axis, keepdims=True), 1)


def array(parameter, absent):
    return absent if parameter is None else np.asarray(parameter)


def linear(m, x):
    return x @ np.asarray(m.weight).T + array(m.bias, 0)


def norm(m, x):
    axes = tuple(range(-len(m.sizes), 0))
    x = x - x.mean(axes, keepdims=True) * isinstance(m, nn.LayerNorm)
    x = x / np.sqrt((x * x).mean(axes, keepdims=True) + m.eps)
    return x * array(m.weight, 1) + array(m.bias, 0)


def convolution(m, x):
    x = np.pad(x, [(0, 0)] * (x.ndim - 2) + [(m.pad_t, m.pad_b), (m.pad_l, m.pad_r)])
    spans = (m.kH - 1) * m.dilationH + 1, (m.kW - 1) * m.dilationW + 1
    windows = np.lib.stride_tricks.sliding_window_view(x, spans, (-2, -1))
    windows = windows[..., :: m.dH, :: m.dW, :: m.dilationH, :: m.dilationW]
    groups = zip(
        np.split(windows, m.groups, -5), np.split(np.array(m.weight), m.groups), strict=True
    )
    y = np.concatenate([np.einsum("...chwij,ocij->...ohw", *pair) for pair in groups], -3)
    return y + array(m.bias, np.zeros(1))[:, None, None]


def resize(m, x):
    for axis, asked in zip((-2, -1), np.broadcast_to(m.size or m.scale_factor, 2), strict=True):
        n = x.shape[axis]
        size = asked if m.size else int(n * asked)
        places = (np.arange(size) + 0.5) / (size / n if m.size or size == n else asked) - 0.5
        x = np.apply_along_axis(lambda y, at: np.interp(at, range(len(y)), y), axis, x, places)
    return x


def attention(m, q, k, v, mask=0.0):
    scores = np.einsum("bihd,bjhd->bhij", q, k) * (m.scale or q.shape[-1] ** -0.5)
    scores += np.where(mask, 0, -np.inf) if np.asarray(mask).dtype == bool else mask
    if m.causal:
        scores = np.where(np.tri(*scores.shape[2:]), scores, -np.inf)
    return np.einsum("bhij,bjhd->bihd", softmax(scores, -1), v)


def multihead(m, *inputs):
    inputs = inputs[:1] * 2 + inputs if len(inputs) < 3 else inputs
    split = [
        linear(own, x).reshape(-1, x.shape[-2], m.heads, m.features // m.heads)
        for own, x in zip(m.projections(), inputs, strict=False)
    ]
    masks = [~x if x.dtype == bool else x for x in inputs[3:]]
    return linear(m.out_proj, attention(m, *split, *masks).reshape(inputs[0].shape))


REFERENCES = {
    "GELU": gelu,
    "SiLU": lambda m, x: x / (1 + np.exp(-x)),
    "SoftMaxAlong": lambda m, x: softmax(x, m.dim),
    "LogSoftMaxAlong": lambda m, x: np.log(softmax(x, m.dim)),
    "Linear": linear,
    "LayerNorm": norm,
    "RMSNorm": norm,
    "SpatialGroupedConvolution": convolution,
    "SpatialResizeBilinear": resize,
    "Attention": attention,
    "MultiheadAttention": multihead,
}


@every_case
def test_output_matches_numpy(case):
    module, inputs, _ = modern.drawn(case)
    want = REFERENCES[modern.label(case)](module, *inputs)
    modern.assert_all_close([modern.forward(module, inputs)], [want], 1e-13)


@pytest.mark.parametrize("case", modern.small(), ids=modern.label)
def test_gradients_match_finite_differences(case):
    module, inputs, dy = modern.drawn(case)
    arrays = [*(x for x in inputs if x.dtype != bool), *map(np.asarray, module.parameters()[0])]
    for own, gradient in zip(arrays, modern.passes(module, inputs, dy)[1:], strict=True):

        def with_values(values, own=own):
            own[...] = values
            return modern.forward(module, inputs)

        start = own.copy()
        assert_gradient(with_values, start, dy, gradient)
        own[...] = start


@pytest.mark.parametrize("case", modern.large(), ids=modern.label)
def test_large_gradients_match_a_difference_along_one_direction(case):
    module, inputs, dy = modern.drawn(case)
    arrays = [*(x for x in inputs if x.dtype != bool), *map(np.asarray, module.parameters()[0])]
    for own, gradient in zip(arrays, modern.passes(module, inputs, dy)[1:], strict=True):
        start, direction = own.copy(), np.random.default_rng(0).normal(size=own.shape)
        own[...] = start + 1e-6 * direction
        above = modern.forward(module, inputs)
        own[...] = start - 1e-6 * direction
        change = np.vdot(above - modern.forward(module, inputs), dy) / 2e-6
        own[...] = start
        assert np.vdot(gradient, direction) == pytest.approx(change, rel=1e-6, abs=1e-6)


@every_target
@every_case
def test_float_matches_double(case):
    module, inputs, dy = modern.drawn(case)
    wanted = modern.passes(module, inputs, dy)
    for count in 1, 3:
        with threads(count):
            modern.assert_all_close(modern.passes(module.float(), inputs, dy), wanted, 2e-5)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@every_case
def test_sixteen_bits_round_once(case, dtype):
    module, inputs, dy = modern.drawn(case)
    wanted = modern.passes(module, inputs, dy)
    module.half() if dtype is np.float16 else module.bfloat16()
    # Kernels in a row round between them, and a softmax's gradient reads its rounded output.
    roundings = {"MultiheadAttention": 16, "SoftMaxAlong": 2, "LogSoftMaxAlong": 2}
    tolerance = roundings.get(modern.label(case), 0.51) * float(ml_dtypes.finfo(dtype).eps)
    modern.assert_all_close(modern.passes(module, inputs, dy), wanted, tolerance)


planes, sizes = st.sampled_from([1, 2, 5, 16, 24]), st.integers(1, 3)
pairs, sides = st.tuples(sizes, sizes), st.tuples(st.integers(0, 12), st.integers(0, 12))


@drawn
@given(planes, planes, sizes, pairs, pairs, pairs, sides, sides, st.integers(7, 30), sizes)
def test_any_grouped_window(
    inputs, outputs, groups, size, stride, dilation, across, down, n, batch
):
    for window in (*size, *stride, across, down, *dilation), (3, 3, 1, 1, across, down, 1, 1):
        layer = nn.SpatialGroupedConvolution(inputs * groups, outputs * groups, *window, groups)
        module, x, dy = modern.drawn((layer, (batch, inputs * groups, 37 - n, n)))
        wanted = modern.passes(module, x, dy)
        modern.assert_all_close(modern.passes(module.float(), x, dy), wanted, 1e-4)


@every_target
@pytest.mark.parametrize("approximate", [False, True])
def test_gelu_has_the_accuracy_of_float(approximate):
    x = np.append(np.linspace(-15, 15, 60001), [-1e30, -1e4, 1e-30, 1e4, 1e30]).astype(np.float32)
    layer = nn.GELU(approximate)
    assert (abs(layer(x) - gelu(layer, x.astype(float))) <= 2e-7 * abs(x)).all()
    assert np.isfinite(layer.backward(x, np.ones_like(x))).all()
    np.testing.assert_array_equal(layer(np.float32([np.inf, np.nan])), [np.inf, np.nan])


@every_target
def test_a_large_mean_costs_layer_norm_no_digits():
    layer = nn.LayerNorm(1000)
    x = (np.random.default_rng(0).normal(size=(3, 1000)) + 1e6).astype(np.float32)
    np.testing.assert_allclose(layer(x), norm(layer, x.astype(float)), rtol=0, atol=1e-6)
    dy = np.random.default_rng(1).normal(size=x.shape).astype(np.float32)
    wanted = modern.passes(nn.LayerNorm(1000).double(), [x], dy)
    modern.assert_all_close(modern.passes(layer, [x], dy), wanted, 1e-6)
    x[:, 0] = 0  # an outlier, which the mean is first measured from
    np.testing.assert_allclose(layer(x), norm(layer, x.astype(float)), rtol=1e-6)
    assert not layer(np.full((2, 1000), 0.1, np.float32)).any()


@every_target
@pytest.mark.parametrize(
    ("mean", "deviation"), [(0.9, 1), (1.1, 1), (30, 1), (1e-3, 1e-7), (1e20, 1e15), (3e38, 0)]
)
def test_layer_norm_keeps_its_digits_wherever_the_mean_lies(mean, deviation):
    layer = nn.LayerNorm(777)
    x = np.random.default_rng(0).normal(mean, deviation, (40, 777)).astype(np.float32)
    wanted = norm(layer, x.astype(float))
    np.testing.assert_allclose(layer(x), wanted, rtol=0, atol=3e-7 * abs(wanted).max())


def test_a_query_that_sees_no_key_gives_and_passes_zeros():
    q, k, v = np.random.default_rng(0).normal(size=(3, 1, 2, 1, 4))
    for mask in np.zeros((1, 1, 1, 2), bool), np.full((1, 1, 2, 2), -np.inf):
        assert not any(x.any() for x in modern.passes(nn.Attention(), [q, k, v, mask], q))
    assert not any(x.any() for x in modern.passes(nn.Attention(), [q, k[:, :0], v[:, :0]], q))
    least = np.full((1, 1, 1, 2), np.finfo(float).min)
    np.testing.assert_allclose(nn.Attention()([q, k, v, least])[:, 0], v.mean(1))


def test_a_mask_may_hold_any_integers():
    module, (*inputs, mask), _ = modern.drawn(modern.large()[-3])
    np.testing.assert_array_equal(module([*inputs, mask * 256]), module([*inputs, mask]))


ATTEND_TO_MANY = """
import re, numpy as np, thnn.nn
def peak(): return int(re.findall(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[0])
thnn.set_num_threads(2)
layer, x = thnn.nn.Attention(causal=True), [np.ones((1, 8192, 1, 2), np.float32)] * 3
before = peak()
layer.backward(x, layer(x))
print((peak() - before) >> 10)
"""


def test_scratch_memory_of_attention_is_far_below_all_the_scores():
    command = [sys.executable, "-c", ATTEND_TO_MANY]
    assert int(subprocess.run(command, capture_output=True, check=True).stdout) < 256 / 8


X = np.ones((2, 4, 3, 5))


def test_pytorchs_dropout_is_not_taken_for_the_bias():
    with pytest.raises(TypeError, match=r"bias is 0\.0"):
        nn.MultiheadAttention(4, 2, 0.0)


def test_a_grouped_convolution_follows_a_change_of_its_padding():
    layer = nn.SpatialGroupedConvolution(4, 2, 3, 3, groups=2)
    assert layer(X).shape == (2, 2, 1, 3)
    layer.padW, layer.padH = (0, 1), 1
    assert layer(X).shape == nn.freeze(layer)(X).shape == (2, 2, 3, 4)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ops.SoftMaxAlong_updateOutput(X, -5), r"dim is -5, but input has shape \[2, 4"),
        (lambda: ops.LayerNorm_updateOutput(X, eps=-1), "eps must not be negative"),
        (lambda: nn.LayerNorm((5, 3), affine=False)(X), r"not one ending in \[5, 3\]"),
        (
            lambda: nn.Attention()([X, X, X, np.ones((3, 1, 1, 4))]),
            r"expected \[2, 3, 4, 4\], or 1",
        ),
        (lambda: nn.Attention()([X, X, X, np.ones((2, 4), bool)]), "booleanMask has shape"),
        (lambda: nn.GELU("erf"), "approximate is 'erf'"),
        (lambda: nn.MultiheadAttention(5, 2), "2 heads do not divide 5 features"),
        (lambda: nn.MultiheadAttention(5, 1)(X), r"expected \[batch,\] length, features"),
        (lambda: nn.SpatialGroupedConvolution(4, 3, 1, 1, groups=2), "2 groups do not divide"),
        (lambda: ops.SpatialGroupedConvolution_updateOutput(X, X[:1, :2], None, 2), "the filters"),
        (lambda: nn.SpatialGroupedConvolution(4, 3, 1, 1, padW=(0, -1))(X), "pad_"),
        (lambda: nn.SpatialResizeBilinear(2, 2), "either a size or a scale_factor"),
        (lambda: ops.SpatialResizeBilinear_updateOutput(X, 2, 2, np.nan), "scaleH must be finite"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_multihead_attention_refuses_a_mask_of_integers():
    layer, input = nn.MultiheadAttention(4, 2), [np.ones((1, 3, 4)), np.ones((1, 1, 1, 3), int)]
    for network in layer, nn.freeze(layer):
        with pytest.raises(TypeError, match="true for the keys to hide"):
            network(input)


def test_the_gradient_of_a_mask_that_many_rows_share_keeps_its_accuracy():
    samples, keys = 100_000, np.float32([0.3, -0.7]).reshape(1, 2, 1, 1)
    one = np.ones((1, 1, 1, 1), np.float32)
    arrays, mask = (one, keys, keys, one), np.zeros((1, 1, 1, 2), np.float32)
    single = ops.Attention_updateGradMask(*arrays, mask, None)
    total = ops.Attention_updateGradMask(*(x.repeat(samples, 0) for x in arrays), mask, None)
    assert single.all()
    np.testing.assert_allclose(total, samples * single, rtol=1e-6)
