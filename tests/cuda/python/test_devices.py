"""CUDA tensors, backends and dispatch, on two fake devices."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import thnn
from tests.cuda.python import fake_backend

COLUMNS = {"float16": "CudaHalf", "float32": "Cuda", "float64": "CudaDouble"}


def values(tensor):
    return np.asarray(tensor.cpu()).tolist()


def test_devices():
    assert thnn.cuda.is_available()
    assert (thnn.cuda.device_count(), thnn.cuda.current_device()) == (2, 0)
    with pytest.raises(ZeroDivisionError), thnn.cuda.device("cuda:1"):
        assert thnn.cuda.FloatTensor(2).device == thnn.FloatTensor(2).cuda().device == "cuda:1"
        _ = 1 / 0
    assert thnn.cuda.current_device() == 0


@pytest.mark.parametrize("device", [2, -1, "cuda:2", "cpu", "cuda:x", 0.5, True])
def test_a_device_that_does_not_exist_is_refused(device):
    with pytest.raises(ValueError, match="CUDA device"):
        thnn.FloatTensor(1).cuda(device)


@pytest.mark.parametrize("dtype", ["uint8", "int64", *COLUMNS])
def test_a_strided_tensor_makes_the_round_trip(dtype):
    array = np.arange(6, dtype=dtype).reshape(2, 3).T
    host = thnn.from_dlpack(array)
    first = host.cuda()
    second = first.cuda(1)
    assert type(first) is getattr(thnn.cuda, type(host).__name__)
    assert (first.device, second.device, second.dtype) == ("cuda:0", "cuda:1", dtype)
    assert values(second) == values(thnn.tensor(first)) == array.tolist()
    assert (host.cpu() is host, first.cuda(0) is first, second.cuda() is second) == (True,) * 3


def test_constructors():
    assert values(thnn.cuda.HalfTensor([[1, 2.5]])) == [[1, 2.5]]
    assert values(thnn.cuda.LongTensor(2)) == [0, 0]
    assert thnn.FloatTensor(1).cuda(1).new(2).device == "cuda:1"


def test_numpy_refuses_device_memory():
    with pytest.raises(TypeError, match=r"\.cpu\(\)"):
        np.asarray(thnn.cuda.FloatTensor(1))
    assert np.from_dlpack(thnn.cuda.FloatTensor([3]), device="cpu").tolist() == [3]


@pytest.mark.parametrize("dtype", COLUMNS)
def test_backends(dtype):
    input = thnn.tensor([-1, 2], dtype).cuda()
    backend = thnn.type2backend[type(input)]
    assert type(backend).__name__ == f"THNN{COLUMNS[dtype]}Backend"
    assert backend is thnn.type2backend[input.type().replace("thnn", "torch")]
    assert pickle.loads(pickle.dumps(backend)) is backend
    output = input.new()
    backend.Threshold_updateOutput(backend.library_state, input, output, 0, 7, False)
    assert values(output) == [7, 2]


@pytest.mark.parametrize("dtype", COLUMNS)
def test_the_backend_that_dispatches_has_the_cuda_columns(dtype):
    input, backend = thnn.tensor([-1, 2], dtype).cuda(1), thnn.type2backend["torch.Tensor"]
    output = input.new()
    backend.Threshold_updateOutput(backend.library_state, input, output, 0, 7, False)
    assert (output.device, values(output)) == ("cuda:1", [7, 2])


@pytest.mark.parametrize("dtype", COLUMNS)
def test_ops_run_on_the_device_of_their_tensors(dtype):
    input = thnn.tensor([-1, 2], dtype).cuda(1)
    fake_backend.take_log()
    output = thnn.ops.Threshold_updateOutput(input, 0, 7)
    assert {device for action, device, *_ in fake_backend.take_log() if action == "launch"} == {1}
    assert (type(output), output.device, values(output)) == (type(input), "cuda:1", [7, 2])
    assert thnn.cuda.current_device() == 0


def test_mixed_devices_are_refused():
    host = thnn.FloatTensor(2)
    with pytest.raises(TypeError, match="gradOutput is on cuda:1, but input is on cuda:0"):
        thnn.ops.Threshold_updateGradInput(host.cuda(0), host.cuda(1), 0, 0)
    with pytest.raises(TypeError, match=r"gradOutput must be float32 CUDA tensor, not thnn.Fl"):
        thnn.ops.Threshold_updateGradInput(host.cuda(), host, 0, 0)
    with pytest.raises(TypeError, match=r"input must be float32 tensor, not .* on cuda:0"):
        thnn._THNN.FloatThreshold_updateOutput(0, host.cuda(), host, 0, 0, False)
    with pytest.raises(TypeError, match="float16, float32, float64 or bfloat16 CUDA tensor"):
        thnn.ops.Threshold_updateOutput(thnn.cuda.IntTensor(1), 0, 0)


def pass_bad_index(index=5):
    scores, target = thnn.cuda.FloatTensor(1, 2), thnn.cuda.LongTensor([index])
    return thnn.ops.ClassNLLCriterion_updateOutput(scores, target, True, ignore_index=-100)


def test_a_bad_index_is_raised_at_the_next_synchronisation():
    pass_bad_index()
    with pytest.raises(IndexError):
        thnn.cuda.synchronize()
    thnn.cuda.synchronize()


@pytest.mark.parametrize("call", [thnn.ops.Abs_updateOutput, thnn.Tensor.clone, thnn.Tensor.half])
def test_a_bad_index_is_raised_by_the_next_call_too(call):
    x = thnn.cuda.FloatTensor([-1])
    pass_bad_index()
    with pytest.raises(IndexError, match=r"earlier call on cuda:0 failed: ClassNLL.* holds 5"):
        call(x)
    assert values(thnn.ops.Abs_updateOutput(x)) == [1]


def test_each_thread_is_told_of_its_own_bad_index():
    scores, five, seven = thnn.cuda.FloatTensor(1, 2), *map(thnn.cuda.LongTensor, ([5], [7]))

    def loss(target):
        thnn.ops.ClassNLLCriterion_updateOutput(scores, target, True, ignore_index=-100)

    with ThreadPoolExecutor(1) as other:
        loss(five)
        other.submit(loss, seven).result()
        with pytest.raises(IndexError, match="holds 7"):
            other.submit(thnn.cuda.synchronize).result()
        with pytest.raises(IndexError, match="holds 5"):
            thnn.cuda.synchronize()
        other.submit(thnn.cuda.synchronize).result()


def test_a_thread_that_reads_first_is_told_as_well():
    with ThreadPoolExecutor(1) as other:
        unwritten, _ = other.submit(pass_bad_index).result()
        with pytest.raises(IndexError, match="another thread's call on cuda:0 failed"):
            unwritten.cpu()
        thnn.cuda.synchronize()
        with pytest.raises(IndexError, match="an earlier call on cuda:0 failed"):
            other.submit(unwritten.cpu).result()


def test_a_bad_index_outlives_its_thread():
    with ThreadPoolExecutor(1) as other:
        other.submit(pass_bad_index).result()
    with pytest.raises(IndexError, match="holds 5"):
        thnn.cuda.synchronize()
    with ThreadPoolExecutor(1) as successor:
        successor.submit(pass_bad_index, 0).result()
        successor.submit(thnn.cuda.synchronize).result()


def test_work_on_one_device_creates_no_context_on_another():
    script = """
