import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

from tests.layers.activations import ACTIVATIONS, backward, forward, off_kinks, sigmoid
from tests.layers.checks import assert_gradient, drawn, generators, threads
from tests.layers.vectors import both_types, every_target, vector_target  # noqa: F401
from thnn import ops

USUAL = {
    "alpha": 1.5,
    "beta": 2.0,
    "eps": 3.0,
    "lambda_": 0.5,
    "max_val": 1.0,
    "min_val": -0.5,
    "negval": 0.25,
    "threshold": 1.0,
    "val": -1.0,
}
each_activation = pytest.mark.parametrize("name", ACTIVATIONS)


def usual(name):
    return {key: USUAL[key] for key in ACTIVATIONS[name][1]}


@each_activation
@drawn
@given(data=st.data(), shape=array_shapes(min_dims=0, max_dims=3, max_side=4), rng=generators)
def test_value_and_gradient(name, data, shape, rng):
    formula, strategies = ACTIVATIONS[name]
    parameters = data.draw(st.fixed_dictionaries(strategies))
    x, dy = np.array(off_kinks(rng, shape)), rng.normal(size=shape)
    np.testing.assert_allclose(forward(name, x, **parameters), formula(x, **parameters), 1e-13)
    gradient = backward(name, x, dy, **parameters)
    assert_gradient(lambda x: forward(name, x, **parameters), x, dy, gradient)


@every_target
@each_activation
def test_large_odd_size_on_threads(name):
    rng = np.random.default_rng(0)
    x, dy = off_kinks(rng, 70_001).astype("float32"), rng.normal(size=70_001).astype("float32")
    with threads(3):
        y, dx = forward(name, x, **usual(name)), backward(name, x, dy, **usual(name))
    x, dy = x.astype(float), dy.astype(float)
    formula = ACTIVATIONS[name][0]
    np.testing.assert_allclose(y, formula(x, **usual(name)), 1e-6)
    slope = (formula(x + 1e-6, **usual(name)) - formula(x - 1e-6, **usual(name))) / 2e-6
    np.testing.assert_allclose(dx, slope * dy, 1e-5, 1e-6)


def edges(dtype):
    """Special values, each range's ends, and every binary order of magnitude."""
    info = np.finfo(dtype)
    limits = np.log([info.max, info.smallest_normal, info.smallest_subnormal]).astype(float)
    positive = np.concatenate(
        [
            [0, np.inf, np.nan, info.max, info.smallest_subnormal],
            np.ldexp(1.37, np.arange(info.minexp - info.nmant, info.maxexp)),
            (abs(limits)[:, None] + np.linspace(-1, 1, 41)).ravel(),
            np.linspace(0, 70, 4001),
        ]
    ).astype(dtype)
    return np.concatenate([positive, -positive])


def assert_within_ulps(got, want, ulps):
    info = np.finfo(got.dtype)
    want = want.astype(got.dtype)
    np.testing.assert_allclose(got, want, ulps * info.eps, ulps * info.smallest_subnormal)


@every_target
@both_types
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
class TestEdges:
    def test_exp(self, dtype):
        # With one class, a gradient of 1 comes back as 1 - exp(y); with a second, as -exp(y).
        x = edges(dtype)
        y, dy = np.stack([x, x], 1), np.tile(np.array([0, 1], dtype), (len(x), 1))
        got = -ops.LogSoftMax_updateGradInput(None, dy, y)[:, 0]
        assert_within_ulps(got, np.exp(x.astype(np.longdouble)), 2)

    def test_expm1(self, dtype):
        x = edges(dtype)
        got = ops.SoftPlus_updateGradInput(None, -np.ones_like(x), -x, 1, np.inf)
        assert_within_ulps(got, np.expm1(x.astype(np.longdouble)), 3)

    def test_log(self, dtype):
        x = edges(dtype)
        x = x[~(x <= 0)][:1300]
        zero = np.zeros(1, dtype)
        got = np.concatenate(
            [ops.DistKLDivCriterion_updateOutput(zero, t, False) for t in x[:, None]]
        )
        assert_within_ulps(got, x * np.log(x.astype(np.longdouble)), 4)

    def test_log1p(self, dtype):
        x = edges(dtype)
        assert_within_ulps(forward("LogSigmoid", x), -np.logaddexp(0, -x.astype(np.longdouble)), 4)

    def test_tanh(self, dtype):
        x = edges(dtype)
        got = forward("Tanh", x)
        assert_within_ulps(got, np.tanh(x.astype(np.longdouble)), 3)
        assert (np.signbit(got) == np.signbit(x))[~np.isnan(x)].all()

    def test_sigmoid(self, dtype):
        x = edges(dtype)
        want = sigmoid(x.astype(np.longdouble)).astype(dtype)
        info = np.finfo(dtype)
        np.testing.assert_allclose(forward("Sigmoid", x), want, 3 * info.eps, info.smallest_normal)

    def test_elu_keeps_the_sign_of_zero(self, dtype):
        y = forward("ELU", np.array([0.0, -0.0, -np.inf], dtype), alpha=2.0)
        assert y.tolist() == [0, 0, -2]
        assert np.signbit(y).tolist() == [False, True, True]


