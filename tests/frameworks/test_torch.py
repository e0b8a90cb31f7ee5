import copy
import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import odd
import pytest
import torch
import torch.nn.functional as F
from torch._dynamo.testing import CompileCounterWithBackend
from torch.func import grad, jacfwd, jacrev, vmap
from torch.testing import assert_close

import thnn.build
import thnn.torch
from thnn.torch import ops

mine = thnn.torch.bind(odd)
LLM = Path("tests/docs").absolute()


@pytest.fixture(autouse=True)
def fresh():
    torch.manual_seed(0)
    torch.compiler.reset()


def compiled(function, **options):
    return torch.compile(function, fullgraph=True, dynamic=True, **options)


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.filters = torch.nn.Parameter(torch.randn(5, 3, 3, 3))
        self.weight = torch.nn.Parameter(torch.randn(4, 5))
        self.register_buffer("mean", torch.zeros(5))
        self.register_buffer("variance", torch.ones(5))

    def forward(self, x):
        x = ops.SpatialConvolutionMM_updateOutput(x, self.filters, None, 3, 3, 1, 1, 1, 1)
        x = ops.BatchNormalization_updateOutput(
            x, None, None, self.mean, self.variance, self.training, 0.1, 1e-5
        )
        x = ops.SpatialMaxPooling_updateOutput(
            x, kW=2, kH=2, dW=2, dH=2, padW=0, padH=0, ceil_mode=True
        )
        x = ops.Threshold_updateOutput(x, 0, 0, inplace=True)
        return ops.Linear_updateOutput(x.mean((2, 3)), self.weight)


class Reference(Network):
    def forward(self, x):
        x = F.batch_norm(
            F.conv2d(x, self.filters, padding=1), self.mean, self.variance, training=self.training
        )
        return F.linear(F.max_pool2d(x, 2, ceil_mode=True).relu().mean((2, 3)), self.weight)


def twins():
    own, theirs = Network(), Reference()
    theirs.load_state_dict(own.state_dict())
    return own, theirs


def assert_same_step(own, run, theirs, x):
    found, wanted = run(x), theirs(x)
    assert_close(found, wanted, rtol=1e-4, atol=1e-4)
    gradients = (
        torch.autograd.grad(y.square().sum(), [*m.parameters()])
        for y, m in [(found, own), (wanted, theirs)]
    )
    assert_close(*gradients, rtol=1e-3, atol=1e-3)
    assert_close(own.state_dict(), theirs.state_dict())


def test_inductor_trains_at_any_size_with_one_compilation():
    own, theirs = twins()
    counter = CompileCounterWithBackend("inductor")
    run = compiled(own, backend=counter)
    for shape in (6, 3, 8, 10), (7, 3, 13, 9), (2, 3, 20, 20):
        assert_same_step(own, run, theirs, torch.randn(shape))
    assert counter.frame_count == 1
    assert_same_step(own.eval(), run, theirs.eval(), torch.randn(6, 3, 8, 10))


def test_an_exported_network_trains_and_loads_in_another_process(tmp_path):
    own, theirs = twins()
    axes = [{0: torch.export.Dim("batch"), 2: torch.export.Dim.DYNAMIC}]
    program = torch.export.export(own, (torch.randn(6, 3, 8, 10),), dynamic_shapes=axes)
    torch.export.save(program.run_decompositions(), tmp_path / "network.pt2")
    code = "import sys, torch, thnn.torch; network = torch.export.load(sys.argv[1]).module()\n"
    code += "print(network(torch.ones(9, 3, 7, 10)).shape)"
    assert b"[9, 4]" in subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "network.pt2"]
    )
    torch.export.save(program, file := io.BytesIO())
    loaded = torch.export.load(file).module()
    assert_same_step(loaded, loaded, theirs, torch.randn(4, 3, 11, 10))


def test_strict_export_and_jit_trace_record_the_operators():
    network, x = Network().eval(), torch.randn(2, 3, 4, 4)
    for traced in (
        torch.export.export(network, (x,), strict=True).module(),
        torch.jit.trace(network, x),
    ):
        assert_close(traced(x + 1), network(x + 1))