from tests.cuda.python import fake_backend
import thnn

x = thnn.FloatTensor([-1]).cuda(1)
with thnn.cuda.device(1):
    y = thnn.ops.Abs_updateOutput(x) + thnn.cuda.FloatTensor([2])
with thnn.cuda.stream(100, device=1):
    y = y.double()
with thnn.cuda.stream(0):
    pass
print(y.tolist(), thnn.cuda.current_device())
del x, y
print([fake_backend.has_context(device) for device in range(2)])
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.splitlines() == ["[3.0] 0", "[False, True]"]


def test_a_gradient_that_is_filled_in_part_starts_as_zeros():
    scores, target, weight = (thnn.tensor(x).cuda() for x in ([[0.0, 0.0]], [1], [1.0]))
    gradient = thnn.ops.ClassNLLCriterion_updateGradInput(scores, target, True, None, weight, -100)
    assert values(gradient) == [[0, -1]]


def test_device_memory_is_freed():
    thnn.ops.Threshold_updateOutput(thnn.cuda.FloatTensor(4), 0, 0)
    before = fake_backend.allocation_count()
    for _ in range(10):
        x = thnn.cuda.FloatTensor(4)
        thnn.from_dlpack(thnn.ops.Threshold_updateOutput(x, 0, 0).__dlpack__())
        with pytest.raises(ValueError):
            thnn.ops.Threshold_updateGradInput(x, x.new(3), 0, 0)
    del x
    assert fake_backend.allocation_count() == before
    thnn.cuda.empty_cache()
    assert "trim" in [event[0] for event in fake_backend.take_log()]
