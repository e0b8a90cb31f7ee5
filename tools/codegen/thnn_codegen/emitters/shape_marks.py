"""Writes the statements with which an entry point honours [SHAPE] marks; see th/shape_marks.h."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from thnn_codegen import shapes, type_table
from thnn_codegen.escaping import c_string
from thnn_codegen.expressions import Expression, names_in
from thnn_codegen.model import Argument

LOCALS = ("named_axes", "other_axes", "marked_shapes")

_FUNCTIONS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "remainder"}


def statements(arguments: Sequence[Argument], spelling: Mapping[str, str]) -> Iterator[str]:
    """Every check comes before the first resize, so that a refused call changes nothing."""
    plan = shapes.plan(arguments)
    if not plan.shapes:
        return
    writer = _Writer(plan, arguments, spelling)
    inputs = [shape for shape in plan.shapes if not shape.sized]
    outputs = [shape for shape in plan.shapes if shape.sized]
    if plan.names:
        axes = ", ".join(f'{{"{name}"}}' for name in plan.names)
        yield f"th::marks::NamedAxis named_axes[] = {{{axes}}};"
    if any(axis.expression is None for shape in inputs for axis in shape.axes):
        yield "th::marks::OtherAxes other_axes;"
    for shape in inputs:
        yield from writer.bind(shape)
    for shape in inputs:
        yield from writer.check(shape)
    if outputs:
        yield "const th::Shape marked_shapes[] = {"
        yield from (f"    {writer.compute(shape)}," for shape in outputs)
        yield "};"
    for index, shape in enumerate(outputs):
        yield f"th::marks::resize({writer.slot(shape)}, marked_shapes[{index}]);"


def _places(shape: shapes.Shape) -> Iterator[tuple[int, shapes.Axis]]:
    """Numbers the axes; those after an ellipsis count from the end."""
    after_ellipsis = False
    for index, axis in enumerate(shape.axes):
        yield index - len(shape.axes) * after_ellipsis, axis
        after_ellipsis = after_ellipsis or axis.expression is None


class _Writer:
    def __init__(
        self, plan: shapes.Plan, arguments: Sequence[Argument], spelling: Mapping[str, str]
    ):
        tensors = (argument for argument in arguments if type_table.tensor_column(argument.type))
        self._slots = {argument.name: f"slots[{i}]" for i, argument in enumerate(tensors)}
        self._axes = {name: f"named_axes[{index}]" for index, name in enumerate(plan.names)}
        self._spelling = spelling

    def slot(self, shape: shapes.Shape) -> str:
        return self._slots[shape.argument.name]

    def bind(self, shape: shapes.Shape) -> Iterator[str]:
        slot = self.slot(shape)
        count = sum(axis.expression is not None for axis in shape.axes)
        mark = c_string(f"[{', '.join(axis.text for axis in shape.axes)}]")
        more = "true" if count < len(shape.axes) else "false"
        yield f"th::marks::expect_rank({slot}, {count}, /*or_more=*/{more}, {mark});"
        for place, axis in _places(shape):
            if axis.expression is None:
                yield f"other_axes.bind({slot}, {place}, {count - place});"
            elif axis.binds:
                yield f"{self._axes[axis.text]}.bind({slot}, {place});"

    def check(self, shape: shapes.Shape) -> Iterator[str]:
        for place, axis in _places(shape):
            if axis.expression and not axis.binds:
                slot, formula = self.slot(shape), self._formula(axis, axis.expression)
                yield f"if ({slot}.tensor) th::marks::expect_size({slot}, {place}, {formula});"

    def compute(self, shape: shapes.Shape) -> str:
        axes = (
            self._formula(axis, axis.expression) if axis.expression else "other_axes"
            for axis in shape.axes
        )
        slot = self.slot(shape)
        return f"{slot}.tensor ? th::marks::shape_of({', '.join([slot, *axes])}) : th::Shape()"

    def _formula(self, axis: shapes.Axis, expression: Expression) -> str:
        sources = (self._axes[n] for n in dict.fromkeys(names_in(expression)) if n in self._axes)
        listed = ", ".join(f"&{source}" for source in sources)
        text = c_string(axis.text)
        return f"th::marks::Formula{{{self._value(expression)}, {text}, {{{listed}}}}}"

    def _value(self, expression: Expression) -> str:
        kind, text, operands = expression
        if kind == "name" and text in self._axes:
            return f"th::marks::Size({self._axes[text]}.size)"
        if kind in ("name", "number"):
            return f"th::marks::Size({self._spelling[text] if kind == 'name' else text})"
        values = ["th::marks::Size(0)"] * (2 - len(operands)) + list(map(self._value, operands))
        return f"th::marks::{_FUNCTIONS[kind]}({', '.join(values)})"
