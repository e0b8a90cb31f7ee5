"""The block programs that have barriers, on host threads under the thread sanitizer."""

import subprocess

import pytest

SIZES = [(1, 9000), (5, 60), (10, 300)]  # lines and their length, as in run_programs.cc
CHECKSUMS = {
    "reduce": sum(lines * length for lines, length in SIZES),
    "sum_then_map": sum(lines * length**2 for lines, length in SIZES),
    "accumulate": sum(sum(range(lines * length + 1)) for lines, length in SIZES),
}


def run(*arguments):
    command = ["tools/sanitizers/preload.sh", "tsan", "tests/cuda/races/run_programs", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("program", CHECKSUMS)
def test_a_program_has_no_race(program):
    result = run(program)
    assert (result.returncode, result.stderr) == (0, "")
    assert int(result.stdout) == CHECKSUMS[program]


@pytest.mark.parametrize("program", CHECKSUMS)
@pytest.mark.parametrize("barrier", ["0", "3", "6"])
def test_a_missing_barrier_is_caught(program, barrier):
    assert "ThreadSanitizer: data race" in run(program, barrier).stderr
