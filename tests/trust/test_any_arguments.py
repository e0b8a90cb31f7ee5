"""Every kernel keeps to its marks, whatever its arguments."""

import pytest

import thnn
from tests.trust.calls import FUNCTIONS


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_kernel_keeps_to_its_marks(check, function):
    counts = check(function, examples=10)
    assert {"memory", "layouts", "threads", "types", "illegal"} <= counts.keys()
    declared = getattr(thnn.ops, function).parameters
    if any((p.dtype, p.role, p.optional) == ("int64", "read", False) for p in declared):
        assert counts["indices"], "it refuses int32"


def test_every_function_is_covered():
    assert set(FUNCTIONS) == {name for name in vars(thnn._THNN.ops) if name[0] != "_"}
