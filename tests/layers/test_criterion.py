import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

from tests.layers.activations import call
from tests.layers.checks import assert_gradient, drawn, generators, threads
from tests.layers.vectors import every_target, vector_target  # noqa: F401
from thnn import ops

TERMS = {
    "AbsCriterion": lambda x, t: abs(x - t),
    "BCECriterion": lambda x, t: -t * np.log(x + 1e-12) - (1 - t) * np.log(1 - x + 1e-12),
    "DistKLDivCriterion": lambda x, t: np.where(t > 0, t * (np.log(abs(t)) - x), 0),
    "MarginCriterion": lambda x, t: np.maximum(0.25 - x * t, 0),
    "MSECriterion": lambda x, t: (x - t) ** 2,
    "SmoothL1Criterion": lambda x, t: np.where(abs(x - t) < 1, (x - t) ** 2 / 2, abs(x - t) - 0.5),
    "SoftMarginCriterion": lambda x, t: np.logaddexp(0, -x * t),
}
each_criterion = pytest.mark.parametrize("name", TERMS)


def run(function, x, t, average, **rest):
    return call(function, input=x, target=t, sizeAverage=average, margin=0.25, **rest)


def sample(rng, shape):
    return rng.uniform(0.05, 0.95, shape), rng.uniform(-1, 1, shape)


@each_criterion
@drawn
@given(shape=array_shapes(max_side=4), average=st.booleans(), rng=generators)
def test_value_and_gradient(name, shape, average, rng):
    x, t = sample(rng, shape)
    weights = rng.uniform(size=shape) if name == "BCECriterion" and rng.integers(2) else None
    terms = TERMS[name](x, t) * (1 if weights is None else weights)

    def loss(x):
        return run(f"{name}_updateOutput", x, t, average, weights=weights)

    np.testing.assert_allclose(loss(x), [terms.mean() if average else terms.sum()], 1e-12)
    assert_gradient(loss, x, 1, run(f"{name}_updateGradInput", x, t, average, weights=weights))


@every_target
@each_criterion
def test_large_odd_size_on_threads(name):
    x, t = (part.astype("float32") for part in sample(np.random.default_rng(0), 70_001))
    with threads(3):
        loss = run(f"{name}_updateOutput", x, t, True, weights=None)
    np.testing.assert_allclose(loss, TERMS[name](x.astype(float), t.astype(float)).mean(), 1e-6)


@each_criterion
def test_ten_million_equal_floats(name):
    x, t = np.full(10_000_000, 0.3, "float32"), np.full(10_000_000, 0.7, "float32")
    loss = run(f"{name}_updateOutput", x, t, True, weights=None)
    np.testing.assert_allclose(loss, TERMS[name](float(x[0]), float(t[0])), 1e-6)


@each_criterion
def test_shapes(name):
    function = f"{name}_updateOutput"
    x, t = sample(np.random.default_rng(0), 6)
    assert run(function, x[:, None], t, True, weights=None) == run(
        function, x, t, True, weights=None
    )
    output = np.full(1, 7.0)
    with pytest.raises(ValueError, match=r"target has shape \[3, 2\]"):
        run(function, x.reshape(2, 3), t.reshape(3, 2), True, weights=None, output=output)
    assert output == 7
    assert run(function, x[:0], t[:0], False, weights=None) == 0
    assert np.isnan(run(function, x[:0], t[:0], True, weights=None))


@each_criterion
def test_nan_reaches_the_loss(name):
    x, t = sample(np.random.default_rng(0), 21)
    t[-1] = np.nan
    assert np.isnan(run(f"{name}_updateOutput", x, t, True, weights=None))


@pytest.mark.parametrize("value", [-0.5, 1.5, np.nan])
def test_bce_takes_only_probabilities(value):
    with pytest.raises(ValueError, match=r"input holds .* position 1, expected a probability"):
        ops.BCECriterion_updateOutput(np.array([0.5, value]), np.ones(2), True, None)


def test_bce_is_finite_at_the_ends():
    x = np.array([0, 1], "float32")
    loss = ops.BCECriterion_updateOutput(x, 1 - x, True, None)
    np.testing.assert_allclose(loss, -np.log(1e-12), 1e-6)


def test_soft_margin_does_not_overflow():
    x, t = np.array([-1e4, 1e4], "float32"), np.ones(2, "float32")
    assert ops.SoftMarginCriterion_updateOutput(x, t, False) == 1e4
    assert ops.SoftMarginCriterion_updateGradInput(x, t, False).tolist() == [-1, 0]


@drawn
@given(shape=array_shapes(max_side=4), rng=generators)
def test_l1_cost(shape, rng):
    x = rng.normal(size=shape)
    np.testing.assert_allclose(ops.L1Cost_updateOutput(x), abs(x).sum())
    assert_gradient(ops.L1Cost_updateOutput, x, 1, ops.L1Cost_updateGradInput(x, None))
