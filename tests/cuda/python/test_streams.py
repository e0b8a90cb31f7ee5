"""Which stream a call runs on, and what it waits for."""

import contextlib
import ctypes
import sys
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import thnn
from tests.cuda.python import fake_backend
from thnn import nn

OURS, THEIRS = 100, 200

capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Foreign:
    """Device memory of a library with no current stream, as JAX is."""

    def __init__(self, tensor):
        self.tensor = tensor
        self.asked = []

    def __dlpack__(self, *, stream=None, max_version=None):
        self.asked.append(stream)
        return self.tensor.__dlpack__(stream=-1, max_version=max_version)

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()


class CupyDevice(contextlib.nullcontext):
    id = 0


class CupyArray(Foreign):
    device = CupyDevice()


@pytest.fixture
def x():
    tensor = thnn.cuda.FloatTensor([-1, 2])
    relu(tensor, tensor)
    fake_backend.take_log()
    return tensor


@pytest.fixture
def cupy(monkeypatch):
    """As much of CuPy as thnn uses."""
    stream = types.SimpleNamespace(ptr=THEIRS, device_id=0)
    cuda = types.SimpleNamespace(get_current_stream=lambda device: stream)
    module = types.SimpleNamespace(ndarray=CupyArray, cuda=cuda, pool=[])
    module.empty = lambda shape, dtype: module.pool.pop()
    monkeypatch.setitem(sys.modules, "cupy", module)
    return module


def relu(input, output):
    thnn._THCUNN.CudaThreshold_updateOutput(0, input, output, 0, 0, False)


def launch(stream):
    return ("launch", 0, stream)


def wait(stream, on):
    return ("wait", 0, stream, on)


def test_a_plain_call_is_one_launch_on_the_default_stream(x):
    relu(x, x)
    assert fake_backend.take_log() == [launch(0)]


@pytest.mark.parametrize(
    "stream",
    [
        OURS,
        types.SimpleNamespace(cuda_stream=OURS, device_index=0),
        types.SimpleNamespace(ptr=OURS, device_id=-1),
        types.SimpleNamespace(__cuda_stream__=lambda: (0, OURS)),
    ],
)
def test_a_chosen_stream_is_ordered_on_the_way_in_and_out(x, stream):
    with thnn.cuda.stream(stream):
        assert (thnn.cuda.current_stream(), thnn.cuda.current_stream(1)) == (OURS, 0)
        relu(x, x)
    assert fake_backend.take_log() == [wait(OURS, on=0), launch(OURS), wait(0, on=OURS)]
    assert thnn.cuda.current_stream() == 0


def test_a_stream_belongs_to_one_thread():
    with thnn.cuda.stream(OURS), ThreadPoolExecutor(1) as pool:
        assert pool.submit(thnn.cuda.current_stream).result() == 0


@pytest.mark.parametrize("stream", [None, -1, "default", True])
def test_what_is_no_stream_is_refused(stream):
    with pytest.raises(TypeError, match="stream must be"), thnn.cuda.stream(stream):
        pass


def test_a_librarys_arrays_are_used_on_its_current_stream(x, cupy):
    array = CupyArray(x)
    relu(array, array)
    assert fake_backend.take_log() == [launch(THEIRS)]
    assert (array.asked, thnn.cuda.current_stream()) == ([THEIRS], 0)


@pytest.mark.parametrize("wrap", [lambda tensor: tensor, Foreign])
def test_other_arrays_in_that_call_are_ordered(x, cupy, wrap):
    relu(wrap(x), CupyArray(x))
    assert fake_backend.take_log() == [wait(THEIRS, on=0), launch(THEIRS), wait(0, on=THEIRS)]


def test_a_chosen_stream_wins_over_the_librarys(x, cupy):
    with thnn.cuda.stream(OURS):
        with thnn.cuda.stream(OURS):
            pass
        fake_backend.take_log()
        relu(CupyArray(x), x)
        log = fake_backend.take_log()
    assert log == [wait(OURS, on=THEIRS), launch(OURS), wait(THEIRS, on=OURS)]


def test_a_failing_call_restores_the_stream(x, cupy):
    with pytest.raises(ValueError):
        relu(CupyArray(x), CupyArray(x.new(3)))
    assert thnn.cuda.current_stream() == 0


@pytest.mark.parametrize("take", [thnn.from_dlpack, thnn.tensor])
def test_an_import_waits_for_the_librarys_stream(x, cupy, take):
    assert type(take(CupyArray(x))) is thnn.cuda.FloatTensor
    log = fake_backend.take_log()
    assert log[0] == wait(0, on=THEIRS)
    assert all(event[2] == 0 for event in log if event[0] != "wait")


def test_another_producer_is_told_our_stream(x):
    array = Foreign(x)
    relu(array, x)
    with thnn.cuda.stream(OURS):
        relu(array, x)
    assert array.asked == [1, OURS]


@pytest.mark.parametrize(
    ("consumer", "expected"),
    [
        (THEIRS, [wait(THEIRS, on=OURS)]),
        (None, [wait(0, on=OURS)]),
        (1, [wait(0, on=OURS)]),
        (OURS, []),
        (-1, []),
    ],
)
def test_an_export_makes_the_consumer_wait(x, consumer, expected):
    with thnn.cuda.stream(OURS):
        fake_backend.take_log()
        x.__dlpack__(stream=consumer)
        assert fake_backend.take_log() == expected


