"""Parses the C integer expressions of `#if` lines and shape marks."""

from __future__ import annotations

import re
from typing import NamedTuple

from thnn_codegen import limits
from thnn_codegen.errors import Position, quote


class Expression(NamedTuple):
    """`kind` is "number", "name", "defined", "call" or an operator over `operands`."""

    kind: str
    text: str = ""
    operands: tuple[Expression, ...] = ()


class MalformedError(Exception):
    """The text is not an integer expression."""


_TOKEN = re.compile(r"\w+|&&|\|\||[<>=!]=|<<|>>|\S", re.ASCII)
_NUMBER = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|0[0-7]{0,21}|[1-9][0-9]{0,18})[uUlL]{0,3}")
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS, 1) for op in ops.split()}


def parse_expression(text: str, position: Position, *, calls: bool = False) -> Expression:
    tokens: list[str] = []
    for match in _TOKEN.finditer(text):
        tokens.append(match[0])
        limits.EXPRESSION_TOKENS.check(len(tokens), position)
    parser = _Parser(tokens[::-1], position, calls)
    expression = parser.binary(1, 0)
    if parser.pending:
        raise MalformedError(f"unexpected {quote(parser.pending[-1])}")
    return expression


def names_in(expression: Expression) -> list[str]:
    if expression.kind == "name":
        return [expression.text]
    return [name for operand in expression.operands for name in names_in(operand)]


def spell(expression: Expression, context: int = 0) -> str:
    """The text of an expression, with the brackets that it needs at this level of precedence."""
    kind, text, operands = expression
    if kind == "call":
        return f"{text}({', '.join(map(spell, operands))})"
    if len(operands) < 2:
        return kind + spell(operands[0], len(_LEVELS) + 1) if operands else text
    level = _PRECEDENCE[kind]
    spelled = f"{spell(operands[0], level)} {kind} {spell(operands[1], level + 1)}"
    return f"({spelled})" if level < context else spelled


class _Parser:
    def __init__(self, pending: list[str], position: Position, calls: bool):
        self.pending = pending  # last token first
        self.position = position
        self.calls = calls

    def take(self) -> str:
        if not self.pending:
            raise MalformedError("it ends too soon")
        return self.pending.pop()

    def accept(self, token: str) -> bool:
        return bool(self.pending) and self.pending[-1] == token and bool(self.pending.pop())

    def close(self) -> None:
        if not self.accept(")"):
            raise MalformedError("a ')' is missing")

    def binary(self, lowest: int, depth: int) -> Expression:
        left = self.unary(depth)
        while self.pending and _PRECEDENCE.get(self.pending[-1], 0) >= lowest:
            operator = self.take()
            right = self.binary(_PRECEDENCE[operator] + 1, depth)
            left = Expression(operator, operands=(left, right))
        return left

    def unary(self, depth: int) -> Expression:
        limits.NESTING.check(depth, self.position)
        token = self.take()
        if token in ("!", "-", "+", "~"):
            return Expression(token, operands=(self.unary(depth + 1),))
        if token == "(":
            inner = self.binary(1, depth + 1)
            self.close()
            return inner
        if token == "defined":
            bracketed = self.accept("(")
            name = self.take()
            if bracketed:
                self.close()
            return Expression("defined", name)
        if number := _NUMBER.fullmatch(token):
            digits = number[1]
            octal = digits.startswith("0") and digits.isdigit()
            return Expression("number", str(int(digits, 8 if octal else 0)))
        if not _NAME.fullmatch(token):
            raise MalformedError(f"unexpected {quote(token)}")
        if not (self.calls and self.accept("(")):
            return Expression("name", token)
        operands = [self.binary(1, depth + 1)]
        while self.accept(","):
            operands.append(self.binary(1, depth + 1))
        self.close()
        return Expression("call", token, tuple(operands))
