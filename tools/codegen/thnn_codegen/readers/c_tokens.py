"""Splits C text into tokens, directives and comments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from thnn_codegen import limits
from thnn_codegen.errors import CodegenError, Position


class Kind(StrEnum):
    WORD = "word"
    COMMENT = "comment"
    DIRECTIVE = "directive"
    OTHER = "other"


class Token(NamedTuple):
    kind: Kind
    text: str
    position: Position

    @property
    def last_line(self) -> int:
        return self.position.line + self.text.count("\n")


_TOKEN = re.compile(
    r"""(?P<word>[A-Za-z_]\w*+)
      | (?P<comment>//[^\n]*+ | /\*.*?\*/)
      | (?P<unclosed>/\*)
      | (?P<directive>\#(?:\\\n | "[^"\n]*+" | //[^\n]*+ | /\*.*?\*/ | (?!/\*)[^\n])*+)
      | (?P<other>"(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])' | [0-9][\w.]*+ | \.\.\. | ::
                 | (?!\\\n)\S)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_DIRECTIVE_COMMENT = re.compile(r'"[^"\n]*+"|(//[^\n]*+|/\*.*?\*/)', re.DOTALL)
_KINDS = {kind.value: kind for kind in Kind}


def tokenize(text: str, path: str) -> Iterator[Token]:
    line, line_start, counted = 1, 0, 0
    for count, match in enumerate(_TOKEN.finditer(text), 1):
        start = match.start()
        if breaks := text.count("\n", counted, start):
            line += breaks
            line_start = text.rfind("\n", counted, start) + 1
        counted = start
        position = Position(path, line, start - line_start + 1)
        limits.HEADER_TOKENS.check(count, position)
        if match.lastgroup == "word":
            limits.NAME_LENGTH.check(len(match[0]), position)
        elif match.lastgroup == "unclosed":
            raise CodegenError("this comment has no closing */", position)
        if match.lastgroup == "other" and match[0] < " " and not match[0].isspace():
            raise CodegenError(f"a stray control character, {match[0]!a}", position)
        if not match[0].isspace():  # a no-break space, pasted from a web page
            yield Token(_KINDS[match.lastgroup or ""], match[0], position)


def comments_in(directive: Token) -> Iterator[Token]:
    path, line, column = directive.position
    found = (match for match in _DIRECTIVE_COMMENT.finditer(directive.text) if match[1])
    for count, match in enumerate(found, 1):
        limits.LINE_COMMENTS.check(count, directive.position)
        before = directive.text[: match.start()]
        start = len(before) - before.rfind("\n") if "\n" in before else column + len(before)
        yield Token(Kind.COMMENT, match[1], Position(path, line + before.count("\n"), start))


def comment_lines(token: Token) -> Iterator[tuple[str, Position]]:
    """The lines of a comment, without its delimiters or the stars that start them."""
    if token.text.startswith("//"):
        lines = [re.sub(r"^//[/!]*<?[ \t]?", "", token.text).rstrip()]
    else:
        body = re.sub(r"^(?:\*+|!)<?", "", token.text[2:-2]).rstrip("*")
        lines = [re.sub(r"^\*+(?: |$)", "", line.strip()) for line in body.split("\n")]
    path, number, column = token.position
    for text, written in zip(lines, token.text.split("\n"), strict=True):
        yield text, Position(path, number, column + written.rfind(text))
        number, column = number + 1, 1
