"""torch tensors that are not plain memory, are being watched, or change under a call."""

import pickle

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode

import thnn
from tests.python.support import LARGE, Foreign, relu, values
from thnn import nn, ops

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def floats():
    return np.ones(3, np.float32)


# Each takes three floats, and gives the tensor to thnn as the argument that it names.
WAYS_IN = {
    "op": ("input", lambda x: ops.Abs_updateOutput(x)),
    "output": ("output", lambda x: relu(floats(), x)),
    "backend": ("input", lambda x: thnn.type2backend[type(x)].Abs_updateOutput(0, x, floats())),
    "function": ("self", lambda x: thnn.abs(x)),
    "out": ("(out|result)", lambda x: thnn.abs(floats(), out=x)),
    "method": (r"\w+", lambda x: thnn.FloatTensor(3).add(x)),
    "operator": (r"\w+", lambda x: thnn.FloatTensor(3) * x),
    "list": ("tensors", lambda x: thnn.cat([floats(), x], 0)),
    "from_dlpack": ("array", lambda x: thnn.from_dlpack(x)),
    "tensor": ("data", lambda x: thnn.tensor(x)),
    "nested": ("data", lambda x: thnn.tensor([[x], [floats()]])),
    "nested index": ("data", lambda x: thnn.FloatTensor(3)[[x]]),
    "nested target": ("data", lambda x: nn.MSECriterion()(np.ones((1, 3), np.float32), [x])),
    "constructor": ("data", lambda x: thnn.DoubleTensor(x)),
    "assignment": (r"\w+", lambda x: thnn.FloatTensor(3).__setitem__(slice(None), x)),
    "index": (r"\w+", lambda x: thnn.FloatTensor(3)[x]),
    "network": (r"\w+", lambda x: nn.Tanh()(x)),
    "target": (r"\w+", lambda x: nn.MSECriterion()(floats(), x)),
}


class Wrapper(torch.Tensor):
    @staticmethod
    def __new__(cls, inner):
        self = torch.Tensor._make_wrapper_subclass(
            cls, inner.shape, strides=inner.stride(), storage_offset=inner.storage_offset()
        )
        self.inner = inner
        return self

    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, function, types, args, kwargs=None):
        return cls(function(args[0].inner, *args[1:], **(kwargs or {})))


