"""torch tensors as arguments: autograd's rules, resizing and exchange."""

import sys

import numpy as np
import probe
import pytest
import torch

import thnn
from tests.python.support import LARGE, relu, summing_in_another_thread


class Tagged(torch.Tensor):
    pass


class ReLU(torch.autograd.Function):
    """Written the way that users of torch._thnn wrote it."""

    @staticmethod
    def forward(ctx, input):
        backend = thnn.type2backend[input.type()]
        output = input.new()
        backend.Threshold_updateOutput(backend.library_state, input, output, 0, 0, False)
        ctx.save_for_backward(input)
        return output

    @staticmethod
    def backward(ctx, grad_output):
        (input,) = ctx.saved_tensors
        return thnn.ops.Threshold_updateGradInput(input, grad_output, 0, 0)


def test_inside_an_autograd_function():
    x = torch.tensor([[-1.0, 2.0], [3.0, -4.0]], dtype=torch.float64, requires_grad=True)
    assert ReLU.apply(x).tolist() == [[0, 2], [3, 0]]
    assert torch.autograd.gradcheck(ReLU.apply, x)


@pytest.mark.parametrize("key", [torch.float32, torch.FloatTensor, torch.ones(1).type()])
def test_backend_keys(key):
    assert thnn.type2backend[key] is thnn.type2backend["THNNFloatBackend"]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("make", [lambda x: x, torch.nn.Parameter, lambda x: x.as_subclass(Tagged)])
def test_the_class_of_a_tensor_finds_a_backend_that_dispatches(make, dtype):
    input = make(torch.tensor([-1, 2], dtype=dtype))
    backend, output = thnn.type2backend[type(input)], input.new()
    with torch.no_grad():
        backend.Abs_updateOutput(backend.library_state, input, output)
    assert (output.dtype, output.tolist()) == (dtype, [1, 2])
    assert torch.LongTensor not in thnn.type2backend


@pytest.mark.parametrize("make", [lambda x: x.requires_grad_(), torch.nn.Parameter])
def test_a_tensor_that_requires_grad_is_refused_while_grad_mode_is_on(make):
    tracked, plain = make(torch.ones(2)), torch.zeros(2)
    with pytest.raises(ValueError, match="input requires grad"):
        relu(tracked, plain)
    with pytest.raises(ValueError, match="output requires grad"):
        relu(plain, tracked)
    with torch.no_grad():
        relu(tracked, plain)
    assert plain.tolist() == [1, 1]


@pytest.mark.parametrize(
    "write",
    [
        lambda saved: relu(torch.ones(2), saved),
        lambda saved: relu(np.ones(1, np.float32), saved[1:]),
        lambda saved: relu(saved, torch.empty(0), inplace=True),
        lambda saved: probe.ops.Accumulate(torch.ones(2), saved),
    ],
)
def test_autograd_notices_a_write_to_a_saved_tensor(write):
    saved = torch.tensor([2.0, 3.0])
    loss = (torch.ones(2, requires_grad=True) * saved).sum()
    write(saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_reading_leaves_the_version_alone():
    x = torch.ones(2)
    relu(x, torch.empty(2))
    assert x._version == 0


def test_inference_mode():
    with torch.inference_mode():
        output = torch.empty(0)
        relu(torch.tensor([-1.0, 2.0]), output)
    assert output.tolist() == [0, 2]


def test_lazily_negated_and_conjugated_tensors_are_refused():
    conjugated = torch.tensor([1 + 2j]).conj()
    with pytest.raises(ValueError, match="input is lazily negated"):
        relu(conjugated.imag, torch.empty(1))
    with pytest.raises(ValueError, match="output is lazily negated"):
        relu(torch.ones(1), conjugated.imag)
    with pytest.raises(TypeError, match=r"input .*complex64"):
        relu(conjugated, torch.empty(1))


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.ones(2, dtype=torch.bfloat16),
        lambda: torch.ones(2, device="meta"),
        lambda: torch.ones(2).to_sparse(),
        lambda: torch._efficientzerotensor(2),
    ],
)
def test_tensors_without_float_memory_are_refused(make):
    with pytest.raises((TypeError, ValueError), match="Threshold_updateOutput: input "):
        relu(make(), torch.empty(2))