@pytest.mark.parametrize(("stream", "error"), [(0, ValueError), (-2, ValueError), ("1", TypeError)])
def test_an_export_refuses_what_the_protocol_forbids(x, stream, error):
    with pytest.raises(error, match="stream"):
        x.__dlpack__(stream=stream)


@pytest.mark.parametrize("blocking", [False, True])
def test_a_call_during_capture_touches_no_other_stream(x, cupy, blocking):
    with fake_backend.capturing(THEIRS, blocking):
        relu(CupyArray(x), x)
        with thnn.cuda.stream(THEIRS):
            relu(x, x)
    assert fake_backend.take_log() == [launch(THEIRS)] * 2


def test_a_new_tensor_is_zeroed_without_waiting(x):
    made = [thnn.cuda.HalfTensor(2, 3), x.new(1)]
    assert not any(event[0].startswith("synchronize") for event in fake_backend.take_log())
    assert [tensor.tolist() for tensor in made] == [[[0] * 3] * 2, [0]]


@pytest.mark.parametrize("value", [0.0, -0.0, 3.0])
def test_one_number_on_the_host_fills_a_strided_tensor(value):
    matrix = thnn.cuda.DoubleTensor([[1, 2], [3, 4]])
    matrix[:, 1].copy_(thnn.FloatTensor([value]).expand(2))
    assert repr(matrix.tolist()) == repr([[1.0, value], [3.0, value]])


def test_a_gradient_that_starts_as_zeros_can_be_captured(cupy):
    scores, target, weight = (thnn.tensor(x).cuda() for x in ([[0.0, 0.0]], [1], [1.0]))
    cupy.pool.append(CupyArray(scores + 7))
    with fake_backend.capturing(THEIRS):
        gradient = thnn.ops.ClassNLLCriterion_updateGradInput(
            CupyArray(scores), target, True, None, weight, -100
        )
    assert gradient.tensor.tolist() == [[0, -1]]


def test_only_a_copy_to_the_host_and_synchronize_block(x):
    thnn.ops.Threshold_updateOutput(x, 0, 0)
    assert not any(event[0].startswith("synchronize") for event in fake_backend.take_log())
    with thnn.cuda.stream(OURS):
        thnn.cuda.synchronize()
    assert ("synchronize", 0, OURS) in fake_backend.take_log()


def test_a_training_step_on_equal_views_does_not_block():
    trunk = nn.Sequential(nn.Linear(4, 4), nn.Tanh())
    net, batches = nn.Sequential(trunk, nn.Linear(4, 4)).cuda(), thnn.cuda.FloatTensor(2, 3, 4)
    for _ in range(2):
        fake_backend.take_log()
        net.backward(batches[0], net(batches[0]))
        trunk.backward(batches[1], net(batches[1]))
    assert not any(event[0].startswith("synchronize") for event in fake_backend.take_log())


def test_results_for_a_library_come_from_its_allocator_even_during_capture(x, cupy):
    ready = CupyArray(x.new(2))
    cupy.pool.append(ready)
    fake_backend.take_log()
    with fake_backend.capturing(THEIRS):
        assert thnn.ops.Threshold_updateOutput(CupyArray(x), 1, 7) is ready
    assert fake_backend.take_log() == [launch(THEIRS)]
    assert ready.tensor.cpu().numpy().tolist() == [7, 2]


def test_a_mask_from_a_librarys_allocator_is_viewed_as_booleans(x, cupy):
    ready = CupyArray(thnn.cuda.ByteTensor(2))
    ready.view = lambda dtype: (dtype, ready.tensor.tolist())
    cupy.pool.append(ready)
    assert thnn.gt(CupyArray(x), 1) == ("bool", [0, 1])


def test_in_place_needs_no_allocation_and_a_failed_one_is_a_memory_error(x, cupy):
    array = CupyArray(x)
    assert thnn.ops.Threshold_updateOutput(array, 0, 0, True) is array
    with pytest.raises(MemoryError, match="output"):
        thnn.ops.Threshold_updateOutput(array, 0, 0)


def test_a_tensor_may_be_collected_while_a_call_is_on_the_librarys_stream(x, cupy):
    ready = CupyArray(x.new(2))
    with thnn.cuda.stream(OURS):
        garbage = [x.new(2)]
    fake_backend.use_newest_allocation(0)
    cupy.empty = lambda shape, dtype: garbage.clear() or ready
    assert thnn.ops.Abs_updateOutput(CupyArray(x)) is ready
    assert (garbage, fake_backend.take_faults()) == ([], [])


def test_an_owner_that_is_let_go_during_a_call_sees_the_threads_stream(x, cupy):
    seen = []
    owner = np.zeros(0, np.float32)
    weakref.finalize(owner, lambda: seen.append(thnn.cuda.current_stream()))
    capsule = owner.__dlpack__()  # which, being empty, can pass for device memory
    ctypes.c_int.from_address(capsule_pointer(capsule, b"dltensor") + 8).value = 2  # kDLCUDA
    relu(capsule, x.new())
    del owner, capsule
    fake_backend.finish_all_work()
    assert seen == []
    relu(CupyArray(x), x)
    assert seen == [0]
