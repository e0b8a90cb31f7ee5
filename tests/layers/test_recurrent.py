import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.layers.activations import sigmoid
from tests.layers.checks import assert_gradient, drawn, generators, threads
from tests.layers.vectors import every_target, vector_target  # noqa: F401
from thnn import ops


def sample(rng, batch, size, gates):
    """Both projections, both biases (either may be absent) and the old state."""
    biases = [rng.normal(size=gates * size) if rng.integers(3) else None for _ in range(2)]
    return *rng.normal(size=(2, batch, gates * size)), *biases, rng.normal(size=(batch, size))


def biased(projection, bias):
    return projection if bias is None else projection + bias


def gru_formula(x, h, x_bias, h_bias, state):
    (xr, xz, xn), (hr, hz, hn) = np.hsplit(biased(x, x_bias), 3), np.hsplit(biased(h, h_bias), 3)
    keep = sigmoid(xz + hz)
    return (1 - keep) * np.tanh(xn + sigmoid(xr + hr) * hn) + keep * state


def lstm_formula(x, h, x_bias, h_bias, cell):
    i, f, g, o = np.hsplit(biased(x, x_bias) + biased(h, h_bias), 4)
    cell = sigmoid(f) * cell + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(cell), cell


def assert_gradients(forward, arguments, dy, gradients):
    for index, gradient in gradients.items():

        def varied(value, index=index):
            return forward(*arguments[:index], value, *arguments[index + 1 :])

        assert_gradient(varied, arguments[index], dy, gradient)


@drawn
@given(st.integers(1, 3), st.integers(1, 5), generators)
def test_gru(batch, size, rng):
    arguments, dy = sample(rng, batch, size, 3), rng.normal(size=(batch, size))
    y, storage = ops.GRUFused_updateOutput(*arguments)
    np.testing.assert_allclose(y, gru_formula(*arguments))
    dx, dh, dstate = ops.GRUFused_updateGradInput(dy, storage)
    gradients = {0: dx, 1: dh, 4: dstate}
    assert_gradients(lambda *a: ops.GRUFused_updateOutput(*a)[0], arguments, dy, gradients)


def lstm(x, *rest):
    return ops.LSTMFused_updateOutput(x.copy(), *rest)[-2:]


@drawn
@given(st.integers(1, 3), st.integers(1, 5), generators)
def test_lstm(batch, size, rng):
    arguments, dy = sample(rng, batch, size, 4), rng.normal(size=(2, batch, size))
    gates = arguments[0].copy()
    y, cell = ops.LSTMFused_updateOutput(gates, *arguments[1:])[-2:]
    np.testing.assert_allclose((y, cell), lstm_formula(*arguments))
    dgates, dcell = ops.LSTMFused_updateGradInput(gates, arguments[4], cell, *dy)
    assert_gradients(lstm, arguments, dy, {0: dgates, 1: dgates, 4: dcell})


@every_target
def test_wide_cells_on_threads():
    rng = np.random.default_rng(0)
    three, four = sample(rng, 13, 1001, 3), sample(rng, 13, 1001, 4)
    with threads(3):
        np.testing.assert_allclose(ops.GRUFused_updateOutput(*three)[0], gru_formula(*three))
        np.testing.assert_allclose(lstm(*four), lstm_formula(*four))


@pytest.mark.parametrize(("index", "name"), enumerate(["input", "hidden", "bias1", "bias2"]))
def test_mismatched_gates_are_named(index, name):
    for op, gates in (ops.GRUFused_updateOutput, 3), (ops.LSTMFused_updateOutput, 4):
        arguments = [np.ones((2, gates)), np.ones((2, gates)), np.ones(gates), np.ones(gates)]
        arguments[index] = arguments[index][..., 1:]
        with pytest.raises(ValueError, match=f"{name} has shape"):
            op(*arguments, np.ones((2, 1)))
        assert (arguments[0] == 1).all()