def test_strided_outputs_are_written_through_and_expanded_ones_refused():
    x, base = torch.arange(6.0).reshape(2, 3), torch.zeros(3, 4)
    relu(x, base[:, ::2].t())
    assert base.tolist() == [[0, 0, 3, 0], [1, 0, 4, 0], [2, 0, 5, 0]]
    with pytest.raises(ValueError, match="share memory"):
        relu(x, torch.zeros(3).expand(2, 3))


@pytest.mark.parametrize("size", [0, 1, 2 * LARGE])
@pytest.mark.parametrize("wanted", [3, LARGE])
def test_a_tensor_that_is_no_view_is_resized(size, wanted):
    output = torch.zeros(size)
    relu(torch.ones(wanted), output)
    assert torch.equal(output, torch.ones(wanted))


def test_results_of_ops_and_tensors_over_numpy_memory_can_be_resized():
    for output in (probe.ops.Reverse(torch.zeros(2)), torch.from_numpy(np.zeros(2, np.float32))):
        relu(torch.ones(5), output)
        assert output.tolist() == [1] * 5


@pytest.mark.parametrize("part", [lambda x: x[:2], lambda x: x[2:4], lambda x: x[2:4].detach()])
def test_a_view_is_not_resized(part):
    base = torch.zeros(6)
    with pytest.raises(ValueError, match=r"output has shape \[2\], expected \[3\].* it is a view"):
        relu(torch.ones(3), part(base))
    assert not base.any()


@pytest.mark.parametrize("part", [lambda x: x[:0], lambda x: x[3:3], lambda x: x[:2].detach()])
def test_resizing_never_writes_over_neighbours(part):
    base = torch.zeros(6)
    output = part(base)
    relu(torch.ones(3), output)
    assert output.tolist() == [1, 1, 1]
    assert not base.any()


def test_a_tensor_that_shares_storage_with_another_argument_is_not_resized():
    base = torch.ones(6)
    with pytest.raises(ValueError, match="shares storage with another argument"):
        relu(base[:3], base)
    assert base.shape == (6,)


def test_a_resize_frees_nothing_under_another_thread_or_a_view():
    x = torch.full((LARGE,), 2.0)
    with summing_in_another_thread(x) as total:
        probe.FloatOnes(x, 3)
        filler = [torch.ones(LARGE) for _ in range(4)]
    assert total.result() == 2 * filler[0].sum()

    view = thnn.from_dlpack(x)
    probe.FloatOnes(x, LARGE)
    x.zero_()
    assert np.asarray(view).tolist() == [1, 1, 1]


def test_ops_return_torch_tensors():
    output, counts, _ = probe.ops.Everything(torch.tensor([1]), torch.tensor([1.0, 2.0]), None, 2)
    assert (type(output), output.tolist(), counts.dtype) == (torch.Tensor, [4], torch.int64)
    assert probe.ops.Reverse(torch.ones(2, 0)).shape == (2, 0)
    x = torch.tensor([-1.0])
    assert thnn.ops.Threshold_updateOutput(x, 0, 0, inplace=True) is x


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.int64, torch.uint8])
def test_exchange_in_both_directions(dtype):
    x = torch.arange(6).to(dtype).reshape(2, 3).t()
    back = torch.from_dlpack(thnn.from_dlpack(x))
    assert (back.dtype, back.data_ptr(), back.stride()) == (dtype, x.data_ptr(), x.stride())
    assert torch.equal(torch.from_dlpack(thnn.tensor(x)), x)


def test_exporting_a_reversed_view_does_not_abort_torch():
    assert torch.from_dlpack(thnn.from_dlpack(np.arange(3.0)[::-1])).tolist() == [2, 1, 0]


def test_calls_leak_no_references():
    x, output = torch.ones(LARGE), torch.empty(0)
    storage = x.untyped_storage()
    before = [sys.getrefcount(item) for item in (x, output, storage)]
    for size in range(1, 50):
        relu(x, output)
        probe.FloatOnes(output, size)
        with pytest.raises(ValueError):
            probe.FloatFail(x, output, 2)
    assert [sys.getrefcount(item) for item in (x, output, storage)] == before
