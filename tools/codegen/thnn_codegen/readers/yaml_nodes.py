"""Builds a bounded tree with source positions from the events of libyaml's parser.

PyYAML's own composer recurses without limit and its constructor forgets positions.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from thnn_codegen import limits
from thnn_codegen.errors import CodegenError, Diagnostics, Position, quote
from thnn_codegen.readers.blocks import Block

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_BOOLEANS = {
    spelling: value
    for word, value in yaml.SafeLoader.bool_values.items()
    for spelling in (word, word.title(), word.upper())
}
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_FORBIDDEN = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class Node(NamedTuple):
    value: str | list[Node] | dict[str, tuple[Node, Node]]  # a mapping keeps each key's node
    position: Position
    plain: bool = False  # a scalar without quotes, which may mean a boolean or null
    size: int = 1

    def _expected(self, what: str) -> CodegenError:
        if isinstance(self.value, str):
            found = quote(self.value) if self.value else "nothing"
        else:
            found = "a list" if isinstance(self.value, list) else "a mapping"
        return CodegenError(f"expected {what}, found {found}", self.position)

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self._expected("text")
        return self.value

    def matching(self, pattern: str, what: str) -> re.Match[str]:
        match = isinstance(self.value, str) and re.fullmatch(pattern, self.value.strip(), re.ASCII)
        if not match:
            raise self._expected(what)
        return match

    def identifier(self) -> str:
        return self.name(r"[A-Za-z_]\w*", "an identifier")

    def name(self, pattern: str, what: str) -> str:
        name = self.matching(pattern, what)[0]
        limits.NAME_LENGTH.check(len(name), self.position)
        return name

    def integer(self) -> int:
        return int(self.matching(r"\d{1,9}", "a whole number")[0])

    def is_boolean(self) -> bool:
        return self.plain and self.value in _BOOLEANS

    def boolean(self) -> bool:
        if not self.is_boolean():
            raise self._expected("true or false")
        return _BOOLEANS[self.text()]

    def code(self) -> str:
        """C text, in which YAML's null and booleans take C's spelling."""
        if self.is_boolean():
            return "true" if self.boolean() else "false"
        if self.value == {}:  # C++'s empty braces
            return "{}"
        if not self.text():
            raise self._expected("C text")
        return "NULL" if self.plain and self.value in _NULLS else self.text()

    def items(self) -> list[Node]:
        """The items of a list. Nothing is an empty list, and a bare scalar a list of one."""
        if isinstance(self.value, list):
            return self.value
        if isinstance(self.value, dict):
            raise self._expected("a list")
        return [] if self.plain and self.value in _NULLS else [self]

    def pair(self, what: str) -> tuple[Node, Node]:
        if not isinstance(self.value, list) or len(self.value) != 2:
            raise self._expected(what)
        return self.value[0], self.value[1]

    def mapping(self) -> dict[str, tuple[Node, Node]]:
        if not isinstance(self.value, dict):
            raise self._expected("a mapping of keys to values")
        return self.value


def compose(block: Block, diagnostics: Diagnostics) -> Node:
    text = "\n".join(block.lines) + "\n"
    if forbidden := _FORBIDDEN.search(text):
        before = text[: forbidden.start()]
        line = block.position.line + before.count("\n") + 1
        at = Position(block.position.file, line, len(before) - before.rfind("\n"))
        raise CodegenError(f"the character {forbidden[0]!a} must be escaped in YAML", at)
    composer = _Composer(yaml.parse(text, _Loader), block.position, diagnostics)
    try:
        return composer.document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        at = composer.position(mark) if mark else block.position
        if "nesting depth" in str(error.problem):  # libyaml's scanner runs ahead of its events
            limits.NESTING.check(limits.NESTING.most + 1, at)
        line_text = "".join(block.lines[mark.line : mark.line + 1]) if mark else ""
        tabbed = re.match(r" *\t", line_text)
        cause = "a tab cannot indent YAML; use spaces" if tabbed else error.problem
        raise CodegenError(f"invalid YAML: {cause}", at) from None
    except (yaml.YAMLError, ValueError) as error:  # a bad escape in a tag is a ValueError
        raise CodegenError(f"invalid YAML: {error}", block.position) from None


class _Composer:
    def __init__(self, events: Iterator[Any], origin: Position, diagnostics: Diagnostics):
        self._events = events
        self._origin = origin
        self._diagnostics = diagnostics
        self._anchors: dict[str, Node] = {}
        self._aliases = self._size = 0

    def position(self, mark: Any) -> Position:
        return Position(self._origin.file, self._origin.line + mark.line + 1, mark.column + 1)

    def document(self) -> Node:
        next(self._events)
        if not isinstance(next(self._events), yaml.DocumentStartEvent):
            raise CodegenError("this block is empty", self._origin)
        root = self._node(next(self._events), 1)
        next(self._events)
        if not isinstance(event := next(self._events), yaml.StreamEndEvent):
            raise CodegenError("a block holds one YAML document", self.position(event.start_mark))
        return root

    def _node(self, event: Any, depth: int) -> Node:
        position = self.position(event.start_mark)
        if type(event) is yaml.AliasEvent:
            return self._alias(event.anchor or "", position)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise CodegenError(f"the YAML tag {quote(event.tag)} is not supported", position)
        if type(event) is yaml.ScalarEvent:
            size = 1 + len(event.value) // 64
            node = Node(event.value, position, not event.style and not event.tag, size)
            self._size += size
        else:
            self._size += 1
            limits.NESTING.check(depth, position)
            before = self._size
            children = []
            while not isinstance(child := next(self._events), yaml.CollectionEndEvent):
                children.append(self._node(child, depth + 1))
                limits.YAML_BLOCK_NODES.check(self._size, position)
            value = children if type(event) is yaml.SequenceStartEvent else self._pairs(children)
            node = Node(value, position, size=self._size - before + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, anchor: str, position: Position) -> Node:
        if anchor not in self._anchors:
            raise CodegenError(
                f"no finished value of this block has the anchor &{anchor}", position
            )
        self._aliases += 1
        limits.YAML_ALIASES.check(self._aliases, position)
        self._size += self._anchors[anchor].size
        return self._anchors[anchor]

    def _pairs(self, children: list[Node]) -> dict[str, tuple[Node, Node]]:
        pairs: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            name = key.text()
            if name == "<<" and key.plain:
                for other in value.value if isinstance(value.value, list) else [value]:
                    merged = other.mapping() | merged
                continue
            if name in pairs:
                message = f"the key {quote(name)} is repeated; the last value counts"
                self._diagnostics.suspect(message, key.position)
            pairs[name] = (key, value)
        return merged | pairs if merged else pairs
