import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.layers.checks import assert_close_in_norm, assert_gradient, drawn, generators, threads
from tests.layers.convolutions import call
from tests.layers.vectors import every_target, vector_target  # noqa: F401

CALLS = ["Linear_updateOutput", "Linear_updateGradInput", "Linear_accGradParameters"]


def make(rng, batch, inputs, outputs, dtype="float64"):
    shapes = {"input": (*batch, inputs), "output": (*batch, outputs)}
    shapes |= {"weight": (outputs, inputs), "bias": (outputs,)}
    shapes |= {"grad" + name.title(): shape for name, shape in shapes.items()}
    arrays = {name: rng.standard_normal(shape).astype(dtype) for name, shape in shapes.items()}
    return arrays | {"scale": 0.5}


def assert_right(a, tolerance):
    x, dy = (np.atleast_2d(a[name]).astype(float) for name in ("input", "gradOutput"))
    expected = {
        "output": (x @ a["weight"].T + a["bias"]).reshape(a["output"].shape),
        "gradInput": (dy @ a["weight"]).reshape(a["input"].shape),
        "gradWeight": a["gradWeight"] + 0.5 * dy.T @ x,
        "gradBias": a["gradBias"] + 0.5 * dy.sum(0),
    }
    for function in CALLS:
        call(function, a)
    for name, want in expected.items():
        assert_close_in_norm(a[name], want, tolerance)


@drawn
@given(generators, st.lists(st.integers(0, 4), max_size=1), st.integers(0, 5), st.integers(0, 5))
def test_results_match_numpy(rng, batch, inputs, outputs):
    assert_right(make(rng, batch, inputs, outputs), 1e-12)


@drawn
@given(generators, st.lists(st.integers(1, 4), max_size=1), st.integers(1, 5), st.integers(1, 5))
def test_gradients_match_finite_differences(rng, batch, inputs, outputs):
    a = make(rng, batch, inputs, outputs) | {"scale": 1.0}
    a["gradWeight"][...] = a["gradBias"][...] = 0
    for function in CALLS:
        call(function, a)
    for name in ("input", "weight", "bias"):

        def forward(value, name=name):
            call("Linear_updateOutput", a | {name: value})
            return a["output"].copy()

        assert_gradient(forward, a[name], a["gradOutput"], a["grad" + name.title()])


@every_target
@pytest.mark.parametrize("batch", [1, 2, 7, 8, 17, 64, 130])
@pytest.mark.parametrize(("inputs", "outputs"), [(784, 128), (301, 75), (84, 10), (5, 333)])
def test_large_float_layers_match_numpy(batch, inputs, outputs):
    with threads(3):
        assert_right(make(np.random.default_rng(0), [batch], inputs, outputs, "float32"), 1e-5)


@pytest.mark.parametrize(("batch", "inputs"), [(10**7, 1), (2, 5 * 10**6)])
def test_long_sums_keep_their_accuracy(batch, inputs):
    a = make(np.random.default_rng(0), [batch], inputs, 1, "float32")
    a["input"][...] = a["gradOutput"][...] = a["weight"][...] = 0.1
    assert_right(a, 2e-5)


def test_without_a_bias_its_gradient_is_left_alone():
    a = make(np.random.default_rng(0), [3], 4, 2) | {"bias": None}
    a["output"][...] = np.nan
    before = a["gradBias"].copy()
    for function in CALLS:
        call(function, a)
    assert_close_in_norm(a["output"], a["input"] @ a["weight"].T, 1e-12)
    np.testing.assert_array_equal(a["gradBias"], before)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nan_reaches_its_own_sample_even_through_zero_weights(dtype):
    a = make(np.random.default_rng(0), [8], 203, 50, dtype)
    a["input"][3, 0], a["weight"][:, 0] = np.nan, 0
    call("Linear_updateOutput", a)
    assert np.isnan(a["output"][3]).all()
    assert np.isfinite(np.delete(a["output"], 3, axis=0)).all()


@pytest.mark.parametrize(
    ("function", "name"),
    [
        *((CALLS[0], name) for name in ("input", "weight", "bias")),
        *((CALLS[1], name) for name in ("input", "weight", "gradOutput")),
        *((CALLS[2], name) for name in ("input", "gradOutput", "gradWeight", "gradBias")),
    ],
)
@pytest.mark.parametrize("fault", [lambda x: x[None], lambda x: x[..., 1:]], ids=["rank", "size"])
def test_bad_shapes_are_named_and_nothing_is_written(function, name, fault):
    a = make(np.random.default_rng(0), [3], 4, 2)
    a[name] = fault(a[name])
    if a["input"].ndim == 3 and function == CALLS[0]:
        name = "output"  # an input may have any rank
    before = {key: np.copy(value) for key, value in a.items()}
    with pytest.raises(ValueError, match=rf"\b{name}\b"):
        call(function, a)
    assert all(np.array_equal(a[key], before[key]) for key in a)
