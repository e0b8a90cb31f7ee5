import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.layers.checks import assert_gradient, drawn, generators
from tests.layers.planar import refused, stale
from thnn import ops

ROWS = 5
sample_sizes = st.lists(st.integers(0, 3), min_size=1, max_size=3).map(np.array)


def draw_weight(rng, outputs, normalised):
    weight = rng.normal(size=(ROWS, outputs + 4 * normalised))
    if normalised:
        weight[:, 0] = rng.uniform(0.5, 2, ROWS)
        weight[:, 1], weight[:, 2] = 1 / weight[:, 0], 1
    return weight


@pytest.mark.parametrize("normalised", [False, True])
@drawn
@given(generators, sample_sizes, st.integers(1, 3), st.integers(-2, 2))
def test_forward_and_gradient(normalised, rng, sizes, outputs, offset):
    rows, values = rng.integers(0, ROWS, sizes.sum()), rng.normal(size=sizes.sum())
    weight, bias = draw_weight(rng, outputs, normalised), rng.normal(size=outputs)
    keys, counts = (rows - offset, offset), (sizes, sizes.cumsum())

    def forward(weight, bias):
        return ops.IndexLinear_updateOutput(*keys, values, *counts, weight, bias, 0)[0]

    x = np.clip(values * weight[rows, 1], -1, 1) + weight[rows, 3] if normalised else values
    dense = np.zeros((len(sizes), ROWS))
    np.add.at(dense, (np.repeat(range(len(sizes)), sizes), rows), x)
    y = forward(weight, bias)
    np.testing.assert_allclose(y, dense @ weight[:, -outputs:] + bias, 1e-12, 1e-12)

    dy, db = rng.normal(size=y.shape), np.ones(outputs)
    dw = ops.IndexLinear_accGradParameters(*keys, x, *counts, dy, db, weight, bias, 0, 0.5)
    assert_gradient(lambda b: forward(weight, b), bias, dy, 2 * (db - 1))
    # The weights and, when normalising, the shift in the column before them.
    learnt = outputs + normalised
    gradient = np.zeros((ROWS, learnt))
    np.add.at(gradient[:, -outputs:], rows, 2 * dw[:, -outputs:])
    if normalised:
        np.add.at(gradient[:, 0], rows, 2 * (dw[:, :outputs] * weight[rows, 4:]).sum(1))
    fixed = weight[:, :-learnt]
    assert_gradient(
        lambda w: forward(np.hstack([fixed, w]), bias), weight[:, -learnt:], dy, gradient
    )


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("normalised", [False, True])
@drawn
@given(generators, sample_sizes, st.integers(1, 3))
def test_updates_take_a_step_for_each_key(fused, normalised, rng, sizes, outputs):
    keys, x = rng.integers(0, ROWS, sizes.sum()), rng.normal(size=sizes.sum())
    weight, bias = draw_weight(rng, outputs, normalised), rng.normal(size=outputs)
    dy, rate, decay = rng.normal(size=(len(sizes), outputs)), 0.25, 0.125
    want, want_bias = weight.copy(), bias - rate * dy.sum(0)
    for key, value, gradient in zip(keys, x, dy.repeat(sizes, 0), strict=True):
        row = want[key, -outputs:]
        if normalised:
            want[key, 3] -= rate * gradient @ row
        row -= rate * value * gradient + decay * row
    if fused:
        ops.IndexLinear_accUpdateGradParameters(
            keys, 0, x, sizes, None, dy, weight, bias, decay, rate
        )
        if normalised and outputs == 1:
            want[keys, 2] = 0
    else:
        db = np.zeros(outputs)
        dw = ops.IndexLinear_accGradParameters(keys, 0, x, sizes, None, dy, db, weight, bias, 0, 1)
        ops.IndexLinear_updateParameters(dw, db, weight, bias, keys, None, 0, decay, rate)
    np.testing.assert_allclose(weight, want, 1e-12, 1e-12)
    np.testing.assert_allclose(bias, want_bias, 1e-12, 1e-12)


def test_decay_shrinks_a_single_normalised_output():
    weight, one = np.array([[1.0, 1, 1, 0, 8]]), np.zeros(1)
    ops.IndexLinear_updateParameters(
        np.zeros((1, 2)), one, weight, one.copy(), np.array([0]), None, 0, 0.25, 1
    )
    assert weight[0, 4] == 6


def test_training_tracks_the_largest_value_in_order():
    weight, sizes = np.zeros((1, 5)), np.array([3])
    _, normalised = ops.IndexLinear_updateOutput(
        np.zeros(3, np.int64), 0, np.array([2.0, -4, 1]), sizes, sizes, weight, np.zeros(1), 1
    )
    assert normalised.tolist() == [1, -1, 0.25]
    assert weight.tolist() == [[4, 0.25, 1, 0, 0]]


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"keys": [0, 3]}, IndexError, "keys holds 3"),
        ({"offset": -1}, IndexError, "keys holds 0"),
        ({"offset": 2**63 - 1}, IndexError, "keys holds 0"),
        ({"sizes": [3, -1]}, IndexError, "sizes holds 3"),
        ({"sizes": [1, 0]}, ValueError, "add up to the length of keys"),
        ({"ends": [0, 2]}, ValueError, "cumSumSizes holds 0"),
        ({"outputs": 2}, ValueError, "weight has shape"),
    ],
)
def test_bad_arguments(change, error, message):
    given = {"keys": [0, 1], "offset": 0, "sizes": [1, 1], "ends": [1, 2], "outputs": 1} | change
    keys, sizes, ends = (np.array(given[name]) for name in ("keys", "sizes", "ends"))
    weight, bias, output = np.zeros((3, 5)), np.zeros(given["outputs"]), stale()
    with refused(message, weight, output, error=error):
        ops.IndexLinear_updateOutput(
            keys, given["offset"], np.ones(2), sizes, ends, weight, bias, 1, output=output
        )
