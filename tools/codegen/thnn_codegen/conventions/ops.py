"""Gives a kernel the marks that the names of its parameters imply, for headers that have none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from thnn_codegen.model import Argument, Declaration, Meaning, Role, type_table


def add_implied_marks(declaration: Declaration) -> Declaration:
    if not declaration.kernel or declaration.kernel.backward_of:
        return declaration
    (option,) = declaration.options
    arguments = tuple(_marked(argument, option.arguments) for argument in option.arguments)
    return replace(declaration, options=(replace(option, arguments=arguments),))


def _marked(argument: Argument, siblings: Sequence[Argument]) -> Argument:
    scalar = type_table.scalar(argument.type)
    if argument.name == "inplace" and scalar and scalar.kind == "bool" and not argument.meaning:
        return replace(argument, meaning=Meaning.INPLACE)
    if argument.role not in (Role.MODIFIED, Role.ACCUMULATE) or argument.modified_if:
        return argument
    if argument.name == "output":
        return replace(argument, result=True)
    required = [a.name for a in siblings if type_table.is_tensor(a.type) and not a.nullable]
    if argument.name == "gradInput" and "input" in required:
        return replace(argument, result=True, gradient_of=("input",))
    return argument
