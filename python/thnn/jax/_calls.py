"""An operation as a call of XLA's FFI, which vmap can map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from thnn import _runtime
from thnn._columns import element_of, usable_columns
from thnn._signatures import Parameter
from thnn._tensors.interop import ELEMENT_TYPES
from thnn._tracing.folding import fold
from thnn._tracing.operation import NUMBER, Operation, Qualifiers

_TARGET = "thnn"
_qualifiers = Qualifiers()
_specimen: Any = jax.ShapeDtypeStruct
_DTYPES = {element.name: place for place, element in enumerate(ELEMENT_TYPES)}
_DTYPES["bool"] = _DTYPES["uint8"]

jax.ffi.register_ffi_target(_TARGET, _runtime.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _runtime.xla_handler(True), platform="CUDA")


def split(operation: Operation, values: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """The values that are no arrays, and those that are, with None in each other's places."""
    traced = {*operation.tensors, *operation.lists, *operation.generators}
    static = [None if place in traced else value for place, value in enumerate(values)]
    for place in operation.places("integers"):
        static[place] = tuple(values[place]) if isinstance(values[place], list) else values[place]
    for place in operation.switched_off:
        static[place] = False
    return static, [value if place in traced else None for place, value in enumerate(values)]


def joined(static: Sequence[Any], arrays: Sequence[Any]) -> list[Any]:
    return [own if array is None else array for own, array in zip(static, arrays, strict=True)]


def varying_alike(arrays: Any) -> Any:
    """Under shard_map, makes each array vary between the devices on which any does.

    JAX then sums the gradient of one that did not, such as a weight's.
    """
    axes = frozenset().union(*map(_varying_axes, jax.tree.leaves(arrays)))

    def cast(array: Any) -> Any:
        missing = tuple(axes - _varying_axes(array))
        return jax.lax.pcast(array, missing, to="varying") if missing else array

    return jax.tree.map(cast, arrays)


def _varying_axes(array: Any) -> frozenset[Any]:
    return frozenset(jax.typeof(array).manual_axis_type.varying)


def call(operation: Operation, values: Sequence[Any], refusal: str) -> list[Any]:
    """The outputs and then the state. `refusal` is the error for differentiating them."""
    static, arrays = split(operation, values)

    def single(*given: Any) -> list[Any]:
        return _ffi_call(operation, joined(static, given))

    def many(count: int, mapped: Sequence[Any], *given: Any) -> tuple[Any, Any]:
        masks = tuple(mapped)

        def again(folded: Sequence[Any]) -> list[Any]:
            return call(operation, folded, refusal)

        def one(slices: Any) -> Any:
            parts = jax.tree.map(lambda m, x, whole: x if m else whole, masks, slices, given)
            return mappable(*parts)

        outputs = fold(operation, joined(static, given), mapped, count, jnp.broadcast_to, again)
        if outputs is None:
            outputs = jax.lax.map(one, jax.tree.map(lambda m, x: x if m else None, masks, given))
        return outputs, jax.tree.map(lambda _: True, outputs)

    def refuse(*_: Any) -> Any:
        raise NotImplementedError(refusal)

    mappable = jax.custom_batching.custom_vmap(single)
    mappable.def_vmap(many)
    function = jax.custom_jvp(lambda *given: mappable(*given))
    function.defjvp(refuse)
    return function(*arrays)  # type: ignore[no-any-return]


def _ffi_call(operation: Operation, values: list[Any]) -> list[Any]:
    parameters, written = operation.form.parameters, operation.outputs + operation.state
    given = dict(zip(operation.names, values, strict=True))
    pairs = zip(operation.arguments, values, strict=True)
    dtype = operation.dtype([_as_declared(operation, *pair) for pair in pairs], _dtype_name)
    results: list[Any] = []
    for name, (shape, own) in zip(written, operation.describe(values, dtype, written), strict=True):
        is_given = given.get(name) is not None
        results.append(_specimen(shape, given[name].dtype if is_given else _stored(own)))
        is_summed = name != NUMBER and parameters[name].supply == "zeros"
        if is_summed or (is_given and name in operation.zeroed):
            given[name] = jnp.zeros(shape, results[-1].dtype)

    # The handler numbers its buffers: the operands, and then the results.
    kinds = ("tensor", "tensors", "Generator")
    arrays = {n: jax.tree.leaves(given.get(n)) for n, p in parameters.items() if p.type in kinds}
    operands = [array for items in arrays.values() for array in items]
    buffers, aliases, place = {}, {}, 0
    for name, items in arrays.items():
        buffers[name] = [(place + i, _DTYPES[item.dtype.name]) for i, item in enumerate(items)]
        if name in written and (items or name not in given):
            index = written.index(name)
            buffers[name] = [(len(operands) + index, _DTYPES[results[index].dtype.name])]
            if items:  # the kernel reads it before it writes
                aliases[place] = index
        place += len(items)

    module = operation.kernel._module
    objects = tuple(None if name in arrays else given.get(name) for name in parameters)
    places = [buffers.get(name, []) for name in parameters]
    number_size = results[0].dtype.itemsize if NUMBER in written else 0
    label = f"{_qualifiers[module]}.{operation.name}<{dtype}>{objects!a} {places} {number_size}"
    for column in usable_columns(operation.kernel):
        if element_of(column) == dtype:
            _runtime.xla_prepare(label, column, objects, places, number_size)
    function = jax.ffi.ffi_call(_TARGET, results, input_output_aliases=aliases)
    operands = varying_alike(operands)
    # JAX takes the results of an FFI call to be the same on every device.
    _, outputs = varying_alike([operands, function(*operands, call=label)])
    is_absent = [name in operation.state and given[name] is None for name in written]
    return [None if absent else output for absent, output in zip(is_absent, outputs, strict=True)]


def _as_declared(operation: Operation, p: Parameter, value: Any) -> Any:
    """Without x64, a tensor that can only have 64 bits arrives with 32."""
    if p.type != "tensor" or value is None:
        return value
    dtype, *others = operation.dtypes if p.generic else [str(p.dtype)]
    return value if others or value.dtype != _stored(dtype) else _specimen(value.shape, dtype)


def _dtype_name(array: Any) -> str:
    return str(array.dtype.name)


def _stored(dtype: Any) -> Any:
    return jax.dtypes.canonicalize_dtype(jnp.dtype(dtype))
