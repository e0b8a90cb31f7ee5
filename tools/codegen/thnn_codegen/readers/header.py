"""Reads the prototypes of a generic C header."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from thnn_codegen import limits
from thnn_codegen.errors import CodegenError, Diagnostics, Position, naming
from thnn_codegen.model import (
    Argument,
    Enum,
    Prototype,
    Role,
    formulas,
    literals,
    shapes,
    type_table,
)
from thnn_codegen.readers import c_declarators, c_types, gradients, marks, plain, source
from thnn_codegen.readers.annotations import Annotations
from thnn_codegen.readers.c_tokens import Kind, Token, tokenize
from thnn_codegen.readers.invariants import check_independent, check_kernel_arguments
from thnn_codegen.readers.marks import Mark
from thnn_codegen.readers.statements import Statement, StatementSplitter, is_export_macro

_COLUMN = "|".join(sorted(type_table.COLUMNS, key=len, reverse=True))
# THNN_CudaAbs_updateOutput and THFloatTensor_add.
_CONCRETE_NAMES = (
    re.compile(rf"[A-Za-z0-9]+_(?P<column>{_COLUMN})(?P<name>[A-Z]\w*)"),
    re.compile(rf"TH(?P<column>{_COLUMN})[A-Z][a-z]+_(?P<name>[A-Za-z_]\w*)"),
)
_SIZING = frozenset({"SHAPE", "DERIVED"})
_THNN_NAME = re.compile(r"THNN_([A-Za-z_]\w*)")


def parse_header(
    text: str,
    path: str = "<header>",
    diagnostics: Diagnostics | None = None,
    defines: Mapping[str, str] | None = None,
    has_includes: bool = False,
) -> tuple[Prototype, ...]:
    """Every exported prototype, in order, whichever types its guards allow."""
    diagnostics = diagnostics or Diagnostics()
    splitter = StatementSplitter(diagnostics, defines)
    statements = list(splitter.split(tokenize(source.clean(text, path), path)))
    reader = _PrototypeReader(diagnostics, splitter.annotations, splitter.types, has_includes)
    unlinked = list(filter(None, map(reader.prototype, statements)))
    splitter.annotations.report_unused_marks()
    prototypes = gradients.link(unlinked)
    for prototype in prototypes:
        with naming(prototype.name):
            check_kernel_arguments(prototype.arguments, prototype.formulas)
            check_independent(prototype)
    return tuple(prototypes)


def _only_value(word: str, found: Sequence[Mark], position: Position, bare: str = "") -> str:
    values = {mark.value or bare for mark in found if mark.word == word}
    if len(values) > 1:
        raise CodegenError(f"it has two [{word}] marks", position)
    return "".join(values)


class _PrototypeReader:
    def __init__(
        self,
        diagnostics: Diagnostics,
        annotations: Annotations,
        types: c_types.Types,
        has_includes: bool,
    ):
        self._diagnostics, self._annotations, self._types = diagnostics, annotations, types
        self._has_includes = has_includes  # which define the enums for the compiler

    def prototype(self, statement: Statement) -> Prototype | None:
        tokens = c_declarators.without_attributes(statement.tokens)
        start = next((i for i, token in enumerate(tokens) if is_export_macro(token)), None)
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
            self._check_uncommented_marks(statement.tokens, name.text)
            doc, above = self._annotations.above(export, name.text)
            parts = c_declarators.split_parameters(tokens[opener + 1 : closer + 1])
            limits.ARGUMENTS.check(len(parts), export.position)
            declared = _declare(parts)
            return_type = c_declarators.read_type(tokens[start + 1 : first])
            words = self._annotations.words_within(parts, declared, export, statement.end)
            is_plain = not macro and _is_plain(export.text, name.text, declared, words)
            unbound = ""
            if is_plain and not (words or above):
                unbound = self._why_unbound(statement, name, return_type, parts)
                is_plain = not unbound
            if is_plain or macro or _is_kernel_name(name.text):
                self._check_settled(statement, name, return_type, declared, is_plain)
            declared = [
                self._parameter(statement, part, argument, name.text, is_plain)
                for part, argument in zip(parts, declared, strict=True)
            ]
            # Ahead of the marks, whose own faults would hide a type that cannot be passed.
            checks_early = is_plain and words & _SIZING and statement.verdict.certain
            if checks_early:
                plain.check("void", declared, export.position)
            arguments, remarks, within = self._annotations.within(
                parts, declared, export, tokens[opener], statement.end, name.text
            )
            own = above + within
            flags = {mark.word for mark in own}
            forward = _only_value("BACKWARD", own, export.position)
            if is_plain:
                arguments = tuple(plain.settled(a, is_backward=bool(forward)) for a in arguments)
                return_type = self._plain_type(return_type)
            if checks_early:
                plain.check(return_type, arguments, export.position)
            arguments = _with_enumerators(arguments)
            shaped = " ".join(axis for argument in arguments for axis in argument.shape or ())
            prototype = Prototype(
                name=name.text,
                position=export.position,
                name_macro=macro,
                return_type=return_type,
                arguments=arguments,
                doc="\n".join(filter(None, [doc, *remarks])),
                family=self._annotations.use_family(statement.family),
                elementwise="ELEMENTWISE" in flags,
                widened="WIDENED" in flags
                or statement.family in self._annotations.widened_families,
                autocast="AUTOCAST" in flags,
                independent=_only_value("INDEPENDENT", own, export.position, shapes.ELLIPSIS),
                plain=is_plain,
                unbound=unbound,
                backward_of=forward,
                formulas=formulas.used_by(shaped, self._annotations.formulas),
                guards=statement.conditions,
                columns=statement.verdict.certain,
                undecided=statement.undecided,
            )
        return prototype if macro else _split_written_name(prototype)

    def _plain_type(self, c_type: str) -> str:
        return "int" if isinstance(self._types.enum(c_type), Enum) else self._types.resolved(c_type)

    def _why_unbound(
        self, statement: Statement, name: Token, returns: str, parts: Sequence[Sequence[Token]]
    ) -> str:
        """What keeps a plain function that has no marks from being bound, if anything."""
        declared = _declare(parts)
        typed = [replace(a, type=self._plain_type(a.type).removesuffix(" const")) for a in declared]
        try:
            self._check_settled(statement, name, returns, declared, is_plain=True)
            plain.check(self._plain_type(returns), typed, name.position)
        except CodegenError as error:
            return error.message
        return ""

    def _check_settled(
        self,
        statement: Statement,
        name: Token,
        returns: str,
        declared: Sequence[Argument],
        is_plain: bool,
    ) -> None:
        """A template's other types are left to the compiler, and so are its included enums."""
        types = [argument.type for argument in declared]
        if is_plain:
            types.append(returns)
        else:
            types = [] if self._has_includes else list(filter(self._types.enum, types))
        for c_type in types if statement.verdict.certain else ():
            if fault := self._types.unsettled(c_type, statement.conditions):
                raise CodegenError(fault, name.position)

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

    def _check_uncommented_marks(self, tokens: Sequence[Token], name: str) -> None:
        for bracket, word in pairwise(tokens):
            if bracket.text == "[" and word.text in marks.RULES:
                message = f"[{word.text}] has no effect outside a comment"
                self._diagnostics.suspect(message, bracket.position, name)

    def _parameter(
        self,
        statement: Statement,
        part: Sequence[Token],
        argument: Argument,
        name: str,
        is_plain: bool,
    ) -> Argument:
        """Gives it its C type and its default."""
        if meant := type_table.tensor_meant(argument.type):
            message = f"{argument.name} has the type '{argument.type}'; did you mean {meant}?"
            self._diagnostics.suspect(message, part[0].position, name)
        bare = type_table.without_const(argument.type)
        enum = None if self._types.unsettled(bare, statement.conditions) else self._types.enum(bare)
        if isinstance(enum, Enum):
            spelling = enum.name if is_plain else bare
            argument = replace(argument, type="int", generic=spelling, enum=enum)
        elif enum:
            message = f"the enum of {argument.name} cannot be read: {enum.message}"
            self._diagnostics.warn(message, enum.position or argument.position, name)
        elif bare in type_table.LISTS:
            argument = replace(argument, type=type_table.LISTS[bare], generic=bare)
        elif is_plain:
            argument = replace(argument, type=self._types.resolved(argument.type))
        if argument.type == f"{type_table.STRING} const":
            argument = replace(argument, type=type_table.STRING)
        texts = [token.text for token in part]
        if "=" in texts:
            argument = self._with_default(argument, part[texts.index("=") + 1 : -1], name)
        return plain.as_array(argument) if is_plain else argument

    def _with_default(self, argument: Argument, tokens: Sequence[Token], name: str) -> Argument:
        text = c_types.joined(tokens)
        if argument.enum:
            text = text.removeprefix(f"{argument.enum.name}::")
        if "*" in argument.type and text in ("NULL", "nullptr", "0"):
            return replace(argument, default="NULL", nullable=True)
        widest = type_table.concrete_type(argument.type, type_table.COLUMNS["Double"])
        try:
            literals.default_of(replace(argument, type=widest, default=text))
        except CodegenError as error:
            self._diagnostics.suspect(f"{error.message}; it is left out", argument.position, name)
            return argument
        return replace(argument, default=text)


