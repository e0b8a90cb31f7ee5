"""Rules that hold whichever syntax a declaration was written in."""

from __future__ import annotations

import re
from collections.abc import Sequence

from thnn_codegen.errors import CodegenError, Position, quote
from thnn_codegen.model import Argument, Prototype, Role, literals, shapes, type_table

_CHANGED = (Role.MODIFIED, Role.ACCUMULATE)


def check_family(family: str, position: Position) -> str:
    if not re.fullmatch(r"\w[\w/-]*", family, re.ASCII):
        message = f"a family needs the name of a header without its .h, not {quote(family)}"
        raise CodegenError(message, position)
    return family


def check_kernel_arguments(arguments: Sequence[Argument], formulas: Sequence[str]) -> None:
    by_name: dict[str, Argument] = {}
    for argument in arguments:
        if by_name.setdefault(argument.name, argument) is not argument:
            raise CodegenError(f"two parameters are named {argument.name}", argument.position)
    for argument in arguments:
        if argument.result and (argument.modified_if or argument.role not in _CHANGED):
            message = f"{argument.name} is a [RESULT], which needs [MODIFIED] or [ACCUMULATE]"
            raise CodegenError(message, argument.position)
        if argument.derived and (fault := _underivable(argument)):
            raise CodegenError(f"{argument.name} cannot be derived: {fault}", argument.position)
        if not argument.modified_if:
            continue
        flag = by_name.get(argument.modified_if)
        scalar = flag and type_table.scalar(flag.type)
        if not scalar or scalar.kind == "float" or (flag and flag.derived):
            message = (
                f"{argument.name} is modified if {argument.modified_if}, "
                "but no bool or integer parameter has that name"
            )
            raise CodegenError(message, argument.position)
    shapes.plan(arguments, formulas)


def _underivable(argument: Argument) -> str:
    scalar = type_table.generic_scalar(argument.type)
    if argument.default is not None:
        return "it has a default"
    if not scalar:
        return "it is no number"
    if argument.derived.isidentifier():
        is_size = scalar.kind == "int" and not argument.enum
        return "" if is_size else f"{argument.derived} is no constant of its type"
    value = literals.integer(argument.derived)
    fits = value is not None and (scalar.kind == "float" or literals.fits(value, scalar))
    return "" if fits else f"{quote(argument.derived)} is no integer that fits {argument.type}"


def check_repeated_names(arguments: Sequence[Argument]) -> None:
    """A repeated name passes one value twice, so it has one type."""
    types: dict[str, str] = {}
    for argument in arguments:
        if argument.is_literal:
            continue
        if (first := types.setdefault(argument.name, argument.type)) != argument.type:
            message = f"{argument.name} is both {first} and {argument.type}"
            raise CodegenError(message, argument.position)


def check_independent(prototype: Prototype) -> None:
    if not (axis := prototype.independent):
        return
    plan = shapes.plan(prototype.arguments, prototype.formulas)
    tensors = [
        a.name for a in prototype.arguments if shapes.has_slot(a) and a.role is not Role.BUFFER
    ]
    if prototype.backward_of:
        fault = f"a backward kernel takes that from {prototype.backward_of}"
    elif plan.starts_with(axis):
        return
    elif axis != shapes.ELLIPSIS:
        fault = "no input's shape starts with that axis"
    elif sum(name not in plan.written for name in tensors) == 1 and plan.has_only_likes:
        return
    else:
        fault = "no input's shape starts with ..., and the tensors are not all like one"
    raise CodegenError(f"it cannot be [INDEPENDENT {axis}]: {fault}", prototype.position)