@each_activation
def test_nan_propagates_and_empty_works(name):
    assert np.isnan(forward(name, np.full(19, np.nan), **usual(name))).all()
    assert backward(name, np.empty((0, 3)), np.empty((0, 3)), **usual(name)).shape == (0, 3)


@each_activation
def test_gradient_of_another_shape_is_refused(name):
    result = np.full((2, 3), 7.0)
    with pytest.raises(ValueError, match=r"gradOutput has shape \[3, 2\]"):
        backward(name, np.ones((2, 3)), np.ones((3, 2)), gradInput=result, **usual(name))
    assert (result == 7).all()


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("HardShrink", {"lambda_": -1.0}, "lambda must not be negative"),
        ("SoftShrink", {"lambda_": np.nan}, "lambda must not be negative"),
        ("HardTanh", {"min_val": 1.0, "max_val": 0.0}, "min_val must not exceed max_val"),
        ("SoftPlus", {"beta": 0.0, "threshold": 20.0}, "beta must not be 0"),
    ],
)
def test_bad_parameters(name, parameters, message):
    with pytest.raises(ValueError, match=message):
        forward(name, np.ones(3), **parameters)


def test_sqrt_adds_eps():
    assert ops.Sqrt_updateOutput(np.array([0.0, 5.0]), 4.0).tolist() == [2, 3]


def test_softplus_gradient_tests_the_input_against_the_threshold():
    x = np.array([0.9, 1.1])
    dx = backward("SoftPlus", x, np.ones(2), beta=1.0, threshold=1.0)
    np.testing.assert_allclose(dx, [sigmoid(0.9), 1])


def test_softplus_gradient_without_the_input():
    x = np.linspace(-30, 30, 50)
    y = ops.SoftPlus_updateOutput(x, 2, 40)
    np.testing.assert_allclose(ops.SoftPlus_updateGradInput(None, x, y, 2, 40), x * sigmoid(2 * x))


def test_elu_with_negative_alpha_needs_its_input():
    with pytest.raises(ValueError, match="negative alpha needs the original input"):
        ops.ELU_updateGradInput(None, np.ones(2), np.ones(2), -1.0, False)


@drawn
@given(data=st.data(), half=array_shapes(max_dims=3, max_side=4), rng=generators)
def test_gated_linear(data, half, rng):
    dim = data.draw(st.integers(0, len(half) - 1))
    values, gates, dy = rng.normal(size=(3, *half))
    x = np.concatenate([values, gates], dim)
    np.testing.assert_allclose(ops.GatedLinear_updateOutput(x, dim), values * sigmoid(gates))
    dx = ops.GatedLinear_updateGradInput(x, dy, dim)
    assert_gradient(lambda x: ops.GatedLinear_updateOutput(x, dim), x, dy, dx)


@every_target
def test_gated_linear_on_threads():
    x = np.random.default_rng(0).normal(size=(7, 2, 5003))
    with threads(3):
        y = ops.GatedLinear_updateOutput(x, 1)
    np.testing.assert_allclose(y, x[:, :1] * sigmoid(x[:, 1:]))


@pytest.mark.parametrize(
    ("dim", "message"), [(-1, "dim is -1"), (2, "dim is 2"), (1, "does not divide evenly")]
)
def test_gated_linear_refuses_a_bad_axis(dim, message):
    with pytest.raises(ValueError, match=message):
        ops.GatedLinear_updateOutput(np.ones((2, 3)), dim)
