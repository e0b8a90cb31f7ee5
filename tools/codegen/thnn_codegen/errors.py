"""Source positions, and the one error type that the generator raises."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

MOST_WARNINGS = 2_000


class Position(NamedTuple):
    """A place in a file. Lines and columns count from 1; line 0 means the whole file."""

    file: str
    line: int = 0
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


def _report(severity: str, message: str, position: Position | None, declaration: str) -> str:
    subject = f"{declaration}: " if declaration else ""
    return f"{position or 'thnn-codegen'}: {severity}: {subject}{message}"


class CodegenError(Exception):
    """Input that cannot be read or honoured. `str()` gives a compiler-style report."""

    def __init__(self, message: str, position: Position | None = None, declaration: str = ""):
        super().__init__(message)
        self.message = message
        self.position = position
        self.declaration = declaration

    def __str__(self) -> str:
        return _report("error", self.message, self.position, self.declaration)


@contextmanager
def naming(declaration: str) -> Iterator[None]:
    """Makes errors raised inside name the declaration."""
    try:
        yield
    except CodegenError as error:
        error.declaration = error.declaration or declaration
        raise


@dataclass
class Diagnostics:
    """Collects the warnings of a run."""

    strict: bool = False
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str, position: Position, declaration: str = "") -> None:
        report = _report("warning", message, position, declaration)
        # One fault can be met once for each column or option.
        if report not in self.warnings[-16:]:
            self.warnings.append(report)
        if len(self.warnings) > MOST_WARNINGS:
            raise CodegenError(f"the limit of {MOST_WARNINGS:,} warnings is exceeded", position)

    def suspect(self, message: str, position: Position, declaration: str = "") -> None:
        """Reports a probable mistake: an error when strict, otherwise a warning."""
        if self.strict:
            raise CodegenError(message, position, declaration)
        self.warn(message, position, declaration)


def nearest(word: str, known: Iterable[str]) -> str:
    """The known word that is most like `word`."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    return by_lower_case[difflib.get_close_matches(word[:64].lower(), by_lower_case, 1, 0)[0]]


def quote(text: str) -> str:
    """Quotes a piece of the input for a message, on one short line."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
