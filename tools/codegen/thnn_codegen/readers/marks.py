"""Separates a comment's marks from its prose, and applies them to parameters."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from thnn_codegen import type_table
from thnn_codegen.errors import CodegenError, Diagnostics, Position, quote
from thnn_codegen.model import Argument, Role

_ROLES = {
    "OUT": Role.OUT,
    "BUFFER": Role.BUFFER,
    "ACCUMULATE": Role.ACCUMULATE,
    "MODIFIED": Role.MODIFIED,
}
PARAMETER_MARKS = (*_ROLES, "OPTIONAL", "SAVED", "SHAPE")
_ALL_MARKS = (*PARAMETER_MARKS, "ELEMENTWISE", "FAMILY")
_BRACKETS = re.compile(r"\[\s*+([A-Za-z]{3,20})\b([^\[\]\n]*+)\][ \t]*")


class Mark(NamedTuple):
    word: str
    detail: str
    position: Position


def split_marks(
    text: str, wanted: Sequence[str], position: Position, diagnostics: Diagnostics, name: str = ""
) -> tuple[str, list[Mark]]:
    """Takes the `wanted` marks out of a comment. Other bracketed text, like [N, C], is prose."""
    marks: list[Mark] = []

    def take(match: re.Match[str]) -> str:
        word, detail = match[1], match[2].strip()
        # [OUT, OPTIONAL] is two marks.
        listed = [word, *(part.strip() for part in detail.split(",")[1:])]
        if detail.startswith(",") and all(part in wanted for part in listed):
            marks.extend(Mark(part, "", position) for part in listed)
            return ""
        if word in wanted and not detail.startswith(","):
            marks.append(Mark(word, detail, position))
            return ""
        if word.isupper() and word not in _ALL_MARKS:
            for close in difflib.get_close_matches(word, wanted, 1, 0.66):
                diagnostics.suspect(
                    f"unknown mark [{word}]; did you mean [{close}]?", position, name
                )
        elif word.upper() in wanted and not detail:
            diagnostics.warn(f"[{word}] is prose; the mark is [{word.upper()}]", position, name)
        return match[0]

    prose = _BRACKETS.sub(take, text) if "[" in text else text
    return "\n".join(line.rstrip() for line in prose.split("\n")).strip(), marks


def takes(argument: Argument, mark: Mark) -> bool:
    """Whether the mark means anything for this one of the parameters on its line."""
    if argument.role is Role.STATE or "*" not in argument.type:
        return False
    if mark.word == "OPTIONAL":
        return True
    if mark.word in _ROLES:
        return not argument.type.startswith("const ")
    return type_table.is_tensor(argument.type)


def apply_mark(argument: Argument, mark: Mark) -> Argument:
    if mark.word == "OPTIONAL":
        return replace(argument, nullable=True)
    if mark.word == "SHAPE":
        if argument.shape is not None:
            raise CodegenError(f"{argument.name} has two [SHAPE] marks", mark.position)
        axes = mark.detail.split(",") if mark.detail else []
        return replace(argument, shape=tuple(" ".join(axis.split()) for axis in axes))
    flag = re.fullmatch(r"if\s+(\w+)", mark.detail) if mark.word == "MODIFIED" else None
    if mark.detail and not flag:
        form = "[MODIFIED] or [MODIFIED if flag]" if mark.word == "MODIFIED" else f"[{mark.word}]"
        raise CodegenError(
            f"unexpected {quote(mark.detail)} in a mark; write {form}", mark.position
        )
    if mark.word == "SAVED":
        return replace(argument, saved=True)
    role = _ROLES[mark.word]
    if argument.role not in (Role.READ, role):
        message = f"{argument.name} cannot be both [{argument.role.name}] and [{mark.word}]"
        raise CodegenError(message, mark.position)
    return replace(argument, role=role, modified_if=flag[1] if flag else "")
