"""Containers in which one value has several readers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeVar

from thnn.nn._containers import Sequential
from thnn.nn._graph import INPUT, gModule
from thnn.nn._module import Module
from thnn.nn._plumbing import Identity
from thnn.nn._tables import SelectTable
from thnn.t7._converter import MAX_DEPTH, Saved
from thnn.t7._values import Object, Table, described

_Given = TypeVar("_Given")
# Their output is their input's memory, in some shape.
_VIEWS = [
    "nn.Collapse",
    "nn.Contiguous",
    "nn.GradientReversal",
    "nn.Identity",
    "nn.L1Penalty",
    "nn.PrintSize",
    "nn.Reshape",
    "nn.Squeeze",
    "nn.TotalVariation",
    "nn.Unsqueeze",
    "nn.View",
    "nn.ZeroGrad",
]
_BRANCHING = "nn.Concat", "nn.ConcatTable", "nn.DepthConcat"
# They may have `inplace` set, as Tanh has after `cudnn.convert`, but do not overwrite one tensor.
_NO_WRITERS = "nn.CAddTable", "nn.CReLU", "nn.Sigmoid", "nn.Tanh"


def _is_a(source: Any, *names: str) -> bool:
    return isinstance(source, Object) and source.class_name in names


def _adds_in_place(source: Any) -> bool:
    return _is_a(source, "nn.CAddTable") and source.fields.get("inplace") is True


def _members_of(source: Object) -> list[Any]:
    members = source.fields.get("modules")
    return members if isinstance(members, list) else []


def _side_effects(saved: Saved, source: Any, depth: int = 0) -> tuple[list[Object], bool]:
    """The modules that overwrite this one's input, and whether its output is that very memory.

    In Torch7 the input's other readers saw what they wrote, and the network was trained so.
    """
    saved.converter.budget.spend(256)
    if not isinstance(source, Object) or depth > MAX_DEPTH:
        return [], False
    if source.fields.get("inplace") is True and not _is_a(source, *_NO_WRITERS):
        return [source], True
    if _is_a(source, "nn.gModule"):
        return _graph_effects(Saved(source, saved.converter), depth)
    members, writers = _members_of(source), []
    if _is_a(source, *_BRANCHING):
        return [x for member in members for x in _side_effects(saved, member, depth + 1)[0]], False
    if not _is_a(source, "nn.Sequential"):
        return [], _is_a(source, *_VIEWS)
    index = 0
    while index < len(members):
        if block := _residual_in_place(saved, members[index : index + 2], depth):
            own, is_same, index = [block], True, index + 2
        else:
            (own, is_same), index = _side_effects(saved, members[index], depth + 1), index + 1
        writers += own
        if not is_same:
            return writers, False
    return writers, True


def _graph_effects(saved: Saved, depth: int) -> tuple[list[Object], bool]:
    is_input: dict[Table, bool] = {}
    writers, adds = [], False
    for data, (first, *others) in _nodes(saved, is_input, True):
        source, is_same = data.get("module"), first and "selectindex" not in data
        if is_same and others:
            is_same = _adds_in_place(source)
            adds |= is_same
        elif is_same and source is not None:
            own, is_same = _side_effects(saved, source, depth + 1)
            writers += own
        is_input[data] = is_same
    is_same = is_input[_data(saved.fields["outnode"])]
    return [saved.source] if adds and is_same else writers, is_same


def _residual_in_place(saved: Saved, pair: list[Any], depth: int) -> Object | None:
    """The two modules as one, if they add up branches in the memory of their input."""
    if not (_is_a(pair[0], "nn.ConcatTable") and _adds_in_place(pair[-1])):
        return None
    if not any(_side_effects(saved, x, depth + 1)[1] for x in _members_of(pair[0])[:1]):
        return None
    return Object("nn.Sequential", 1, pair[0].offset, Table(modules=pair))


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
    # For each node, the name of the value that it gives.
    given: dict[Table, str] = {}
    # For each value, what overwrote its memory, in a list that its views share. Then how many of
    # those have been applied to it, and the name of the result.
    writes: dict[str, list[Object]] = {INPUT: []}
    states = {INPUT: (0, INPUT)}

    def add(module: Module, reads: str | list[str], name: Any = None) -> str:
        is_free = isinstance(name, str) and name not in net.modules and name != INPUT
        net.add(module, name if is_free and name.isidentifier() else None, reads)
        return next(reversed(net.modules))

    def current(value: str) -> str:
        done, latest = states[value]
        for writer in writes[value][done:]:
            latest = add(saved.module(writer), latest)
        states[value] = len(writes[value]), latest
        return latest

    for data, values in _nodes(saved, given, INPUT):
        source, index = data.get("module"), data.get("selectindex")
        if index is None and len(values) == 1 and (source is None or _is_a(source, "nn.Identity")):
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
        name = add(module, reads, notes.get("name") if isinstance(notes, Table) else None)
        writers, is_same = _side_effects(saved, source) if len(values) == 1 else ([], False)
        if writers:
            writes[values[0]] += writers
        if writers == [source] or (len(values) > 1 and _adds_in_place(source)):
            given[data], states[values[0]] = values[0], (len(writes[values[0]]), name)
        else:
            given[data], writes[name] = name, writes[values[0]] if is_same else []
            states[name] = len(writes[name]), name
    result = current(given[_data(saved.fields["outnode"])])
    if result != next(reversed(net.modules), INPUT):
        add(Identity(), result)
    return net


def _nodes(
    saved: Saved, given: dict[Table, _Given], input: _Given
) -> Iterator[tuple[Table, list[_Given]]]:
    """Each node's data, with what the caller has put in `given` for the nodes that it reads."""
    first, last = (_data(saved.field(name, Object)) for name in ("innode", "outnode"))
    for data in map(_data, saved.field("forwardnodes", list)):
        values = [input] if data is first else _sources(data, given)
        saved.converter.budget.spend(256 * (1 + len(values)))
        yield data, values
    if last not in given:
        raise ValueError("the output is not among the nodes")


def _data(node: Any) -> Table:
    data = node.fields.get("data") if isinstance(node, Object) else None
    if not isinstance(data, Table):
        raise TypeError(f"expected a node with data, but found {described(node)}")
    return data


def _sources(data: Table, given: dict[Table, _Given]) -> list[_Given]:
    """`mapindex` numbers the nodes that this one reads."""
    numbered = data.get("mapindex")
    if not isinstance(numbered, Table):
        raise TypeError(f"a node's mapindex is {described(numbered)}")
    values: list[_Given] = []
    while (source := numbered.get(len(values) + 1)) is not None:
        if not isinstance(source, Table) or source not in given:
            raise ValueError("a node reads one that does not come before it")
        values.append(given[source])
    if not values:
        raise ValueError("a node reads nothing")
    return values
