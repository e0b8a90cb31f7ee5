"""The GPU benchmark's workloads, shrunk, on the CPU."""

import pytest

from benchmarks.gpu import compare

CONTESTS = {name: prepare for _, name, prepare in compare.contests("cpu", largest=12)}


@pytest.mark.parametrize("dtype", compare.TOLERANCES, ids=str)
@pytest.mark.parametrize("name", CONTESTS)
def test_both_sides_do_the_same_job(name, dtype):
    assert compare.error(CONTESTS[name](dtype)) <= compare.TOLERANCES[dtype]
