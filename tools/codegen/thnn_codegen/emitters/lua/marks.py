"""Writes a kernel's marks as a Lua table, from which lua/thnn/nn/layer.lua derives a module."""

from __future__ import annotations

from collections.abc import Iterable

from thnn_codegen.conventions.kernels import Instance
from thnn_codegen.emitters.escaping import lua_literal, lua_string
from thnn_codegen.model import Argument, Meaning, Role, literals, shapes, type_table
from thnn_codegen.model.expressions import Expression, names_in

_DEFAULTS = {Meaning.INPLACE: "false", Meaning.TRAINING: "true", Meaning.SCALE: "1"}
_LOOSE = shapes.AxisKind.OPTIONAL, shapes.AxisKind.OTHERS


def table(instance: Instance, forward: Instance | None) -> str:
    head = _fields(name=instance.kernel.name, backward_of=instance.kernel.backward_of)
    axes = _axes(forward) if forward else {}
    plan = None if forward else shapes.plan(instance.arguments, instance.kernel.formulas)
    return _braces(
        head
        + [
            _braces(_parameter(argument, axes) + (_shape(argument, plan) if plan else []))
            for argument in instance.passed
        ]
        + ([f"axes = {_strings(plan.names)}"] if plan and plan.names else [])
    )


def _parameter(argument: Argument, axes: dict[str, tuple[str, int]]) -> list[str]:
    column = type_table.tensor_column(argument.type)
    fields = _fields(
        name=argument.name,
        element=column.element.name if column else "",
        role="" if argument.role is Role.READ else argument.role,
        sized=argument.role.is_sized,
        optional=argument.nullable,
        generator=type_table.without_const(argument.type) == "THGenerator*",
        saved=argument.saved,
        result=argument.result,
        meaning=argument.meaning or "",
        origin=argument.origin,
        incoming=bool(argument.gradient_of) and argument.is_incoming,
    )
    if argument.gradient_of:
        fields.append(f"gradient_of = {_strings(argument.gradient_of)}")
    if argument.origin in axes:
        tensor, axis = axes[argument.origin]
        fields += [f"size_of = {lua_string(tensor)}", f"axis = {axis}"]
    if value := _value(argument):
        fields.append(f"value = {value}")
    return fields


def _shape(argument: Argument, plan: shapes.Plan) -> list[str]:
    """For an input whose mark lists every axis: a function that gives its first shape."""
    *_, name = shapes.likes(argument.name, plan.written)
    shape = plan.written.get(name)
    if not shape or shape.sized or argument.role.is_sized:
        return []
    forms = [shape.forms[0], *shape.otherwise[:1]]
    axes = [axis for form in forms for axis in form.axes]
    if any(form.like or form.at for form in forms) or any(axis.kind in _LOOSE for axis in axes):
        return []
    text, *otherwise = (_braces([_size(axis.value) for axis in form.axes]) for form in forms)
    used = [axis.value for axis in axes]
    if shape.condition and otherwise:
        text = f"{_size(shape.condition)} ~= 0 and {text} or {otherwise[0]}"
        used.append(shape.condition)
    names = dict.fromkeys(name for expression in used for name in names_in(expression))
    return [f"shape = function(size) return {text} end", f"shaped_by = {_strings(names)}"]


def _size(expression: Expression) -> str:
    kind, text, operands = expression
    if not operands:
        return text if kind == "number" else f"size({lua_string(text)})"
    values = ["0"] * (2 - len(operands)) + list(map(_size, operands))
    if kind == "call":
        return f"math.{text}({', '.join(values)})"
    return f"{'math.floor' if kind == '/' else ''}({values[0]} {kind} {values[1]})"


def _value(argument: Argument) -> str:
    """The constant that a number equals or defaults to, as a bool if it is one."""
    default = literals.default_of(argument)
    if default is not None and not argument.origin:
        return lua_literal(default)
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
        for places in range(len(form.axes)), range(-1, -1 - len(form.axes), -1):
            for place in places:
                if (axis := form.axes[place]).kind in _LOOSE:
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


def _strings(names: Iterable[str]) -> str:
    return _braces(list(map(lua_string, names)))


def _braces(items: list[str]) -> str:
    return "{ " + ", ".join(items) + " }"
