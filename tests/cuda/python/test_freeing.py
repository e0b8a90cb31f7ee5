"""When device memory is freed. conftest.py fails a test in which a free may overtake a use."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import thnn
from tests.cuda.python import fake_backend

OURS, THEIRS = 100, 200


def actions():
    return [event[0] for event in fake_backend.take_log()]


def double_on_our_stream(tensor):
    tensor.mul_(2)
    fake_backend.use_newest_allocation(OURS)


def test_the_fake_device_notices_a_use_that_nothing_waits_for():
    tensor = thnn.cuda.FloatTensor(2)
    fake_backend.use_newest_allocation(THEIRS)
    del tensor
    assert fake_backend.take_faults() == ["a free may overtake a use"]


def test_one_threads_memory_is_freed_at_once_and_without_waiting():
    tensor = thnn.cuda.FloatTensor(2)
    with thnn.cuda.stream(OURS):
        double_on_our_stream(tensor)
        fake_backend.take_log()
        del tensor
        assert fake_backend.take_log() == [("free", 0, OURS)]


@pytest.mark.parametrize(("consumer", "waits"), [(THEIRS, True), (-1, True), (1, False)])
def test_what_another_stream_got_is_freed_by_the_next_allocation(consumer, waits):
    capsule = thnn.cuda.FloatTensor(2).__dlpack__(stream=consumer)
    fake_backend.use_newest_allocation(THEIRS if waits else 0)
    fake_backend.take_log()
    del capsule
    assert actions() == ([] if waits else ["free"])
    kept = thnn.cuda.FloatTensor(2)
    assert actions()[0] == ("synchronize_device" if waits else "allocate")
    del kept


def test_memory_exported_on_the_current_stream_outlives_that_choice():
    with thnn.cuda.stream(OURS):
        capsule = thnn.cuda.FloatTensor(2).__dlpack__(stream=OURS)
    fake_backend.use_newest_allocation(OURS)
    fake_backend.take_log()
    del capsule
    assert actions() == []


def test_another_thread_may_drop_what_a_stream_still_uses():
    with thnn.cuda.stream(OURS), ThreadPoolExecutor(1) as pool:
        held = [thnn.cuda.FloatTensor(2)]
        double_on_our_stream(held[0])
        fake_backend.take_log()
        pool.submit(held.clear).result()
        assert actions() == []


def test_the_owner_may_drop_what_another_threads_stream_still_uses():
    with ThreadPoolExecutor(1) as owner:
        held = [owner.submit(thnn.cuda.FloatTensor, 2).result()]
        with thnn.cuda.stream(OURS):
            double_on_our_stream(held[0])
            fake_backend.take_log()
            owner.submit(held.clear).result()
            assert actions() == []


def test_a_thread_is_not_taken_for_an_ended_one_with_its_identifier():
    held = []

    def end_on_our_stream():
        thnn._runtime.cuda_set_stream(0, OURS, True)  # as C code may
        held.append(thnn.cuda.FloatTensor(2))

    for work in [end_on_our_stream, held.clear] * 3:
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        time.sleep(0.01)  # for the thread to give its identifier back
    assert fake_backend.take_faults() == []


@pytest.mark.parametrize("exported", [False, True])
def test_dropping_a_tensor_spoils_no_capture(exported):
    before = fake_backend.allocation_count()
    with thnn.cuda.stream(THEIRS):
        tensor = thnn.cuda.FloatTensor(2)
        if exported:
            tensor.__dlpack__(stream=OURS)
        with fake_backend.capturing(THEIRS):
            del tensor
    thnn.cuda.empty_cache()
    assert fake_backend.allocation_count() == before


class Producer:
    """An array of a library that, like JAX, reuses memory as soon as no one refers to it."""

    def __init__(self, capsule):
        self.capsules = [capsule]

    def __dlpack__(self, **keywords):
        return self.capsules.pop()


@pytest.mark.parametrize("wrap", [Producer, lambda capsule: capsule, thnn.from_dlpack])
@pytest.mark.parametrize(
    "wait", [lambda x: thnn.cuda.synchronize(), lambda x: thnn.cuda.empty_cache(), thnn.Tensor.cpu]
)
def test_another_librarys_memory_lasts_as_long_as_the_work_on_it(wrap, wait):
    output = thnn.cuda.FloatTensor(2)
    before = fake_backend.allocation_count()
    array = wrap(thnn.cuda.FloatTensor(2).__dlpack__(stream=1))
    with thnn.cuda.stream(OURS):
        fake_backend.use_newest_allocation(OURS)
        thnn._THCUNN.CudaAbs_updateOutput(0, array, output)
        del array
        output.mul_(2)
        assert fake_backend.allocation_count() == before + 1
        wait(output)
        assert fake_backend.allocation_count() == before
