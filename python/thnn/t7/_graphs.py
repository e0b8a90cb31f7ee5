"""Containers in which one value has several readers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeVar

from thnn.nn._containers import Sequential
from thnn.nn._graph import INPUT, gModule
from thnn.nn._module import Module
from thnn.nn._plumbing import Identity
from thnn.t7._converter import MAX_DEPTH, Saved
from thnn.t7._fields import from_zero
from thnn.t7._values import Object, Table, described
from thnn.t7._writes import Path, Write, below, touching, within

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


def _selected(source: Any) -> Path:
    """The part of its input that a module reads, as far as its first steps show."""
    path: list[int] = []
    for step in _members_of(source) if _is_a(source, "nn.Sequential") else [source]:
        if not _is_a(step, "nn.SelectTable"):
            break
        path.append(from_zero(step.fields.get("index"), "index"))
    return tuple(path)


def _side_effects(saved: Saved, source: Any, depth: int = 0) -> tuple[list[Write], Path | None]:
    """What overwrites this module's input, and which part of that very memory its output is.

    In Torch7 the input's other readers saw what was written, and the network was trained so.
    """
    saved.converter.budget.spend(256)
    if not isinstance(source, Object) or depth > MAX_DEPTH:
        return [], None
    if _adds_in_place(source):
        return [Write(source, (0,), True)], None
    if source.fields.get("inplace") is True and not _is_a(source, *_NO_WRITERS):
        return [Write(source)], ()
    if _is_a(source, "nn.gModule"):
        return _graph_effects(Saved(source, saved.converter), depth)
    if _is_a(source, "nn.SelectTable"):
        return [], _selected(source)
    members, writes = _members_of(source), []
    if _is_a(source, *_BRANCHING, "nn.ParallelTable"):
        for index, member in enumerate(members):
            item = () if _is_a(source, *_BRANCHING) else (index,)
            writes += below(item, _side_effects(saved, member, depth + 1)[0])
        return writes, None
    if not _is_a(source, "nn.Sequential"):
        return [], () if _is_a(source, *_VIEWS) else None
    index = 0
    path: Path = ()
    while index < len(members):
        part: Path | None
        if block := _residual_in_place(saved, members[index : index + 2], depth):
            own, part, index = [block], block.path, index + 2
        else:
            (own, part), index = _side_effects(saved, members[index], depth + 1), index + 1
        writes += below(path, own)
        if part is None:
            later = _through_list(saved, members, index - 1, depth)
            return writes + below(path, later), None
        path += part
        saved.converter.budget.spend(8 * len(path))
    return writes, path


def _through_list(saved: Saved, members: list[Any], index: int, depth: int) -> list[Write]:
    """Writes to the input of a ConcatTable, by later members that got it as an item of the list."""
    if not _is_a(members[index], "nn.ConcatTable"):
        return []
    saved.converter.budget.spend(len(members))
    rest = Object("nn.Sequential", 1, members[index].offset, Table(modules=members[index + 1 :]))
    later = [x for x in _side_effects(saved, rest, depth + 1)[0] if x.path and not x.reads_others]
    if not later:
        return []
    paths = [_side_effects(saved, x, depth + 1)[1] for x in _members_of(members[index])]
    writes = []
    for write in later:
        saved.converter.budget.spend(64 * len(paths))
        item, *inner = write.path
        if -len(paths) <= item < len(paths) and (path := paths[item]) is not None:
            writes.append(write._replace(path=(*path, *inner)))
            if sum(x is not None and bool(touching(x, writes[-1:])) for x in paths) > 1:
                raise ValueError(f"a {write.source.class_name} overwrites what is twice in a list")
    return writes


def sequence(saved: Saved) -> Sequential:
    sources = saved.field("modules", list)
    for index in range(len(sources)):
        _through_list(saved, sources, index, 0)  # for what it refuses
    return Sequential(*map(saved.module, sources))


def _graph_effects(saved: Saved, depth: int) -> tuple[list[Write], Path | None]:
    paths: dict[Table, Path | None] = {}
    writes, sums = [], []
    for data, (path, *others) in _nodes(saved, paths, ()):
        source = data.get("module")
        if path is None or (others and not _adds_in_place(source)):
            path = None
        elif others:
            sums.append(Write(source, path, True))  # type: ignore[arg-type]
        elif "selectindex" in data:
            path += (from_zero(data["selectindex"], "a node's selectindex"),)
        elif source is not None:
            own, part = _side_effects(saved, source, depth + 1)
            writes += below(path, own)
            path = None if part is None else path + part
        paths[data] = path
    path = paths[_data(saved.fields["outnode"])]
    return [Write(saved.source)] if sums and path == () else writes + sums, path


def _residual_in_place(saved: Saved, pair: list[Any], depth: int) -> Write | None:
    """The two modules as one, if they add up branches in the memory of their input."""
    if not (_is_a(pair[0], "nn.ConcatTable") and _adds_in_place(pair[-1]) and _members_of(pair[0])):
        return None
    if (path := _side_effects(saved, _members_of(pair[0])[0], depth + 1)[1]) is None:
        return None
    return Write(Object("nn.Sequential", 1, pair[0].offset, Table(modules=pair)), path, bool(path))


def branches(saved: Saved) -> list[Module]:
    """The members of a container that gives all one input, with what overwrote it made explicit."""
    sources = saved.field("modules", list)
    effects = [_side_effects(saved, source) for source in sources]
    writes = [write for own, _ in effects for write in own]
    modules, done = [], 0
    for source, (own, path) in zip(sources, effects, strict=True):
        saved.converter.budget.spend(64 * len(writes))
        before, done = touching(_selected(source), writes[:done]), done + len(own)
        after = [] if path is None else within(path, writes[done:])
        parts = [write.module(saved) for write in before] + [saved.module(source)]
        module, *more = parts + [write.module(saved) for write in after]
        modules.append(Sequential(module, *more) if more else module)
    return modules


def graph(saved: Saved) -> gModule:
    net = gModule()
    # For each node, the name of the value that it gives.
    given: dict[Table, str] = {}
    # For each value, what overwrote its memory, in a list that its views and items share, and its
    # path there. Then how many of those have been applied to it, and the name of the result.
    memories: dict[str, tuple[list[Write], Path]] = {INPUT: ([], ())}
    states = {INPUT: (0, INPUT)}

    def add(module: Module, reads: str | list[str], name: Any = None) -> str:
        is_free = isinstance(name, str) and name not in net.modules and name != INPUT
        net.add(module, name if is_free and name.isidentifier() else None, reads)
        return next(reversed(net.modules))

    def current(value: str) -> str:
        (done, latest), (writes, path) = states[value], memories[value]
        saved.converter.budget.spend(64 * (len(writes) - done))
        for write in within(path, writes[done:]):
            latest = add(write.module(saved), latest)
        states[value] = len(writes), latest
        return latest

    for data, values in _nodes(saved, given, INPUT):
        source, index, first = data.get("module"), data.get("selectindex"), values[0]
        if index is None and len(values) == 1 and (source is None or _is_a(source, "nn.Identity")):
            given[data] = first
            continue
        if index is not None:
            if type(index) is not int or index < 1:
                raise ValueError(f"a node's selectindex is {described(index)}")
            source = Object("nn.SelectTable", 1, saved.source.offset, Table(index=index))
        # An item is brought up to date when it is read, so its list need not be.
        is_item = len(values) == 1 and _is_a(source, "nn.SelectTable")
        reads = [states[first][1]] if is_item else list(map(current, values))
        module = Identity() if source is None else saved.module(source)
        notes = data.get("annotations")
        label = notes.get("name") if isinstance(notes, Table) else None
        name = add(module, reads[0] if len(reads) == 1 else reads, label)
        own, part = _side_effects(saved, source) if len(values) == 1 else ([], None)
        writes, path = memories[first]
        writes += below(path, own)
        if own == [Write(source)] or (len(values) > 1 and _adds_in_place(source)):  # type: ignore[arg-type]
            given[data], states[first] = first, (len(writes), name)
        else:
            given[data], memories[name] = name, ([], ()) if part is None else (writes, path + part)
            states[name] = states[first][0] if is_item else len(memories[name][0]), name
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
