"""Calls drawn from each kernel's marks, in each of its CUDA columns, against the CPU."""

import os

import pytest

import thnn
import thnn.testing
from tests.cuda.reals import REALS
from tests.trust.calls import FUNCTIONS
from tests.trust.hooks import VALUES
from thnn._columns import element_of
from thnn.testing._calls import observer

pytestmark = pytest.mark.usefixtures("device")
# The first three are the CPU's. An illegal call may ask for all of a shared device's memory.
SKIPPED = [f"*:{check}" for check in ("threads", "types", "gradients", "illegal")]
# Exact sums: the CPU's total of thousands of equal weights drifts further than a device's.
HOOKS = VALUES | {"SpatialClassNLLCriterion_*": {"weights": [0.5, 1, 1.75]}}
SIZES = {"examples": 2, "largest": 0} if "THNN_TEST_FAKE_DEVICE" in os.environ else {"examples": 10}


def cuda_columns():
    return {each for each in vars(thnn._THCUNN).values() if isinstance(each, thnn._runtime.Kernel)}


def test_no_column_is_left_out():
    found = {(column._descriptor[1], element_of(column)) for column in cuda_columns()}
    assert found == {(function, dtype) for function in FUNCTIONS for dtype in REALS}


@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_column_agrees_with_the_cpu(function):
    called = set()
    token = observer.set(lambda call: called.add(call.column.function))
    try:
        op = getattr(thnn.ops, function)
        counts = thnn.testing.check(op, values=HOOKS, skip=SKIPPED, **SIZES)[function]
    finally:
        observer.reset(token)
    assert counts["devices"]
    assert {column for column in cuda_columns() if column._descriptor[1] == function} <= called
