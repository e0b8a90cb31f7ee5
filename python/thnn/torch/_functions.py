"""The function that users call. torch.compile follows it, down to a registered operator."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np
import torch

from thnn import _runtime
from thnn._tensors.torch_support import forward_mode, plain_types
from thnn._tracing.gradients import Differentiated
from thnn._tracing.operation import Operation, packed
from thnn.torch import _autograd, _kernels, _operators
from thnn.torch._autograd import Call

_C: Any = torch._C
_SEEDS = 2**62
_is_compiling = getattr(getattr(torch, "compiler", None), "is_dynamo_compiling", bool)
_is_autocasting = getattr(_C, "_is_any_autocast_enabled", bool)
_is_transforming = getattr(_C, "_are_functorch_transforms_active", bool)


@functools.cache
def function_of(operation: Differentiated) -> Callable[..., Any]:
    call, count = _call_of(operation), len(operation.names)
    everything = operation.names + operation.outputs
    places = [len(everything) - 1 - everything[::-1].index(name) for name in operation.results]
    is_first_output = places == [count]
    sequences = operation.lists + operation.places("integers")
    needs_preparing = bool(sequences or operation.generators)

    def function(*args: Any, **kwargs: Any) -> Any:
        if kwargs or len(args) != count:
            args = operation.bind(args, kwargs)
        if needs_preparing:
            args = _prepared(operation, args, sequences)
        outputs = call(args)
        if is_first_output:
            return outputs[0]
        return packed(tuple([(*args, *outputs)[place] for place in places]))

    # torch.compile limits the compilations of a code object, so each kernel gets its own.
    code = function.__code__.replace(co_name=operation.name, co_qualname=operation.name)
    own: Any = FunctionType(code, globals(), closure=function.__closure__)
    own.__doc__, own.__signature__ = operation.kernel.__doc__, operation.signature
    return own  # type: ignore[no-any-return]


def _prepared(operation: Operation, args: Sequence[Any], sequences: list[int]) -> tuple[Any, ...]:
    values = list(args)
    for place in sequences:
        if isinstance(values[place], list | tuple | range):  # which may change before backward
            values[place] = tuple(values[place])
    # With its seed as an argument, a call may be repeated but has no equal to be merged with.
    for place in operation.generators:
        if values[place] is None:
            values[place] = torch.randint(_SEEDS, (), device="cpu")
        elif isinstance(values[place], torch.Generator):
            device = values[place].device
            values[place] = torch.randint(_SEEDS, (), generator=values[place], device=device)
        elif not isinstance(values[place], _runtime.Generator):
            wanted = "a generator of torch or of thnn"
            raise TypeError(f"{operation.name}: {operation.names[place]} must be {wanted}")
    return tuple(values)


@functools.cache
def _step_call_of(step: Differentiated) -> Call:
    """A backward pass records nothing and casts nothing, and the kernel refuses other watchers."""
    run, watched = _kernels.runner(step), _call_of(step)

    def call(values: Sequence[Any]) -> tuple[Any, ...]:
        if not (_is_compiling() or _C._len_torch_dispatch_stack() or _is_transforming()):
            try:
                return run(*values)
            except (TypeError, ValueError):
                pass
        return watched(values)

    return call


@functools.cache
def _call_of(operation: Differentiated) -> Call:
    """Gives the outputs. Where nothing watches, it spares the dispatcher's microseconds."""
    for step in operation.steps:  # registers them, which a traced backward pass could not
        _step_call_of(step.operation)
    run = _kernels.runner(operation)
    record = _autograd.recorder(operation, _step_call_of)
    dispatch = _operators.register(operation, run, record)
    places, lists, generators = operation.tensors, operation.lists, operation.generators

    def directly(values: Sequence[Any]) -> tuple[Any, ...] | None:
        tensors = [*map(values.__getitem__, places)]
        for place in lists:
            tensors += values[place] if isinstance(values[place], tuple) else ()
        is_tracked = False
        for tensor in tensors:
            if type(tensor) in plain_types:
                is_tracked = is_tracked or tensor.requires_grad
            elif tensor is not None:
                return None
        try:
            return record(run, values) if is_tracked and torch.is_grad_enabled() else run(*values)
        except (TypeError, ValueError):
            if all(tensor is None or _kernels.is_in_memory(tensor) for tensor in tensors):
                raise
        return None

    def with_own_generator(values: Sequence[Any]) -> tuple[Any, ...]:
        """No operator can take thnn's generator, so the kernel refuses whatever watches."""
        _check(operation, values)
        if _is_transforming():
            raise ValueError(f"{operation.name}: torch.func cannot follow a generator of thnn")
        if torch.jit.is_tracing():  # it takes a tensor that no torch operation made for a constant
            return record(lambda *given: tuple(t.clone() for t in run(*given)), values)
        return record(run, values) if torch.is_grad_enabled() else run(*values)

    def call(values: Sequence[Any]) -> tuple[Any, ...]:
        for place in generators:
            if isinstance(values[place], _runtime.Generator):
                eager = (
                    torch.compiler.disable(with_own_generator)
                    if _is_compiling()
                    else with_own_generator
                )
                return eager(values)
        is_watched = (
            _is_compiling()
            or _is_autocasting()
            or _is_transforming()
            or _C._is_tracing()
            or _C._len_torch_dispatch_stack()
            or _C._len_torch_function_stack()
            or forward_mode["_current_level"] >= 0
        )
        if not is_watched and (outputs := directly(values)) is not None:
            return outputs
        _check(operation, values)
        return dispatch(values)

    return call


def _check(operation: Operation, values: Sequence[Any]) -> None:
    """Refuses what the dispatcher would convert, or complain of in its own terms."""
    for _, name, value in operation.each_tensor(values):
        if not isinstance(value, torch.Tensor):
            found = type(value).__name__
            raise TypeError(f"{operation.name}: {name} must be a torch tensor, not {found}")
    for p, value in zip(operation.arguments, values, strict=True):
        if p.type == "bool" and not isinstance(value, bool | np.bool_):
            raise TypeError(f"{operation.name}: {p.name} must be a bool, not {value!r}")
        is_number = p.type not in ("tensor", "Generator")
        if is_number and isinstance(value, torch.Tensor) and value.requires_grad:
            raise TypeError(f"{operation.name}: {p.name} is a number, which has no gradient")
