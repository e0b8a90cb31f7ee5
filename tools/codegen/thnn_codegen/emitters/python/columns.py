"""A .cwrap file is generic, like a header: its text and its calls are compiled once per column."""

from __future__ import annotations

import re
from collections.abc import Iterator

from thnn_codegen.emitters.python.library import Library
from thnn_codegen.emitters.python.options import BoundOption
from thnn_codegen.emitters.python.thunks import Thunk
from thnn_codegen.model import Passthrough, type_table

_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include\b.*$", re.MULTILINE)


def parts(
    library: Library, column: type_table.Column, namespace: str
) -> Iterator[str | tuple[BoundOption, list[str]]]:
    """The file's text, and between it each option of this column with its statements."""
    for item in library.items:
        if isinstance(item, Passthrough):
            # Each column's namespace keeps its helpers apart. Headers must stay outside it.
            if item.text.strip():
                yield _INCLUDE.sub(
                    lambda line: f"}}\n{line[0]}\nnamespace {namespace} {{", item.text
                )
        elif library.exists(item, column):
            yield item, list(Thunk(item, column).statements())
