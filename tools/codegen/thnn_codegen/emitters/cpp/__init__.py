"""Writes the generic C++ API: one function per kernel, for all devices and element types."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from thnn_codegen.conventions import kernels
from thnn_codegen.conventions.kernels import Instance
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.c import declarators
from thnn_codegen.emitters.templating import render
from thnn_codegen.model import Argument, Document, Role, literals, type_table
from thnn_codegen.settings import Settings

_REALS = ("real", "accreal", "scalar_t")


@dataclass(frozen=True, slots=True)
class _Case:
    instance: Instance
    prototype: str
    call: str


@dataclass(frozen=True, slots=True)
class _Function:
    name: str
    doc: str
    returns: str
    parameters: str
    with_defaults: str
    target: str  # an expression for the device and element type of the call
    cases: Sequence[_Case]


def emit_header(documents: Sequence[Document], settings: Settings) -> str:
    functions = _functions(documents, settings)
    enums = declarators.enums_to_define(documents, settings)
    return render("cpp/api.h.j2", functions=functions, enums=enums, settings=settings)


def emit_source(documents: Sequence[Document], settings: Settings) -> str:
    return render("cpp/api.cc.j2", functions=_functions(documents, settings), settings=settings)


def _functions(documents: Sequence[Document], settings: Settings) -> list[_Function]:
    escaping.check_namespace(settings.cpp_namespace)
    groups = kernels.by_name(documents, "the C++ API emitter")
    names = escaping.identifiers(groups, "cpp")
    return [
        _function(name, group, settings) for name, group in zip(names, groups.values(), strict=True)
    ]


def _function(name: str, group: Sequence[Instance], settings: Settings) -> _Function:
    first = group[0]
    arguments = first.passed
    names = declarators.parameter_names(
        arguments, taken=("call_target", "call_dtype", "call_device")
    )
    integers = any(not instance.column.element.floating for instance in group)
    parameters = [
        declarators.declare(
            argument.generic_type
            if argument.enum and settings.includes
            else _parameter_type(argument, integers),
            spelled,
        )
        for argument, spelled in zip(arguments, names, strict=True)
    ]
    leads = list(filter(None, (_lead(a, n, first) for a, n in zip(arguments, names, strict=True))))
    target = f'th::api::target_of("{first.kernel.name}", {{{", ".join(leads)}}})'
    if first.kernel.plain and not leads:
        dtype = first.column.element.dtype
        target = f'th::api::Target{{"{first.kernel.name}", "the call", {dtype}, TH_CPU}}'
    elif not leads:
        parameters[:0] = ["THDtype call_dtype", "int call_device"]
        target = f'th::api::Target{{"{first.kernel.name}", "the call", call_dtype, call_device}}'
    with_defaults = list(parameters)
    for place, argument in enumerate(reversed(arguments), 1):  # C++ allows only the last ones
        if argument.default is None or type_table.packed_element(argument.generic_type):
            break
        if not argument.enum:
            value = escaping.c_literal(literals.default_of(argument))
        elif settings.includes:  # it may be an enum class
            value = f"{argument.generic_type.removeprefix('enum ')}::{argument.default}"
        else:
            value = escaping.identifier(argument.default, "cpp")
        with_defaults[-place] += f" = {value}"
    notes = [f"{a.name}: {text}" for a in arguments if (text := kernels.describe(a))]
    returns = first.returns
    return _Function(
        name=name,
        doc="\n".join(filter(None, [first.doc, *(f"  {note}" for note in notes)])),
        returns="th::api::Tensor"
        if type_table.tensor_column(returns.type)
        else _erased(returns.generic_type, returns.type, integers),
        parameters=", ".join(parameters),
        with_defaults=", ".join(with_defaults),
        target=target,
        cases=[_case(i, first, names, settings) for i in group if _pairs_with(i, first)],
    )


def _lead(argument: Argument, name: str, instance: Instance) -> str:
    """A th::api::Candidate, if the argument can pick the column."""
    generic = type_table.without_const(kernels.neutral_type(argument.generic_type))
    if generic == type_table.TENSOR_LIST:
        tensor = f"{name}.get() && {name}.get()->size ? {name}.get()->data[0] : nullptr"
        return f'{{"{argument.name}[0]", {tensor}, {str(argument.nullable).lower()}}}'
    if (
        kernels.follows_column(argument, instance)
        if instance.kernel.plain
        else generic == "THTensor*"
    ):
        return f'{{"{argument.name}", {name}.get(), {str(argument.nullable).lower()}}}'
    return ""


def _parameter_type(argument: Argument, integers: bool) -> str:
    if argument.enum:
        return argument.enum.name
    if argument.generic in type_table.LISTS:
        return f"th::api::{argument.generic}"
    if type_table.tensor_column(argument.type):
        return "th::api::Ref" if argument.role.writes else "th::api::ConstRef"
    return _erased(argument.generic_type, argument.type, integers)


def _erased(generic: str, concrete: str, integers: bool) -> str:
    """One type that serves every column. A double cannot hold every 64-bit integer."""
    if type_table.without_const(generic) in _REALS:
        return "th::api::Scalar" if integers else "double"
    if _points_at_reals(generic):
        return "const void*" if generic.startswith("const ") else "void*"
    return type_table.abi_type(concrete)


def _points_at_reals(generic: str) -> bool:
    return "*" in generic and any(word in _REALS for word in re.findall(r"\w+", generic))


def _kind(generic: str, concrete: str) -> str:
    if type_table.tensor_column(concrete):
        return "tensor"
    return "number" if type_table.scalar(concrete) else kernels.neutral_type(generic)


def _pairs_with(instance: Instance, first: Instance) -> bool:
    """Whether the first prototype's arguments can be passed, by position, to this one."""

    def kinds(of: Instance) -> list[str]:
        typed = [(a.generic_type, a.type) for a in of.passed]
        return [_kind(*types) for types in [(of.returns.generic_type, of.returns.type), *typed]]

    if kinds(instance) == kinds(first):
        return True
    if instance.column.cuda == first.column.cuda:
        raise instance.declaration.error(
            f"one C++ function cannot stand for this prototype and {first.declaration.name}"
        )
    return False  # reported with the other disagreements


