"""The GPU benchmark's workloads, shrunk, on the CPU."""

import pytest
import torch

from benchmarks.gpu import compare

CONTESTS = {name: prepare for _, name, prepare in compare.contests("cpu", largest=12)}


@pytest.mark.parametrize("dtype", compare.TOLERANCES, ids=str)
@pytest.mark.parametrize("name", CONTESTS)
def test_both_sides_do_the_same_job(name, dtype):
    assert compare.error(CONTESTS[name](dtype)) <= compare.TOLERANCES[dtype]


@pytest.mark.parametrize(("value", "agrees"), [(2**-23, True), (2**-10, False)])
def test_only_a_subnormal_result_may_be_off_by_half(value, agrees):
    want = torch.full([100], value, dtype=torch.float16)
    found = compare.error(compare.Contest(lambda: 1.5 * want, lambda: want, 0))
    assert (found <= compare.TOLERANCES[torch.float16]) == agrees


GRADIENTS = {
    name: prepare
    for group, name, prepare in compare.contests("cpu", largest=40)
    if group in ("squared error", "binary cross entropy") and "backward" in name
}


@pytest.mark.parametrize("name", GRADIENTS)
def test_zeros_are_wholly_wrong_for_a_criterions_gradient(name):
    contest = GRADIENTS[name](torch.float16)
    assert compare.error(contest) <= compare.TOLERANCES[torch.float16]
    contest.ours = contest.results[0].zero_
    assert compare.error(contest) == pytest.approx(1)
