"""Reads the prototypes of a generic C header."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from thnn_codegen import limits, type_table
from thnn_codegen.errors import CodegenError, Diagnostics, naming
from thnn_codegen.model import Argument, Prototype, Role
from thnn_codegen.readers import c_declarators, marks, source
from thnn_codegen.readers.c_tokens import Kind, Token, comment_text, tokenize
from thnn_codegen.readers.guards import Guards, Verdict
from thnn_codegen.readers.invariants import check_family, check_kernel_arguments

_COLUMN = "|".join(sorted(type_table.COLUMNS, key=len, reverse=True))
# THNN_CudaAbs_updateOutput and THFloatTensor_add.
_CONCRETE_NAMES = (
    re.compile(rf"[A-Za-z0-9]+_(?P<column>{_COLUMN})(?P<name>[A-Z]\w*)"),
    re.compile(rf"TH(?P<column>{_COLUMN})[A-Z][a-z]+_(?P<name>[A-Za-z_]\w*)"),
)


def parse_header(
    text: str,
    path: str = "<header>",
    diagnostics: Diagnostics | None = None,
    defines: Mapping[str, str] | None = None,
) -> tuple[Prototype, ...]:
    """Every exported prototype, in order, whichever types its guards allow."""
    reader = _HeaderReader(diagnostics or Diagnostics(), Guards(closed=True, defines=defines))
    statements = list(reader.statements(tokenize(source.clean(text, path), path)))
    return tuple(filter(None, map(reader.prototype, statements)))


@dataclass(frozen=True, slots=True)
class _Statement:
    tokens: Sequence[Token]  # without the final `;`
    end: Token | None  # None if the file ends first
    family: str
    conditions: tuple[str, ...]
    verdict: Verdict
    unknown_macros: tuple[str, ...]


def _is_export_macro(token: Token) -> bool:
    return token.kind is Kind.WORD and token.text.endswith("_API")


def _opens_scope(tokens: Sequence[Token]) -> bool:
    """Whether a `{` after these tokens holds more declarations."""
    last = [token.text for token in tokens[-8:]]
    return last[-2:] == ["extern", '"C"'] or ("namespace" in last and "(" not in last)


class _HeaderReader:
    def __init__(self, diagnostics: Diagnostics, guards: Guards):
        self._diagnostics = diagnostics
        self._guards = guards
        self._family = ""
        self._documented = 0  # characters, counted for each parameter that shares them
        self._comments: dict[int, list[Token]] = defaultdict(list)  # by first line
        self._comment_ending: dict[int, Token] = {}  # by last line
        self._last_code: dict[int, Token] = {}  # the last token of each line that has code

    def statements(self, tokens: Iterator[Token]) -> Iterator[_Statement]:
        """Yields what lies between top-level semicolons, leaving out braces and their contents."""
        pending: list[Token] = []
        braces: list[Token] = []
        exported = False
        for token in tokens:
            if token.kind is Kind.DIRECTIVE:
                if exported and not braces:
                    self._check_directive(token, pending)
                self._guards.feed(token.text, token.position)
            elif self._guards.commented_out:
                pass
            elif token.kind is Kind.COMMENT:
                self._comment(token)
            else:
                self._last_code[token.position.line] = token
                if token.text == "{":
                    if braces or not _opens_scope(pending):
                        braces.append(token)
                        limits.NESTING.check(len(braces), token.position)
                    pending, exported = [], False
                elif token.text == "}" and not exported:
                    del braces[-1:]
                elif braces:
                    pass
                elif token.text == ";":
                    if exported or len(pending) > 4:  # anything shorter cannot be a prototype
                        yield self._statement(pending, token)
                    pending, exported = [], False
                else:
                    pending.append(token)
                    exported = exported or _is_export_macro(token)
        if braces:
            raise CodegenError("this '{' has no closing '}'", braces[0].position)
        yield self._statement(pending, None)
        self._guards.finish()

    @staticmethod
    def _check_directive(directive: Token, pending: Sequence[Token]) -> None:
        if not re.match(r"#\s*(if|el|endif)", directive.text):
            return
        if pending[-1].text == ")":
            raise CodegenError("expected ';' after the prototype", pending[-1].position)
        message = "a conditional cannot split a prototype; guard whole prototypes"
        raise CodegenError(message, directive.position)

    def _statement(self, tokens: Sequence[Token], end: Token | None) -> _Statement:
        guards = self._guards
        return _Statement(
            tokens, end, self._family, guards.conditions, guards.verdict, guards.unknown_macros
        )

    def _comment(self, token: Token) -> None:
        text = comment_text(token)
        opening = text.partition("]")[0] + "]" if text.startswith("[") and "]" in text else ""
        _, found = marks.split_marks(opening, ["FAMILY"], token.position, self._diagnostics)
        if found:
            self._family = check_family(found[-1].detail, token.position)
        else:
            self._comments[token.position.line].append(token)
            self._comment_ending[token.last_line] = token
            limits.LINE_COMMENTS.check(len(self._comments[token.position.line]), token.position)

    def _prose(self, comment: Token, copies: int = 1) -> str:
        self._documented += len(comment.text) * copies
        limits.DOCUMENTATION.check(self._documented, comment.position)
        return comment_text(comment)

    def prototype(self, statement: _Statement) -> Prototype | None:
        tokens = c_declarators.without_attributes(statement.tokens)
        start = next((i for i, token in enumerate(tokens) if _is_export_macro(token)), None)
        texts = [token.text for token in tokens]
        local = bool(texts) and texts[0] in ("typedef", "static")
        if start is None:
            if not local:
                self._check_unexported(tokens)
            return None
        export = tokens[start]
        if local and export.position.line == tokens[0].position.line:
            return None
        if "(" not in texts[start:]:
            if statement.end is None:
                raise CodegenError("the file ends inside this declaration", export.position)
            return None
        opener = texts.index("(", start)
        if texts[opener + 1 : opener + 2] == ["*"]:
            return None  # a variable that points to a function
        name, macro, first = tokens[opener - 1], "", opener - 1
        if name.text.endswith("_") and texts[opener + 2 : opener + 3] == [")"]:
            if texts[opener + 3 : opener + 4] == ["("]:
                name, macro, opener = tokens[opener + 1], name.text, opener + 3
            elif tokens[opener + 1].kind is Kind.WORD and texts[opener + 1] != "void":
                return self._skip_variable(tokens[opener + 3 :], tokens[opener + 1])
        elif "_CONCAT" in name.text:  # a name pasted from pieces, which no column can be put in
            pieces = tokens[opener : c_declarators.closing(tokens, opener) + 1]
            name = name._replace(text="".join(t.text for t in pieces if t.kind is Kind.WORD))
            opener += len(pieces)
            if texts[opener : opener + 1] != ["("]:
                return None
        if name.kind is not Kind.WORD or first <= start:
            raise CodegenError("expected the name of a function", name.position)
        with naming(name.text):
            if first == start + 1:
                raise CodegenError("the return type is missing", tokens[first].position)
            closer = c_declarators.closing(tokens, opener)
            after = [token for token in tokens[closer + 1 :] if token.text != "noexcept"]
            if after or statement.end is None:
                raise CodegenError("expected ';' after the prototype", tokens[closer].position)
            doc, elementwise = self._documentation(export, name.text)
            arguments, remarks, marked = self._parameters(
                tokens[opener + 1 : closer + 1], export, statement.end, name.text
            )
            prototype = Prototype(
                name=name.text,
                position=export.position,
                name_macro=macro,
                return_type=c_declarators.read_type(tokens[start + 1 : first]),
                arguments=arguments,
                doc="\n".join(filter(None, [doc, *remarks])),
                family=statement.family,
                elementwise=elementwise or marked,
                guards=statement.conditions,
                columns=statement.verdict.certain,
                undecided=statement.unknown_macros
                or (
                    statement.conditions
                    if statement.verdict.possible - statement.verdict.certain
                    else ()
                ),
            )
        return prototype if macro else _split_written_name(prototype)

    @staticmethod
    def _skip_variable(rest: Sequence[Token], name: Token) -> None:
        """`PREFIX_(name)` with no parameter list is a variable, unless a bracket was lost."""
        if rest and rest[0].text not in ("[", "=", ","):
            raise CodegenError("expected '(' after the name", rest[0].position, name.text)

    def _check_unexported(self, tokens: Sequence[Token]) -> None:
        for macro, opener, name, closer, again in zip(
            *(tokens[i:] for i in range(5)), strict=False
        ):
            brackets = opener.text + closer.text + again.text
            if macro.text.endswith("_") and name.kind is Kind.WORD and brackets == "()(":
                message = "this prototype is left out, since it has no export macro such as TH_API"
                self._diagnostics.suspect(message, macro.position, name.text)
                return

    def _documentation(self, export: Token, name: str) -> tuple[str, bool]:
        """Reads the comments that stand alone, directly above the prototype."""
        block = []
        line = export.position.line - 1
        while (comment := self._comment_ending.pop(line, None)) is not None:
            if line in self._last_code or comment.position.line in self._last_code:
                break
            block.append(comment)
            line = comment.position.line - 1
        if not block:
            return "", False
        text = "\n".join(self._prose(comment) for comment in reversed(block))
        prose, found = marks.split_marks(
            text, ["ELEMENTWISE"], block[-1].position, self._diagnostics, name
        )
        return prose, bool(found)

    def _parameters(
        self, tokens: Sequence[Token], export: Token, end: Token, name: str
    ) -> tuple[tuple[Argument, ...], list[str], bool]:
        """Gives the parameters, the comments that belong to none, and the [ELEMENTWISE] mark."""
        parts = c_declarators.split_parameters(tokens)
        limits.ARGUMENTS.check(len(parts), export.position)
        arguments = _declare(parts)
        docs: list[list[str]] = [[] for _ in arguments]
        remarks, elementwise = [], False
        for comment, owners in self._attribute_comments(parts, arguments, export, end):
            wanted = (*marks.PARAMETER_MARKS, "ELEMENTWISE")
            text = self._prose(comment, max(len(owners), 1))
            prose, found = marks.split_marks(
                text, wanted, comment.position, self._diagnostics, name
            )
            for mark in found:
                takers = [i for i in owners if marks.takes(arguments[i], mark)]
                if mark.word == "ELEMENTWISE":
                    elementwise = True
                elif not takers:
                    message = f"[{mark.word}] applies to no parameter on its line"
                    self._diagnostics.suspect(message, comment.position, name)
                else:
                    for index in takers:
                        arguments[index] = marks.apply_mark(arguments[index], mark)
            if not owners:
                remarks.append(prose)
            for index in owners:
                docs[index].append(prose)
        documented = tuple(
            replace(argument, doc=" ".join(filter(None, doc)).replace("\n", " "))
            for argument, doc in zip(arguments, docs, strict=True)
        )
        check_kernel_arguments(documented)
        return documented, remarks, elementwise

    def _attribute_comments(
        self,
        parts: Sequence[Sequence[Token]],
        arguments: Sequence[Argument],
        export: Token,
        end: Token,
    ) -> Iterator[tuple[Token, list[int]]]:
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


def _declare(parts: Sequence[Sequence[Token]]) -> list[Argument]:
    declared = [c_declarators.read_parameter(part) for part in parts]
    names = {name.text for _, name in declared if name}
    arguments = []
    for index, (c_type, name) in enumerate(declared):
        invented = f"arg{index}"
        while invented in names:
            invented += "_"
        state = type_table.without_const(c_type) in type_table.STATE_TYPES
        arguments.append(
            Argument(
                type=c_type,
                name=name.text if name else invented,
                position=(name or parts[index][0]).position,
                role=Role.STATE if state else Role.READ,
            )
        )
    return arguments


def _split_written_name(prototype: Prototype) -> Prototype:
    symbol = prototype.name
    for pattern in _CONCRETE_NAMES:
        if match := pattern.fullmatch(symbol):
            columns = frozenset({match["column"]} if prototype.columns else ())
            return replace(prototype, name=match["name"], symbol=symbol, columns=columns)
    if match := re.fullmatch(r"THNN_([A-Za-z_]\w*)", symbol):
        return replace(prototype, name=match[1], name_macro="THNN_")
    return replace(prototype, symbol=symbol, columns=frozenset())