class Watching(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        return function(*args, **(kwargs or {}))


def with_storage_of(size, start):
    def run(use):
        view = torch.ones(4)[start : start + 3]
        view.untyped_storage().resize_(size)
        use(view)

    return run


def watched(use):
    x = torch.ones(3)
    with Watching():
        use(x)


def dual(use):
    with forward_ad.dual_level(), torch.no_grad():
        use(forward_ad.make_dual(torch.ones(3), torch.ones(3)))


# Each calls `use` with such a tensor. A slice has an address even where there is no memory.
NO_MEMORY = "(has no memory|is not a strided tensor|belongs to a torch.func).*(restore|outside)"
KINDS = {
    "functionalized": (
        NO_MEMORY,
        lambda use: torch.func.functionalize(lambda x: use(x[1:]))(torch.ones(4)),
    ),
    "batched": (NO_MEMORY, lambda use: torch.func.vmap(use)(torch.ones(2, 3))),
    "func.grad": (NO_MEMORY, lambda use: torch.func.grad(use)(torch.ones(3))),
    "func.jvp": (NO_MEMORY, lambda use: torch.func.jvp(use, (torch.ones(3),), (torch.ones(3),))),
    "zero": (NO_MEMORY, lambda use: use(torch._efficientzerotensor(4)[1:])),
    "freed": (NO_MEMORY, with_storage_of(0, start=0)),
    "freed slice": (NO_MEMORY, with_storage_of(0, start=1)),
    "short": (NO_MEMORY, with_storage_of(11, start=1)),
    "fake": (
        "is a FakeTensor.*custom_op",
        lambda use: use(FakeTensorMode().from_tensor(torch.ones(4))[1:]),
    ),
    "wrapper": ("is a Wrapper.*plain tensor", lambda use: use(Wrapper(torch.ones(4))[1:])),
    "jit.trace": (
        "is being traced.*autograd.Function",
        lambda use: torch.jit.trace(lambda x: use(x), torch.ones(3)),
    ),
    "make_fx": (
        "is being watched.*custom_op",
        lambda use: make_fx(lambda x: use(x))(torch.ones(3)),
    ),
    "pre_dispatch": (
        "is being watched.*custom_op",
        lambda use: make_fx(lambda x: use(x), pre_dispatch=True)(torch.ones(3)),
    ),
    "mode": ("is being watched.*outside the mode", watched),
    "dual": ("is a dual tensor.*jvp", dual),
}


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize("kind", KINDS)
def test_a_refusal_names_the_argument_and_the_way_out(kind, way):
    (problem, run), (argument, use) = KINDS[kind], WAYS_IN[way]
    with pytest.raises((TypeError, ValueError), match=f": {argument} {problem}"):
        run(use)


def test_a_view_may_end_at_the_last_byte_of_its_storage():
    view = torch.arange(8.0)[1:6:2]
    view.untyped_storage().resize_(6 * 4)
    assert ops.Abs_updateOutput(view).tolist() == [1, 3, 5]
    view.untyped_storage().resize_(6 * 4 - 1)
    with pytest.raises(ValueError, match="input has no memory behind some of its elements"):
        ops.Abs_updateOutput(view)


def test_a_freed_tensor_does_not_stand_for_a_number():
    number = torch.ones(2)[1]
    number.untyped_storage().resize_(0)
    with pytest.raises(ValueError, match="value has no memory"):
        thnn.FloatTensor(3).fill_(number)


def test_what_only_looks_unusual_works():
    x = torch.tensor([-1.0, 2.0])
    with torch.device("cpu"):  # a torch function mode
        assert ops.Abs_updateOutput(x).tolist() == [1, 2]
    with forward_ad.dual_level():
        assert ops.Abs_updateOutput(x).tolist() == [1, 2]
        assert ops.Abs_updateOutput(forward_ad.make_dual(x, x).detach()).tolist() == [1, 2]
    with Watching():
        assert ops.Abs_updateOutput(floats()).tolist() == [1, 1, 1]


class Abs(torch.autograd.Function):
    @staticmethod
    def forward(ctx, input):
        ctx.save_for_forward(input)
        output = input.new()
        thnn.type2backend[type(input)].Abs_updateOutput(0, input, output)
        return output

    @staticmethod
    def jvp(ctx, tangent):
        return ops.Abs_updateGradInput(ctx.saved_tensors[0], tangent)


def test_an_autograd_function_is_a_way_out():
    x = torch.tensor([-3.0, 4.0])
    assert torch.jit.trace(lambda x: Abs.apply(x) + 1, torch.ones(2))(x).tolist() == [4, 5]
    with forward_ad.dual_level():
        result = Abs.apply(forward_ad.make_dual(x, torch.ones(2)))
        assert forward_ad.unpack_dual(result).tangent.tolist() == [-1, 1]


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_turning_gradients_off_does_not_hide_a_trace(mode):
    with mode(), pytest.raises(ValueError, match="input is being traced"):
        torch.jit.trace(lambda x: ops.Abs_updateOutput(x) + 1, torch.ones(2))


@pytest.fixture(scope="module")
def custom_abs():
    @torch.library.custom_op("thnn_test::abs", mutates_args=())
    def custom(input: torch.Tensor) -> torch.Tensor:
        return ops.Abs_updateOutput(input)

    custom.register_fake(torch.empty_like)
    return custom


@pytest.mark.parametrize(
    "capture",
    [
        torch.jit.trace,
        lambda function, x: make_fx(function)(x),
        lambda function, x: make_fx(function, pre_dispatch=True)(x),
        lambda function, x: make_fx(function, tracing_mode="fake")(x),
        lambda function, _: torch.func.functionalize(function),
    ],
)
def test_a_custom_op_is_a_way_out(custom_abs, capture):
    captured = capture(lambda x: custom_abs(x[1:]) + 1, torch.ones(3))
    assert captured(torch.tensor([0, -3.0, 4.0])).tolist() == [4, 5]


class Meddling(Foreign):
    def __init__(self, array, meddle):
        super().__init__(array)
        self.meddle = meddle

    def __dlpack__(self, **options):
        self.meddle()
        return super().__dlpack__(**options)


def meddling_number(base, hook, meddle):
    def convert(self):
        meddle()
        return getattr(base(1), hook)()

    return type("Number", (base,), {hook: convert})(1)


def meddling_tensor(tensor, meddle, at):
    class Subclass(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            if function.__name__ == at:
                meddle()
            return super().__torch_function__(function, types, args, kwargs)

    return tensor.as_subclass(Subclass)


def meddling_list(items, meddle):
    class List(list):
        def __iter__(self):
            meddle()
            return super().__iter__()

    return List(items)


LATER_ARGUMENTS = {
    "__dlpack__": lambda x, f: ops.Abs_updateGradInput(x, Meddling(np.ones(x.shape, "f"), f)),
    "__float__": lambda x, f: ops.Threshold_updateOutput(
        x, meddling_number(np.float32, "__float__", f), 0
    ),
    "__index__": lambda x, f: thnn.sum(x, meddling_number(np.int64, "__index__", f)),
    "__iter__": lambda x, f: thnn.cat(meddling_list([x, x], f), 0),
    "__torch_function__": lambda x, f: thnn.add(x, meddling_tensor(x.clone(), f, "is_neg")),
    "item": lambda x, f: thnn.cat([x, Meddling(np.ones(x.shape, "f"), f)], 0),
}
CHANGES = {
    "grown": lambda x: x.resize_(4, LARGE),
    "shrunk": lambda x: x.resize_(1),
    "moved": lambda x: x.set_(torch.ones(x.shape)),
    "freed": lambda x: x.untyped_storage().resize_(0),
    "cut short": lambda x: x.untyped_storage().resize_(4),
}


@pytest.mark.parametrize("size", [3, LARGE])
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("later", LATER_ARGUMENTS)
def test_a_tensor_that_a_later_argument_changes_is_refused(later, change, size):
    x = torch.ones(2, size)
    with pytest.raises(ValueError, match=r": (input|self|tensors) (was resized|has no memory)"):
        LATER_ARGUMENTS[later](x, lambda: CHANGES[change](x))


def test_a_write_is_not_lost_to_storage_that_the_output_has_left():
    output = torch.zeros(3)
    number = meddling_number(np.float32, "__float__", lambda: output.set_(torch.zeros(3)))
    with pytest.raises(ValueError, match="output was resized or moved"):
        thnn._THNN.FloatThreshold_updateOutput(0, floats(), output, number, 0, False)


def test_an_input_that_is_freed_while_the_output_is_resized_is_refused():
    x = torch.ones(LARGE)
    output = meddling_tensor(torch.empty(0), lambda: CHANGES["freed"](x), "new_empty")
    with pytest.raises(ValueError, match="input has no memory"):
        relu(x, output)


@pytest.mark.parametrize("change", ["grown", "freed", "cut short"])
@pytest.mark.parametrize(
    "use",
    [
        *(thnn.sum, thnn.tensor, ops.Abs_updateOutput, lambda view: view.fill_(2), nn.Tanh()),
        *(np.asarray, np.from_dlpack, torch.from_dlpack, repr, pickle.dumps),
    ],
)
def test_a_view_is_refused_once_torch_has_taken_its_memory(use, change):
    x = torch.ones(2, LARGE)
    view = thnn.from_dlpack(x)[1]
    CHANGES[change](x)
    with pytest.raises(ValueError, match="storage has since been resized or freed; view it again"):
        use(view)


def test_a_network_refuses_an_input_that_a_later_one_resizes():
    x = torch.ones(LARGE)
    later = Meddling(np.ones(LARGE, np.float32), lambda: CHANGES["grown"](x))
    with pytest.raises(ValueError, match="storage has since been resized"):
        nn.CAddTable()([x, later])


def test_a_buffer_may_grow_between_calls():
    x, output, network = torch.ones(2), thnn.FloatTensor(), nn.Threshold(0, 0, True)
    for size in (2, LARGE, 4 * LARGE):
        x.resize_(size).fill_(-1)
        relu(x, output, inplace=True)  # output still aliases the memory of the last round
        assert values(output) == network(x).tolist() == [0] * size
    x.resize_(8 * LARGE)
    with pytest.raises(ValueError, match="input views a torch tensor"):
        relu(output, output)
    relu(np.ones(4 * LARGE, np.float32), output)
    assert values(output) == [1] * 4 * LARGE
