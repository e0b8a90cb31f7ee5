"""Tells the blocks that depend on the column from those that wrap a plain function."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from thnn_codegen.aten.keys import AtenDeclaration
from thnn_codegen.model import Callee, Passthrough, Syntax, Variant, type_table

Item = AtenDeclaration | Passthrough

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?', re.DOTALL)
_MEMBER = re.compile(r"\bTH\w*?Tensor_\s*\(?\s*(\w+)")
_FUNCTION = re.compile(r"(?<![\w.>])(\w++)\s*+\(")


def sort_blocks(items: Sequence[Item]) -> tuple[bool, list[Item]]:
    """Whether any block is generic, and the items, the other blocks made plain functions."""
    blocks = [item for item in items if isinstance(item, AtenDeclaration)]
    has_class = any(map(_has_placeholder, blocks))
    if not has_class and not any(map(_takes_list, blocks)):
        return False, [_as_plain(i) if isinstance(i, AtenDeclaration) else i for i in items]

    code = _COMMENT_OR_STRING.sub(" ", "".join(i.text for i in items if isinstance(i, Passthrough)))
    members, functions = set(_MEMBER.findall(code)), set(_FUNCTION.findall(code))

    def is_plain(block: AtenDeclaration) -> bool:
        names = {option.cname for option in block.options}
        if block.syntax is Syntax.ARROW or _has_placeholder(block) or names & members:
            return False
        # A function that only a header declares is taken to be like those around it.
        return names <= functions or not (has_class or _takes_list(block))

    return True, [
        _as_plain(i) if isinstance(i, AtenDeclaration) and is_plain(i) else i for i in items
    ]


def _has_placeholder(block: AtenDeclaration) -> bool:
    one, other = type_table.COLUMNS["Float"], type_table.COLUMNS["CudaHalf"]
    return any(
        (
            (block.syntax is Syntax.ARROW or option.from_prototype)
            and option.callee is not Callee.PLAIN
        )
        or any(argument.name == "self" for argument in option.arguments)
        or any(
            c_type in ("THSTensor*", "THStorage*")
            or type_table.concrete_type(c_type, one) != type_table.concrete_type(c_type, other)
            for c_type in (option.returns.type, *(argument.type for argument in option.arguments))
        )
        for option in block.options
    )


def _takes_list(block: AtenDeclaration) -> bool:
    """A list picks the column, but is one C type in all of them."""
    return any(a.type == type_table.TENSOR_LIST for o in block.options for a in o.arguments)


def _as_plain(block: AtenDeclaration) -> AtenDeclaration:
    options = (replace(o, variants=(Variant.FUNCTION,), callee=Callee.PLAIN) for o in block.options)
    return replace(block, options=tuple(options))