@pytest.mark.parametrize("prepare", [lambda f: f, compiled], ids=["eager", "compiled"])
def test_a_cache_is_updated_in_place_and_in_order(prepare):
    def step(cache, row, position):
        before = cache.sum()
        assert mine.append(cache[1], row, position) is None
        return before, cache.sum()

    cache, run = torch.zeros(2, 4, 3), prepare(step)
    for i, dtype in enumerate([torch.int64, torch.int32]):
        assert run(cache, torch.ones(3), torch.tensor(i, dtype=dtype)) == (3 * i, 3 * i + 3)
    assert cache[1, :2].eq(1).all()
    with pytest.raises(IndexError, match="position holds 4"):
        run(cache, torch.ones(3), torch.tensor(4))


def test_a_gradient_is_not_lost_in_a_cache():
    with pytest.raises(ValueError, match=r"row requires grad.*torch\.no_grad"):
        mine.append(torch.zeros(4, 3), torch.ones(3, requires_grad=True), torch.tensor(0))


@pytest.mark.parametrize("prepare", [lambda f: f, compiled], ids=["eager", "compiled"])
def test_every_kind_of_parameter_and_result(prepare):
    def run(x):
        rows = [x, 2 * x, 4 * x]
        return (
            mine.merge(rows, [0, 2]),
            mine.merge(rows, (1, 2), odd.Mode.Mean, sign="-"),
            mine.inspect(x, 2**40),
        )

    x = torch.tensor([1.0, -1])
    number, large = torch.tensor(2**40), torch.tensor([2**40])
    assert_close(prepare(run)(x), (5 * x, -3 * x, (number, x > 0, large)))


@pytest.mark.parametrize("prepare", [lambda f: f, compiled], ids=["eager", "compiled"])
def test_random_kernels_follow_the_seed_and_are_not_merged(prepare):
    run, x = (
        prepare(lambda x: (mine.drop(x), mine.drop(x).sin())),
        torch.ones(999, requires_grad=True),
    )
    draws = []
    for seed in 1, 1, 2:
        torch.manual_seed(seed)
        first, second = run(x)
        assert not first.equal(second.ne(0).float())
        assert_close(
            torch.autograd.grad(first.sum() + second.sum(), x)[0], first + second.ne(0) * np.cos(1)
        )
        draws.append(first)
    assert draws[0].equal(draws[1]) and not draws[0].equal(draws[2])
    assert not run(x)[0].equal(draws[2])


def test_generators_of_both_libraries():
    x = torch.ones(99)
    assert_close(*(mine.drop(x, torch.Generator().manual_seed(3)) for _ in range(2)))
    assert_close(mine.drop(x, thnn.Generator(3)), odd.ops.drop(x, thnn.Generator(3)))
    released = thnn.torch.differentiable(odd.ops.drop)
    thnn.default_generator.manual_seed(3)
    assert_close(torch.compile(released, backend="eager")(x), odd.ops.drop(x, thnn.Generator(3)))


def test_backward_repeats_the_draws_of_thnns_generator():
    x = torch.ones(99, requires_grad=True)
    for y in mine.drop(x, thnn.Generator(3)), thnn.torch.differentiable(odd.ops.drop)(x):
        for _ in range(2):
            assert_close(torch.autograd.grad(y.sum(), x, retain_graph=True)[0], y)
    with pytest.raises(ValueError, match="cannot follow a generator of thnn"):
        grad(lambda x: mine.drop(x, thnn.Generator(3)).sum())(x)


def test_so_does_a_layer_of_thnn_nn():
    class Drop(thnn.nn.Layer):
        kernel = odd.ops.drop

    layer, x = Drop(), torch.ones(99)
    for _ in range(2):
        y = layer.forward(x)
        assert_close([layer.backward(x, x), layer.backward(x, x)], [y, y])


def test_no_gradient_is_lost_through_a_result_that_has_none():
    x = torch.ones(2, requires_grad=True)
    assert_close(torch.autograd.grad(mine.twin(x)[0].sum(), x)[0], x)
    with pytest.raises(RuntimeError, match="no backward kernel reads the gradient of copy"):
        sum(mine.twin(x)).sum().backward()
    assert not thnn.torch.differentiable(odd.ops.twin)(x)[1].requires_grad


