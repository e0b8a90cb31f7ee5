"""The table of marks: where each stands, what text it takes, and what it does to a parameter."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

from thnn_codegen.errors import CodegenError, Diagnostics, Position, quote
from thnn_codegen.model import Argument, Meaning, Role, formulas, shapes, type_table


class Place(StrEnum):
    PARAMETER = "in the comment of a parameter"
    FUNCTION = "in the comment directly above a prototype"
    HEADER = "at the start of a comment of its own"


class Target(NamedTuple):
    """The parameters that can carry a mark."""

    what: str
    accepts: Callable[[str], bool]  # given the type


_TENSOR_LIST = type_table.LISTS[type_table.TENSOR_LIST]
_POINTER = Target("a pointer", lambda c_type: "*" in c_type)
_WRITABLE = Target("a tensor that is not const", lambda t: "*" in t and not t.startswith("const "))
_TENSOR = Target("a tensor", type_table.is_tensor)
_ANY = Target("a parameter", lambda c_type: True)
_NUMBER = Target("a number", lambda c_type: "*" not in c_type)
_FLAG = Target("a bool or an integer", shapes.is_integer)
_SHAPED = Target("a tensor", lambda t: type_table.is_tensor(t) or t == _TENSOR_LIST)
_INTEGER = Target("an integer", lambda t: shapes.is_integer(t) and "bool" not in t.lower())
_BOOL = Target("a bool", lambda c_type: type_table.without_const(c_type) == "bool")


@dataclass(frozen=True, slots=True)
class Rule:
    place: Place
    text: str = ""  # a pattern for what follows the word; its group is the mark's value
    usage: str = ""  # that text, as messages show it
    target: Target = _POINTER
    names_axes: bool = False  # in prose, as in [out, in]


RULES = {
    "OUT": Rule(Place.PARAMETER, target=_WRITABLE, names_axes=True),
    "BUFFER": Rule(Place.PARAMETER, target=_WRITABLE),
    "ACCUMULATE": Rule(Place.PARAMETER, target=_WRITABLE),
    "MODIFIED": Rule(Place.PARAMETER, r"(?:if (\w+))?", "if flag", _WRITABLE),
    "OPTIONAL": Rule(Place.PARAMETER),
    "SAVED": Rule(Place.PARAMETER, target=_TENSOR),
    "STRIDED": Rule(Place.PARAMETER, target=_SHAPED, names_axes=True),
    "SHAPE": Rule(Place.PARAMETER, r"(.*)", "a, b", _SHAPED),
    "RESULT": Rule(Place.PARAMETER, target=_TENSOR, names_axes=True),
    "GRADIENT": Rule(Place.PARAMETER, r"of (\w+(?:, ?\w+)*)", "of x", _TENSOR),
    "EQUALS": Rule(Place.PARAMETER, r"(-?\w+)", "x", _ANY),
    "DERIVED": Rule(Place.PARAMETER, target=_INTEGER, names_axes=True),
    "INPLACE": Rule(Place.PARAMETER, target=_BOOL),
    "TRAINING": Rule(Place.PARAMETER, target=_FLAG),
    "SCALE": Rule(Place.PARAMETER, target=_NUMBER, names_axes=True),
    "ELEMENTWISE": Rule(Place.FUNCTION),
    "WIDENED": Rule(Place.FUNCTION),
    "AUTOCAST": Rule(Place.FUNCTION),
    "INDEPENDENT": Rule(Place.FUNCTION, r"(\w+|\.\.\.)?", "axis"),
    "BACKWARD": Rule(Place.FUNCTION, r"of (\w+)", "of name"),
    "FORMULA": Rule(Place.HEADER, r"(.+)", "name(n) = 2 * n"),
    "FAMILY": Rule(Place.HEADER, r"(.+)", "name"),
}


class Mark(NamedTuple):
    """A mark, or a near miss of one."""

    word: str  # a key of RULES
    position: Position
    text: str = ""
    opens_comment: bool = False
    fault: str = ""  # of a near miss
    doubtful: bool = False  # may well be prose, so it counts only in the mark's own place

    @property
    def rule(self) -> Rule:
        return RULES[self.word]

    @property
    def is_of_header(self) -> bool:
        return self.opens_comment and self.rule.place is Place.HEADER

    @property
    def value(self) -> str:
        match = re.fullmatch(self.rule.text, self.text)
        if not match:
            fault = f"unexpected {quote(self.text)} in a mark" if self.text else "text is missing"
            raise CodegenError(f"{fault}; write {usage(self.word)}", self.position)
        return "".join(match.groups(""))


def usage(word: str) -> str:
    rule = RULES[word]
    forms = [f"[{word}]"] if re.fullmatch(rule.text, "") else []
    return " or ".join(forms + [f"[{word} {rule.usage}]"] * bool(rule.usage))


def placed(
    marks: Iterable[Mark], places: Collection[Place], diagnostics: Diagnostics, name: str = ""
) -> Iterator[Mark]:
    """The sound marks of a comment that stands in `places`. The others are reported."""
    for mark in marks:
        in_place = mark.rule.place in places or mark.is_of_header
        if in_place and not mark.fault:
            _ = mark.value  # refuses text that the mark does not take
            for word in formulas.split_commas(mark.text)[1:] if mark.word == "SHAPE" else ():
                if word in RULES and not RULES[word].names_axes:
                    fault = f"{word} would name an axis; did you mean {usage(word)}?"
                    diagnostics.suspect(fault, mark.position, name)
            yield mark
        elif in_place or not mark.doubtful:
            fault = mark.fault or f"[{mark.word}] has no effect here; it goes {mark.rule.place}"
            diagnostics.suspect(f"{fault} (prose needs `code quotes`)", mark.position, name)


def takes(argument: Argument, mark: Mark) -> bool:
    """Whether the mark means anything for this one of the parameters on its line."""
    return argument.role is not Role.STATE and mark.rule.target.accepts(argument.type)


def refuse_lists(arguments: Sequence[Argument], mark: Mark) -> None:
    """Going on without one of these marks would lose a result."""
    listed = next((a.name for a in arguments if a.generic in type_table.LISTS), None)
    if listed and (mark.word == "GRADIENT" or mark.rule.target is _WRITABLE):
        fault = "have no gradients" if mark.word == "GRADIENT" else "are only read"
        raise CodegenError(f"{listed} cannot be [{mark.word}]: lists {fault}", mark.position)


def why_not_taken(arguments: Sequence[Argument], mark: Mark) -> str:
    if not arguments:
        return f"[{mark.word}] applies to no parameter: none is on its line"
    types = ", ".join(f"{argument.name} has the type '{argument.type}'" for argument in arguments)
    return f"{types}, so [{mark.word}] applies to no parameter: it needs {mark.rule.target.what}"


def apply_mark(argument: Argument, mark: Mark) -> Argument:
    match mark.word:
        case "OPTIONAL":
            return replace(argument, nullable=True)
        case "SAVED" | "RESULT" | "STRIDED":
            return replace(argument, **dict[str, Any]({mark.word.lower(): True}))
        case "DERIVED":
            return replace(argument, derived=argument.name)
        case "SHAPE" if argument.shape is None:
            return replace(argument, shape=formulas.split_commas(mark.value))
        case "GRADIENT" if not argument.gradient_of:
            return replace(argument, gradient_of=formulas.split_commas(mark.value))
        case "EQUALS" if not argument.origin:
            return replace(argument, origin=mark.value)
        case word if word in Meaning.__members__:
            if argument.meaning:
                message = f"{argument.name} is already marked [{argument.meaning.name}]"
                raise CodegenError(message, mark.position)
            return replace(argument, meaning=Meaning[word])
        case word if word not in Role.__members__:
            raise CodegenError(f"{argument.name} has two [{word}] marks", mark.position)
    role = Role[mark.word]
    if argument.role not in (Role.READ, role):
        message = f"{argument.name} cannot be both [{argument.role.name}] and [{mark.word}]"
        raise CodegenError(message, mark.position)
    if argument.role is role and argument.modified_if != mark.value:
        raise CodegenError(f"{argument.name} has two [{mark.word}] marks", mark.position)
    return replace(argument, role=role, modified_if=mark.value)
