"""Writes a kernel's marks as a Lua table, from which lua/thnn/layer.lua derives a module."""

from __future__ import annotations

from thnn_codegen.conventions.kernels import Instance
from thnn_codegen.emitters.escaping import lua_string
from thnn_codegen.model import Argument, Meaning, Role, shapes, type_table

_DEFAULTS = {Meaning.INPLACE: "false", Meaning.TRAINING: "true", Meaning.SCALE: "1"}


def table(instance: Instance, forward: Instance | None) -> str:
    head = _fields(name=instance.kernel.name, backward_of=instance.kernel.backward_of)
    axes = _axes(forward) if forward else {}
    return _braces(head + [_parameter(argument, axes) for argument in instance.passed])


def _parameter(argument: Argument, axes: dict[str, tuple[str, int]]) -> str:
    column = type_table.tensor_column(argument.type)
    fields = _fields(
        name=argument.name,
        element=column.element.name if column else "",
        role="" if argument.role is Role.READ else argument.role,
        sized=argument.role.is_sized,
        optional=argument.nullable,
        saved=argument.saved,
        result=argument.result,
        meaning=argument.meaning or "",
        origin=argument.origin,
        incoming=bool(argument.gradient_of) and argument.is_incoming,
    )
    if argument.gradient_of:
        fields.append(f"gradient_of = {_braces(list(map(lua_string, argument.gradient_of)))}")
    if argument.origin in axes:
        tensor, axis = axes[argument.origin]
        fields += [f"size_of = {lua_string(tensor)}", f"axis = {axis}"]
    if value := _value(argument):
        fields.append(f"value = {value}")
    return _braces(fields)


def _value(argument: Argument) -> str:
    """The constant that a number equals or defaults to, as a bool if it is one."""
    text = argument.origin or (_DEFAULTS[argument.meaning] if argument.meaning else "")
    text = {"false": "0", "true": "1"}.get(text, text)
    if not text.removeprefix("-").isdecimal() or not (scalar := type_table.scalar(argument.type)):
        return ""
    return str(bool(text.strip("-0"))).lower() if scalar.kind == "bool" else text


def _axes(forward: Instance) -> dict[str, tuple[str, int]]:
    """The named axes that have one place in an input: from 0, or else from -1 at the end."""
    found: dict[str, tuple[str, int]] = {}
    for shape in shapes.plan(forward.arguments, forward.kernel.formulas).inputs:
        form, *others = shape.all_forms
        if others or form.at or form.kind is not shapes.FormKind.AXES or shape.argument.nullable:
            continue
        loose = (shapes.AxisKind.OPTIONAL, shapes.AxisKind.OTHERS)
        for places in range(len(form.axes)), range(-1, -1 - len(form.axes), -1):
            for place in places:
                if (axis := form.axes[place]).kind in loose:
                    break
                if axis.binds:
                    found.setdefault(axis.value.text, (shape.argument.name, place))
    return found


def _fields(**values: str | bool) -> list[str]:
    return [
        f"{key} = {lua_string(value) if isinstance(value, str) else 'true'}"
        for key, value in values.items()
        if value
    ]


def _braces(items: list[str]) -> str:
    return "{ " + ", ".join(items) + " }"
