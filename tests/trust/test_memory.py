"""Calls give back what they take, and an impossible allocation is a MemoryError."""

import ctypes
import gc
import subprocess
import sys

import numpy as np
import pytest

import thnn
from tests.layers.checks import FLOAT
from tests.trust.calls import FUNCTIONS, valid_calls
from thnn import ops


class MallocInfo(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = (
        ("before_mapped", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("before_in_use", ctypes.c_size_t * 2),
        ("in_use", ctypes.c_size_t),
        ("rest", ctypes.c_size_t * 2),
    )


def bytes_allocated():
    mallinfo2 = getattr(ctypes.CDLL(None), "mallinfo2", None)
    if mallinfo2 is None:
        pytest.skip("needs glibc 2.33")
    mallinfo2.restype = MallocInfo
    info = mallinfo2()
    return info.in_use + info.mapped


def prepared_calls():
    """For every kernel: two calls that work, one that it refuses, and one that the binding does."""
    for function in FUNCTIONS:
        kernel, drawn = FLOAT.methods[function], valid_calls(function)[0]
        made = {p.name: np.empty(0, p.dtype) if p.dtype else 0 for p in kernel.parameters}
        given = made | drawn
        names = [name for name, value in given.items() if isinstance(value, np.ndarray)]
        owned = given | {name: thnn.tensor(given[name]) for name in names}
        kernel(*owned.values())
        strided = given | {name: np.array(owned[name], order="F") for name in names}
        roles = {p.role: p.name for p in reversed(kernel.parameters) if p.name in names}
        written = roles.get("out") or roles.get("accumulate") or roles["modified"]
        read_only = owned | {
            written: np.broadcast_to(strided[written], (2, *strided[written].shape))
        }
        mistyped = strided | {names[-1]: np.zeros(1, np.complex64)}
        for arguments, fails in [
            (owned, False),
            (strided, False),
            (read_only, True),
            (mistyped, True),
        ]:
            yield kernel, tuple(arguments.values()), fails
    # These allocate their results, and the second fails only after it has staged its arguments.
    x, indices = np.ones((2, 4, 4), np.float32).T, np.full((4, 4, 2), 99)
    for _ in range(20):
        yield ops.SpatialMaxPooling_updateOutput, (x, 1, 1, 1, 1, 0, 0, False), False
        yield ops.SpatialMaxUnpooling_updateOutput, (x, indices[::-1], 2, 2), True


def test_a_million_calls_leak_nothing():
    calls = list(prepared_calls())
    # Numbers and None are shared with the whole interpreter, whose own use of them varies.
    watched = [
        v
        for kernel, arguments, _ in calls
        for v in (kernel, *arguments)
        if not isinstance(v, int | float | None)
    ]

    def repeat(rounds, counts):
        for kernel, arguments, fails in calls:
            failures = 0
            for _ in range(rounds):
                try:
                    kernel(*arguments)
                except (ValueError, IndexError, TypeError):
                    failures += 1
            assert failures == rounds * fails, kernel
        sys._clear_type_cache()
        gc.collect()
        counts[:] = list(map(sys.getrefcount, watched))
        return sys.getallocatedblocks(), bytes_allocated()

    rounds = 10**6 // len(calls) + 1
    references, references_after = np.empty((2, len(watched)), int)  # or they would count as growth
    objects, memory = repeat(3, references)
    objects_after, memory_after = repeat(rounds, references_after)
    np.testing.assert_array_equal(references_after, references)
    # A leak in even one of the calls would add an object, or malloc's 32 bytes, each round.
    assert objects_after - objects < rounds
    assert memory_after - memory < 32 * rounds


HUGE = np.broadcast_to(np.float32(1), (2**58,))
SMALL = np.ones((1, 1, 2, 2), np.float32)


@pytest.mark.parametrize(
    "allocate",
    [
        lambda _: thnn.FloatTensor(2**58),
        lambda _: thnn.tensor(HUGE),
        lambda _: ops.Abs_updateOutput(HUGE),
        lambda _: ops.L1Cost_updateOutput(HUGE),
        lambda output: ops.SpatialUpSamplingBilinear_updateOutput(
            SMALL, 2**29, 2**29, output=output
        ),
    ],
    ids=["new", "copy", "result", "staging", "resize"],
)
def test_an_impossible_allocation_is_a_memory_error(allocate):
    output = thnn.FloatTensor([1, 2])
    with pytest.raises(MemoryError):
        allocate(output)
    assert np.asarray(output).tolist() == [1, 2]
    assert ops.L1Cost_updateOutput(SMALL).item() == 4


@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
@pytest.mark.parametrize("loaded", [False, True])
def test_openblas_does_not_end_a_process_that_is_short_of_memory(limit, loaded):
    script = f"""
import resource, thnn

thnn.set_num_threads(1)
thnn.set_blas_library(thnn._blas.packaged_blas())
ones, product = thnn.ones(500, 500), thnn.zeros(500, 500)
if {loaded}:
    thnn.mm(ones[:1], ones)  # too thin for the library, which so has no buffer yet
pages = open("/proc/self/statm").read().split()[{0 if limit == "RLIMIT_AS" else 5}]
room = int(pages) * resource.getpagesize() + 2**23
resource.setrlimit(resource.{limit}, (room, room))
print(thnn.mm(ones, ones, out=product).min())
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"500.0\n"
