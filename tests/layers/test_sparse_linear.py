import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.layers.checks import assert_gradient, drawn, generators
from tests.layers.planar import refused
from thnn import ops


@pytest.mark.parametrize("legacy", [False, True])
@drawn
@given(generators, st.tuples(*[st.integers(1, 4)] * 3), st.integers(0, 4))
def test_against_the_dense_layer(legacy, rng, sizes, per_sample):
    batch, columns, outputs = sizes
    shape = (batch, per_sample)
    sample, column = np.indices(shape)[0], rng.integers(0, columns, shape)
    value = rng.normal(size=shape) * (rng.random(shape) < 0.8)
    dense = np.zeros((batch, columns))
    np.add.at(dense, (sample, column), value)
    triples = np.stack([sample + 1, column + 1, value], -1)
    x = triples[..., 1:] if legacy else rng.permutation(triples.reshape(-1, 3))

    def function(name):
        return getattr(
            ops, "SparseLinear_" + (f"legacy{name[0].upper()}{name[1:]}" if legacy else name)
        )

    def forward(weight, bias):
        output = np.full((batch, outputs), np.nan)
        function("updateOutput")(x, weight, bias, output=output)
        return output

    weight, bias = rng.normal(size=(outputs, columns)), rng.normal(size=outputs)
    np.testing.assert_allclose(forward(weight, bias), dense @ weight.T + bias, 1e-12, 1e-12)

    dy, dw, db = rng.normal(size=(batch, outputs)), np.ones_like(weight), np.ones_like(bias)
    function("accGradParameters")(x, dy, dw, db, weight, bias, 0.25, 0.5)
    assert_gradient(lambda w: forward(w, bias), weight, dy, 2 * (dw - 1 - 0.25 * weight))
    assert_gradient(lambda b: forward(weight, b), bias, dy, 2 * (db - 1))

    used = np.isin(np.arange(columns), column[value != 0])
    want_weight, want_bias, want_dw = weight - 0.125 * dw * used, bias - 0.125 * db, dw * ~used
    function("updateParameters")(weight, bias, dw, db, x, 0.125)
    np.testing.assert_allclose(weight, want_weight, 1e-12)
    np.testing.assert_allclose(bias, want_bias, 1e-12)
    function("zeroGradParameters")(dw, db, x)
    np.testing.assert_array_equal(dw, want_dw)
    assert not db.any()


def test_zero_entries_are_padding():
    x = np.array([[[2.0, 3.0], [0, 0]]])
    y = ops.SparseLinear_legacyUpdateOutput(x, np.array([[np.inf, 2]]), np.ones(1))
    assert y.tolist() == [[7]]


@pytest.mark.parametrize(
    "entry", [(0, 1), (3, 1), (1, 0), (1, 4), (1, 1.5), (np.nan, 1), (1, -1e300)]
)
def test_bad_indices(entry):
    x, weight, bias = np.array([[1, 1, 1.0], [*entry, 1]]), np.ones((2, 3)), np.ones(2)
    y, dw, db = np.ones((2, 2)), weight.copy(), bias.copy()
    with refused("input holds", y, error=IndexError):
        ops.SparseLinear_updateOutput(x, weight, bias, output=y)
    with refused("input holds", dw, db, error=IndexError):
        ops.SparseLinear_accGradParameters(x, y, dw, db, weight, bias, 0.5, 1)


def test_columns_that_float_cannot_count():
    x, weight = np.ones((1, 1, 2), np.float32), np.broadcast_to(np.float32(0), (1, 2**24 + 1))
    with refused("input cannot hold a column up to 16777217"):
        ops.SparseLinear_legacyUpdateOutput(x, weight, np.ones(1, np.float32))
