"""Each element-wise activation with NumPy's formula for it, and one way to call them all."""

import numpy as np
from hypothesis import strategies as st

from thnn import ops


def sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


def between(low, high):
    return st.floats(low, high).map(lambda value: round(value, 3))


# Bounds lie on multiples of 1/8, which `off_kinks` avoids.
def eighths(low, high):
    return st.integers(low, high).map(lambda count: count / 8)


def off_kinks(rng, shape):
    return (rng.integers(-16, 16, shape) + rng.uniform(0.1, 0.9, shape)) / 8


# The formula, and strategies for its parameters.
ACTIVATIONS = {
    "Abs": (np.abs, {}),
    "ELU": (lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x)), {"alpha": between(-2, 2)}),
    "HardShrink": (lambda x, lambda_: x * (abs(x) > lambda_), {"lambda_": eighths(0, 8)}),
    "HardTanh": (
        lambda x, min_val, max_val: np.clip(x, min_val, max_val),
        {"min_val": eighths(-8, 0), "max_val": eighths(0, 8)},
    ),
    "LeakyReLU": (lambda x, negval: np.where(x > 0, x, x * negval), {"negval": between(-2, 2)}),
    "LogSigmoid": (lambda x: -np.logaddexp(0, -x), {}),
    "Sigmoid": (sigmoid, {}),
    "SoftPlus": (
        lambda x, beta, threshold: np.where(
            beta * x > threshold, x, np.logaddexp(0, beta * x) / beta
        ),
        {"beta": st.sampled_from([-1.0, 0.5, 1.0, 2.0]), "threshold": st.sampled_from([1.0, 20.0])},
    ),
    "SoftShrink": (
        lambda x, lambda_: np.sign(x) * np.maximum(abs(x) - lambda_, 0),
        {"lambda_": eighths(0, 8)},
    ),
    "Sqrt": (lambda x, eps: np.sqrt(x + eps), {"eps": between(2.5, 4)}),
    "Square": (np.square, {}),
    "Tanh": (np.tanh, {}),
    "Threshold": (
        lambda x, threshold, val: np.where(x > threshold, x, val),
        {"threshold": eighths(-8, 8), "val": between(-2, 2)},
    ),
}


def call(function, **known):
    """Calls an op with those of the named values that it takes."""
    op = getattr(ops, function)
    return op(**{p.name: known[p.name] for p in op.parameters if p.name in known})


def forward(name, x, **parameters):
    return call(f"{name}_updateOutput", input=x, inplace=False, **parameters)


def backward(name, x, dy, **parameters):
    y = forward(name, x, **parameters)
    known = {"input": x, "gradOutput": dy, "output": y, "inplace": False}
    return call(f"{name}_updateGradInput", **known, **parameters)
