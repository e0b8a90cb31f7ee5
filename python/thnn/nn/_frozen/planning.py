"""Turns a network's containers into a list of steps, and fuses those that can be."""

from __future__ import annotations

import contextlib
import copy
from collections import Counter
from typing import Any

from thnn._runtime import FloatTensor
from thnn.nn._attention import Attention, MultiheadAttention
from thnn.nn._containers import Concat, ConcatTable, ParallelTable, Sequential
from thnn.nn._frozen.layers import behaves_as, dense_step, step_of
from thnn.nn._frozen.outsiders import outsider_of
from thnn.nn._frozen.rows import Argument, Heads
from thnn.nn._frozen.steps import AsItIs, Join, Plan, Step, Sum, Table
from thnn.nn._graph import INPUT, gModule
from thnn.nn._heads import attention_inputs
from thnn.nn._module import Module
from thnn.nn._plumbing import CAddTable, Dropout, Identity
from thnn.nn._structure import joined

# The step that gives a value, None for the network's input, or a list of such.
_Source = Any


def plan(network: Any) -> Plan:
    # A layer that an unknown one points to, as unpooling does to its pooling, has to run itself.
    pinned: set[int] = set()
    while True:
        graph = _Graph(network, pinned)
        copies: dict[int, Any] = {}
        for step in graph.sources:
            try:
                copy.deepcopy(step.module if type(step) is AsItIs else None, copies)
            except TypeError as error:
                raise TypeError(f"freeze cannot copy {step.title}: {error}") from None
        if not (more := graph.known & copies.keys()):
            break
        pinned |= more
    for module in copies.values():
        if isinstance(module, Module) and (outsider := outsider_of(module)) is not None:
            raise TypeError(
                f"freeze cannot copy {type(module).__name__}: the copy would share the source's "
                f"{type(outsider).__name__} through a closure, a global or its class. Reach it "
                "from a method, through `self`"
            )
    graph.fuse()
    for step in graph.sources:
        if isinstance(step, AsItIs):
            step.module = copy.deepcopy(step.module, copies)
        step.pack()

    places = {step: place for place, step in enumerate([None, *graph.sources])}
    inputs = [[places[source] for source in sources] for sources in graph.sources.values()]
    last_reader = {place: index for index, own in enumerate(inputs) for place in own}
    last_reader[places[graph.result]] = len(inputs)
    last_uses = [[p for p in {*own} if last_reader[p] == i] for i, own in enumerate(inputs)]
    return Plan(list(graph.sources), inputs, last_uses, places[graph.result])


def _classes_that_regroup(module: Any) -> list[type]:
    """With `regroups`, a Formula says that it only picks from a list, and looks at no item."""
    return [kind for kind in type(module).__mro__ if vars(kind).get("regroups")]


def _projection_steps(module: Any) -> list[Any] | None:
    if not isinstance(module.out_proj.prototype, FloatTensor):
        return None
    pairs = ([x if x is None else x.numpy() for x in own[:2]] for own in module.projections())
    steps = [dense_step(*pair) for pair in pairs]
    return steps if all(steps) and behaves_as(module.attention, Attention) else None


class _Graph:
    def __init__(self, network: Any, pinned: set[int]) -> None:
        self.sources: dict[Step, list[Step | None]] = {}  # in the order that they run
        self.known: set[int] = set()
        self._pinned = pinned
        self.result = self._whole(self._follow(network, "", None))

    def _follow(self, module: Any, path: str, input: _Source) -> _Source:
        def add(step: Step, inputs: list[_Source]) -> Step:
            return self._add(step, path, repr(module).partition("(\n")[0], inputs)

        def is_a(kind: type) -> bool:
            return id(module) not in self._pinned and behaves_as(module, kind)

        self.known.add(id(module))
        members = [(m, joined(path, name)) for name, m in module._container_members().items()]
        if is_a(Sequential):
            for member in members:
                input = self._follow(*member, input)
            return input
        if is_a(gModule):
            values = {INPUT: input}
            for name, member in zip(module.modules, members, strict=True):
                input = values[name] = self._follow(*member, module._input_of(name, values))
            return input
        if is_a(ParallelTable) and isinstance(input, list) and len(input) == len(members) > 0:
            return [self._follow(*member, x) for member, x in zip(members, input, strict=True)]
        if is_a(ConcatTable) or (is_a(Concat) and members):
            parts = [self._follow(*member, input) for member in members]
            return parts if is_a(ConcatTable) else add(Join(module.dimension), parts)
        if is_a(Identity) or (is_a(Dropout) and not (module.v1 or module.stochasticInference)):
            return input
        if is_a(CAddTable) and isinstance(input, list):
            total = add(Sum(module), input)
            total.is_sum_of_two = len(input) == 2
            return total
        if isinstance(input, list) and any(map(is_a, _classes_that_regroup(module))):
            with contextlib.suppress(IndexError):  # which a call raises with the layer's name
                return module._result(input)
        is_one_array = isinstance(input, Step) and type(input) is not AsItIs
        if is_a(MultiheadAttention) and (steps := _projection_steps(module)):
            return self._follow_attention(module, path, input, is_one_array, steps)
        step = None if id(module) in self._pinned else step_of(module, is_one_array)
        if step is None:
            self.known.remove(id(module))
        return add(step or AsItIs(module), [input])

    def _follow_attention(
        self, module: Any, path: str, input: _Source, is_one_array: bool, projections: list[Any]
    ) -> _Source:
        def add(step: Step, name: str, label: str, inputs: list[_Source]) -> Step:
            return self._add(step, joined(path, name), label, inputs)

        names = "query", "key", "value", "mask"
        if is_one_array or isinstance(input, list):
            items = attention_inputs(input)
        else:
            items = [add(Argument(i), name, "input", [input]) for i, name in enumerate(names)]
        label = f"Linear({module.features}, {module.features})"
        projected = [
            add(step, f"{name[0]}_proj", label, [item])
            for step, name, item in zip(projections, names, items, strict=False)
        ]
        heads = Heads(module.attention, module.heads)
        add(heads, "attention", repr(module.attention), projected + items[3:])
        return self._follow(module.out_proj, joined(path, "out_proj"), heads)

    def _add(self, step: Step, path: str, label: str, inputs: list[_Source]) -> Step:
        step.path, step.label = path, label
        self.sources[step] = list(map(self._whole, inputs))
        return step

    def _whole(self, source: _Source) -> Step | None:
        if not isinstance(source, list):
            return source  # type: ignore[no-any-return]
        items, table = list(map(self._whole, source)), Table()
        table.label = "list"
        self.sources[table] = items
        return table

    def fuse(self) -> None:
        readers = Counter(source for sources in self.sources.values() for source in sources)
        readers[self.result] += 1
        fused: dict[Step, list[Step | None]] = {}
        replaced: dict[Step | None, Step | None] = {}
        for step, sources in self.sources.items():
            inputs = [replaced.get(source, source) for source in sources]
            for place, (source, host) in enumerate(zip(sources, inputs, strict=True)):
                if host and readers[source] == 1 and host.absorb(step):
                    # It moves to this place, after the other term of a sum.
                    fused[host] = fused.pop(host) + inputs[:place] + inputs[place + 1 :]
                    replaced[step] = host
                    break
            else:
                fused[step] = inputs
        self.sources, self.result = fused, replaced.get(self.result, self.result)
