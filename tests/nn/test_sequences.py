"""States and lengths of LSTM and GRU. The catalogue has their plain use."""

import numpy as np
import pytest

import thnn
from tests.layers.checks import assert_gradient
from thnn import nn

pytestmark = pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
RNG = np.random.default_rng(0)
X, LENGTHS = RNG.normal(size=(4, 3, 2)), np.array([2, 3, 1])


def as_state(kind, stacked):
    """h and c come as one array here."""
    return list(stacked) if kind is nn.LSTM else stacked[0]


def stacked(state):
    return np.stack(state) if isinstance(state, list) else state[None]


def random_state(kind, *shape):
    return RNG.normal(size=(2 if kind is nn.LSTM else 1, *shape))


@pytest.mark.parametrize("lengths", [[], [LENGTHS]])
def test_gradients_through_both_states(kind, lengths):
    layer = kind(2, 3, 2, dropout=0.25, bidirectional=True).double()
    start, dy = random_state(kind, 4, 3, 3), RNG.normal(size=(4, 3, 6))
    dstate = random_state(kind, 4, 3, 3)

    def loss(x, state):
        thnn.default_generator.manual_seed(0)
        y, last = layer([x, as_state(kind, state), *lengths])
        return (y * dy).sum() + (stacked(last) * dstate).sum()

    loss(X, start)
    given = [X, as_state(kind, start), *lengths]
    dx, dstart, *rest = layer.backward(given, [dy, as_state(kind, dstate)])
    assert rest == [None] * len(lengths)
    assert_gradient(lambda x: loss(x, start), X, 1, dx)
    assert_gradient(lambda state: loss(X, state), start, 1, stacked(dstart))


def test_a_sequence_may_come_in_pieces(kind):
    layer = kind(2, 3, 2).double()
    whole, last = layer(X)
    first, state = layer(X[:1])
    second, state = layer([X[1:], state])
    np.testing.assert_allclose(np.concatenate([first, second]), whole)
    np.testing.assert_allclose(state, last)


def test_padding_is_never_read(kind):
    layer = kind(2, 3, 2, batch_first=True, bidirectional=True).double()
    is_padding = np.arange(4) >= LENGTHS[:, None]
    x = np.where(is_padding[..., None], np.nan, X.swapaxes(0, 1))
    y, last = layer([x, LENGTHS])
    dx, _ = layer.backward([x, LENGTHS], np.where(is_padding[..., None], np.nan, y))
    assert not y[is_padding].any()
    assert not dx[is_padding].any()
    together = [np.array(gradient) for gradient in layer.parameters()[1]]
    layer.zero_grad()
    for index, length in enumerate(LENGTHS):
        alone, state = layer(x[index, :length])
        np.testing.assert_allclose(y[index, :length], alone)
        np.testing.assert_allclose(stacked(last)[:, :, index], stacked(state))
        np.testing.assert_allclose(dx[index, :length], layer.backward(x[index, :length], alone))
    for got, want in zip(together, layer.parameters()[1], strict=True):
        np.testing.assert_allclose(got, want)


def test_dropout_acts_between_layers_in_training(kind):
    for layers, is_random in (1, False), (2, True):
        layer = kind(2, 16, layers, dropout=0.5, return_state=False)
        assert (layer(X) != layer(X)).any() == is_random
        assert layer(X).all()
        np.testing.assert_array_equal(layer.evaluate()(X), layer(X))


def test_errors_name_the_cause(kind):
    layer, state = kind(2, 3), as_state(kind, random_state(kind, 1, 2, 3))
    with pytest.raises(RuntimeError, match="backward needs a call of forward first"):
        layer.backward(X, X)
    for input, message in [
        (X[..., :1], r"input has shape \[4, 3, 1\], expected \[time, batch\?, 2\]"),
        (X[0, 0], r"input has shape \[2\]"),
        (X.astype(np.int64), "input holds int64, expected reals"),
        (X[:0], "which is empty"),
        ([X, state], r"h of the state has shape \[1, 2, 3\], expected \[1, 3, 3\]"),
        ([X, LENGTHS + 2], r"lengths must be 3 numbers from 1 to 4, but are \[4 5 3\]"),
        ([X, LENGTHS - 1], "lengths must be 3 numbers"),
        ([X, LENGTHS[1:]], "lengths must be 3 numbers"),
        ([X, LENGTHS, state], "then a state, a vector of lengths or both"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            layer(input)
    layer(X)
    with pytest.raises(ValueError, match=r"gradOutput has shape \[4, 3, 2\], expected \[4, 3, 3\]"):
        layer.backward(X, X)
    for settings in {"num_layers": 0}, {"dropout": 1}:
        with pytest.raises(ValueError, match=f"{kind.__name__}: {next(iter(settings))} must be"):
            kind(2, 3, **settings)
