"""Splits a header into statements, and gathers its comments and its types on the way."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from thnn_codegen import limits
from thnn_codegen.errors import CodegenError, Diagnostics
from thnn_codegen.readers import c_types
from thnn_codegen.readers.annotations import Annotations
from thnn_codegen.readers.c_tokens import Kind, Token, comments_in
from thnn_codegen.readers.guards import Guards, Verdict
from thnn_codegen.readers.marks import Mark


@dataclass(frozen=True, slots=True)
class Statement:
    tokens: Sequence[Token]  # without the final `;`
    end: Token | None  # None if the file ends first
    family: Mark | None
    conditions: tuple[str, ...]
    verdict: Verdict
    undecided: tuple[str, ...]  # the unknown macros in its conditions, or else those conditions


def is_export_macro(token: Token) -> bool:
    return token.kind is Kind.WORD and token.text.endswith("_API")


def _opens_scope(tokens: Sequence[Token]) -> bool:
    """Whether a `{` after these tokens holds more declarations."""
    last = [token.text for token in tokens[-8:]]
    return last[-2:] == ["extern", '"C"'] or ("namespace" in last and "(" not in last)


class StatementSplitter:
    def __init__(self, diagnostics: Diagnostics, defines: Mapping[str, str] | None):
        self._diagnostics = diagnostics
        self._guards = Guards(closed=True, defines=defines)
        self._type_guards = Guards(closed=False, defines=defines)  # a guess would change the ABI
        self.types = c_types.Types()
        self.annotations = Annotations(diagnostics)

    def split(self, tokens: Iterator[Token]) -> Iterator[Statement]:
        """Yields what lies between top-level semicolons, leaving out braces and their contents."""
        pending: list[Token] = []
        braces: list[Token] = []
        run: list[Token] = []  # comments with neither code nor a blank line between them
        enum_head: list[Token] = []  # until the `;` after the enum's braces
        enum_body: list[Token] = []
        exported = False
        for token in tokens:
            if run and (
                token.kind is not Kind.COMMENT or token.position.line > run[-1].last_line + 1
            ):
                self.annotations.add_comments(run)
                run = []
            if token.kind is Kind.DIRECTIVE:
                if exported and not braces:
                    self._check_directive(token, pending)
                if enum_head and braces:
                    enum_body.append(token)
                self._guards.feed(token.text, token.position)
                self._type_guards.feed(token.text, token.position)
                if not self._guards.commented_out:
                    self.annotations.add_comments(list(comments_in(token)), documenting=False)
            elif self._guards.commented_out:
                self.annotations.use_family(self.annotations.family)
            elif token.kind is Kind.COMMENT:
                run.append(token)
            else:
                self.annotations.add_code(token)
                if enum_head and braces:
                    enum_body.append(token)
                if token.text == "{":
                    if not braces:
                        enum_head, enum_body = pending if c_types.opens_enum(pending) else [], []
                    if exported and not braces:
                        self._check_braces(token, pending)
                    if braces or not _opens_scope(pending):
                        braces.append(token)
                        limits.NESTING.check(len(braces), token.position)
                    pending, exported = [], False
                elif token.text == "}" and not exported:
                    del braces[-1:]
                elif braces:
                    pass
                elif token.text == ";":
                    self._add_type(enum_head, enum_body, pending, token)
                    if exported or len(pending) > 4:  # anything shorter cannot be a prototype
                        yield self._statement(pending, token)
                    pending, enum_head, exported = [], [], False
                else:
                    pending.append(token)
                    exported = exported or is_export_macro(token)
        self.annotations.add_comments(run)
        if braces:
            raise CodegenError("this '{' has no closing '}'", braces[0].position)
        yield self._statement(pending, None)
        self._guards.finish()

    def _add_type(
        self, head: Sequence[Token], body: Sequence[Token], rest: Sequence[Token], end: Token
    ) -> None:
        verdict = self._type_guards.verdict
        if not verdict.possible:
            return
        doubts = frozenset(() if verdict == Verdict() else self._guards.conditions)
        if head:
            self.types.add_enum(head, body, rest, doubts)
        elif rest and rest[0].text == "typedef":
            self.types.add_typedef([*rest[1:], end], doubts)

    @staticmethod
    def _check_directive(directive: Token, pending: Sequence[Token]) -> None:
        if not re.match(r"#\s*(if|el|endif)", directive.text):
            return
        if pending[-1].text == ")":
            raise CodegenError("expected ';' after the prototype", pending[-1].position)
        message = "a conditional cannot split a prototype; guard whole prototypes"
        raise CodegenError(message, directive.position)

    def _check_braces(self, brace: Token, pending: Sequence[Token]) -> None:
        texts = [token.text for token in pending]
        if texts.count("(") > texts.count(")") and "=" in texts:
            message = "this prototype is left out, since a default cannot have braces"
            self._diagnostics.suspect(message, brace.position)

    def _statement(self, tokens: Sequence[Token], end: Token | None) -> Statement:
        conditions, verdict = self._guards.conditions, self._guards.verdict
        is_open = verdict.possible != verdict.certain
        undecided = self._guards.unknown_macros or (conditions if is_open else ())
        return Statement(tokens, end, self.annotations.family, conditions, verdict, undecided)
