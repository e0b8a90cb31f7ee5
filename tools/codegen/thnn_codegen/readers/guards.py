"""Follows the preprocessor's conditionals, for all columns at once."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from thnn_codegen import limits
from thnn_codegen.errors import CodegenError, Position
from thnn_codegen.model.expressions import Expression, MalformedError, parse_expression
from thnn_codegen.model.type_table import COLUMNS

ALL_COLUMNS = frozenset(COLUMNS)

_DIRECTIVE = re.compile(r"\s*#\s*(\w*)(.*)", re.DOTALL)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|//.*", re.DOTALL)
_DEFINITION = re.compile(r"(\w*)(.*)", re.DOTALL)
_TYPE_MACRO = re.compile(r"TH(C?)[A-Z]?_REAL_IS_(\w+)")
_OPAQUE = Expression("opaque")  # text that is not an integer expression
_ONE = Expression("number", "1")


def _divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else 0


_BINARY: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "<<": lambda a, b: a << (b & 63),
    ">>": lambda a, b: a >> (b & 63),
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda a, b: a - _divide(a, b) * b,
}
_UNARY: dict[str, Callable[[int], int]] = {
    "!": operator.not_,
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
}


@dataclass(frozen=True, slots=True)
class Verdict:
    """The columns for which a condition holds."""

    certain: frozenset[str] = ALL_COLUMNS
    possible: frozenset[str] = ALL_COLUMNS  # includes those that hang on an unknown macro

    def __and__(self, other: Verdict) -> Verdict:
        return Verdict(self.certain & other.certain, self.possible & other.possible)

    def __invert__(self) -> Verdict:
        return Verdict(ALL_COLUMNS - self.possible, ALL_COLUMNS - self.certain)


@dataclass(slots=True)
class _Frame:
    position: Position
    text: str  # the condition of the current branch, earlier branches negated
    active: Verdict
    rest: Verdict  # where no branch so far was taken
    rest_text: str
    unknown: set[str] = field(default_factory=set)
    branches: int = 0
    has_else: bool = False


class Guards:
    """Feed it every directive in order, and ask it about the text in between.

    A macro that neither the file nor `defines` mentions is undefined if `closed`, as for a
    compiler. Otherwise it is unknown, and the condition is left to the compiler.
    """

    def __init__(self, *, closed: bool, defines: Mapping[str, str] | None = None):
        self._closed = closed
        self._frames: list[_Frame] = []
        self._macros: dict[str, dict[str, Expression | None]] = {name: {} for name in COLUMNS}
        self._steps = 0
        self._position = Position("--define")
        self._unknown: set[str] = set()
        self._just_tested = ""  # the macro of an `#ifndef` that nothing has followed yet
        for name, value in (defines or {}).items():
            self._define(name, self._parse(value))

    @property
    def verdict(self) -> Verdict:
        return self._frames[-1].active if self._frames else Verdict()

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(frame.text for frame in self._frames if frame.text)

    @property
    def unknown_macros(self) -> tuple[str, ...]:
        """The macros that the enclosing conditions test and nothing defines."""
        return tuple(sorted({name for frame in self._frames for name in frame.unknown}))

    @property
    def commented_out(self) -> bool:
        return any(frame.text == "0" for frame in self._frames)

    def feed(self, line: str, position: Position) -> None:
        match = _DIRECTIVE.match(_COMMENT.sub(" ", line.replace("\\\n", " ")))
        if not match:
            return
        keyword, text = match[1], match[2].strip()
        self._position = position
        self._steps += len(COLUMNS)
        limits.CONDITION_STEPS.check(self._steps, position)
        tested, self._just_tested = self._just_tested, ""
        if keyword in ("if", "ifdef", "ifndef"):
            limits.NESTING.check(len(self._frames) + 1, position)
            self._frames.append(_Frame(position, "", self.verdict, self.verdict, ""))
            self._branch(keyword[2:], text)
            self._just_tested = text if keyword == "ifndef" else ""
        elif keyword in ("elif", "elifdef", "elifndef", "else", "endif"):
            self._continue(keyword, text)
        elif keyword in ("define", "undef") and (parts := _DEFINITION.match(text)):
            name, body = parts.groups()
            if keyword == "define" and tested and name == tested and self._take_boilerplate(name):
                return
            value = _OPAQUE if body.startswith("(") or len(body) > 256 else self._parse(body)
            self._define(name, value if keyword == "define" else None)

    def finish(self) -> None:
        if self._frames:
            raise CodegenError("this #if has no #endif", self._frames[-1].position)

    def test(self, condition: str, position: Position) -> Verdict:
        self._position = position
        expression = self._parse(condition)
        around = sum(len(frame.rest_text) for frame in self._frames)
        limits.CONDITION_LENGTH.check(around + len(condition), position)
        values = {column: self._value(expression, column, 0) for column in COLUMNS}
        return Verdict(
            frozenset(column for column, value in values.items() if value),
            frozenset(column for column, value in values.items() if value != 0),
        )

    def _continue(self, keyword: str, text: str) -> None:
        if not self._frames:
            raise CodegenError(f"#{keyword} without #if", self._position)
        frame = self._frames[-1]
        if keyword == "endif":
            self._frames.pop()
        elif frame.has_else:
            raise CodegenError(f"#{keyword} after #else", self._position)
        elif keyword == "else":
            frame.active, frame.text, frame.has_else = frame.rest, frame.rest_text, True
        else:
            self._branch(keyword[4:], text)

    def _branch(self, form: str, text: str) -> None:
        if not text:
            raise CodegenError("this directive needs a condition", self._position)
        text = " ".join(text.split())
        text = {"": text, "def": f"defined({text})", "ndef": f"!defined({text})"}[form]
        frame = self._frames[-1]
        frame.branches += 1
        limits.BRANCHES.check(frame.branches, self._position)
        self._unknown = frame.unknown
        holds = self.test(text, self._position)
        frame.active, frame.rest = frame.rest & holds, frame.rest & ~holds
        earlier = f"{frame.rest_text} && " if frame.rest_text else ""
        frame.text = f"{earlier}({text})" if earlier else text
        frame.rest_text = f"{earlier}!({text})"

    def _take_boilerplate(self, name: str) -> bool:
        """Handles `#ifndef X` `#define X`. True if X marks a generic file, whose body is #else."""
        frame = self._frames[-1]
        outer = self._frames[-2].active if len(self._frames) > 1 else Verdict()
        nowhere = ~Verdict()
        generic = name.endswith("GENERIC_FILE")
        if generic or name in frame.unknown:
            frame.active, frame.rest = (nowhere, outer) if generic else (outer, nowhere)
            frame.text = frame.rest_text = ""
            frame.unknown.clear()
        return generic

    def _define(self, name: str, value: Expression | None) -> None:
        verdict = self.verdict
        for column in verdict.possible:
            self._macros[column][name] = value if column in verdict.certain else _OPAQUE

    def _parse(self, text: str) -> Expression:
        try:
            return parse_expression(text, self._position) if text.strip() else _ONE
        except MalformedError:
            return _OPAQUE

    def _lookup(self, name: str, column: str) -> Expression | None:
        """The body of a macro, or None if it is undefined."""
        if name in self._macros[column]:
            return self._macros[column][name]
        if name in ("true", "false"):
            return _ONE if name == "true" else None
        if macro := _TYPE_MACRO.fullmatch(name):
            cuda = COLUMNS[column].cuda
            # One header may serve both backends, so there TH_REAL_IS_* holds on CUDA too.
            backend = cuda if macro[1] else self._closed or not cuda
            return _ONE if backend and macro[2] == COLUMNS[column].element.name.upper() else None
        if name in ("TH_GENERIC_FILE", "THC_GENERIC_FILE"):
            return _ONE if COLUMNS[column].cuda == name.startswith("THC") else None
        if name == "__cplusplus" or (name == "CUDA_HALF_TENSOR" and self._closed):
            return _ONE
        if len(self._unknown) < 4:  # enough for a message
            self._unknown.add(name)
        return None if self._closed else _OPAQUE

    def _value(self, expression: Expression, column: str, depth: int) -> int | None:
        """None stands for a value that only the compiler knows."""
        self._steps += 1
        limits.CONDITION_STEPS.check(self._steps, self._position)
        limits.NESTING.check(depth, self._position)
        kind, text, operands = expression
        if kind == "number":
            return int(text)
        if kind == "opaque":
            return None
        if kind in ("name", "defined"):
            body = self._lookup(text, column)
            if body is None or body == expression:
                return int(body is not None and kind == "defined")
            if kind == "name":
                return self._value(body, column, depth + 1)
            return None if body is _OPAQUE and text not in self._macros[column] else 1
        left = self._value(operands[0], column, depth + 1)
        if len(operands) == 1:
            return None if left is None else int(_UNARY[kind](left))
        right = self._value(operands[1], column, depth + 1)
        if kind == "||" and (left or right):
            return 1
        if kind == "&&" and 0 in (left, right):
            return 0
        if left is None or right is None:
            return None
        if kind in ("||", "&&"):
            return int(kind == "&&")
        return (_BINARY[kind](left, right) + 2**63) % 2**64 - 2**63
