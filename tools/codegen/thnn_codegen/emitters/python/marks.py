"""Writes what the runtime's Python side reads of a kernel's marks, as JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from thnn_codegen.emitters import escaping
from thnn_codegen.model import Argument, Kernel, shapes
from thnn_codegen.model.expressions import Expression, spell


def as_json(kernel: Kernel, arguments: Sequence[Argument], backward: Sequence[str]) -> str:
    """`backward` names the kernels that are marked as this one's."""
    plan = shapes.plan(arguments, kernel.formulas)
    writer = _Writer(arguments, plan)
    marks = _present(
        backward_of=kernel.backward_of and escaping.identifier(kernel.backward_of, "python"),
        backward=[escaping.identifier(name, "python") for name in backward],
        parameters=[writer.parameter(argument) for argument in arguments],
        inputs=list(map(writer.shape, plan.inputs)),
        outputs=list(map(writer.shape, plan.outputs)),
    )
    return json.dumps(marks, separators=(",", ":"))


def _present(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value or value == 0}


class _Writer:
    def __init__(self, arguments: Sequence[Argument], plan: shapes.Plan):
        declared = [argument.name for argument in arguments]
        self._names: Mapping[str, str] = dict(
            zip(declared, escaping.identifiers(declared, "python"), strict=True)
        )
        self._integers = {a.name for a in arguments if shapes.is_integer(a.type)}
        self._axes = {*plan.names, shapes.ELLIPSIS}

    def parameter(self, argument: Argument) -> dict[str, Any]:
        found = _present(
            gradient_of=[escaping.identifier(name, "python") for name in argument.gradient_of],
            origin=argument.origin and escaping.identifier(argument.origin, "python"),
            meaning=argument.meaning,
        )
        return found if argument.shape is None else found | {"shape": ", ".join(argument.shape)}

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
            requirements=[[spell(r), *self._value(r)] for r in form.requirements],
        ) | {"text": form.text}

    def _value(self, expression: Expression) -> Any:
        kind, text, operands = expression
        if kind == "number":
            return int(text)
        if kind != "name":
            return [
                text if kind == "call" else kind,
                *[0] * (2 - len(operands)),
                *map(self._value, operands),
            ]
        if text in self._axes:
            return text
        return self._names[text] if text in self._integers else ["present", self._names[text]]
