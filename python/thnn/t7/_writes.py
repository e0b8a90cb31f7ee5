"""What a module that works in place overwrote, which may be an item of nested lists."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from thnn.nn._module import Module
from thnn.t7._converter import Saved
from thnn.t7._modules import OnItem
from thnn.t7._values import Object

# The indices that lead from a value to one inside it. They count from 0, or from the end.
Path: TypeAlias = tuple[int, ...]


class Write(NamedTuple):
    source: Object
    path: Path = ()
    # Whether it reads the other items of the list too, as a sum into the first does.
    reads_others: bool = False

    def module(self, saved: Saved) -> Module:
        """One that does the same to a copy."""
        if self.reads_others:
            raise ValueError(f"a list's item is read after a {self.source.class_name} overwrote it")
        module = saved.module(self.source)
        for index in reversed(self.path):
            module = OnItem(index, module)
        return module


def below(path: Path, writes: Iterable[Write]) -> list[Write]:
    """Writes to the value at that path, as writes to the whole."""
    return [write._replace(path=path + write.path) for write in writes]


def touching(path: Path, writes: Iterable[Write]) -> list[Write]:
    """Those that change the value at that path."""
    return [write for write in writes if _agree(path, write.path)]


def within(path: Path, writes: Iterable[Write]) -> list[Write]:
    """The same, as writes to that value."""
    return [write._replace(path=write.path[len(path) :]) for write in touching(path, writes)]


def _agree(first: Path, second: Path) -> bool:
    for own, other in zip(first, second, strict=False):
        if (own < 0) != (other < 0):
            raise ValueError("a list's item is overwritten, and its readers count from both ends")
        if own != other:
            return False
    return True
