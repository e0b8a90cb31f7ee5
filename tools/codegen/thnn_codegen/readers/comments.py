"""Separates the marks in comments, and the near misses of marks, from their prose."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from thnn_codegen import limits
from thnn_codegen.errors import Position
from thnn_codegen.readers.c_tokens import Token, comment_lines
from thnn_codegen.readers.marks import RULES, Mark
from thnn_codegen.readers.near_misses import near_miss

# A lone backtick must not pair with the one that opens a later quote, and hide a mark in between.
_QUOTE = r"""(?<![\w`]) (?: (?P<fence>```?) (?:(?!(?P=fence)).)++ (?P=fence)
                          | `(?!\s) [^`]++ (?<!\s)` (?![\w`])
                          | `\s [^`\n]++ (?<=\s)` (?![\w`]) )"""
# Where a mark may start: at any bracket; first on a line or after a mark; or ahead of a `]`.
_START = re.compile(
    rf"""{_QUOTE}
       | (?P<opener>[\[({{<\uff3b\uff08\u3010]) \s*+ [^\w\s\[\]()`]{{0,2}} (?P<word>\w++)
       | (?:^|(?<=\])) [ \t]*+ (?P<first>\w++)
       | \b (?P<bare>\w{{2,}}+) (?=[^\[\]]{{0,80}}+\])""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_MARK = re.compile(rf"\[\s*+({'|'.join(RULES)})\b([^\[\]]*+)\][ \t]*")
_SUBSCRIPTED = re.compile(r"(?:\w|[@\\]param |\w\[\w+\])\Z")  # x[out], and Doxygen's direction
_PROTOTYPE = re.compile(r"^[ \t]*+\w+_API [^\n(]*+\(", re.MULTILINE)
_REACH = 200  # how far a near miss is followed for its closing bracket


@dataclass(frozen=True, slots=True)
class Comment:
    position: Position
    last_line: int
    size: int
    prose: str
    marks: Sequence[Mark]  # those that start in it


class Scanner:
    """Reads the comments of one header."""

    def __init__(self) -> None:
        self._brackets = 0

    def read(self, run: Sequence[Token]) -> Iterator[Comment]:
        """Reads neighbouring comments as one text, since a mark or a quote may wrap."""
        comments = [list(comment_lines(token)) for token in run]
        source = _Text([line for lines in comments for line in lines])
        found = list(self._marks(source))
        cuts = [(start, end) for start, end, mark in found if not mark.fault]
        start = taken = 0
        for token, lines in zip(run, comments, strict=True):
            end = start + sum(len(text) + 1 for text, _ in lines)
            opening = end - len(source.text[start:end].lstrip())
            first, taken = taken, bisect.bisect_left(found, end, key=lambda item: item[0])
            marks = [m._replace(opens_comment=at == opening) for at, _, m in found[first:taken]]
            prose = _without(source.text, start, end - 1, cuts)
            prose = prose if token.text.startswith("//") else prose.strip()
            yield Comment(token.position, token.last_line, len(token.text), prose, marks)
            start = end

    def _marks(self, source: _Text) -> Iterator[tuple[int, int, Mark]]:
        text, index = source.text, 0
        # A prototype that is commented out takes its marks with it.
        dead = text.find("\n", text.rfind(");")) if _PROTOTYPE.search(text) else 0
        while match := _START.search(text, index):
            index = match.end()
            group = match.lastgroup
            if group not in ("word", "first", "bare"):
                continue
            word, opener = match[group], match["opener"] or ""
            start = match.start("opener" if opener else group)
            position = source.position(start)
            self._brackets += group != "first"
            limits.BRACKETS.check(self._brackets, position)
            if (sound := _MARK.match(text, start)) and (marks := _sound(sound, position)):
                index = sound.end(2) + 1
                for mark in marks:
                    yield start, sound.end(), mark._replace(doubtful=start < dead)
                continue
            rest = re.split(r"[\[\]]", text[index : index + _REACH], maxsplit=1)[0]
            closer = text[index + len(rest) : index + len(rest) + 1] if len(rest) < _REACH else ""
            miss = near_miss(opener, word, rest, closer, position)
            if not miss or (not opener and word not in RULES and source.is_in_brackets(start)):
                continue
            is_index = opener and not word.isupper() and not re.match(r"\s+[\w.]", rest)
            if is_index and _SUBSCRIPTED.search(text, max(start - 32, 0), start):
                continue
            index += len(rest) if closer == "]" else 0
            yield start, index, miss._replace(doubtful=miss.doubtful or start < dead)


class _Text:
    """The lines of some comments, joined."""

    def __init__(self, lines: Sequence[tuple[str, Position]]):
        self.text = "".join(f"{text}\n" for text, _ in lines)
        self._positions = [position for _, position in lines]
        self._starts = list(accumulate((len(text) + 1 for text, _ in lines), initial=0))

    def position(self, offset: int) -> Position:
        line = bisect.bisect_right(self._starts, offset) - 1
        first = self._positions[line]
        return first._replace(column=first.column + offset - self._starts[line])

    def is_in_brackets(self, offset: int) -> bool:
        before = self.text[max(offset - _REACH, 0) : offset]
        return sum(map(before.count, "[(")) > sum(map(before.count, "])"))


def _sound(match: re.Match[str], position: Position) -> list[Mark]:
    word, text = match[1], " ".join(match[2].split())
    if not text.startswith(","):
        return [Mark(word, position, text)]
    listed = [item.strip() for item in (word + text).split(",")]  # [OUT, OPTIONAL] is two marks
    return [Mark(item, position) for item in listed] if RULES.keys() >= set(listed) else []


def _without(text: str, start: int, end: int, cuts: Sequence[tuple[int, int]]) -> str:
    pieces = []
    index = bisect.bisect_right(cuts, start, key=lambda cut: cut[1])
    while index < len(cuts) and cuts[index][0] < end:
        pieces.append(text[start : cuts[index][0]])
        start = cuts[index][1]
        index += 1
    pieces.append(text[start:end])
    return "\n".join(line.rstrip() for line in "".join(pieces).split("\n"))
