import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.autograd import forward_ad, gradcheck
from torch.fx.experimental.proxy_tensor import make_fx

import thnn
from tests.conformance.cases import CASES, DATA
from thnn import ops, type2backend
from thnn.torch import differentiable


def layer(name):
    return differentiable(getattr(ops, f"{name}_updateOutput"))


def random(*shape):
    return torch.randn(shape, dtype=torch.double, requires_grad=True)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def first_forward_calls():
    """A recorded call of each layer, for its shapes and its parameters."""
    found = {}
    for case in CASES.values():
        for call in case["calls"][:1]:
            name, _, step = call["fn"].partition("_")
            if step == "updateOutput" and not call.get("error"):
                found.setdefault(name, (case, call))
    del found["IndexLinear"]  # its weight's gradient is sparse
    return found


@pytest.mark.parametrize("name", first_forward_calls())
def test_gradcheck(name):
    case, call = first_forward_calls()[name]
    function, arrays = layer(name), np.load(DATA / f"{case['id'].partition('/')[0]}.npz")
    arguments = []
    for parameter in function.__signature__.parameters:
        value = call["args"][parameter.removesuffix("_")]
        if isinstance(value, str) and value.startswith("@"):
            value = torch.tensor(arrays[case["tensors"][value[1:]]["array"]])
            if parameter in function.inputs:  # recorded values may tie, or sit on a kink
                value = (value + 1e-3 * torch.rand_like(value)).requires_grad_()
        arguments.append(thnn.Generator(0) if isinstance(value, str) else value)
    named = function.__signature__.parameters
    assert gradcheck(lambda *a: function(**dict(zip(named, a, strict=True))), arguments)


@pytest.mark.parametrize(("name", "gates"), [("GRUFused", 3), ("LSTMFused", 4)])
def test_gradcheck_of_the_cells(name, gates):
    projections = random(2, 3 * gates), random(2, 3 * gates)
    assert gradcheck(layer(name), (*projections, random(3 * gates), None, random(2, 3)))


def test_gradcheck_of_the_layers_with_no_recorded_calls():
    assert gradcheck(layer("SpatialCrossMapLRN"), (random(2, 4, 2, 3), 3, 0.5, 0.75, 1.0))
    rows, offsets = torch.tensor([0, 2, 2, 1]), torch.tensor([0, 3])
    assert gradcheck(layer("LookupTableBag"), (rows, offsets, random(3, 2), 1))


def test_backward_kernels_may_be_named_and_may_take_the_sizes_of_axes():
    unfold = differentiable(ops.Im2Col_updateOutput, ops.Im2Col_updateGradInput)
    assert gradcheck(unfold, (random(2, 3, 4), 2, 3, 1, 1, 0, 0, 1, 1))
    weights_alone = differentiable(ops.Linear_updateOutput, ops.Linear_accGradParameters)
    assert weights_alone.inputs == ["weight", "bias"]


def test_options_overrule_marks():
    doubled = differentiable(ops.Linear_updateOutput, sources={"scale": lambda _: 2})
    x, weight = random(3), random(1, 3)
    doubled(x, weight).backward()
    torch.testing.assert_close(weight.grad[0], 2 * x.detach())
    swapped = differentiable(
        ops.GRUFused_updateOutput, gradients={"input": "gradInHidden", "hidden": "gradInInput"}
    )
    a, b, state = random(2, 3), random(2, 3), random(2, 1)
    got = torch.autograd.grad(swapped(a, b, None, None, state).sum(), (b, a))
    want = torch.autograd.grad(layer("GRUFused")(a, b, None, None, state).sum(), (a, b))
    torch.testing.assert_close(got, want)


def test_random_slopes_reach_backward():
    rrelu = layer("RReLU")
    assert gradcheck(lambda x: rrelu(x, 0.1, 0.4, True, False, thnn.Generator(0)), random(9))


def test_running_statistics_move_between_forward_and_backward():
    normalize, x = layer("BatchNormalization"), random(5, 3)
    ours, theirs = torch.ones(2, 2, 3, dtype=torch.double).unbind()
    got = sum(normalize(x * k, None, None, *ours, True, 0.1, 1e-5) ** 3 for k in (1, 2))
    want = sum(F.batch_norm(x * k, *theirs, training=True) ** 3 for k in (1, 2))
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(y.sum(), x) for y in (got, want)))


def test_inplace_leaves_the_arguments_alone():
    x = random(9)
    before = x.detach().clone()
    layer("Threshold")(x, 0, 0, True).sum().backward()
    torch.testing.assert_close((x.detach(), x.grad), (before, (before > 0).double()))


def test_a_result_may_be_modified_unless_backward_reads_it():
    x = random(9)
    layer("Square")(x).mul_(2).sum().backward()
    torch.testing.assert_close(x.grad, 4 * x.detach())
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        layer("Tanh")(x).mul_(2).sum().backward()


def test_sources_fill_in_what_names_do_not():
    mixed = differentiable(
        ops.HardTanh_updateOutput,
        ops.HardShrink_updateGradInput,
        sources={"lambda_": lambda known: known["max_val"]},
    )
    x = torch.tensor([1.0, 7.0], requires_grad=True)
    mixed(x, 0, 6, False).sum().backward()
    assert x.grad.tolist() == [0, 1]


