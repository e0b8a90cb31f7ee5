import numpy as np
import pytest
import torch
from calls import DIFFERENTIABLE, EVERY, FORWARD, calls, expected, is_random
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

import thnn.torch
from tests.cuda.frameworks import as_tuple, operation


def tensors(name, call, requires_grad=False):
    inputs = operation(name).form.inputs if requires_grad else ()
    return {
        key: torch.tensor(value, requires_grad=key in inputs)
        if isinstance(value, np.ndarray)
        else value
        for key, value in call.items()
    }


def function(name):
    def seeded(**arguments):
        # torch.manual_seed would record a stack trace for each kind of device, at every call.
        torch.default_generator.manual_seed(0)
        return as_tuple(getattr(thnn.torch.ops, name)(**arguments))

    return seeded


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "thnn":
            self.calls.append((operator, [a.clone() if torch.is_tensor(a) else a for a in args]))
        return operator(*args, **kwargs or {})


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("watched", [False, True])
def test_values_and_state_are_the_kernels(name, watched):
    for call in calls(name, count=4):
        results, after = expected(name, call)
        arguments = tensors(name, call)
        with Recorder() if watched else torch.no_grad():
            found = function(name)(**arguments)
        if not is_random(name, call):
            assert_close(found, tuple(map(torch.tensor, results)), rtol=0, atol=0, equal_nan=True)
        for key in (key for key in arguments if torch.is_tensor(arguments[key])):
            wanted = after[key] if key in operation(name).state else call[key]
            np.testing.assert_array_equal(arguments[key], wanted)


@pytest.mark.parametrize("name", EVERY)
def test_meta_tensors_get_the_shapes_and_types(name):
    for call in calls(name, np.float32, count=4):
        arguments = tensors(name, call)
        meta = {key: v.to("meta") if torch.is_tensor(v) else v for key, v in arguments.items()}
        for found, real in zip(function(name)(**meta), function(name)(**arguments), strict=True):
            assert (found.shape, found.dtype, found.is_meta) == (real.shape, real.dtype, True)


@pytest.mark.parametrize("name", FORWARD)
def test_opcheck(name):
    (call,) = calls(name, count=1)
    with Recorder() as recorder:
        results = function(name)(**tensors(name, call, requires_grad=True))
        if name in DIFFERENTIABLE:
            sum(result.sum() for result in results).backward()
    (forward, arguments), *backward = recorder.calls
    assert bool(backward) == (name in DIFFERENTIABLE)
    for key, value in zip(operation(name).names, arguments, strict=True):
        if key in operation(name).form.inputs and value is not None:
            value.detach_().requires_grad_()
    torch.library.opcheck(forward, tuple(arguments))
    for operator, arguments in backward:
        detached = tuple(a.detach() if torch.is_tensor(a) else a for a in arguments)
        torch.library.opcheck(operator, detached, test_utils=("test_schema", "test_faketensor"))


def of_inputs(name, call):
    """A function of the tensors that have gradients, and those."""
    keys = [key for key in operation(name).form.inputs if call.get(key) is not None]

    def apply(*inputs):
        results = function(name)(**tensors(name, call) | dict(zip(keys, inputs, strict=True)))
        return tuple(
            r
            for r, key in zip(results, operation(name).results, strict=True)
            if key in operation(name).varying
        )

    return apply, tuple(torch.tensor(call[key], requires_grad=True) for key in keys)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradcheck(name):
    for call in calls(name):
        assert torch.autograd.gradcheck(*of_inputs(name, call), check_batched_grad=True)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_vmap_of_grad_is_the_loop(name):
    for call in calls(name, count=3):
        if any(
            operation(name).modifies(key, operation(name).bind((), call))
            for key in operation(name).state
        ):
            continue
        apply, inputs = of_inputs(name, call)
        every = tuple(range(len(inputs)))
        gradient = torch.func.grad_and_value(
            lambda *x, apply=apply: sum((r * r).sum() for r in apply(*x)), every
        )
        for mapped in {(0,), every}:
            rows = [
                [x.detach() * (1 - i / 99 * (k in mapped)) for k, x in enumerate(inputs)]
                for i in range(3)
            ]
            axes = tuple(-1 if k in mapped else None for k in every)
            stacked = [
                torch.stack(c, -1) if k in mapped else c[0]
                for k, c in enumerate(zip(*rows, strict=True))
            ]
            gradients, values = torch.vmap(gradient, axes, randomness="same")(*stacked)
            for i, row in enumerate(rows):
                assert_close((tuple(g[i] for g in gradients), values[i]), gradient(*row))
