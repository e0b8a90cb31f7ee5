"""Writes a LuaJIT module that describes each kernel to the runtime in lua/thnn/binding.lua."""

from __future__ import annotations

from collections.abc import Sequence

from thnn_codegen.conventions import kernels
from thnn_codegen.conventions.kernels import Instance
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.escaping import lua_string
from thnn_codegen.emitters.lua import marks
from thnn_codegen.emitters.templating import render
from thnn_codegen.errors import CodegenError
from thnn_codegen.model import Argument, Document, Role, literals, type_table
from thnn_codegen.settings import Settings


def emit_module(documents: Sequence[Document], settings: Settings) -> str:
    groups = kernels.by_name(documents, "the Lua emitter")
    firsts = {name: group[0] for name, group in groups.items()}
    entries = [
        (
            group[0].doc,
            marks.table(group[0], firsts.get(group[0].kernel.backward_of)),
            [_entry(instance, settings.tagged(instance.symbol)) for instance in group],
        )
        for group in groups.values()
    ]
    enums = kernels.enums(documents)
    for name in {enum.name for enum in enums} & {"kernels", "missing", "unavailable", "marks"}:
        raise CodegenError(f"an enum cannot be named {name}, which the Lua module has already")
    return render("lua/module.lua.j2", entries=entries, enums=enums, settings=settings)


def _entry(instance: Instance, symbol: str) -> str:
    returns = instance.returns.type
    fields = [
        *map(lua_string, (instance.column.name, instance.kernel.name, symbol)),
        "nil" if returns == "void" else _converter(instance, returns, "the result", nullable=True),
    ]
    for argument in instance.arguments:
        if argument.role is Role.STATE:
            fields.append("is.state")
        else:
            fields.append(_parameter(instance, argument))
    entry = f"declare({', '.join(fields)})"
    if (alias := escaping.identifier(instance.kernel.name, "lua")) != instance.kernel.name:
        entry += f".alias = {lua_string(alias)}"
    return entry


def _parameter(instance: Instance, argument: Argument) -> str:
    label, optional = lua_string(argument.name), ", true" * argument.nullable
    column = type_table.tensor_column(argument.type)
    if argument.generic == type_table.TENSOR_LIST:
        kind = f'is.tensors({label}, "{instance.column.name}"{optional})'
    elif argument.generic == type_table.INT_LIST:
        kind = f"is.integers({label}{optional})"
    elif argument.type == type_table.STRING:
        kind = f"is.string({label}{optional})"
    elif column and kernels.takes_int32(argument):
        kind = f'is.indices({label}, "{column.name}"{optional})'
    else:
        kind = _converter(instance, argument.type, argument.name, argument.nullable)
    default = literals.default_of(argument)
    return kind if default is None else f"is.default({escaping.lua_literal(default)}, {kind})"


def _converter(instance: Instance, c_type: str, name: str, nullable: bool) -> str:
    label, optional = lua_string(name), ", true" * nullable
    bare = type_table.without_const(c_type)
    if column := type_table.tensor_column(c_type):
        return f'is.tensor({label}, "{column.name}"{optional})'
    if scalar := type_table.scalar(c_type):
        if scalar.kind == "bool":
            return f"is.boolean({label})"
        if scalar.kind == "float":
            packed = f', "{scalar.packed.name}"' if scalar.packed else ""
            return f'is.real({label}, "{type_table.abi_type(bare)}"{packed})'
        return f"is.integer({label}, {scalar.bits}, {str(scalar.signed).lower()})"
    if bare == "THGenerator*":
        return f"is.generator({label})"
    if not bare.endswith("*") and "(*)" not in bare:
        fault = f"the Lua emitter cannot pass {name}, of type {c_type}"
        raise instance.declaration.error(f"{fault}; it takes any pointer, and {kernels.ACCEPTED}")
    # The FFI knows the arithmetic types; any other pointee is opaque.
    pointee = type_table.scalar(bare[:-1])
    known = pointee and not pointee.packed
    return f"is.pointer({label}, {lua_string(c_type if known else 'const void*')}{optional})"
