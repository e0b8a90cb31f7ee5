"""C and C++ spellings that several emitters share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from thnn_codegen.emitters import escaping
from thnn_codegen.model import Argument, type_table


def parameter_names(arguments: Sequence[Argument], taken: Iterable[str] = ()) -> list[str]:
    """Names that hide neither a keyword, a type of the list nor one of `taken`."""
    types = {argument.type.rstrip("*").rpartition(" ")[2] for argument in arguments}
    for enum in filter(None, (argument.enum for argument in arguments)):
        types |= {enum.name, *(member for member, _ in enum.members)}
    return escaping.identifiers((a.name for a in arguments), "cpp", {*taken, *types})


def declare(c_type: str, name: str) -> str:
    c_type = type_table.abi_type(c_type)
    return c_type.replace("(*)", f"(*{name})", 1) if "(*)" in c_type else f"{c_type} {name}"


def parameter_list(arguments: Sequence[Argument], names: Sequence[str]) -> str:
    declared = (declare(a.type, name) for a, name in zip(arguments, names, strict=True))
    return ", ".join(declared) or "void"
