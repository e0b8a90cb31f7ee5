"""C and C++ spellings that several emitters share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from thnn_codegen.conventions import kernels
from thnn_codegen.emitters import escaping
from thnn_codegen.model import Argument, Document, Enum, declarations_of, type_table
from thnn_codegen.settings import Settings


def _member_names(enum: Enum) -> list[str]:
    return [escaping.identifier(name, "cpp") for name, _ in enum.members]


def enums_to_define(documents: Sequence[Document], settings: Settings) -> list[Enum]:
    """Unless included headers do. Enums, their members and the kernels share one scope."""
    if settings.includes:
        return []
    found = kernels.enums(documents)
    owners: dict[str, Enum] = {}
    for enum, user in found.items():
        if escaping.identifier(enum.name, "cpp") != enum.name:
            raise user.error(f"C++ cannot have an enum named {enum.name}")
        for name in (enum.name, *_member_names(enum)):
            if owners.get(name) == enum:
                raise user.error(f"the enum {enum.name} already uses the name {name}")
            if owners.setdefault(name, enum) != enum:
                raise user.error(f"the enums {owners[name].name} and {enum.name} both use {name}")
    for declaration in declarations_of(documents):
        name = escaping.identifier(declaration.kernel.name, "cpp") if declaration.kernel else ""
        if name in owners:
            raise declaration.error(f"the enum {owners[name].name} already uses the name {name}")
    return list(found)


def parameter_names(arguments: Sequence[Argument], taken: Iterable[str] = ()) -> list[str]:
    """Names that hide neither a keyword, a type of the list nor one of `taken`."""
    types = {argument.type.rstrip("*").rpartition(" ")[2] for argument in arguments}
    for enum in filter(None, (argument.enum for argument in arguments)):
        types |= {enum.name, *_member_names(enum)}
    return escaping.identifiers((a.name for a in arguments), "cpp", {*taken, *types})


def declare(c_type: str, name: str) -> str:
    c_type = type_table.abi_type(c_type)
    return c_type.replace("(*)", f"(*{name})", 1) if "(*)" in c_type else f"{c_type} {name}"


def parameter_list(arguments: Sequence[Argument], names: Sequence[str]) -> str:
    declared = (declare(a.type, name) for a, name in zip(arguments, names, strict=True))
    return ", ".join(declared) or "void"
