"""Plain C functions, whose arrays are pointers. To every later stage those are tensors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from thnn_codegen.errors import CodegenError, Position
from thnn_codegen.model import Argument, Role, literals, type_table, wording

EXPORT_MACRO = "C_API"


def as_array(argument: Argument) -> Argument:
    """Lets a pointer take a tensor's marks."""
    if not (element := type_table.array_element(argument.type)):
        return argument
    const = "const " * argument.type.startswith("const ")
    tensor = const + type_table.COLUMNS[element.name].tensor
    return replace(argument, type=tensor, generic=argument.type)


def settled(argument: Argument, *, is_backward: bool) -> Argument:
    """What the marks make of a parameter that went through `as_array`."""
    if not type_table.is_tensor(argument.type):
        return _fixed(argument) if argument.origin and not is_backward else argument
    if argument.shape is None:
        return replace(argument, type=argument.generic, generic="")
    is_written = argument.role is Role.READ and not argument.type.startswith("const ")
    return replace(argument, role=Role.OUT) if is_written else argument


def _fixed(argument: Argument) -> Argument:
    """[EQUALS x] gives a number the value of an axis, an enumerator or a constant."""
    if argument.derived:
        raise CodegenError(f"{argument.name} is both [DERIVED] and [EQUALS]", argument.position)
    constants = dict(argument.enum.members) if argument.enum else {"false": 0, "true": 1}
    value = constants.get(argument.origin, literals.integer(argument.origin))
    return replace(argument, origin="", derived=argument.origin if value is None else str(value))


def column_of(arguments: Sequence[Argument]) -> str:
    """That of the first array, reals before integers."""
    columns = filter(None, (type_table.tensor_column(argument.type) for argument in arguments))
    ordered = sorted(columns, key=lambda column: not column.element.floating)
    return ordered[0].name if ordered else "Float"


def check(return_type: str, arguments: Sequence[Argument], position: Position) -> None:
    """Refuses what no entry point could make safe to call."""
    if return_type != "void" and not type_table.scalar(return_type):
        fault = f"it returns '{return_type}', but can return void, a number or a bool"
        raise CodegenError(fault, position)
    for argument in arguments:
        if fault := _fault(argument):
            raise CodegenError(f"{argument.name} {fault}", argument.position)


def _fault(argument: Argument) -> str:
    if argument.strided:
        return "cannot be [STRIDED], since the function would not learn the strides"
    if argument.shape == ("?",):
        return "needs a known shape, since the function cannot size it"
    is_value = type_table.scalar(argument.type) or argument.type == type_table.STRING
    if is_value or type_table.is_tensor(argument.type):
        return ""
    if type_table.array_element(argument.type):
        return "is an array with no [SHAPE] mark, so nothing could check its size"
    elements = wording.either(["void", *(e.c_type for e in type_table.ELEMENTS.values())])
    return (
        f"has the type '{argument.generic_type}'; a plain function can take numbers, bool, "
        f"the header's enums, const char*, and pointers to {elements}"
    )
