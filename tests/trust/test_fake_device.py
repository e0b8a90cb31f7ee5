"""The same for the CUDA backend, whose functors run on the host over the fake device."""

import pytest

import tests.cuda.python.fake_backend  # noqa: F401
from tests.trust.calls import FUNCTIONS
from thnn.testing._illegal import capped_memory

ON_THE_CPU = [f"*:{name}" for name in ("threads", "types", "gradients")]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_kernel_keeps_to_its_marks(check, function):
    # This device's memory is the host's. Large sizes are for the CPU's tuned paths, and it is slow.
    with capped_memory():
        counts = check(function, examples=5, largest=0, skip=ON_THE_CPU)
    assert {"memory", "devices", "illegal"} <= counts.keys()