def test_a_source_may_name_an_argument_that_is_left_out():
    kernels = ops.Linear_updateOutput, ops.Linear_updateGradInput, ops.Linear_accGradParameters
    assert gradcheck(differentiable(*kernels, sources={"bias": "bias"}), (random(3), random(2, 3)))


def test_a_misspelt_source_is_reported():
    with pytest.warns(UserWarning, match="no backward kernel takes scael, which `sources` lists"):
        differentiable(ops.Linear_updateOutput, sources={"scael": lambda _: 2})


def test_mistakes():
    for source in "factor", 2:
        with pytest.raises(TypeError, match=rf"sources\['scale'\] is {source!r}, not a function"):
            differentiable(ops.Linear_updateOutput, sources={"scale": source})
    with pytest.raises(TypeError, match="takes lambda_, which Abs_updateOutput does not supply"):
        differentiable(ops.Abs_updateOutput, ops.HardShrink_updateGradInput)
    with pytest.raises(TypeError, match="`ops` namespace"):
        differentiable(type2backend["float32"].Abs_updateOutput, ops.Abs_updateGradInput)
    with pytest.raises(ValueError, match="target requires grad, but no backward kernel"):
        layer("MSECriterion")(random(3), random(3), True)
    with pytest.raises(TypeError, match="input must be a torch tensor"):
        layer("Abs")(np.ones(3))


def cell(x):
    """Backward reads a copy of x, which forward has overwritten."""
    return layer("LSTMFused")(x, torch.zeros_like(x), None, None, x.detach()[:, :1])[0]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: layer("Tanh")(x),
        lambda x: layer("Square")(x).mul_(2),
        lambda x: layer("Square")(x).square(),
        lambda x: layer("MSECriterion")(x, torch.zeros_like(x), True),
        cell,
    ],
)
def test_a_second_derivative_is_refused_and_never_counts_as_zero(function):
    x = random(2, 4)
    (gradient,) = torch.autograd.grad(function(x).sum(), x, create_graph=True)
    torch.testing.assert_close(gradient, torch.autograd.grad(function(x).sum(), x)[0])
    penalised = x.sum() + gradient.square().sum()
    message = "updateOutput: cannot differentiate twice.* gradient of input"
    with pytest.raises(RuntimeError, match=message):
        torch.autograd.grad(penalised, x, retain_graph=True)
    with pytest.raises(RuntimeError, match=message):
        penalised.backward()
    with pytest.raises(RuntimeError, match=message):
        torch.autograd.functional.hessian(lambda x: function(x).sum(), x)


def test_the_gradient_of_an_input_depends_on_the_weight():
    x, weight = random(2, 3), random(4, 3)
    (gradient,) = torch.autograd.grad(layer("Linear")(x, weight, None).sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="differentiate twice"):
        torch.autograd.grad(weight.sum() + gradient.sum(), weight)


def test_second_derivatives_that_pass_through_no_backward_kernel_work():
    x, scale = random(3), random(3)
    loss = (layer("Tanh")(x) * scale).sum()
    (gradient,) = torch.autograd.grad(loss, scale, create_graph=True)
    torch.testing.assert_close(torch.autograd.grad(gradient.sum(), x)[0], 1 - x.tanh() ** 2)


def test_transforms_see_the_operator():
    tanh, x = layer("Tanh"), random(3).detach()
    for transform in (torch.func.vmap, torch.func.jacrev, torch.func.functionalize):
        torch.testing.assert_close(transform(tanh)(x), transform(torch.tanh)(x))
    torch.testing.assert_close(make_fx(lambda x: tanh(x))(x)(x + 1), (x + 1).tanh())
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="input is a dual"):
        tanh(forward_ad.make_dual(x, x))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "capture", [torch.jit.trace, lambda function, _: torch.compile(function, backend="aot_eager")]
)
def test_a_captured_call_follows_its_input(capture):
    tanh, x = layer("Tanh"), random(3)
    result = capture(lambda x: tanh(x) + 1, random(3))(x)
    torch.testing.assert_close(result, x.tanh() + 1)
    torch.testing.assert_close(torch.autograd.grad(result.sum(), x)[0], 1 - x.tanh() ** 2)


class LegacyConvolution(torch.autograd.Function):
    """Written as code for torch._thnn was: empty tensors from `new`, and the state first."""

    @staticmethod
    def forward(ctx, input, weight, bias):
        ctx.backend = backend = type2backend[input.type()]
        ctx.rest = input.new(), input.new(), 3, 3, 1, 1, 1, 1
        ctx.save_for_backward(input, weight, bias)
        output = input.new()
        backend.SpatialConvolutionMM_updateOutput(
            backend.library_state, input, output, weight, bias, *ctx.rest
        )
        return output

    @staticmethod
    def backward(ctx, grad_output):
        backend, (input, weight, bias) = ctx.backend, ctx.saved_tensors
        grads = input.new(), torch.zeros_like(weight), torch.zeros_like(bias)
        backend.SpatialConvolutionMM_updateGradInput(
            backend.library_state, input, grad_output, grads[0], weight, *ctx.rest
        )
        backend.SpatialConvolutionMM_accGradParameters(
            backend.library_state, input, grad_output, *grads[1:], *ctx.rest, 1
        )
        return grads


def test_code_written_for_torch_thnn():
    arguments = random(2, 2, 4, 5), random(3, 2, 3, 3), random(3)
    torch.testing.assert_close(LegacyConvolution.apply(*arguments), F.conv2d(*arguments, padding=1))
    assert gradcheck(LegacyConvolution.apply, arguments)
