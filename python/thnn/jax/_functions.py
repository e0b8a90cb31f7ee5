"""The function that users call, with its gradient."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from thnn._tracing.gradients import Differentiated
from thnn._tracing.operation import packed
from thnn.jax._calls import call, joined, split, varying_alike


@dataclass(frozen=True)
class _Static:
    """The arguments that are no arrays. As text, 1 differs from True, and 0.0 from -0.0."""

    text: str
    values: Sequence[Any] = field(compare=False)


@functools.cache
def function_of(operation: Differentiated) -> Callable[..., Any]:
    keys = [operation.names[place] for place in operation.generators]
    renamed = {"key": keys[0]} if len(keys) == 1 and "key" not in operation.names else {}
    returned = list(dict.fromkeys(operation.results + operation.state))

    def compute(static: _Static, arrays: list[Any]) -> Any:
        for place in operation.generators:
            halves = jax.random.bits(arrays[place], (2,), jnp.uint32)
            arrays[place] = jax.lax.bitcast_convert_type(halves, jnp.int32)
        outputs = _differentiable(operation, static.values)(*varying_alike(arrays))
        found = dict(zip(operation.outputs + operation.state, outputs, strict=True))
        # As in PyTorch, state such as running statistics is a constant to what follows.
        results = [
            found[n] if n in operation.varying else jax.lax.stop_gradient(found[n])
            for n in returned
        ]
        return packed(tuple(results))

    compute.__name__ = operation.name
    compiled = jax.jit(compute, static_argnums=0)

    def function(*args: Any, **kwargs: Any) -> Any:
        values = operation.bind(args, {renamed.get(k, k): value for k, value in kwargs.items()})
        _check(operation, values)
        static, arrays = split(operation, values)
        return compiled(_Static(repr(static), static), arrays)

    parameters = [
        p.replace(name="key" if renamed else p.name, default=p.empty) if p.name in keys else p
        for p in operation.signature.parameters.values()
    ]
    function.__name__ = function.__qualname__ = operation.name
    function.__doc__ = operation.kernel.__doc__
    vars(function)["__signature__"] = inspect.Signature(parameters, __validate_parameters__=False)
    return function


def _check(operation: Differentiated, values: Sequence[Any]) -> None:
    for _, name, value in operation.each_tensor(values):
        if not isinstance(value, jax.Array | np.ndarray | np.generic):
            raise TypeError(
                f"{operation.name}: {name} must be an array, not {type(value).__name__}"
            )
    for p, value in zip(operation.arguments, values, strict=True):
        has_array = any(isinstance(leaf, jax.Array | np.ndarray) for leaf in jax.tree.leaves(value))
        if p.type == "Generator" and not isinstance(value, jax.Array | np.ndarray):
            raise TypeError(f"{operation.name} is random, so it needs a key of jax.random")
        if p.type not in ("tensor", "tensors", "Generator") and has_array:
            raise TypeError(
                f"{operation.name}: {p.name} must be a Python value that is known while JAX "
                "traces, not an array; close over it, or name it in static_argnames"
            )


def _differentiable(operation: Differentiated, static: Sequence[Any]) -> Any:
    """A function of the arrays, which gives the outputs and then the state."""
    names, outputs = operation.names, operation.outputs

    def primal(*arrays: Any) -> list[Any]:
        refusal = operation.no_second_gradient(set(operation.form.inputs))
        return call(operation, joined(static, arrays), refusal)

    def forward(*given: Any) -> tuple[list[Any], Any]:
        arrays = jax.custom_derivatives.custom_vjp_primal_tree_values(given)
        results = primal(*arrays)
        pairs = zip(names, given, strict=True)
        wanted = {n for n, value in pairs if any(leaf.perturbed for leaf in jax.tree.leaves(value))}
        is_real = any(jnp.issubdtype(x.dtype, jnp.floating) for x in jax.tree.leaves(results))
        for name in sorted(wanted - {*operation.form.inputs}) if is_real else ():
            raise ValueError(
                f"{operation.no_gradient(name)}; pass it through jax.lax.stop_gradient"
            )
        values = list(arrays)
        for name, after in zip(operation.state, results[len(outputs) :], strict=True):
            values[names.index(name)] = after
        # Only the keys of the dict matter, which JAX keeps as structure.
        return results, (values, results[: len(outputs)], dict.fromkeys(wanted))

    def backward(residuals: Any, given: Sequence[Any]) -> tuple[Any, ...]:
        arrays, results, wanted = residuals
        for name in operation.unexplained:
            if not isinstance(given[outputs.index(name)], SymbolicZero):
                raise ValueError(operation.no_gradient_through(name))
        pairs = zip(given, results, strict=False)
        incoming = [jnp.zeros_like(x) if isinstance(g, SymbolicZero) else g for g, x in pairs]
        refusal = operation.no_second_gradient(wanted.keys())
        row = [*joined(static, arrays), *results, *incoming]
        found = operation.gradients(
            row, wanted.keys(), lambda step: functools.partial(call, step, refusal=refusal)
        )
        return tuple(map(found.get, names))

    function = jax.custom_vjp(primal)
    function.defvjp(forward, backward, symbolic_zeros=True)
    return function
