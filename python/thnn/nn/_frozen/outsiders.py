"""Finds the layers that a deep copy of a module would still share with its source."""

from __future__ import annotations

import contextlib
import dis
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from thnn.nn._structure import Node


def outsider_of(module: Node) -> Node | None:
    """Only a layer that is named outright counts: one in a dict of settings may never run."""
    values = [value for kind in type(module).__mro__ for value in vars(kind).values()]
    for function in getattr(type(module), "update_output", None), *vars(module).values():
        if isinstance(function, FunctionType):
            values += _named_by(function)
    return next((value for value in values if isinstance(value, Node)), None)


def _named_by(function: FunctionType) -> Iterator[Any]:
    yield from function.__defaults__ or ()
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # it is empty
            yield cell.cell_contents
    for instruction in dis.get_instructions(function):
        if instruction.opname == "LOAD_GLOBAL":
            yield function.__globals__.get(instruction.argval)
