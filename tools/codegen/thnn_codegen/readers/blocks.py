"""Splits a .cwrap file into blocks and passthrough text, following its includes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from thnn_codegen import limits
from thnn_codegen.errors import CodegenError, Diagnostics, Position, quote
from thnn_codegen.model import Passthrough
from thnn_codegen.readers import source
from thnn_codegen.readers.guards import Guards

_INCLUDE = re.compile(r"\s*!!(inc|prototypes)(?:\s(.*))?")
_COMMENT_OR_STRING = re.compile(r'//.*|"(?:\\.|[^"\\])*+"?|/\*(?:.*?\*/|(?P<open>.*))')


@dataclass(frozen=True, slots=True)
class Block:
    position: Position  # of the `[[`
    lines: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Header:
    """A file that `!!prototypes` names."""

    position: Position  # of that line
    path: str
    text: str


Item = Block | Header | Passthrough


class Splitter:
    """Iterate over `split`; `guards` describes the block just yielded."""

    def __init__(self, path: str, diagnostics: Diagnostics):
        self._diagnostics = diagnostics
        self.guards = Guards(closed=False)
        self._top = path
        self._size = self._lines = self._blocks = self._includes = 0

    def split(self, text: str) -> Iterator[Item]:
        yield from self._split(text, self._top, (os.path.realpath(self._top),))
        self.guards.finish()

    def _split(self, text: str, path: str, open_files: tuple[str, ...]) -> Iterator[Item]:
        lines = source.clean(text, path).removesuffix("\n").split("\n") if text else []
        self._size += len(text)
        self._lines += len(lines)
        limits.FILE_BYTES.check(self._size, Position(path))
        limits.LINES.check(self._lines, Position(path))
        start = index = 0
        while index < len(lines):
            marker = lines[index].strip()
            include = _INCLUDE.fullmatch(marker)
            if not include and marker not in ("[[", "]]"):
                index += 1
                continue
            position = Position(path, index + 1, _indent(lines[index]) + 1)
            yield from self._passthrough(lines[start:index], Position(path, start + 1))
            if include:
                yield from self._include(include, position, open_files)
            elif marker == "]]":
                raise CodegenError("this ']]' closes no block", position)
            elif lines[index + 1 : index + 2] == [lines[index]]:
                self._diagnostics.suspect("this '[[' is repeated on the next line", position)
            else:
                self._blocks += 1
                limits.BLOCKS.check(self._blocks, position)
                end = _end_of_block(lines, position)
                yield Block(position, tuple(lines[index + 1 : end]))
                index = end
            start = index = index + 1
        yield from self._passthrough(lines[start:], Position(path, start + 1))

    def _include(
        self, line: re.Match[str], position: Position, open_files: tuple[str, ...]
    ) -> Iterator[Item]:
        directive, name = line[1], (line[2] or "").strip()
        if not name:
            raise CodegenError(f"!!{directive} needs the path of a file", position)
        self._includes += 1
        limits.INCLUDES.check(self._includes, position)
        limits.INCLUDE_DEPTH.check(len(open_files), position)
        path = os.path.join(os.path.dirname(self._top), name)
        if not os.path.isfile(path):
            raise CodegenError(f"cannot include {quote(name)}: there is no file {path}", position)
        if (real := os.path.realpath(path)) in open_files:
            raise CodegenError(f"{quote(name)} includes itself", position)
        text = source.load(path, position)
        if directive == "inc":
            yield from self._split(text, path, (*open_files, real))
        else:
            self._size += len(text)
            limits.FILE_BYTES.check(self._size, position)
            yield Header(position, path, text)

    def _passthrough(self, lines: list[str], position: Position) -> Iterator[Passthrough]:
        if not lines:
            return
        in_comment = False
        directive: list[str] = []
        for number, line in enumerate(lines, position.line):
            if directive or (not in_comment and line.lstrip().startswith("#")):
                directive.append(line)
                if not line.endswith("\\"):
                    at = position._replace(line=number + 1 - len(directive))
                    self.guards.feed("\n".join(directive), at)
                    directive = []
            if in_comment or "/*" in line:
                matches = _COMMENT_OR_STRING.finditer("/*" * in_comment + " " + line)
                in_comment = any(match["open"] is not None for match in matches)
        yield Passthrough("\n".join(lines) + "\n", position)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _end_of_block(lines: list[str], opened: Position) -> int:
    """A marker that is indented further than the `[[` is text of the block."""
    indented = None
    for index in range(opened.line, len(lines)):
        marker = lines[index].strip()
        if marker not in ("[[", "]]"):
            continue
        if _indent(lines[index]) >= opened.column:
            indented = index if marker == "]]" else indented
        elif marker == "]]":
            return index
        else:
            break
    hint = f"; the one on line {indented + 1} is indented" if indented else ""
    raise CodegenError(f"this block has no closing ']]'{hint}", opened)
