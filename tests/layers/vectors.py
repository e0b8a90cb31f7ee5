"""Runs a test on each instruction set that this machine has."""

import pytest

import thnn


@pytest.fixture(params=thnn.vector_targets())
def vector_target(request):
    before = thnn.get_vector_target()
    thnn.set_vector_target(request.param)
    yield request.param
    thnn.set_vector_target(before)


every_target = pytest.mark.usefixtures("vector_target")
both_types = pytest.mark.parametrize("dtype", ["float32", "float64"])
