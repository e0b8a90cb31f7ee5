"""The prototypes that `!!prototypes` brings in, and the C calls that blocks take from them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations

from thnn_codegen.aten.keys import AtenArgument
from thnn_codegen.errors import CodegenError, Position, nearest, quote
from thnn_codegen.model import Argument, Callee, Prototype, Return, ReturnKind, Role, type_table

_CALLEES = {"": Callee.PLAIN, "THTensor_": Callee.TENSOR, "THStorage_": Callee.STORAGE}


class Prototypes:
    def __init__(self) -> None:
        self._by_cname: dict[str, list[Prototype]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_cname)

    def add(self, prototypes: Iterable[Prototype]) -> None:
        for prototype in prototypes:
            self._by_cname.setdefault(prototype.symbol or prototype.name, []).append(prototype)

    def find(self, cname: str, position: Position) -> list[Prototype]:
        """Several may have one name, if no column has two of them."""
        if cname not in self._by_cname:
            hint = nearest(cname, self._by_cname)
            message = f"no prototype is named {quote(cname)}; did you mean '{hint}'?"
            raise CodegenError(message, position)
        found = self._by_cname[cname]
        for prototype in found:
            if fault := _fault(prototype):
                raise CodegenError(f"{cname}, declared at {prototype.position}, {fault}", position)
        found = [prototype for prototype in found if columns_of(prototype)]
        if not found:
            raise CodegenError(f"the guards of {cname} allow no column", position)
        for one, other in combinations(found, 2):
            if columns_of(one) & columns_of(other):
                message = f"{cname} is declared both at {one.position} and at {other.position}"
                raise CodegenError(message, position)
        return found


def _fault(prototype: Prototype) -> str:
    if prototype.name_macro not in _CALLEES:
        return f"is named by {prototype.name_macro}(...), which a block cannot call"
    if prototype.undecided:
        return f"depends on {', '.join(prototype.undecided)}; --define settles that"
    if prototype.symbol == prototype.name and prototype.guards:
        return "serves every column, so it cannot have a guard"
    return ""


def callee_of(prototype: Prototype) -> Callee:
    return _CALLEES[prototype.name_macro]


def columns_of(prototype: Prototype) -> frozenset[str]:
    """A name with neither a macro nor a column is one function for all of them."""
    every = prototype.symbol == prototype.name
    return frozenset(type_table.COLUMNS) if every else prototype.columns


def argument_for(parameter: Argument) -> AtenArgument:
    return AtenArgument(
        type_table.without_const(parameter.generic_type),
        parameter.name,
        parameter.position,
        default=parameter.default,
        role=parameter.role,
        nullable=parameter.nullable,
        output=parameter.role is Role.OUT and parameter.name != "self",
    )


def return_of(prototype: Prototype, arguments: Sequence[AtenArgument]) -> Return:
    """The C value; failing that the outputs; failing those a `self` that the call writes."""
    outputs = tuple(i for i, a in enumerate(arguments) if a.output)
    written = tuple(i for i, a in enumerate(arguments) if a.name == "self" and a.role.writes)
    if prototype.return_type == "void" and (outputs or written):
        return Return(ReturnKind.ARGUMENTS, arguments=outputs or written)
    return Return(type=prototype.return_type)
