"""A container whose modules may read the output of any earlier one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

from thnn.nn._arrays import Value, add_up, glimpse, table
from thnn.nn._containers import Container, gradient_of
from thnn.nn._memory import NEEDS_FORWARD, go_back_from, remembered
from thnn.nn._module import Module, Number

# What stands for the graph's own input, among the names of its modules.
INPUT = "input"


class gModule(Container):
    """Runs its modules in order, each on the outputs that it names. The last gives the result."""

    def __init__(self, *modules: Module, **named: Module) -> None:
        self.sources: dict[str, str | tuple[str, ...]] = {}
        super().__init__(*modules, **named)

    def add(
        self, module: Module, name: str | None = None, reads: str | Sequence[str] | None = None
    ) -> Self:
        """`reads` is "input" or an earlier module's name, by default the last's, or a list."""
        if reads is None:
            reads = next(reversed(self.modules), INPUT)
        for source in _listed(reads):
            if source != INPUT and source not in self.modules:
                raise ValueError(f"gModule: there is no module {source!r} to read")
        if name == INPUT:
            raise ValueError(f"gModule: the name {INPUT!r} stands for its input")
        super().add(module, name)
        self.sources[next(reversed(self.modules))] = reads if isinstance(reads, str) else (*reads,)
        return self

    def _input_of(self, name: str, values: dict[str, Value]) -> Value:
        reads = self.sources[name]
        return values[reads] if isinstance(reads, str) else [values[source] for source in reads]

    def update_output(self, input: Value) -> Value:
        memory, values = self._thread_workspace.own, {INPUT: input}
        vars(memory).pop("_values", None)
        last_reader = {x: name for name, reads in self.sources.items() for x in _listed(reads)}
        for name, module in self.modules.items():
            input = values[name] = module.update_output(self._input_of(name, values))
            if not self.keeps_buffers:
                module.release()
                values = {x: value for x, value in values.items() if last_reader.get(x) != name}
        if self.keeps_buffers:
            memory._values, memory.went_back_from = values, None
            memory._glimpsed = glimpse(values[INPUT], values[INPUT])
        return input

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        if not self.keeps_buffers:
            raise RuntimeError("backward needs the buffers, but keep_buffers is off")
        values = remembered(self, "_values") | {INPUT: input}
        if not values.keys() >= self.modules.keys():
            raise RuntimeError(NEEDS_FORWARD)
        go_back_from(self._thread_workspace.own, input, True)
        terms: dict[str, list[Any]] = defaultdict(list)
        terms[next(reversed(self.modules), INPUT)].append(gradOutput)
        for index, (name, module) in enumerate(reversed(self.modules.items())):
            reads, total = self.sources[name], add_up(terms[name], self.buffer, f"sum{index}_")
            wanted = propagate or reads != INPUT
            gradient = gradient_of(module, self._input_of(name, values), total, scale, wanted)
            if wanted and gradient is not None:
                parts = [gradient] if isinstance(reads, str) else table(gradient, "a gradient")
                for source, part in zip(_listed(reads), parts, strict=True):
                    terms[source].append(part)
        return add_up(terms[INPUT], self.buffer, "gradInput") if propagate else None

    def _shown_settings(self) -> list[str]:
        before = dict(zip(self.modules, [INPUT, *self.modules], strict=False))
        jumps = {name: reads for name, reads in self.sources.items() if reads != before[name]}
        return [f"reads={jumps}"] if jumps else []


def _listed(reads: str | Sequence[str]) -> Sequence[str]:
    return [reads] if isinstance(reads, str) else reads
