"""Writes the function with which a kernel honours its [SHAPE] marks; see th/shape_marks.h."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from thnn_codegen.emitters.escaping import c_string
from thnn_codegen.model import Argument, shapes, type_table
from thnn_codegen.model.expressions import Expression, spell
from thnn_codegen.model.shapes import AxisKind, Form, FormKind, Shape

_WORDS = {
    "<": "be less than",
    "<=": "be at most",
    ">": "be greater than",
    ">=": "be at least",
    "==": "be",
    "!=": "not be",
}
_AGAINST_ZERO = {">": "be positive", ">=": "not be negative"}

Step = Callable[[Shape, Form], Iterator[str]]


class Function(NamedTuple):
    """It takes the slots, room for each planned shape, and `integers` with an underscore added.

    If it `derives`, it also takes room for the sizes of the axes that were asked for.
    """

    integers: tuple[str, ...]
    statements: tuple[str, ...]
    derives: bool


def function(plan: shapes.Plan, arguments: Sequence[Argument], axes: Sequence[str]) -> Function:
    """Binds the names, then checks the formulas and the inputs, then plans the results."""
    writer = _Writer(plan, arguments)
    every = plan.inputs + plan.outputs
    lines = [line for shape in every for line in writer.each_form(shape, writer.bind, first=True)]
    for step, group in (
        (writer.require, every),
        (writer.expect, plan.inputs),
        (writer.plan, plan.outputs),
    ):
        lines += [line for shape in group for line in writer.each_form(shape, step)]
    lines += [f"derived[{i}] = sizes.of({plan.names.index(n)}).value;" for i, n in enumerate(axes)]
    return Function(tuple(writer.integers), (*writer.declarations(lines), *lines), bool(axes))


def _block(opening: str, lines: Sequence[str], otherwise: Sequence[str] = ()) -> list[str]:
    def indented(block: Sequence[str]) -> list[str]:
        return [f"  {line}" for line in block]

    rest = ["} else {", *indented(otherwise)] if otherwise else []
    return [f"if ({opening}) {{", *indented(lines), *rest, "}"] if lines or otherwise else []


def _mask(*forms: Form) -> str:
    return hex(sum(1 << rank for form in forms for rank in form.ranks))


def _ranks_text(forms: Sequence[Form]) -> str:
    def text(ranks: range) -> str:
        if ranks[-1] == type_table.MAX_DIMS and len(ranks) > 1:
            return f"at least {ranks[0]}"
        return f"{ranks[0]} to {ranks[-1]}" if len(ranks) > 2 else " or ".join(map(str, ranks))

    listed = " or ".join(map(text, sorted((form.ranks for form in forms), key=min)))
    return f"{listed} dimension" + "s" * (listed.rpartition(" ")[2] != "1")


class _Writer:
    def __init__(self, plan: shapes.Plan, arguments: Sequence[Argument]):
        tensors = filter(shapes.has_slot, arguments)
        self._slots = {argument.name: f"slots[{i}]" for i, argument in enumerate(tensors)}
        self._plan = plan
        self.integers: dict[str, None] = {}
        self._tables: dict[tuple[shapes.Axis, ...], str] = {}
        self._required: set[Expression] = set()  # on every path

    def declarations(self, lines: Sequence[str]) -> list[str]:
        found = [
            f"static constexpr Axis {table}[] = {{{', '.join(map(self._axis, axes))}}};"
            for axes, table in self._tables.items()
        ]
        if any("sizes." in line for line in lines):
            names = ", ".join(f'{{"{name}"}}' for name in self._plan.names)
            found += [f"Name named[] = {{{names}}};"] if names else []
            found.append(
                f"Sizes sizes({'named' if names else 'nullptr'}, {len(self._plan.names)});"
            )
        return found

    def each_form(self, shape: Shape, step: Step, *, first: bool = False) -> list[str]:
        """What `step` writes for each form, under the tests that choose that form.

        The first pass also checks that a form can be chosen.
        """
        slot = self._slots[shape.argument.name]

        def choose(forms: Sequence[Form]) -> list[str]:
            lines = list(step(shape, forms[-1])) if forms else []
            for form in reversed(forms[:-1]):
                lines = _block(f"has_rank({slot}, {_mask(form)})", list(step(shape, form)), lines)
            ranks = sum(len(form.ranks) for form in forms)
            if first and not shape.sized and 0 < ranks <= type_table.MAX_DIMS:
                mark = " or ".join(f"[{form.text}]" for form in forms)
                wanted = c_string(f"{mark} with {_ranks_text(forms)}")
                lines.insert(0, f"expect_rank({slot}, {_mask(*forms)}, {wanted});")
            return lines

        lines = choose(shape.forms)
        if shape.condition:
            value = self._size(shape.condition)
            lines = _block(f"{value}.value", lines, choose(shape.otherwise))
            if first and shape.condition.operands:  # an overflow equals nothing, even itself
                text = c_string(spell(shape.condition))
                lines.insert(0, f'sizes.require({value} == {value}, {{{text}, "be", "", ""}});')
        return _block(f"{slot}.tensor", lines) if shape.argument.nullable else lines

    def bind(self, shape: Shape, form: Form) -> Iterator[str]:
        if form.bound and not shape.sized:
            yield f"sizes.bind({self._slots[shape.argument.name]}, {self._form(form)});"

    def require(self, shape: Shape, form: Form) -> Iterator[str]:
        for comparison in (r for r in form.requirements if r not in self._required):
            relation, complaint, (left, right) = comparison
            words = _AGAINST_ZERO.get(relation) if right.text == "0" else None
            texts = spell(left), words or _WORDS[relation], "" if words else spell(right), complaint
            listed = ", ".join(map(c_string, texts))
            yield f"sizes.require({self._size(comparison)}, {{{listed}}});"
        if not (shape.condition or shape.argument.nullable or len(shape.forms) > 1):
            self._required.update(form.requirements)

    def expect(self, shape: Shape, form: Form) -> Iterator[str]:
        slot = self._slots[shape.argument.name]
        if form.kind is FormKind.LIKE:
            yield f"expect_like({slot}, {self._slots[form.like]});"
        elif form.kind is FormKind.ELEMENTS:
            yield f"sizes.expect_elements({slot}, {self._computed(form)});"
        else:
            yield f"sizes.expect({slot}, {self._computed(form)});"

    def plan(self, shape: Shape, form: Form) -> Iterator[str]:
        target = f"{self._slots[shape.argument.name]}, planned[{self._plan.outputs.index(shape)}]"
        if form.kind is FormKind.LIKE:
            yield f"plan_like({target}, {self._slots[form.like]});"
        elif form.kind is FormKind.ELEMENTS:
            yield f"sizes.plan_elements({target}, {self._computed(form)});"
        elif form.kind is FormKind.AXES:
            yield f"sizes.plan({target}, {self._computed(form)});"

    def _axis(self, axis: shapes.Axis) -> str:
        is_named = axis.kind in (AxisKind.NAMED, AxisKind.OPTIONAL)
        index = self._plan.names.index(axis.value.text) if is_named else 0
        return f"{{Axis::k{axis.kind.title()}, {index}, {c_string(axis.text)}}}"

    def _form(self, form: Form) -> str:
        if not form.axes:
            return "Form{}"
        table = self._tables.setdefault(form.axes, f"forms{len(self._tables)}")
        at = f', "{form.at}", {self._size(Expression("name", form.at))}.value' if form.at else ""
        return f"Form{{{table}, {len(form.axes)}{at}}}"

    def _computed(self, form: Form) -> str:
        sizes = (self._size(axis.value) for axis in form.axes if not axis.binds)
        return f"{self._form(form)}, {{{', '.join(sizes)}}}"

    def _size(self, expression: Expression) -> str:
        kind, text, operands = expression
        if kind == "name" and text in self._plan.names:
            return f"sizes.of({self._plan.names.index(text)})"
        if kind == "name" and text in self._slots and text not in self._plan.integers:
            return f"Size({self._slots[text]}.tensor != nullptr)"
        if kind == "name":
            self.integers[text] = None
            return f"{text}_"
        if kind == "number":
            return f"Size({text})"
        left, right = ["Size(0)"] * (2 - len(operands)) + list(map(self._size, operands))
        return f"Size::{text}({left}, {right})" if kind == "call" else f"({left} {kind} {right})"
