"""Reads one block of the arrow syntax."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from thnn_codegen import limits
from thnn_codegen.aten.keys import EVERY_REAL, AtenArgument, AtenDeclaration, AtenOption
from thnn_codegen.errors import CodegenError, Diagnostics, Position, naming, nearest, quote
from thnn_codegen.model import (
    CONSTANT,
    EXPRESSION,
    Callee,
    Return,
    ReturnKind,
    Syntax,
    Variant,
    type_table,
)
from thnn_codegen.readers.blocks import Block
from thnn_codegen.readers.invariants import check_repeated_names

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_SCALARS = ("bool", "int", "long", "int64_t", "float", "double", "real", "accreal")
_POINTERS = (
    *("THTensor", "THBoolTensor", "THIndexTensor", "THIntegerTensor", "THSTensor"),
    *("THStorage", "THLongStorage", "THGenerator"),
    *(column.tensor[:-1] for column in type_table.COLUMNS.values()),
)
_TYPES = {**{name: name for name in _SCALARS}, **{name: f"{name}*" for name in _POINTERS}}

# What each `new` kind puts at the front of the C call, as (type, name).
_SELF = ("THTensor*", "self")
_VALUES = ("THTensor*", "_values")
_INDICES = ("THLongTensor*", "_indices")
_SECOND = ("THTensor*", "_second")
_RESULTS: dict[str, tuple[tuple[str, str], ...]] = {
    **{name: ((f"{name}*", "_result"),) for name in _POINTERS if type_table.is_tensor(f"{name}*")},
    "ValueIndexPair": (_VALUES, _INDICES),
    "SelfIndexPair": (_SELF, _INDICES),
    "ValueValuePair": (_VALUES, _SECOND),
    "SelfValuePair": (_SELF, _SECOND),
}
_BLOCK_FLAGS = {"STATEFUL_ONLY": Variant.METHOD, "STATELESS_ONLY": Variant.FUNCTION}
_OPTION_FLAGS = ("OPTIONAL_SELF", "PLAIN_CALL", "STORAGE_CALL", "LONG_ARGS")


class _Line(NamedTuple):
    text: str
    position: Position


def _lines(block: Block) -> list[_Line]:
    file, first, _ = block.position
    return [
        _Line(text, Position(file, number, len(line) - len(line.lstrip()) + 1))
        for number, line in enumerate(block.lines, first + 1)
        if (text := line.strip()) and not text.startswith(("#", "//"))
    ]


def is_arrow(block: Block) -> bool:
    """A YAML block starts with a key; an arrow block with a bare name."""
    for line in block.lines:
        if (text := line.strip()) and not text.startswith(("#", "//")):
            return ":" not in text and bool(_NAME.match(text))
    return False


def read_arrow_block(block: Block, diagnostics: Diagnostics) -> AtenDeclaration:
    title, *lines = _lines(block)
    for line in (title, *lines):
        limits.ARROW_LINE.check(len(line.text), line.position)
    name, *flags = title.text.split()
    if not _NAME.fullmatch(name) or "->" in title.text:
        message = f"a block starts with its name, not {quote(title.text)}"
        raise CodegenError(message, title.position)
    with naming(name):
        flags = _known_flags(flags, _BLOCK_FLAGS, title.position, diagnostics, name)
        if len(flags) > 1:
            raise CodegenError(
                "STATEFUL_ONLY and STATELESS_ONLY exclude each other", title.position
            )
        variants = tuple(_BLOCK_FLAGS[flag] for flag in flags) or tuple(Variant)
        groups: list[list[_Line]] = []
        for line in lines:
            if not line.text.startswith("-"):
                groups.append([line])
            elif groups:
                groups[-1].append(line)
            else:
                raise CodegenError("an argument needs a 'cname -> kind' line above", line.position)
        if not groups:
            raise CodegenError("expected a 'cname -> kind' line after the name", title.position)
        limits.OPTIONS.check(len(groups), block.position)
        options = tuple(_option(group, name, variants, diagnostics) for group in groups)
    # The comments above the first option document the block.
    above = block.lines[: groups[0][0].position.line - block.position.line - 1]
    comments = (re.match(r"\s*(?:#|//) ?(.*)", line) for line in above)
    doc = "\n".join(comment[1].rstrip() for comment in comments if comment)
    return AtenDeclaration(name, block.position, Syntax.ARROW, options, doc)


def _known_flags(
    flags: Sequence[str], known: Collection[str], at: Position, diagnostics: Diagnostics, name: str
) -> list[str]:
    for flag in flags:
        if flag not in known:
            message = f"unknown flag {quote(flag)}; did you mean '{nearest(flag, known)}'?"
            diagnostics.suspect(message, at, name)
    return [flag for flag in known if flag in flags]


def _known(word: str, known: Collection[str], what: str, position: Position) -> str:
    if word not in known:
        message = f"unknown {what} {quote(word)}; did you mean '{nearest(word, known)}'?"
        raise CodegenError(message, position)
    return word


def _first_word(text: str) -> tuple[str, str]:
    word, rest, *_ = *text.split(None, 1), "", ""
    return word, rest.strip()


def _option(
    lines: Sequence[_Line], name: str, variants: tuple[Variant, ...], diagnostics: Diagnostics
) -> AtenOption:
    text, position = lines[0]
    cname, arrow, rest = (part.strip() for part in text.partition("->"))
    if not arrow or not rest or not _NAME.fullmatch(cname):
        message = f"expected 'cname -> kind' or '- argument', found {quote(text)}"
        raise CodegenError(message, position)
    limits.ARGUMENTS.check(len(lines) - 1, position)
    arguments = [_argument(line) for line in lines[1:]]
    kind, rest = _first_word(rest)
    if kind == "new":
        result, rest = _first_word(rest)
        added = _RESULTS[_known(result, _RESULTS, "result", position)]
        arguments[:0] = [AtenArgument(*pair, position, output=pair != _SELF) for pair in added]
        returns = Return(ReturnKind.ARGUMENTS, arguments=tuple(range(len(added))))
    elif kind == "self":
        index = next((i for i, a in enumerate(arguments) if (a.type, a.name) == _SELF), None)
        if index is None:
            message = "'-> self' needs the argument self; this option returns nothing"
            diagnostics.suspect(message, position, name)
        returns = Return() if index is None else Return(ReturnKind.ARGUMENTS, arguments=(index,))
    elif kind == "CUSTOM":
        if "{expr}" not in rest:
            raise CodegenError("CUSTOM needs code that holds {expr}", position)
        returns, rest = Return(ReturnKind.CUSTOM, code=rest), ""
    else:
        kind = kind.removesuffix("INCREF")  # how the first files spelled a returned storage
        _known(kind, [*_TYPES, "void", "self", "new", "CUSTOM"], "return kind", position)
        returns = Return(type=_TYPES.get(kind, kind))
    flags = _known_flags(rest.split(), _OPTION_FLAGS, position, diagnostics, name)
    if "OPTIONAL_SELF" in flags and (kind != "self" or returns.is_void):
        raise CodegenError("OPTIONAL_SELF needs '-> self' and the argument self", position)
    if "PLAIN_CALL" in flags and "STORAGE_CALL" in flags:
        raise CodegenError("PLAIN_CALL and STORAGE_CALL exclude each other", position)
    if "LONG_ARGS" in flags and all(argument.name != "_long_args" for argument in arguments):
        raise CodegenError("LONG_ARGS needs the argument 'CONSTANT _long_args'", position)
    _check_arguments(arguments)
    callee = Callee.STORAGE if "STORAGE_CALL" in flags else Callee.TENSOR
    return AtenOption(
        position=position,
        cname=cname,
        api_name=name,
        arguments=tuple(arguments),
        returns=returns,
        variants=variants,
        callee=Callee.PLAIN if "PLAIN_CALL" in flags else callee,
        **EVERY_REAL,
        long_args="LONG_ARGS" in flags,
        optional_self="OPTIONAL_SELF" in flags,
    )


def _argument(line: _Line) -> AtenArgument:
    word, rest = _first_word(line.text[1:])
    if word == "self" and not rest:
        return AtenArgument(*_SELF, line.position)
    if word in (CONSTANT, EXPRESSION):
        if not rest:
            raise CodegenError(f"{word} needs its text", line.position)
        return AtenArgument(word, rest, line.position)
    name, rest = _first_word(rest)
    keyword, default = _first_word(rest)
    if not _NAME.fullmatch(name) or (rest and (keyword != "OPTIONAL" or not default)):
        message = f"expected 'self', 'type name' or 'type name OPTIONAL text': {quote(line.text)}"
        raise CodegenError(message, line.position)
    c_type = _TYPES[_known(word, _TYPES, "type", line.position)]
    return AtenArgument(c_type, name, line.position, default=default or None)


def _check_arguments(arguments: Sequence[AtenArgument]) -> None:
    check_repeated_names(arguments)
    for argument in arguments:
        if argument.type != EXPRESSION:
            continue
        length = len(argument.name)
        for index in re.findall(r"\{([0-9]+)\}", argument.name):
            if len(index) > 9 or int(index) >= len(arguments):
                message = f"there is no argument {index[:20]}: the call has {len(arguments)}"
                raise CodegenError(f"{message}, counted from 0", argument.position)
            if arguments[int(index)].type == EXPRESSION:
                raise CodegenError(f"argument {index} is itself an expression", argument.position)
            length += len(arguments[int(index)].name)
            limits.ARROW_LINE.check(length, argument.position)
