"""Says what marks mean, for messages and documentation."""

from __future__ import annotations

from thnn_codegen.model import Argument, Meaning, Role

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
    if argument.strided:
        words.append("strided")
    if argument.nullable:
        words.append("optional")
    if argument.shape is not None:
        words.append(f"shape [{', '.join(argument.shape)}]")
    return words
