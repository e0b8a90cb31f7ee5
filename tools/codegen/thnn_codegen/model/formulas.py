"""The arithmetic of shape marks, and the formulas that a header defines for it."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from thnn_codegen import limits
from thnn_codegen.errors import CodegenError, Position, quote
from thnn_codegen.model.expressions import Expression, MalformedError, names_in, parse_expression

_ARITHMETIC = frozenset({"name", "number", "+", "-", "*", "/", "%"})
_RELATIONS = ("<", "<=", ">", ">=", "==", "!=")
_BUILT_IN = ("min", "max")
_NOWHERE = Position("")  # results are shared, so whoever asks gives an error its position


class Value(NamedTuple):
    """An expression with its formulas written out, and the comparisons that they require."""

    expression: Expression
    requirements: tuple[Expression, ...] = ()  # the `text` of each is its complaint, if any


class Formula(NamedTuple):
    text: str
    parameters: tuple[str, ...]
    value: Value


Formulas = Mapping[str, Formula]


def split_commas(text: str) -> tuple[str, ...]:
    """Splits at the commas that no round brackets enclose. No text has no pieces."""
    pieces, depth, start = [], 0, 0
    for match in re.finditer("[(),]", text):
        depth += {"(": 1, ")": -1}.get(match[0], 0)
        if match[0] == "," and depth == 0:
            pieces.append(text[start : match.start()])
            start = match.end()
    return tuple(piece.strip() for piece in (*pieces, text[start:])) if text else ()


@functools.cache
def read_value(text: str, definitions: tuple[str, ...]) -> Value:
    """Reads an expression that may use the formulas with these definitions."""
    return _value(text, _defined(definitions))


def define(text: str, formulas: Formulas, position: Position) -> tuple[str, Formula]:
    """Reads `name(a, b) = value where comparison: complaint, ...`, given the earlier formulas."""
    try:
        return _define(text, formulas)
    except MalformedError as error:
        raise CodegenError(f"cannot read the formula {quote(text)}: {error}", position) from None
    except CodegenError as error:
        raise CodegenError(error.message, position) from None


def used_by(text: str, formulas: Formulas) -> tuple[str, ...]:
    """The definitions that `text` needs, each ahead of those that use it."""
    needed, found = set(_called(text)), []
    for name in reversed(list(formulas)) if needed else ():
        if name in needed:
            needed.update(_called(formulas[name].text))
            found.append(formulas[name].text)
    return tuple(reversed(found))


@functools.cache
def _defined(definitions: tuple[str, ...]) -> Formulas:
    formulas: dict[str, Formula] = {}
    for text in definitions:
        formulas.update([define(text, formulas, _NOWHERE)])
    return formulas


def _value(text: str, formulas: Formulas) -> Value:
    return _expand(parse_expression(text, _NOWHERE, calls=True), formulas)


def _called(text: str) -> list[str]:
    return re.findall(r"\b(\w+)\s*\(", text)


def _define(text: str, formulas: Formulas) -> tuple[str, Formula]:
    limits.FORMULAS.check(len(formulas) + 1, _NOWHERE)
    head, _, body = text.partition("=")
    kind, name, operands = parse_expression(head, _NOWHERE, calls=True)
    parameters = tuple(dict.fromkeys(item.text for item in operands if item.kind == "name"))
    if kind != "call" or len(parameters) < len(operands):
        raise MalformedError("it starts with a name and its parameters, as in half(n) =")
    if name in formulas or name in _BUILT_IN:
        raise MalformedError(f"{name} is already defined")
    result, *clauses = re.split(r"\bwhere\b(?=.)", body, maxsplit=1)
    required: list[Expression] = []
    for clause in split_commas("".join(clauses)):
        condition, _, complaint = clause.partition(":")
        comparison = parse_expression(condition, _NOWHERE, calls=True)
        if comparison.kind not in _RELATIONS:
            raise MalformedError(f"{quote(clause)} is no comparison")
        left, right = (_expand(side, formulas) for side in comparison.operands)
        sides = left.expression, right.expression
        own = Expression(comparison.kind, complaint.strip(), sides)
        required += [*left.requirements, *right.requirements, own]
    value = _value(result, formulas)
    value = _checked(value.expression, [*required, *value.requirements])
    for expression in (value.expression, *value.requirements):
        if strangers := [other for other in names_in(expression) if other not in parameters]:
            raise MalformedError(f"{quote(strangers[0])} is not one of its parameters")
    return name, Formula(text, parameters, value)


def _expand(expression: Expression, formulas: Formulas) -> Value:
    kind, text, operands = expression
    if kind not in _ARITHMETIC and kind != "call":
        raise MalformedError(f"{quote(kind)} is not one of + - * / %")
    if kind == "number" and int(text) >= 2**63:
        raise MalformedError("the number does not fit in 64 bits")
    values = [_expand(operand, formulas) for operand in operands]
    operands = tuple(value.expression for value in values)
    required = [requirement for value in values for requirement in value.requirements]
    if kind == "call":
        if text not in formulas and text not in _BUILT_IN:
            raise MalformedError(f"no [FORMULA] defines {text}")
        count = len(formulas[text].parameters) if text in formulas else 2
        if len(operands) != count:
            raise MalformedError(f"{text} takes {count} arguments, not {len(operands)}")
    if kind != "call" or text in _BUILT_IN:
        return _checked(Expression(kind, text, operands), required)
    given = dict(zip(formulas[text].parameters, operands, strict=True))
    body, requirements = formulas[text].value
    required += [_substitute(requirement, given) for requirement in requirements]
    return _checked(_substitute(body, given), required)


def _substitute(expression: Expression, given: Mapping[str, Expression]) -> Expression:
    if expression.kind == "name":
        return given[expression.text]
    return expression._replace(operands=tuple(_substitute(x, given) for x in expression.operands))


def _checked(expression: Expression, required: Sequence[Expression]) -> Value:
    """Formulas that call each other could grow exponentially."""
    limits.EXPRESSION_TOKENS.check(len(required), _NOWHERE)
    for tree in (expression, *required):
        for count, _ in enumerate(_nodes(tree), 1):
            limits.EXPRESSION_TOKENS.check(count, _NOWHERE)
    return Value(expression, tuple(dict.fromkeys(required)))


def _nodes(expression: Expression) -> Iterator[Expression]:
    pending = [expression]
    while pending:
        pending += (node := pending.pop()).operands
        yield node
