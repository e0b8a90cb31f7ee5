"""Finds the layers that a copy of a module would still share with its source."""

from __future__ import annotations

import contextlib
import dis
import functools
import inspect
from collections import deque
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any

from thnn.nn._structure import Node


def outsider_of(module: Node, copied: Collection[int]) -> Node | None:
    """A layer that its forward pass reaches through a closure, a global, a default or its class."""
    queue: list[Any] = [(module, module)]  # each value, with the layer that led to it
    seen = set()
    for value, owner in queue:  # which grows
        if isinstance(value, Node):
            if id(value) not in copied:
                return value
            owner = value
        if (key := (id(value), id(owner))) not in seen:
            seen.add(key)
            queue += [(part, owner) for part in _parts_of(value, type(owner))]
    return None


def _parts_of(value: Any, kind: type) -> Iterator[Any]:
    if isinstance(value, Node):
        yield from vars(value).values()
        yield from (inspect.getattr_static(kind, x, None) for x in ("update_output", "overwrite"))
    elif isinstance(value, dict | SimpleNamespace):
        yield from (value if isinstance(value, dict) else vars(value)).values()
    elif isinstance(value, list | tuple | deque):
        yield from value
    elif isinstance(value, functools.partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType | staticmethod | classmethod):
        yield from (value.__func__, getattr(value, "__self__", None))
    elif isinstance(value, property):
        yield value.fget
    elif isinstance(value, FunctionType) and not f"{value.__module__}.".startswith("thnn."):
        yield from (value.__defaults__, value.__kwdefaults__)
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):  # it is empty
                yield cell.cell_contents
        for step in _instructions(value.__code__):
            if step.opname == "LOAD_GLOBAL":
                yield value.__globals__.get(step.argval)
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"):
                yield from (vars(base).get(step.argval) for base in kind.__mro__)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)