def _case(instance: Instance, first: Instance, names: Sequence[str], settings: Settings) -> _Case:
    given = iter(zip(first.passed, names, strict=True))
    values = []
    for argument in instance.arguments:
        if argument.role is Role.STATE:
            values.append("nullptr")
            continue
        declared, name = next(given)
        c_type = type_table.abi_type(argument.type)
        if type_table.tensor_column(argument.type) or argument.generic in type_table.LISTS:
            name += ".get()"
        elif argument.enum and settings.includes and instance.kernel.plain:
            name = f"static_cast<int>({name})"
        elif _points_at_reals(declared.generic_type):
            name = f"static_cast<{c_type}>({name})"
        elif type_table.scalar(argument.type) and (
            declared.type != argument.type
            or type_table.without_const(declared.generic_type) in _REALS
        ):
            bare = type_table.without_const(c_type)
            name = f'th::api::Scalar({name}).as<{bare}>("{first.kernel.name}: {declared.name}")'
        values.append(name)
    call = f"::{instance.symbol}({', '.join(values)})"
    returns = instance.returns.type
    if type_table.tensor_column(returns):
        call = f"th::api::Tensor::adopt(const_cast<THTensor*>({call}))"
    elif (packed := type_table.packed_element(returns)) and type_table.scalar(returns):
        call = f"static_cast<double>({packed.cpp}({call}))"
    types = ", ".join(type_table.abi_type(a.type) for a in kernels.c_arguments(instance, settings))
    return _Case(instance, f"{type_table.abi_type(returns)} {instance.symbol}({types})", call)
