"""An operation as a call of XLA's FFI, which vmap can map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from thnn import _runtime, cuda
from thnn._extensions import import_if_built
from thnn._functional import columns_of
from thnn._tensors.interop import ELEMENT_TYPES
from thnn._tracing.folding import fold
from thnn._tracing.operation import NUMBER, Operation, element_of, qualifier

_TARGET = "thnn"
_DTYPES = {element.name: place for place, element in enumerate(ELEMENT_TYPES)}
_DTYPES["bool"] = _DTYPES["uint8"]

jax.ffi.register_ffi_target(_TARGET, _runtime.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _runtime.xla_handler(True), platform="CUDA")


def split(operation: Operation, values: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """The values that are no arrays, and those that are, with None in each other's places."""
    traced = {*operation.tensors, *operation.lists, *operation.generators}
    static = [None if place in traced else value for place, value in enumerate(values)]
    for place in operation.places("integers"):
        static[place] = tuple(static[place]) if isinstance(static[place], list) else static[place]
    for place in operation.switched_off:
        static[place] = False
    return static, [value if place in traced else None for place, value in enumerate(values)]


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

    def joined(given: Sequence[Any]) -> list[Any]:
        return [own if array is None else array for own, array in zip(static, given, strict=True)]

    @jax.custom_batching.custom_vmap
    def mappable(*given: Any) -> list[Any]:
        return _ffi_call(operation, joined(given))

    @mappable.def_vmap
    def _(count: int, mapped: Sequence[Any], *given: Any) -> tuple[Any, Any]:
        def again(folded: Sequence[Any]) -> list[Any]:
            return call(operation, folded, refusal)

        def one(slices: Any) -> list[Any]:
            is_none = lambda value: value is None
            return mappable(
                *jax.tree.map(
                    lambda x, whole: whole if x is None else x, slices, given, is_leaf=is_none
                )
            )

        outputs = fold(operation, joined(given), mapped, count, jnp.broadcast_to, again)
        if outputs is None:
            outputs = jax.lax.map(
                one, jax.tree.map(lambda m, x: x if m else None, tuple(mapped), given)
            )
        return outputs, jax.tree.map(lambda _: True, outputs)

    def refuse(*_: Any) -> Any:
        raise NotImplementedError(refusal)

    function = jax.custom_jvp(lambda *given: mappable(*given))
    function.defjvp(refuse)
    return function(*arrays)  # type: ignore[no-any-return]


def _ffi_call(operation: Operation, values: list[Any]) -> list[Any]:
    given = dict(zip(operation.names, values, strict=True))
    parameters = operation.form.parameters
    # Without x64, a tensor that is declared with 64 bits arrives with 32.
    narrowed = {
        p.name
        for p in operation.arguments
        if p.dtype in ("int64", "float64") and not p.generic and p.type == "tensor"
    }
    stand_ins = [
        jax.ShapeDtypeStruct(value.shape, parameters[name].dtype)
        if name in narrowed and value is not None and value.dtype == _stored(parameters[name].dtype)
        else value
        for name, value in given.items()
    ]
    dtype = operation.dtype(stand_ins, lambda array: array.dtype.name)
    written = operation.outputs + operation.state
    results = [
        jax.ShapeDtypeStruct(
            shape, given[name].dtype if given.get(name) is not None else _stored(own)
        )
        for name, (shape, own) in zip(
            written, operation.describe(values, dtype, written), strict=True
        )
    ]

    # What the kernel reads before it writes is an operand in the buffer of its result.
    for name, result in zip(written, results, strict=True):
        is_zeroed = name in operation.zeroed and given[name] is not None
        if is_zeroed or (name != NUMBER and parameters[name].supply == "zeros"):
            given[name] = jnp.zeros(result.shape, result.dtype)
    arrays = {
        n: jax.tree.leaves(given.get(n))
        for n, p in parameters.items()
        if p.type in ("tensor", "tensors", "Generator")
    }
    operands = [array for items in arrays.values() for array in items]
    buffers, aliases, place = dict[str, list[tuple[int, int]]](), {}, 0
    for name, items in arrays.items():
        buffers[name] = [(place + i, _DTYPES[item.dtype.name]) for i, item in enumerate(items)]
        if name in written and (items or name not in given):
            index = written.index(name)
            aliases |= {place: index} if items else {}
            buffers[name] = [(len(operands) + index, _DTYPES[results[index].dtype.name])]
        place += len(items)

    objects = tuple(None if name in arrays else given.get(name) for name in parameters)
    places = [buffers.get(name, []) for name in parameters]
    number_size = results[0].dtype.itemsize if NUMBER in written else 0
    label = f"{qualifier(operation.kernel._module)}.{operation.name}<{dtype}>{objects!a} {places} {number_size}"
    for column in _columns(operation.kernel._module, operation.name, dtype):
        _runtime.xla_prepare(label, column, objects, places, number_size)
    function = jax.ffi.ffi_call(_TARGET, results, input_output_aliases=aliases)
    operands = varying_alike(operands)
    # JAX takes the results of an FFI call to be the same on every device.
    _, outputs = varying_alike([operands, function(*operands, call=label)])
    is_absent = [name in operation.state and given[name] is None for name in written]
    return [None if absent else output for absent, output in zip(is_absent, outputs, strict=True)]


def _stored(dtype: Any) -> Any:
    return jax.dtypes.canonicalize_dtype(jnp.dtype(dtype))


def _columns(module: Any, name: str, dtype: str) -> list[Any]:
    """Of the CPU, and of CUDA where there is a device."""
    modules = [module]
    if cuda.is_available() and module.__name__ == "thnn._THNN":
        modules += filter(None, [import_if_built("_THCUNN")])
    return [f for owner in modules for f in columns_of(owner)[name] if element_of(f) == dtype]
