"""Writes what the runtime's Python side reads of a kernel's marks, as JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from thnn_codegen.conventions.kernels import Instance
from thnn_codegen.emitters import escaping
from thnn_codegen.errors import CodegenError
from thnn_codegen.model import Argument, Enum, literals, shapes
from thnn_codegen.model.expressions import Expression, spell


def as_json(instance: Instance, forward: Instance | None, backward: Sequence[str]) -> str:
    """`backward` names the kernels that are marked as this one's."""
    kernel = instance.kernel
    plan = shapes.plan(instance.arguments, kernel.formulas)
    writer = _Writer(plan, python_names(instance))
    forward_names = python_names(forward) if forward else {}
    marks = _present(
        backward_of=kernel.backward_of and escaping.identifier(kernel.backward_of, "python"),
        backward=[escaping.identifier(name, "python") for name in backward],
        autocast=kernel.autocast or None,
        independent=_independent(forward or instance),
        parameters=[_parameter(argument, forward_names) for argument in instance.arguments],
        inputs=list(map(writer.shape, plan.inputs)),
        outputs=list(map(writer.shape, plan.outputs)),
    )
    return json.dumps(marks, separators=(",", ":"))


def _independent(instance: Instance) -> str | bool:
    """The axis, or True where all the tensors have one shape."""
    axis = instance.kernel.independent
    return axis and (
        shapes.plan(instance.arguments, instance.kernel.formulas).has_only_likes or axis
    )


def _present(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value or value == 0}


def python_names(instance: Instance) -> dict[str, str]:
    declared = [argument.name for argument in instance.arguments]
    return dict(zip(declared, escaping.identifiers(declared, "python"), strict=True))


def python_enum(enum: Enum) -> tuple[str, dict[str, int]]:
    names = [name for name, _ in enum.members]
    if (
        enum.name in ("ops", "TensorMethods", "int", "float", "bool", "tuple")
        or enum.name[0] == "_"
    ):
        raise CodegenError(f"a Python module cannot have an enum named {enum.name}")
    for name in (name for name in names if re.fullmatch(r"mro|__.*|_.*_", name)):
        raise CodegenError(f"{enum.name}: Python's enums cannot have a member named {name}")
    spelled = zip(escaping.identifiers(names, "python"), enum.members, strict=True)
    return escaping.identifier(enum.name, "python"), {name: value for name, (_, value) in spelled}


def _parameter(argument: Argument, forward_names: Mapping[str, str]) -> dict[str, Any]:
    """An origin that is no forward parameter is an axis or a constant, and stays as written."""
    found = _present(
        gradient_of=[forward_names.get(name, name) for name in argument.gradient_of],
        origin=forward_names.get(argument.origin, argument.origin),
        meaning=argument.meaning,
        strided=argument.strided or None,
        enum=argument.enum and python_enum(argument.enum)[0],
    )
    if (default := literals.default_of(argument)) is not None:
        found["default"] = default
    return found if argument.shape is None else found | {"shape": ", ".join(argument.shape)}


class _Writer:
    def __init__(self, plan: shapes.Plan, names: Mapping[str, str]):
        self._plan = plan
        self._names = names

    def shape(self, shape: shapes.Shape) -> dict[str, Any]:
        return _present(
            name=self._names[shape.argument.name],
            condition=shape.condition and self._value(shape.condition),
            forms=list(map(self._form, shape.forms)),
            otherwise=list(map(self._form, shape.otherwise)),
        )

    def _form(self, form: shapes.Form) -> dict[str, Any]:
        return _present(
            kind=form.kind,
            ranks=[form.ranks.start, form.ranks.stop],
            axes=[[axis.kind, self._value(axis.value)] for axis in form.axes],
            like=self._names.get(form.like),
            at=self._names.get(form.at),
            requirements=[[spell(r), r.text, *self._value(r)] for r in form.requirements],
        ) | {"text": form.text}

    def _value(self, expression: Expression) -> Any:
        kind, text, operands = expression
        if kind == "number":
            return int(text)
        if kind != "name":
            values = [0] * (2 - len(operands)) + list(map(self._value, operands))
            return [text if kind == "call" else kind, *values]
        if text in self._plan.names or text == shapes.ELLIPSIS:
            return text
        return self._names[text] if text in self._plan.integers else ["present", self._names[text]]
