"""Gives [SHAPE] marks their meaning: which axes bind names, and which are computed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from thnn_codegen import type_table
from thnn_codegen.errors import CodegenError, quote
from thnn_codegen.expressions import Expression, MalformedError, names_in, parse_expression
from thnn_codegen.model import Argument, Role

ELLIPSIS = "..."
_KINDS = frozenset({"name", "number", "+", "-", "*", "/", "%"})


@dataclass(frozen=True, slots=True)
class Axis:
    text: str
    expression: Expression | None  # None for the ellipsis
    binds: bool  # a bare name, which takes the size of the first axis that carries it


@dataclass(frozen=True, slots=True)
class Shape:
    argument: Argument
    axes: tuple[Axis, ...]

    @property
    def sized(self) -> bool:
        """Whether the mark sizes the tensor. Otherwise the tensor is checked against it."""
        return self.argument.role in (Role.OUT, Role.BUFFER)


@dataclass(frozen=True, slots=True)
class Plan:
    shapes: tuple[Shape, ...]
    names: tuple[str, ...]  # what the inputs bind, in order


def plan(arguments: Sequence[Argument]) -> Plan:
    """Checks the marks of one kernel."""
    if all(argument.shape is None for argument in arguments):
        return Plan((), ())
    integers = {argument.name: _is_integer(argument.type) for argument in arguments}
    shapes = tuple(_read(a, integers) for a in arguments if a.shape is not None)
    inputs = [shape for shape in shapes if not shape.sized]
    names = dict.fromkeys(axis.text for shape in inputs for axis in shape.axes if axis.binds)
    # An absent tensor binds nothing, so only required ones can feed a computation.
    bound = {
        axis.text
        for shape in inputs
        for axis in shape.axes
        if not shape.argument.nullable and (axis.binds or axis.text == ELLIPSIS)
    }
    for shape in shapes:
        for axis in shape.axes:
            if shape.sized or (axis.expression and not axis.binds):
                for name in names_in(axis.expression) if axis.expression else [ELLIPSIS]:
                    if name not in bound and not integers.get(name):
                        raise _error(
                            shape.argument,
                            f"{quote(name)} is neither an axis of a required input "
                            "nor an integer parameter",
                        )
    return Plan(shapes, tuple(names))


def _is_integer(c_type: str) -> bool:
    scalar = type_table.scalar(type_table.concrete_type(c_type, type_table.COLUMNS["Float"]))
    return scalar is not None and scalar.kind == "int"


def _read(argument: Argument, integers: dict[str, bool]) -> Shape:
    texts = argument.shape or ()
    if not type_table.is_tensor(argument.type):
        raise _error(argument, "only a tensor has a shape")
    if texts.count(ELLIPSIS) > 1:
        raise _error(argument, "'...' may occur only once")
    if len(texts) > type_table.MAX_DIMS:
        raise _error(argument, f"a tensor has at most {type_table.MAX_DIMS} axes")
    axes = []
    for text in texts:
        if text == ELLIPSIS:
            axes.append(Axis(text, None, binds=False))
            continue
        try:
            expression = parse_expression(text, argument.position)
            _check_arithmetic(expression)
        except MalformedError as error:
            raise _error(argument, f"cannot read the axis {quote(text)}: {error}") from None
        binds = expression.kind == "name" and not integers.get(expression.text)
        axes.append(Axis(expression.text if binds else text, expression, binds))
    return Shape(argument, tuple(axes))


def _check_arithmetic(expression: Expression) -> None:
    if expression.kind not in _KINDS:
        raise MalformedError(f"{quote(expression.kind)} is not one of + - * / %")
    if expression.kind == "number" and int(expression.text) >= 2**63:
        raise MalformedError("the number does not fit in 64 bits")
    for operand in expression.operands:
        _check_arithmetic(operand)


def _error(argument: Argument, message: str) -> CodegenError:
    return CodegenError(f"[SHAPE] of {argument.name}: {message}", argument.position)
