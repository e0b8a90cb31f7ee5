"""Arrays and saved modules that the tests share."""

import numpy as np

from tests.t7.writer import Saved

RNG = np.random.default_rng(0)
X, Y, IMAGES = RNG.normal(size=(3, 4)), RNG.normal(size=(3, 4)), RNG.normal(size=(2, 4, 5, 6))
W, B = RNG.normal(size=(4, 4)), RNG.normal(size=4)
WINDOW = {"kW": 2, "kH": 2, "dW": 2, "dH": 2}
SAME = Saved("Identity")


def assert_close(got, want):
    np.testing.assert_allclose(got, want, 1e-10, 1e-12, strict=True)


def linear(weight=W, **fields):
    return Saved("Linear", weight=weight, bias=B, **fields)


def times(factor, **fields):
    return Saved("MulConstant", constant_scalar=factor, **fields)


def softmax(x, axes):
    return np.exp(x) / np.exp(x).sum(axes, keepdims=True)