def test_binding_changes_the_key_of_compiled_graphs():
    before = torch.compiler.config.cache_key_tag
    thnn.torch.differentiable(odd.ops.scale, sources={"weight": "x"})
    assert torch.compiler.config.cache_key_tag != before


def test_tensors_on_two_devices_are_refused():
    with pytest.raises(ValueError, match="x on cpu and weight on meta"):
        mine.scale(torch.ones(2), torch.ones(2, device="meta"))


def test_vmap_honours_its_randomness_flag():
    x = torch.ones(2, 99)
    assert torch.equal(*vmap(mine.drop, randomness="same")(x))
    assert not torch.equal(*vmap(mine.drop, randomness="different")(x))
    with pytest.raises(RuntimeError, match="randomness"):
        vmap(mine.drop)(x)


def test_vmap_folds_only_what_is_marked_and_shared():
    x, weights = torch.randn(4, 5, 3), torch.randn(5, 3)
    odd.ops.take_count(x)
    assert_close(vmap(vmap(mine.scale, (0, None)), (1, None), 1)(x, weights[0]), x * weights[0])
    assert odd.ops.take_count(x) == 1
    assert_close(vmap(mine.scale, (1, 0), 1)(x, weights), x * weights)
    assert odd.ops.take_count(x) == 5
    assert_close(vmap(mine.center)(x), x - x.mean(1, keepdim=True))
    assert vmap(mine.center)(x[:0]).shape == (0, 5, 3)
    assert_close(vmap(lambda row: mine.merge([row, weights[0]], [0, 1]))(x[0]), x[0] + weights[0])


@pytest.mark.parametrize("prepare", [lambda f: f, compiled], ids=["eager", "compiled"])
def test_each_sample_gets_its_own_weight_gradient(prepare):
    x, weight = torch.randn(4, 5, 3), torch.nn.Parameter(torch.randn(3))
    per_sample = vmap(grad(lambda w, sample: mine.scale(sample, w).sum()), (None, 0))
    assert_close(prepare(lambda w, x: per_sample(w, x))(weight, x), x.sum(1))


def test_vmap_updates_only_state_that_it_maps():
    def normalise(x, mean, variance):
        return ops.BatchNormalization_updateOutput(x, None, None, mean, variance, True, 1.0, 0.0)

    x, mean, variance = torch.randn(4, 5, 3), torch.zeros(4, 3), torch.ones(4, 3)
    assert_close(vmap(normalise)(x, mean, variance).mean(1), torch.zeros(4, 3))
    assert_close((mean, variance), (x.mean(1), x.var(1)))
    with pytest.raises(ValueError, match="would modify running_mean"):
        vmap(normalise, (0, None, None))(x, mean[0], variance[0])


def test_an_outer_level_of_autograd_sees_the_call():
    x = torch.randn(3, requires_grad=True)
    assert_close(jacrev(ops.Tanh_updateOutput)(x), jacrev(torch.tanh)(x))
    _, value = torch.func.grad_and_value(lambda y: ops.Tanh_updateOutput(y).sum())(x)
    assert_close(torch.autograd.grad(value, x)[0], 1 - x.tanh() ** 2)


def test_autocast():
    x, weight = torch.randn(4, 3), torch.randn(3, 3, requires_grad=True)
    mean, variance = torch.zeros(3), torch.ones(3)
    with torch.autocast("cpu", torch.bfloat16):
        low = ops.Linear_updateOutput(x, weight)
        assert low.dtype == ops.Tanh_updateOutput(low).dtype == torch.bfloat16
        assert mine.scale(low, weight[0]).dtype == torch.float32
        assert ops.Linear_updateOutput(x.double(), weight.double()).dtype == torch.float64
        ops.BatchNormalization_updateOutput(low, None, None, mean, variance, True, 1.0, 0.0)
        loss = ops.MSECriterion_updateOutput(low, x.bfloat16(), True)
        assert_close(
            compiled(lambda x: ops.Linear_updateOutput(x, weight), backend="aot_eager")(x), low
        )
    assert loss.dtype == torch.float32
    assert_close(mean, low.float().mean(0))
    loss.backward()
    assert_close(weight.grad, (x @ weight.T - x).T @ x / 6, rtol=0.05, atol=0.05)
    with torch.autocast("cpu", torch.float16):  # which `odd` has no column of
        assert mine.center(x.half()).dtype == torch.float32


