"""What the tests of thnn.torch and thnn.jax share. Each compares a device with the CPU."""

import inspect
import os

import numpy as np

import thnn
from tests.trust.calls import valid_calls
from thnn._tracing.gradients import marked

# Puts the CPU in the device's place, which shows only that the tests themselves work.
ON_CPU = "THNN_TEST_FRAMEWORKS_ON_CPU" in os.environ
# A gradient comes from several kernels in a row, and a device rounds a convolution's terms.
ROUNDINGS = 4


def operation(name):
    return marked(getattr(thnn.ops, name))


def largest_call(name, function):
    """Keyword arguments for the framework's function, with reals in float32 and no generator."""

    def size(call):
        sizes = [value.size for value in call.values() if isinstance(value, np.ndarray)]
        return all(sizes), sum(sizes)

    accepted = inspect.signature(function).parameters.keys() - {"generator"}
    return {k: v for k, v in max(valid_calls(name), key=size).items() if k in accepted}


def differentiable(name, call):
    """The arguments that have gradients, and the places of the results that pass them on."""
    own = operation(name)
    inputs = [key for key in own.form.inputs if call.get(key) is not None] if own.steps else []
    return inputs, [place for place, key in enumerate(own.results) if key in own.varying]


def as_tuple(results):
    return results if isinstance(results, tuple) else () if results is None else (results,)
