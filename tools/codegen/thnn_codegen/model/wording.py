"""Says what marks mean, for messages and documentation."""

from __future__ import annotations

from collections.abc import Sequence

from thnn_codegen.model import Argument, Enum, Meaning, Role

_USES = {
    Role.OUT: "output",
    Role.BUFFER: "scratch",
    Role.ACCUMULATE: "added to",
    Role.MODIFIED: "modified",
    Role.UNKNOWN: "may be written",
}
_MEANINGS = {
    Meaning.INPLACE: "asks for a call in place",
    Meaning.TRAINING: "true in training",
    Meaning.SCALE: "multiplies the gradients",
}


def either(words: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def choices(enum: Enum) -> str:
    return f"{enum.name} ({either([f'{name} = {value}' for name, value in enum.members])})"


def uses(argument: Argument) -> list[str]:
    """An argument's marks, in words."""
    words = [_USES[argument.role]] if argument.role in _USES else []
    if argument.modified_if:
        words = [f"modified if {argument.modified_if}"]
    words += ["returned"] * argument.result + [_MEANINGS[m] for m in [argument.meaning] if m]
    if argument.gradient_of:
        words.append(f"gradient of {' and '.join(argument.gradient_of)}")
    if argument.origin not in ("", argument.name):
        words.append(f"equals {argument.origin}")
    if argument.saved:
        words.append("saved for backward" if argument.role.writes else "saved by forward")
    if argument.default is not None:
        words.append(f"default {argument.default}")
    if argument.strided:
        words.append("strided")
    if argument.nullable:
        words.append("optional")
    if argument.shape is not None:
        words.append(f"shape [{', '.join(argument.shape)}]")
    return words
