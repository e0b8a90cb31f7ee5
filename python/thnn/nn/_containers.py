"""Modules that are made of modules."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import thnn
from thnn.nn._arrays import Value, add_up, expect_shape, go_back_from, single, table
from thnn.nn._module import Module, Number
from thnn.nn._structure import with_members


class Container(Module):
    """Holds modules, which are named by position or by keyword."""

    def __init__(self, *modules: Module, **named: Module) -> None:
        self.modules: dict[str, Module] = {}
        for module in modules:
            self.add(module)
        for name, module in named.items():
            self.add(module, name)

    def add(self, module: Module, name: str | None = None) -> Self:
        name = str(len(self.modules)) if name is None else name
        if not isinstance(module, Module):
            raise TypeError(f"{type(self).__name__} holds modules, but {name} is {module!r}")
        if name in self.modules or not name or "." in name:
            raise ValueError(f"a module's name must be new and have no dot, but it is {name!r}")
        if any(inner is self for _, inner in with_members(module)):
            raise ValueError("a container cannot hold itself")
        self.modules[name] = module
        return self

    def __len__(self) -> int:
        return len(self.modules)

    def __iter__(self) -> Iterator[Module]:
        return iter(self.modules.values())

    def __getitem__(self, key: int | str) -> Any:
        return self.modules[key] if isinstance(key, str) else list(self)[key]

    def _container_members(self) -> dict[str, Any]:
        return self.modules

    def _branch_outputs(self, input: Value) -> list[Value]:
        return [module.update_output(input) for module in self]

    def _branch_gradients(
        self, input: Value, gradOutputs: list[Value], scale: Number, propagate: bool
    ) -> Value:
        terms = [
            module.update_gradients(input, gradOutput, scale, propagate)
            for module, gradOutput in zip(self, gradOutputs, strict=True)
        ]
        return add_up(terms, self.buffer, "gradInput") if propagate else None

    def _shown_settings(self) -> list[str]:
        return []


class Sequential(Container):
    """Feeds each module the output of the one before."""

    @property
    def spares_output(self) -> bool:  # type: ignore[override]
        return bool(self.modules) and self[-1].spares_output

    def update_output(self, input: Value) -> Value:
        memory = self._thread_workspace.own
        memory._inputs, inputs, previous, keeps_buffers = None, [], None, self.keeps_buffers
        for module in self.modules.values():
            if keeps_buffers:
                inputs.append(input)
            if module.inplace and previous is not None and previous.spares_output:
                input = module.overwrite(input)
            else:
                input = module.update_output(input)
            if not keeps_buffers:
                module.release()
            previous = module
        memory._inputs, memory.went_back_from = inputs, None
        return input

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        if not self.keeps_buffers:
            raise RuntimeError("backward needs the buffers, but keep_buffers is off")
        memory = self._thread_workspace.own
        inputs, index = getattr(memory, "_inputs", None), len(self.modules)
        if inputs is None or len(inputs) != index:
            raise RuntimeError("backward needs a call of forward first")
        go_back_from(memory, input, index > 1)
        for module in reversed(self.modules.values()):
            index -= 1
            own_input, wanted = inputs[index] if index else input, propagate or index > 0
            gradOutput = module.update_gradients(own_input, gradOutput, scale, wanted)
            if gradOutput is None:  # the layer took indices, so no gradient goes further
                break
        return gradOutput


class ConcatTable(Container):
    """Gives each module the same input, and returns the list of their outputs."""

    def update_output(self, input: Value) -> Value:
        return self._branch_outputs(input)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        parts = table(gradOutput, "gradOutput", len(self))
        return self._branch_gradients(input, parts, scale, propagate)


class Concat(Container):
    """Gives each module the same input, and joins their outputs along an axis, counted from 0."""

    spares_output = True

    def __init__(self, dimension: int, *modules: Module, **named: Module) -> None:
        if not hasattr(dimension, "__index__"):
            raise TypeError(f"Concat takes an axis first, not {type(dimension).__name__}")
        super().__init__(*modules, **named)
        self.dimension = dimension

    def update_output(self, input: Value) -> Value:
        parts = [single(part, "each output") for part in self._branch_outputs(input)]
        if not parts:
            raise ValueError("there are no outputs to join")
        output = thnn.cat(parts, self.dimension, out=self.buffer("output", parts[0]))
        memory = self._thread_workspace.own
        memory._widths = [part.shape[self.dimension] for part in parts]
        memory._shape = output.shape
        return output

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        memory = self._thread_workspace.own
        if not hasattr(memory, "_widths"):
            raise RuntimeError("backward needs a call of forward first")
        expect_shape(single(gradOutput, "gradOutput"), "gradOutput", memory._shape)
        parts, start = [], 0
        for width in memory._widths:
            parts.append(gradOutput.narrow(self.dimension, start, width))
            start += width
        return self._branch_gradients(input, parts, scale, propagate)

    def _shown_settings(self) -> list[str]:
        return [f"dimension={self.dimension}"]
