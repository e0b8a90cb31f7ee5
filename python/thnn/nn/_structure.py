"""Finds the modules inside a module."""

from __future__ import annotations

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from operator import is_
from types import SimpleNamespace
from typing import Any, ClassVar

from thnn._runtime import Tensor
from thnn.nn._memory import LazyWorkspace

_COLLECTIONS = list, tuple, dict, deque, set, frozenset
# Of a longer collection without layers, such as a vocabulary, only some items are watched.
_SHORT = 100
_Pick = Callable[[Any], list[Any]]


class _Surveying(threading.local):
    is_on = False


_surveying = _Surveying()


class Node:
    """Has members if it is a container, and other children in its attributes."""

    # Attributes that point to layers which belong elsewhere, and so hold no children.
    references: ClassVar[tuple[str, ...]] = ()

    _thread_workspace = LazyWorkspace()

    def _container_members(self) -> dict[str, Any]:
        return {}

    def named_modules(self, path: str = "") -> Iterator[tuple[str, Any]]:
        """This component and all those inside it, each with its dotted path."""
        yield path, self
        if _surveying.is_on or _lists_itself(self):
            for name, member in self._container_members().items():
                yield from member.named_modules(joined(path, name))
        else:
            for name, module in structure_of(self, thorough=True).named:
                yield joined(path, name), module


_HOLDERS = Node, SimpleNamespace, *_COLLECTIONS


def _lists_itself(module: Node) -> bool:
    return type(module).named_modules is not Node.named_modules


def references_of(module: Node) -> Collection[str]:
    """Its class's `references`. A class may use that name for something else, which lists none."""
    listed: object = type(module).references
    names = listed if isinstance(listed, _COLLECTIONS) else [listed]
    return [name for name in names if isinstance(name, str)]


def joined(path: str, name: object) -> str:
    return f"{path}.{name}" if path else str(name)


def with_members(module: Node, path: str = "") -> list[tuple[str, Any]]:
    """`named_modules` through containers alone, and through classes that define it themselves."""
    before, _surveying.is_on = _surveying.is_on, True
    try:
        return list(module.named_modules(path))
    finally:
        _surveying.is_on = before


def layers_in(
    value: Any, name: str, opened: dict[int, Any], pick: _Pick | None = None
) -> Iterator[tuple[str, Node]]:
    """The components in a value, however it nests. `opened` collects the collections on the way."""
    if isinstance(value, Node):
        yield name, value
    elif isinstance(value, SimpleNamespace):
        yield from layers_in(vars(value), name, opened, pick)
    elif isinstance(value, _COLLECTIONS) and id(value) not in opened:
        opened[id(value)] = value
        if pick and len(value) > _SHORT:
            value = pick(value)
        if _has_item_of(value, _HOLDERS):
            is_ordered = not isinstance(value, set | frozenset)
            for key, item in list(value.items() if isinstance(value, dict) else enumerate(value)):
                place = joined(name, key if is_ordered else "{}")
                yield from layers_in(item, place, opened, pick)


def _has_item_of(items: Any, kinds: type | tuple[type, ...]) -> bool:
    present = set(map(type, items.values() if isinstance(items, dict) else items))
    return any(issubclass(kind, kinds) for kind in present)


def _all_if_any_is_a_layer(items: Any) -> Any:
    """To open every tuple of a replay buffer would take a second."""
    return items if _has_item_of(items, Node) else _last_of(items)


def _last_of(items: Any) -> list[Any]:
    if isinstance(items, set | frozenset):
        return []
    try:
        return [next(reversed(items.values() if isinstance(items, dict) else items))]
    except (RuntimeError, StopIteration):  # another thread is changing it
        return []


def holds_layers(value: Any, pick: _Pick | None = None) -> bool:
    return isinstance(value, _HOLDERS) and any(layers_in(value, "", {}, pick))


