"""Finds the layers that a deep copy of a module would still share with its source."""

from __future__ import annotations

import contextlib
import dis
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from thnn.nn._module import Module


def outsider_of(module: Module) -> Module | None:
    """Only a layer that is named outright counts: one in a dict of settings may never run."""
    classes = [vars(kind) for kind in type(module).__mro__]
    values = [value for own in classes for value in own.values()]
    for function in *(own.get("update_output") for own in classes), *vars(module).values():
        if isinstance(function, FunctionType):
            values += _named_by(function)
    return next((value for value in values if isinstance(value, Module)), None)


def _named_by(function: FunctionType) -> Iterator[Any]:
    yield from function.__defaults__ or ()
    yield from (function.__kwdefaults__ or {}).values()
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # it is empty
            yield cell.cell_contents
    yield from map(function.__globals__.get, _global_names(function.__code__))


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _global_names(instruction.argval)