@pytest.mark.parametrize("prepare", [lambda f: f, compiled], ids=["eager", "compiled"])
def test_a_missing_gradient_is_an_error_only_when_it_is_used(prepare):
    x = torch.randn(2, 3, requires_grad=True)
    for function, name in (
        (mine.center, "x"),
        (lambda x: mine.merge([x[0]], [0]), "an item of a list"),
    ):
        result = prepare(function)(x)
        with pytest.raises(RuntimeError, match=f"{name} requires grad, but no backward kernel"):
            result.sum().backward()


def test_what_cannot_be_derived_says_so():
    x = torch.randn(3)
    with pytest.raises(RuntimeError, match="Tanh_updateOutput: cannot differentiate twice"):
        jacrev(jacrev(ops.Tanh_updateOutput))(x)
    for function in ops.Tanh_updateOutput, jacrev(ops.Tanh_updateOutput):
        with pytest.raises(NotImplementedError, match="forward-mode"):
            jacfwd(function)(x)
    assert_close(mine.positives(x), x[x > 0])
    with pytest.raises(Exception, match="positives: the shape of y depends on the data"):
        compiled(mine.positives)(x)


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_wrong_arguments_are_named(device):
    x = torch.ones(2, 3, device=device)
    for call, kind, words in [
        (lambda: mine.scale(x, x[:, 0]), ValueError, "weight has shape"),
        (lambda: mine.scale(x, x[0].double()), TypeError, "weight"),
        (lambda: mine.scale(x.half(), x[0].half()), TypeError, "float16"),
        (lambda: mine.scale(x, np.ones(3)), TypeError, "weight must be a torch tensor"),
        (lambda: mine.scale(x), TypeError, "missing a required argument: 'weight'"),
        (lambda: mine.scale(x, x=x), TypeError, "multiple values for argument 'x'"),
        (lambda: ops.MSECriterion_updateOutput(x, x, 0.5), TypeError, "sizeAverage"),
    ]:
        with pytest.raises(kind, match=words):
            call()


def test_a_lazily_negated_tensor_keeps_its_sign():
    x = torch.ones(3)
    assert_close(mine.scale(torch._neg_view(x), x), -x)


def test_namesakes_get_operators_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("THNN_CACHE", str(tmp_path))
    text = '#include "rotary.h"\n' + (LLM / "rms_norm.h").read_text()
    x, weight = torch.ones(1, 2), torch.ones(2)
    for factor in 1, 2:
        source = text.replace("= 1 / th::sqrt", f"= {factor} / th::sqrt")
        module = thnn.build.load_inline(
            "aten", (LLM / "llm.h").read_text(), source, namespace="llm", include_dirs=[LLM]
        )
        assert_close(
            compiled(thnn.torch.bind(module).rms_norm, backend="aot_eager")(x, weight, 0),
            factor * x,
        )


def test_a_name_that_jax_has_given_does_not_decide_the_namespace(tmp_path, monkeypatch):
    import thnn.jax

    monkeypatch.setenv("THNN_CACHE", str(tmp_path))
    header = "C_API void neg(const float* x /* [SHAPE 1] */, float* y /* [SHAPE 1] */);"
    source = 'extern "C" void neg(const float* x, float* y) { *y = -*x; }'
    module = thnn.build.load_inline("prims", header, source)  # torch has prims::neg
    assert thnn.jax.bind(module).neg(np.ones(1, np.float32)) == -1
    assert compiled(thnn.torch.bind(module).neg, backend="aot_eager")(torch.ones(1)) == -1


def test_functions_pickle_and_binding_is_done_once():
    assert thnn.torch.bind(odd.ops) is mine
    assert pickle.loads(pickle.dumps(ops.Abs_updateOutput)) is ops.Abs_updateOutput
    tanh = copy.deepcopy(thnn.torch.differentiable(thnn.ops.Tanh_updateOutput))
    assert_close(compiled(tanh, backend="aot_eager")(torch.ones(2)), torch.ones(2).tanh())
