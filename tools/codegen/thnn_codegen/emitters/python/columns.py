"""A .cwrap file is generic, like a header: its text and its calls are compiled once per column."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from thnn_codegen.emitters.python.library import Library
from thnn_codegen.emitters.python.options import BoundOption
from thnn_codegen.emitters.python.thunks import Thunk
from thnn_codegen.model import Passthrough, type_table

_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include\b.*$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Definition:
    option: BoundOption
    statements: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ColumnSource:
    column: type_table.Column
    namespace: str
    parts: tuple[str | Definition, ...]
    thunks: tuple[str, ...]  # by option

    @property
    def macro(self) -> str:
        return f"{'THC' if self.column.cuda else 'TH'}_REAL_IS_{self.column.element.name.upper()}"


def column_source(library: Library, column: type_table.Column) -> ColumnSource:
    namespace = f"thnn_column_{column.name}"
    return ColumnSource(
        column,
        namespace,
        tuple(_parts(library, column, namespace)),
        tuple(
            f"call{option.index}" if library.exists(option, column) else "nullptr"
            for option in library.options
        ),
    )


def _parts(
    library: Library, column: type_table.Column, namespace: str
) -> Iterator[str | Definition]:
    for item in library.items:
        if isinstance(item, Passthrough):
            # Each column's namespace keeps its helpers apart. Headers must stay outside it.
            if item.text.strip():
                yield _INCLUDE.sub(
                    lambda line: f"}}\n{line[0]}\nnamespace {namespace} {{", item.text
                )
        elif library.exists(item, column):
            yield Definition(item, tuple(Thunk(item, column).statements()))
