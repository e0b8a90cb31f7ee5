"""Numbers distinct things, so that generated code defines each of them once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

_Item = TypeVar("_Item", bound=Hashable)


class Pool(Generic[_Item]):
    def __init__(self, prefix: str, items: Iterable[_Item] = ()) -> None:
        self._prefix = prefix
        self._names: dict[_Item, str] = {}
        for item in items:
            self.name(item)

    def name(self, item: _Item) -> str:
        """The C++ name of `item`, which joins the pool if it is new."""
        return self._names.setdefault(item, f"{self._prefix}{len(self._names)}")

    def __iter__(self) -> Iterator[tuple[str, _Item]]:
        return ((name, item) for item, name in self._names.items())
