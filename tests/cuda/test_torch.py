"""The operators of thnn.torch on CUDA tensors."""

import importlib

import numpy as np
import pytest

from tests.cuda import frameworks
from tests.cuda.reals import assert_agree, each_real
from tests.trust.calls import FUNCTIONS

torch = pytest.importorskip("torch")
if not (frameworks.ON_CPU or torch.cuda.is_available()):
    pytest.skip("torch has no CUDA device", allow_module_level=True)
ops = importlib.import_module("thnn.torch").ops
F, assert_close = torch.nn.functional, torch.testing.assert_close

DEVICE = torch.device("cpu" if frameworks.ON_CPU else "cuda:0")
needs_cuda = pytest.mark.skipif(frameworks.ON_CPU, reason="the CPU has nothing like it")


def all_results(name, dtype, device):
    """What the operator returns, the gradients, and its arguments afterwards."""
    function = getattr(ops, name)
    call = frameworks.largest_call(name, function)
    arrays = {key: value for key, value in call.items() if isinstance(value, np.ndarray)}
    tensors = {
        key: torch.tensor(value).to(device, dtype if value.dtype.kind == "f" else None)
        for key, value in arrays.items()
    }
    keys, places = frameworks.differentiable(name, call)
    inputs = [tensors[key].requires_grad_() for key in keys]
    torch.manual_seed(0)
    results = frameworks.as_tuple(function(**call | tensors))
    varying = [results[place] for place in places] if inputs else []
    incoming = [(torch.arange(y.numel()) % 3 + 1).view(y.shape).to(y) / 2 for y in varying]
    gradients = torch.autograd.grad(varying, inputs, incoming) if inputs else ()
    return [*results, *gradients, *tensors.values()]


def on_host(tensor):
    return tensor.detach().to("cpu", torch.float64 if tensor.is_floating_point() else None)


@each_real
@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_operator_and_its_gradient_agree_with_the_cpu(name, dtype):
    found, wanted = (all_results(name, getattr(torch, dtype), each) for each in (DEVICE, "cpu"))
    for got, want in zip(found, wanted, strict=True):
        assert (got.device, got.dtype) == (DEVICE, want.dtype)
        assert_agree(on_host(got), on_host(want), dtype, frameworks.ROUNDINGS)


def block(weight, x):
    heads = ops.Linear_updateOutput(ops.LayerNorm_updateOutput(x), weight).view(-1, 5, 2, 4)
    return ops.GELU_updateOutput(ops.Attention_updateOutput(heads, heads, heads, causal=True)).sum()


def pytorchs_block(weight, x):
    heads = F.linear(F.layer_norm(x, [8]), weight).view(-1, 5, 2, 4).transpose(1, 2)
    return F.gelu(F.scaled_dot_product_attention(heads, heads, heads, is_causal=True)).sum()


@pytest.fixture
def arguments():
    torch.manual_seed(0)
    weight, x = (torch.randn(shape, dtype=torch.double).to(DEVICE) for shape in [(8, 8), (3, 5, 8)])
    return weight.requires_grad_(), x


def both_passes(function, weight, x):
    loss = function(weight, x)
    return loss.detach(), *torch.autograd.grad(loss, weight)


@pytest.mark.parametrize("backend", [None, "aot_eager", "inductor"])
def test_a_transformer_block_agrees_with_pytorchs(arguments, backend):
    own = torch.compile(block, backend=backend, fullgraph=True) if backend else block
    assert_close(both_passes(own, *arguments), both_passes(pytorchs_block, *arguments))


def test_vmap_gives_each_samples_gradient(arguments):
    weight, x = arguments
    found = torch.vmap(torch.func.grad(block), (None, 0))(weight.detach(), x)
    assert_close(found, torch.stack([both_passes(pytorchs_block, weight, one)[1] for one in x]))


@pytest.mark.parametrize("low", [torch.float16, torch.bfloat16], ids=str)
def test_autocast_lowers_a_product_and_not_a_loss(low):
    x = torch.ones(4, 4, device=DEVICE)
    with torch.autocast(DEVICE.type, low):
        y = ops.Linear_updateOutput(x, x)
        loss = ops.MSECriterion_updateOutput(y, x, True)
    assert (y.dtype, loss.dtype, loss.item()) == (low, torch.float32, 9)


@needs_cuda
def test_both_passes_follow_the_current_stream(arguments):
    weight, x = arguments
    wanted, late = both_passes(block, weight, x), torch.zeros_like(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        assert_close(both_passes(block, weight, late.copy_(x)), wanted)


@needs_cuda
def test_both_passes_can_be_captured_in_a_graph(arguments):
    weight, x = arguments
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        both_passes(block, weight, x)
    with torch.cuda.graph(graph, stream=stream):
        captured = both_passes(block, weight, x)
    x.normal_()
    graph.replay()
    assert_close(captured, both_passes(pytorchs_block, weight, x))


@needs_cuda
def test_tensors_on_two_devices_are_refused():
    with pytest.raises((TypeError, ValueError), match="weight"):
        ops.Linear_updateOutput(torch.ones(2, 2, device=DEVICE), torch.ones(2, 2))
