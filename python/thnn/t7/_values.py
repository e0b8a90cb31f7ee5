"""What a file holds besides numbers, strings, lists and arrays, and the limits on reading it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


class FormatError(ValueError):
    """The file is cut, corrupt or too large, or holds what cannot be converted."""


class OverBudget(ValueError):
    pass


class Table(dict[Any, Any]):
    """A Lua table that is no list. It hashes by identity, since Lua lets it be a key."""

    __slots__ = ()
    __hash__ = object.__hash__  # type: ignore[assignment]


@dataclass(eq=False, slots=True)
class Object:
    """An instance of a Torch7 class, as it was saved."""

    class_name: str
    version: int
    offset: int
    fields: Table = field(default_factory=Table, repr=False)


@dataclass(eq=False, slots=True)
class Function:
    """A Lua function, as data. Nothing runs it."""

    bytecode: bytes = field(repr=False)
    upvalues: Any = field(default=None, repr=False)


@dataclass
class Budget:
    """Counts memory before it is allocated."""

    limit: int
    used: int = 0

    def require(self, size: int) -> None:
        if size > self.limit:
            raise OverBudget(f"this would take {size} bytes, but max_bytes is {self.limit}")

    def spend(self, size: int) -> None:
        self.used += size
        self.require(self.used)


def described(value: Any) -> str:
    """For messages. The `repr` of a table may be exponentially long."""
    if isinstance(value, Object):
        return f"a {value.class_name}"
    if value is None or isinstance(value, int | float | str):
        return "missing" if value is None else ascii(value)[:40]
    kind = "table" if isinstance(value, list | dict) else type(value).__name__
    return "a tensor" if kind == "ndarray" else f"a {kind}"
