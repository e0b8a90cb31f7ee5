"""Modules that are made of modules."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import Any, Self

import thnn
from thnn._runtime import Tensor
from thnn.nn._arrays import Value, add_up, expect_shape, single, table
from thnn.nn._base import note_layer
from thnn.nn._module import Module, Number


class Container(Module):
    """Holds modules, which are named by position or by keyword."""

    # Counts additions to all containers, so that a network knows when to look itself over.
    _additions = 0
    _checked_at = -1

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
        if any(inner is self for _, inner in module.named_modules()):
            raise ValueError("a container cannot hold itself")
        self.modules[name] = module
        Container._additions += 1
        return self

    def __len__(self) -> int:
        return len(self.modules)

    def __iter__(self) -> Iterator[Module]:
        return iter(self.modules.values())

    def __getitem__(self, key: int | str) -> Any:
        return self.modules[key] if isinstance(key, str) else list(self)[key]

    def named_modules(self, path: str = "") -> Iterator[tuple[str, Any]]:
        yield path, self
        for name, module in self.modules.items():
            yield from module.named_modules(f"{path}.{name}" if path else name)

    def _input_type(self) -> Tensor | None:
        if self._checked_at != Container._additions:
            self._refuse_repeats()
            self._checked_at = Container._additions
        return self._first_prototype()

    def _first_prototype(self) -> Tensor | None:
        for _, module in self.named_modules():
            if module.prototype is not None:
                return module.prototype  # type: ignore[no-any-return]
        return None

    def _refuse_repeats(self) -> None:
        paths: dict[int, str] = {}
        for path, module in self.named_modules():
            if (first := paths.setdefault(id(module), path)) != path:
                raise ValueError(
                    f"layers {first} and {path} are one object, but each needs its own buffers"
                )

    def _branch_outputs(self, input: Value) -> list[Value]:
        outputs = []
        for name, module in self.modules.items():
            try:
                outputs.append(module.update_output(input))
            except Exception as error:
                note_layer(error, name, module)
                raise
        return outputs

    def _branch_gradients(
        self, input: Value, gradOutputs: list[Value], scale: Number, propagate: bool
    ) -> Value:
        terms = []
        for (name, module), gradOutput in zip(self.modules.items(), gradOutputs, strict=True):
            try:
                terms.append(module.update_gradients(input, gradOutput, scale, propagate))
            except Exception as error:
                note_layer(error, name, module)
                raise
        return add_up(terms, self.buffer, "gradInput") if propagate else None

    def release(self) -> None:
        super().release()
        for module in self.modules.values():
            module.release()

    def _settings(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        lines = self._settings() + [f"{name}: {module!r}" for name, module in self.modules.items()]
        body = textwrap.indent("\n".join(lines), "  ")
        return f"{type(self).__name__}(\n{body}\n)" if lines else f"{type(self).__name__}()"


class Sequential(Container):
    """Feeds each module the output of the one before."""

    _inputs: list[Value] | None = None

    @property
    def spares_output(self) -> bool:  # type: ignore[override]
        return bool(self.modules) and self[-1].spares_output

    def update_output(self, input: Value) -> Value:
        self._inputs, inputs, previous = None, [], None
        for name, module in self.modules.items():
            if self.keeps_buffers:
                inputs.append(input)
            try:
                if module.inplace and previous is not None and previous.spares_output:
                    input = module.overwrite(input)
                else:
                    input = module.update_output(input)
            except Exception as error:
                note_layer(error, name, module)
                raise
            if not self.keeps_buffers:
                module.release()
            previous = module
        self._inputs = inputs
        return input

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        if not self.keeps_buffers:
            raise RuntimeError("backward needs the buffers, but keep_buffers is off")
        if self._inputs is None or len(self._inputs) != len(self.modules):
            raise RuntimeError("backward needs a call of forward first")
        index = len(self.modules)
        for name, module in reversed(self.modules.items()):
            index -= 1
            try:
                own_input = self._inputs[index] if index else input
                wanted = propagate or index > 0
                gradOutput = module.update_gradients(own_input, gradOutput, scale, wanted)
            except Exception as error:
                note_layer(error, name, module)
                raise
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
    _widths: list[int] | None = None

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
        self._widths, self._shape = [part.shape[self.dimension] for part in parts], output.shape
        return output

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        if self._widths is None:
            raise RuntimeError("backward needs a call of forward first")
        expect_shape(single(gradOutput, "gradOutput"), "gradOutput", self._shape)
        parts, start = [], 0
        for width in self._widths:
            parts.append(gradOutput.narrow(self.dimension, start, width))
            start += width
        return self._branch_gradients(input, parts, scale, propagate)

    def _settings(self) -> list[str]:
        return [f"dimension={self.dimension}"]
