"""Writes a LuaJIT module that describes each kernel to the runtime in lua/thnn/binding.lua."""

from __future__ import annotations

from collections.abc import Sequence

from thnn_codegen.conventions import kernels
from thnn_codegen.conventions.kernels import Instance
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.escaping import lua_string
from thnn_codegen.emitters.lua import marks
from thnn_codegen.emitters.templating import render
from thnn_codegen.model import Document, Role, type_table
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
    return render("lua/module.lua.j2", entries=entries, settings=settings)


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
            fields.append(_converter(instance, argument.type, argument.name, argument.nullable))
    entry = f"declare({', '.join(fields)})"
    if (alias := escaping.identifier(instance.kernel.name, "lua")) != instance.kernel.name:
        entry += f".alias = {lua_string(alias)}"
    return entry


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
        raise instance.declaration.error(f"the Lua emitter cannot pass {name}, of type {c_type}")
    # The FFI knows the arithmetic types; any other pointee is opaque.
    pointee = type_table.scalar(bare[:-1])
    known = pointee and not pointee.packed
    return f"is.pointer({label}, {lua_string(c_type if known else 'const void*')}{optional})"