def _is_kernel_name(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (*_CONCRETE_NAMES, _THNN_NAME))


def _is_plain(export: str, name: str, arguments: Sequence[Argument], words: set[str]) -> bool:
    types = {type_table.without_const(argument.type) for argument in arguments}
    if any(map(type_table.is_tensor, types)):
        return False
    if _is_kernel_name(name):
        is_sized = bool(words & _SIZING) and type_table.TENSOR_LIST not in types
        return export == plain.EXPORT_MACRO and is_sized
    return export == plain.EXPORT_MACRO or "SHAPE" in words


def _with_enumerators(arguments: Sequence[Argument]) -> tuple[Argument, ...]:
    """In shape marks, an enum's member stands for its value, unless a parameter hides it."""
    values = {name: value for a in arguments if a.enum for name, value in a.enum.members}
    for argument in arguments:
        values.pop(argument.name, None)
    for argument in (a for a in arguments if values and not a.role.is_sized):
        for piece in argument.shape or ():
            for bare in re.split(r" if .*?(?: else |$)| or | at \w+|\?", piece):
                if bare in values:
                    message = (
                        f"[SHAPE] of {argument.name}: {bare} is an enum's member, so it cannot "
                        f"name an axis; rename the axis, or write {values[bare]}"
                    )
                    raise CodegenError(message, argument.position)

    def axis(text: str) -> str:
        return re.sub(r"\w+", lambda word: str(values.get(word[0], word[0])), text)

    return tuple(
        replace(a, shape=tuple(map(axis, a.shape))) if values and a.shape else a for a in arguments
    )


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
    if prototype.plain:
        columns = frozenset({plain.column_of(prototype.arguments)} if prototype.columns else ())
        return replace(prototype, symbol=symbol, columns=columns)
    for pattern in _CONCRETE_NAMES:
        if match := pattern.fullmatch(symbol):
            columns = frozenset({match["column"]} if prototype.columns else ())
            return replace(prototype, name=match["name"], symbol=symbol, columns=columns)
    if match := _THNN_NAME.fullmatch(symbol):
        return replace(prototype, name=match[1], name_macro="THNN_")
    return replace(prototype, symbol=symbol, columns=frozenset())
