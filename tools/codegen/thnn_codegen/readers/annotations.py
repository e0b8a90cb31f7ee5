"""Gives each comment of a header to what it describes, and reports the marks that are left."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from thnn_codegen import limits
from thnn_codegen.errors import Diagnostics, Position
from thnn_codegen.model import Argument, formulas
from thnn_codegen.readers import marks
from thnn_codegen.readers.c_tokens import Token
from thnn_codegen.readers.comments import Comment, Scanner
from thnn_codegen.readers.invariants import check_family
from thnn_codegen.readers.marks import Mark, Place


class Annotations:
    """Feed it the comments and the code of the whole header, then ask about each prototype."""

    def __init__(self, diagnostics: Diagnostics):
        self._diagnostics = diagnostics
        self._scanner = Scanner()
        self.family: Mark | None = None
        self.widened_families: set[Mark] = set()
        self.formulas: dict[str, formulas.Formula] = {}
        self._unused_families: dict[Position, Mark] = {}
        self._unread: dict[Position, Comment] = {}  # whose marks no prototype has looked at
        self._documented = 0  # characters, counted for each parameter that shares them
        self._comments: dict[int, list[Comment]] = defaultdict(list)  # by first line
        self._comment_ending: dict[int, Comment] = {}  # by last line
        self._last_code: dict[int, Token] = {}  # the last token of each line that has code

    def add_code(self, token: Token) -> None:
        self._last_code[token.position.line] = token

    def add_comments(self, run: Sequence[Token], *, documenting: bool = True) -> None:
        for comment in self._scanner.read(run):
            opening = next((m for m in comment.marks if m.is_of_header and not m.fault), None)
            if opening and opening.word == "FAMILY":
                check_family(opening.value, opening.position)
                others = [m for m in comment.marks if m.word != "WIDENED" or m.fault]
                self._marks(replace(comment, marks=others))  # reports them
                if len(others) < len(comment.marks):
                    self.widened_families.add(opening)
                self.family = self._unused_families[opening.position] = opening
                continue
            if opening:  # a formula, whose comment may go on to describe a function or a parameter
                name, formula = formulas.define(opening.value, self.formulas, opening.position)
                self.formulas[name] = formula
                comment = replace(comment, marks=comment.marks[1:])
            self._unread[comment.position] = comment
            if documenting:
                on_line = self._comments[comment.position.line]
                on_line.append(comment)
                limits.LINE_COMMENTS.check(len(on_line), comment.position)
                self._comment_ending[comment.last_line] = comment

    def _marks(self, comment: Comment, *places: Place, name: str = "") -> list[Mark]:
        self._unread.pop(comment.position, None)
        return list(marks.placed(comment.marks, places, self._diagnostics, name))

    def _prose(self, comment: Comment, copies: int = 1) -> str:
        self._documented += comment.size * copies
        limits.DOCUMENTATION.check(self._documented, comment.position)
        return comment.prose

    def use_family(self, family: Mark | None) -> str:
        if family:
            self._unused_families.pop(family.position, None)
        return family.value if family else ""

    def report_unused_marks(self) -> None:
        for comment in list(self._unread.values()):
            self._marks(comment)
        for position in self._unused_families:
            self._diagnostics.suspect("no prototype belongs to this [FAMILY]", position)

    def above(self, export: Token, name: str) -> tuple[str, list[Mark]]:
        """Reads the comments that stand alone, directly above the prototype."""
        block = []
        line = export.position.line - 1
        while (comment := self._comment_ending.pop(line, None)) is not None:
            if line in self._last_code or comment.position.line in self._last_code:
                break
            block.append(comment)
            line = comment.position.line - 1
        block.reverse()
        found = [m for comment in block for m in self._marks(comment, Place.FUNCTION, name=name)]
        return "\n".join(map(self._prose, block)).strip(), found

    def words_within(
        self, parts: Sequence[Sequence[Token]], arguments: list[Argument], export: Token, end: Token
    ) -> set[str]:
        """A look ahead at the marks that `within` will apply."""
        comments = self._attribute_comments(parts, arguments, export, end)
        return {mark.word for comment, _ in comments for mark in comment.marks if not mark.fault}

    def within(
        self,
        parts: Sequence[Sequence[Token]],
        arguments: list[Argument],
        export: Token,
        opener: Token,
        end: Token,
        name: str,
    ) -> tuple[tuple[Argument, ...], list[str], list[Mark]]:
        """Gives the parameters, the comments that belong to none, and the function's marks."""
        docs: list[list[str]] = [[] for _ in arguments]
        remarks, of_function = [], []
        for comment, owners in self._attribute_comments(parts, arguments, export, end):
            owners = owners if comment.position > opener.position else []
            prose = self._prose(comment, max(len(owners), 1)).strip()
            for mark in self._marks(comment, Place.PARAMETER, Place.FUNCTION, name=name):
                if mark.rule.place is Place.FUNCTION:
                    of_function.append(mark)
                elif takers := [i for i in owners if marks.takes(arguments[i], mark)]:
                    for index in takers:
                        arguments[index] = marks.apply_mark(arguments[index], mark)
                else:
                    marks.refuse_lists([arguments[i] for i in owners], mark)
                    message = marks.why_not_taken([arguments[i] for i in owners], mark)
                    self._diagnostics.suspect(message, mark.position, name)
            if not owners:
                remarks.append(prose)
            for index in owners:
                docs[index].append(prose)
        documented = tuple(
            replace(argument, doc=" ".join(filter(None, doc)).replace("\n", " "))
            for argument, doc in zip(arguments, docs, strict=True)
        )
        return documented, remarks, of_function

    def _attribute_comments(
        self,
        parts: Sequence[Sequence[Token]],
        arguments: Sequence[Argument],
        export: Token,
        end: Token,
    ) -> Iterator[tuple[Comment, list[int]]]:
        """Pairs each comment of a prototype with the indexes of the parameters it describes."""
        owners: list[int] = []
        above = (0, 0)
        line = export.position.line
        while line <= end.position.line or self._continues(line, above):
            for comment in self._comments.get(line, ()):
                at, last_code = comment.position, self._last_code.get(line)
                if last_code is None:
                    owners = owners if self._continues(line, above) else []
                elif at > last_code.position:
                    owners = [i for i, arg in enumerate(arguments) if arg.position.line == line]
                elif export.position < at < end.position:
                    owners = [i for i, part in enumerate(parts) if at < part[-1].position][:1]
                else:
                    continue
                if last_code is None or at > last_code.position:  # one amid code is not continued
                    above = (comment.last_line, at.column)
                self._comment_ending.pop(comment.last_line, None)  # not the next function's
                yield comment, owners
            line += 1

    def _continues(self, line: int, above: tuple[int, int]) -> bool:
        """Whether the line holds only a comment, aligned under the one that ended at `above`."""
        comments = self._comments.get(line)
        if not comments or line in self._last_code:
            return False
        return above == (line - 1, comments[0].position.column)
