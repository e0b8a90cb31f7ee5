"""Spoilt calls on the CUDA backend, whose functors run on the host over the fake device."""

import numpy as np
import pytest
from hypothesis import given

import tests.cuda.python.fake_backend  # noqa: F401
import thnn
from tests.trust.calls import FUNCTIONS, invoke
from tests.trust.fuzzer import ERRORS, examples, recipes
from tests.trust.mutations import MOST_ELEMENTS, MUTATIONS, grow

BACKENDS = {
    np.float16: "THNNCudaHalfBackend",
    np.float32: "THNNCudaBackend",
    np.float64: "THNNCudaDoubleBackend",
}


def on_device(array):
    if array.size <= MOST_ELEMENTS:
        return thnn.tensor(array).cuda()
    one = array[(slice(0, 1),) * array.ndim]
    return thnn.tensor(one).cuda().expand(*array.shape)


def attempt(call, dtype, _):
    tensors = {id(call.arguments[name]): on_device(call.arguments[name]) for name in call.tensors()}
    arguments = [tensors.get(id(value), value) for value in call.arguments.values()]
    try:
        try:
            invoke(thnn.type2backend[BACKENDS[dtype]], call.function, arguments)
        finally:
            thnn.cuda.synchronize()
    except ERRORS as error:
        return error
    return None


@pytest.mark.parametrize("function", FUNCTIONS)
@examples
# Larger sizes are for the CPU's tuned paths, and the fake device is slow.
@given(recipe=recipes([mutation for mutation in MUTATIONS if mutation is not grow]))
def test_a_spoilt_call_returns_or_raises(fuzzer, function, recipe):
    fuzzer.run(function, recipe, BACKENDS, attempt)
