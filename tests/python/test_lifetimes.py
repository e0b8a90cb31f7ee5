"""Memory outlives its users, threads run beside kernels, and no call leaks."""

import contextlib
import gc
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import probe
import pytest

import thnn
from tests.python.support import LARGE, Foreign, floats, relu, summing_in_another_thread, values


def address(tensor):
    return np.asarray(tensor).ctypes.data


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack, thnn.from_dlpack])
@pytest.mark.parametrize("size", [1, LARGE])
def test_a_view_outlives_a_resize_and_the_tensor(export, size):
    tensor = thnn.FloatTensor([5, 6])
    view = export(tensor)
    probe.FloatOnes(tensor, size)
    del tensor
    assert values(view) == [5, 6]


def test_storage_that_nobody_else_holds_is_reused():
    tensor = thnn.FloatTensor(1000)
    before = address(tensor)
    probe.FloatOnes(tensor, 900)
    assert address(tensor) == before


def alias_of(array):
    output = thnn.FloatTensor()
    relu(array, output, inplace=True)
    return output


@pytest.mark.parametrize("keep", [thnn.from_dlpack, alias_of, lambda a: alias_of(Foreign(a))])
def test_a_borrowed_array_lives_exactly_as_long_as_its_view(keep):
    array = floats(1, 2)
    alive, view = weakref.ref(array), keep(array)
    del array
    assert alive() is not None
    assert values(view) == [1, 2]
    del view
    assert alive() is None


def test_a_large_call_releases_the_gil_and_survives_a_resize_by_another_thread():
    tensor = thnn.tensor(np.full(LARGE, 2, np.float32))
    with summing_in_another_thread(tensor) as total:
        probe.FloatOnes(tensor, LARGE // 2)
        probe.FloatOnes(tensor, LARGE * 2)
    assert total.result() == 2 * LARGE
    assert tensor.shape == (LARGE * 2,)


def test_eight_threads_resize_their_own_outputs_and_a_shared_one():
    shared = thnn.FloatTensor()

    def work(seed):
        own = thnn.FloatTensor()
        for step in range(20):
            x = np.random.default_rng([seed, step]).standard_normal(LARGE + 20 * seed + step, "f4")
            relu(x, own)
            relu(x, shared)
            assert np.array_equal(np.asarray(own), np.maximum(x, 0))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


CALLS = {
    "plain": lambda x: relu(x, thnn.FloatTensor()),
    "alias": lambda x: relu(Foreign(x), thnn.FloatTensor(), inplace=True),
    "op": lambda x: probe.ops.Everything(np.array([0]), x, scale=1, output=thnn.FloatTensor()),
    "wrong type": lambda x: probe.FloatReverse(Foreign(x), np.ones(2)),
    "wrong count": lambda x: probe.FloatReverse(x, x, x),
    "wrong keyword": lambda x: probe.ops.Reverse(x, nonsense=x),
    "overflow": lambda x: probe.FloatMix(x, 1, 2**40),
    "kernel error": lambda x: probe.ops.Fail(Foreign(x), 2),
    "packed": lambda x: relu(x, np.zeros(x.size, "u1,f4")["f1"]),
    "unused export": lambda x: thnn.from_dlpack(x).__dlpack__(max_version=(1, 0)),
}


@pytest.mark.parametrize("call", CALLS)
def test_calls_leak_no_references_and_no_objects(call):
    x = floats(1, 2)

    def repeat():
        for _ in range(500):
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                CALLS[call](x)
        sys._clear_type_cache()  # it keeps up to 4,096 attribute names alive
        gc.collect()
        return tracemalloc.get_traced_memory()[0], sys.getrefcount(x)

    tracemalloc.start()
    try:
        (memory_before, references_before), (memory, references) = repeat(), repeat()
    finally:
        tracemalloc.stop()
    assert references == references_before
    assert memory - memory_before < 500 * 16  # less than the smallest object for each call


def test_failing_calls_free_the_results_that_they_allocated():
    def mapped_bytes():
        with open("/proc/self/statm") as statm:
            return int(statm.read().split()[0]) * 4096

    x = np.broadcast_to(floats(1), (1 << 24,))
    for attempt in range(64):  # 4 GiB of address space if they leak
        if attempt == 1:
            before = mapped_bytes()
        with pytest.raises(ValueError):
            probe.ops.Fail(x, 2)
    assert mapped_bytes() - before < 1 << 30
