"""What the layers' tests share."""

import contextlib

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

import thnn

FLOAT = thnn.type2backend[np.dtype("float32")]
DOUBLE = thnn.type2backend[np.dtype("float64")]

drawn = settings(max_examples=25)
generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def distinct(rng, shape):
    """Values in (-2, 2), well apart from each other and from 0, so a nudge breaks no tie."""
    count = int(np.prod(shape))
    magnitudes = (rng.permutation(count) + rng.uniform(0.3, 0.7, count)) * 2 / max(count, 1)
    return (magnitudes * rng.choice([-1, 1], count)).reshape(shape)


def assert_gradient(forward, x, grad_output, gradient, step=1e-6):
    """Checks `gradient` against central differences of sum(forward(x) * grad_output)."""
    gradient = np.asarray(gradient)
    assert gradient.shape == x.shape
    expected = np.empty(x.shape)
    for index in np.ndindex(x.shape):
        above, below = x.copy(), x.copy()
        above[index] += step
        below[index] -= step
        change = np.array(forward(above)) - np.array(forward(below))
        expected[index] = np.sum(change * grad_output) / (2 * step)
    np.testing.assert_allclose(gradient, expected, rtol=1e-5, atol=1e-6)


def assert_close_in_norm(got, want, tolerance=1e-5):
    got, want = np.asarray(got, np.float64), np.asarray(want, np.float64)
    assert got.shape == want.shape
    assert np.linalg.norm(got - want) <= tolerance * np.linalg.norm(want)


@contextlib.contextmanager
def threads(count):
    before = thnn.get_num_threads()
    thnn.set_num_threads(count)
    try:
        yield
    finally:
        thnn.set_num_threads(before)
