"""Valid calls of every kernel."""

import copy
import functools

import numpy as np

import thnn
import thnn.testing
from tests.trust.hooks import VALUES

FUNCTIONS = sorted(thnn.type2backend["THNNDoubleBackend"].methods)


@functools.cache
def _drawn(function):
    op = getattr(thnn.ops, function)
    return thnn.testing.legal_calls(op, np.float32, values=VALUES, examples=3)


def valid_calls(function):
    """Keyword arguments for the function's op. They are the caller's own, to be written."""
    return copy.deepcopy(_drawn(function))


def results(function, arguments):
    """What the op returns, and its arrays afterwards."""
    returned = getattr(thnn.ops, function)(**arguments)
    return returned, [value for value in arguments.values() if isinstance(value, np.ndarray)]
