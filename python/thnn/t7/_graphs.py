"""Containers in which one value has several readers."""

from __future__ import annotations

from typing import Any

from thnn.nn._containers import Sequential
from thnn.nn._graph import INPUT, gModule
from thnn.nn._module import Module
from thnn.nn._plumbing import Identity
from thnn.nn._tables import SelectTable
from thnn.t7._converter import MAX_DEPTH, Saved
from thnn.t7._values import Object, Table, described


def _side_effects(saved: Saved, source: Any, depth: int = 0) -> tuple[list[Object], bool]:
    """The modules that overwrite this one's input, and whether its output is that very tensor.

    In Torch7 the input's other readers saw what they wrote, and the network was trained so.
    """
    saved.converter.budget.spend(256)
    if not isinstance(source, Object) or depth > MAX_DEPTH:
        return [], False
    if source.fields.get("inplace") is True and source.class_name not in (
        "nn.CAddTable",
        "nn.CReLU",
    ):
        return [source], True
    members, writers = source.fields.get("modules"), []
    if source.class_name != "nn.Sequential" or not isinstance(members, list):
        return [], source.class_name == "nn.Identity"
    for member in members:
        own, is_same = _side_effects(saved, member, depth + 1)
        writers += own
        if not is_same:
            return writers, False
    return writers, True


def branches(saved: Saved) -> list[Module]:
    """The members of a container that gives all one input, with what overwrote it made explicit."""
    sources = saved.field("modules", list)
    effects = [_side_effects(saved, source) for source in sources]
    writers = [writer for own, _ in effects for writer in own]
    modules, done = [], 0
    for source, (own, is_same) in zip(sources, effects, strict=True):
        before, done = writers[:done], done + len(own)
        parts = [*before, source, *(writers[done:] if is_same else [])]
        module, *more = map(saved.module, parts)
        modules.append(Sequential(module, *more) if more else module)
    return modules


def graph(saved: Saved) -> gModule:
    net = gModule()
    # For each node, the name of the value that it gives, and for each value, what overwrote it.
    given: dict[Table, str] = {}
    overwritten: dict[str, tuple[list[Object], str]] = {}

    def add(module: Module, reads: str | list[str], name: Any = None) -> str:
        is_free = isinstance(name, str) and name not in net.modules and name != INPUT
        net.add(module, name if is_free and name.isidentifier() else None, reads)
        return next(reversed(net.modules))

    def current(value: str) -> str:
        writers, latest = overwritten.get(value, ([], value))
        for writer in writers:
            latest = add(saved.module(writer), latest)
        overwritten[value] = [], latest
        return latest

    first, last = (_data(saved.field(name, Object)) for name in ("innode", "outnode"))
    for data in map(_data, saved.field("forwardnodes", list)):
        values = [INPUT] if data is first else _sources(data, given)
        saved.converter.budget.spend(256 * (1 + len(values)))
        source, index = data.get("module"), data.get("selectindex")
        writers, is_same = _side_effects(saved, source)
        if index is None and len(values) == 1 and (source is None or (is_same and not writers)):
            given[data] = values[0]
            continue
        reads = current(values[0]) if len(values) == 1 else list(map(current, values))
        if index is not None:
            if type(index) is not int or index < 1:
                raise ValueError(f"a node's selectindex is {described(index)}")
            module: Module = SelectTable(index - 1)
        else:
            module = Identity() if source is None else saved.module(source)
        notes = data.get("annotations")
        given[data] = add(module, reads, notes.get("name") if isinstance(notes, Table) else None)
        if writers and isinstance(reads, str):
            overwritten[values[0]] = ([], given[data]) if is_same else (writers, reads)
            given[data] = values[0] if is_same else given[data]
    if last not in given:
        raise ValueError("the output is not among the nodes")
    if (result := current(given[last])) != next(reversed(net.modules), INPUT):
        add(Identity(), result)
    return net


def _data(node: Any) -> Table:
    data = node.fields.get("data") if isinstance(node, Object) else None
    if not isinstance(data, Table):
        raise TypeError(f"expected a node with data, but found {described(node)}")
    return data


def _sources(data: Table, given: dict[Table, str]) -> list[str]:
    """`mapindex` numbers the nodes that this one reads."""
    numbered = data.get("mapindex")
    if not isinstance(numbered, Table):
        raise TypeError(f"a node's mapindex is {described(numbered)}")
    values: list[str] = []
    while (source := numbered.get(len(values) + 1)) is not None:
        if not isinstance(source, Table) or source not in given:
            raise ValueError("a node reads one that does not come before it")
        values.append(given[source])
    return values
