"""Runs an operation on torch tensors, or gives empty ones in the shapes of its outputs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch

from thnn import _runtime
from thnn._tensors.torch_support import hidden_meaning
from thnn._tracing.operation import NUMBER, Operation

Run: TypeAlias = Callable[..., tuple[Any, ...]]


@functools.cache
def library_of(namespace: str) -> Any:
    return torch.library.Library(namespace, "FRAGMENT")


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if type(results) is tuple else () if results is None else (results,)


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def is_in_memory(tensor: torch.Tensor) -> bool:
    """False for one that only the dispatcher can make sense of."""
    is_batched = torch._C._functorch.is_legacy_batchedtensor(tensor)
    return not (is_batched or tensor.is_meta or tensor.is_neg() or hidden_meaning(tensor))


def runner(operation: Operation) -> Run:
    kernel, form = operation.kernel, operation.form
    positional = sum(p.supply != "own" for p in operation.arguments)
    keywords = operation.names[positional:]
    copied = [operation.names.index(name) for name in operation.copied]
    zeroed = [operation.names.index(name) for name in operation.zeroed]
    has_number = NUMBER in operation.outputs
    given = [*operation.names, *[NUMBER] * has_number, *form.returned]
    places = [given.index(name) for name in operation.outputs]
    is_single = len(places) == 1
    is_as_it_stands = places == list(range(len(operation.names), len(given))) and not (
        keywords or has_number or operation.generators or operation.switched_off
    )

    def run_as_it_stands(*values: Any) -> tuple[Any, ...]:
        return (kernel(*values),) if is_single else as_tuple(kernel(*values))

    def run(*args: Any) -> tuple[Any, ...]:
        values = list(args)
        for place in operation.switched_off:
            values[place] = False
        for place in operation.generators:
            if isinstance(values[place], torch.Tensor):
                values[place] = _runtime.Generator(int(values[place]))
        for place in copied:
            if values[place] is not None:
                values[place] = values[place].clone(memory_format=torch.contiguous_format)
        for place in zeroed:
            if values[place] is not None:
                values[place] = values[place].new_zeros(values[place].shape)
        own = dict(zip(keywords, values[positional:], strict=True)) if keywords else {}
        values += as_tuple(kernel(*values[:positional], **own))
        outputs = [values[place] for place in places]
        for place, output in enumerate(outputs):
            if output is None or (has_number and place == 0):
                empty = fake(operation, args, operation.outputs[place : place + 1])[0]
                outputs[place] = empty if output is None else empty.new_tensor(output)
        return tuple(outputs)

    return run_as_it_stands if is_as_it_stands else run


def fake(
    operation: Operation, values: Sequence[Any], names: Sequence[str] | None = None
) -> tuple[Any, ...]:
    """An absent tensor among the outputs is an empty one."""
    devices = {tensor.device: name for _, name, tensor in operation.each_tensor(values)}
    if len(devices) > 1:
        places = " and ".join(f"{name} on {device}" for device, name in devices.items())
        raise ValueError(f"{operation.name}: tensors must share a device, but it got {places}")
    device = next(iter(devices), "cpu")
    outputs = operation.describe(values, operation.dtype(values, dtype_name), names)
    return tuple(
        torch.empty(shape, dtype=getattr(torch, dtype), device=device) for shape, dtype in outputs
    )