class Structure:
    """The components inside a root, as they were when it was made.

    A layer that can be reached in several ways belongs where the fewest attributes lead to it. So a
    container's member keeps its name, and the other ways, cycles among them, are references.
    """

    # Replaced when a component in any structure is assigned a stored tensor, or layers.
    edition = object()

    def __init__(self, root: Node) -> None:
        self.made_at = Structure.edition
        self.repeat: str | None = None
        # The root's own children that are not members.
        self.held: dict[str, Any] = {}
        # The root is left out, because a cycle would delay the freeing of its buffers.
        self.named: list[tuple[str, Any]] = []
        # The attributes with collections that hold no layers yet. None stands for the root.
        self.unfilled: list[tuple[Node | None, str]] = []
        opened: dict[int, Any] = {}
        self._survey(root, opened)
        self.modules = [module for _, module in self.named]
        self.identities = {id(root), *map(id, self.modules)}
        # Collections can change without any assignment to an attribute.
        self.views: list[Collection[Any]] = [
            *(items for items in opened.values() if not isinstance(items, tuple)),
            *(items.values() for items in opened.values() if isinstance(items, dict)),
        ]
        self.contents = list(chain.from_iterable(self.views))
        # Kept here by `Module`, so that they go out of date with the rest.
        self.prototype: Tensor | None = None
        self.parameters: dict[str, tuple[Tensor, Tensor]] | None = None

    def _survey(self, root: Node, opened: dict[int, Any]) -> None:
        top = self._group(root, "")
        queue, seen = list(top), {id(module) for _, module in top}
        below: dict[str, list[tuple[str, Any]]] = defaultdict(list)
        for path, holder in queue:  # which grows
            for name, child in self._attribute_layers(holder, root, opened):
                if id(child) in seen or _lists_itself(holder):
                    continue
                group = self._group(child, joined(path, name))
                if any(module is holder or module is root for _, module in group):
                    continue  # a container that the holder is in
                group = [(place, module) for place, module in group if id(module) not in seen]
                seen.update(id(module) for _, module in group)
                queue += group
                below[path] += group
                if holder is root:
                    self.held[name] = child
        _require_names(path for path, _ in queue)
        stack = top[::-1]
        while stack:
            path, module = stack.pop()
            self.named += [] if module is root else [(path, module)]
            stack += below[path][::-1]

    def _group(self, module: Node, path: str) -> list[tuple[str, Any]]:
        group = with_members(module, path)
        paths: dict[int, str] = {}
        for place, member in group:
            if (first := paths.setdefault(id(member), place)) != place and not self.repeat:
                self.repeat = f"layers {first} and {place} are one object"
        return group

    def _attribute_layers(
        self, holder: Node, root: Node, opened: dict[int, Any]
    ) -> Iterator[tuple[str, Node]]:
        holder._thread_workspace  # noqa: B018  # from now on, its assignments start a new edition
        references = references_of(holder)
        for name, value in list(vars(holder).items()):
            if name in references:
                continue
            if holds_layers(value):
                yield from layers_in(value, name, opened)
            elif not _is_constant(value):
                self.unfilled.append((None if holder is root else holder, name))

    def is_current(self, root: Node, pick: _Pick) -> bool:
        if self.made_at is not Structure.edition:
            return False
        if self.views:
            now, then = [*chain(*self.views)], self.contents
            if len(now) != len(then) or not all(map(is_, now, then)):
                return False
        for holder, name in self.unfilled:
            if holds_layers(vars(root if holder is None else holder).get(name), pick):
                return False
        return True


def _is_constant(value: Any) -> bool:
    return (
        all(map(_is_constant, value))
        if isinstance(value, tuple)
        else not isinstance(value, _HOLDERS)
    )


def changes_structure(before: Any, after: Any) -> bool:
    """Whether an assignment matters. An attribute that is `unfilled` is watched anyway."""
    if holds_layers(before) or holds_layers(after):
        return True
    return _is_constant(before) and not _is_constant(after)


def _require_names(paths: Iterable[str]) -> None:
    taken = set()
    for path in paths:
        if ".{}" in path:
            name = path.partition(".{}")[0]
            raise TypeError(f"{name} is a set, which cannot name its layers: use a list or a dict")
        if path in taken:
            raise ValueError(f"two layers would be named {path}: rename one")
        taken.add(path)


def structure_of(root: Node, thorough: bool = False) -> Structure:
    """Only if `thorough` does it look through long collections that held no layer."""
    shared = root._thread_workspace.shared
    structure = shared.structure
    pick = _all_if_any_is_a_layer if thorough else _last_of
    if structure is not None and structure.is_current(root, pick):
        return structure
    shared.forget_structure()
    structure = shared.structure = Structure(root)
    return structure
