"""Modules that are made of modules."""

from __future__ import annotations

import collections
import contextlib
import math
from collections.abc import Iterator
from typing import Any, Self

import thnn
from thnn._runtime import Tensor
from thnn.nn._arrays import Value, add_up, expect_shape, glimpse, single, table
from thnn.nn._formula import pieces, slices, stacked
from thnn.nn._memory import NEEDS_FORWARD, Memory, Workspace, go_back_from, remembered
from thnn.nn._module import Module, Number
from thnn.nn._structure import structure_of, with_members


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
            gradient_of(module, input, gradOutput, scale, propagate)
            for module, gradOutput in zip(self, gradOutputs, strict=True)
        ]
        return add_up(terms, self.buffer, "gradInput") if propagate else None

    def _paired_outputs(self, inputs: list[Value]) -> list[Value]:
        return [module.update_output(x) for module, x in zip(self, inputs, strict=True)]

    def _paired_gradients(
        self, inputs: list[Value], gradOutputs: list[Value], scale: Number, propagate: bool
    ) -> list[Value]:
        triples = zip(self, inputs, gradOutputs, strict=True)
        return [gradient_of(*triple, scale, propagate) for triple in triples]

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
        if keeps_buffers and len(self.modules) > 1:
            memory._glimpsed = glimpse(input, input)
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
            raise RuntimeError(NEEDS_FORWARD)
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
        return self._join(self._branch_outputs(input))

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        return self._branch_gradients(input, self._split(gradOutput), scale, propagate)

    def _join(self, outputs: list[Value]) -> Tensor:
        parts = [single(part, "each output") for part in outputs]
        if not parts:
            raise ValueError("there are no outputs to join")
        output: Tensor = thnn.cat(parts, self.dimension, out=self.buffer("output", parts[0]))
        memory = self._thread_workspace.own
        memory._parts, memory._shape = [part.shape for part in parts], output.shape
        return output

    def _split(self, gradOutput: Value) -> list[Tensor]:
        shape = remembered(self, "_shape")
        expect_shape(single(gradOutput, "gradOutput"), "gradOutput", shape)
        return pieces(gradOutput, self.dimension, remembered(self, "_parts"))

    def _shown_settings(self) -> list[str]:
        return [f"dimension={self.dimension}"]


class DepthConcat(Concat):
    """Concat, with smaller outputs centred in zeros to the size of the largest."""

    def update_output(self, input: Value) -> Value:
        parts = [single(part, "each output") for part in self._branch_outputs(input)]
        shapes = self._thread_workspace.own._unpadded = [part.shape for part in parts]
        if len({part.ndim for part in parts}) > 1:
            raise ValueError(f"the outputs differ in rank: {[*map(list, shapes)]}")
        largest = [max(sizes) for sizes in zip(*shapes, strict=True)]
        for index, part in enumerate(parts):
            largest[self.dimension] = part.size(self.dimension)
            if list(part.shape) != largest:
                parts[index] = part.new(*largest).zero_()
                _centre(parts[index], part.shape).copy_(part)
        return self._join(parts)

    def _split(self, gradOutput: Value) -> list[Tensor]:
        return list(map(_centre, super()._split(gradOutput), remembered(self, "_unpadded")))


def _centre(tensor: Tensor, shape: tuple[int, ...]) -> Tensor:
    for axis, size in enumerate(shape):
        tensor = tensor.narrow(axis, (tensor.shape[axis] - size) // 2, size)
    return tensor


class Parallel(Concat):
    """Gives each module its slice along one axis, and joins their outputs along another."""

    def __init__(
        self, inputDimension: int, outputDimension: int, *modules: Module, **named: Module
    ) -> None:
        super().__init__(outputDimension, *modules, **named)
        self.inputDimension = inputDimension

    def _slices(self, input: Value) -> list[Tensor]:
        if (count := single(input).size(self.inputDimension)) != len(self):
            raise ValueError(f"input has {count} slices, for {len(self)} modules")
        return slices(input, self.inputDimension)

    def update_output(self, input: Value) -> Value:
        return self._join(self._paired_outputs(self._slices(input)))

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        inputs = self._slices(input)
        terms = self._paired_gradients(inputs, self._split(gradOutput), scale, propagate)
        return stacked(terms, self.inputDimension) if propagate else None

    def _shown_settings(self) -> list[str]:
        return [f"inputDimension={self.inputDimension}", f"outputDimension={self.dimension}"]


class ParallelTable(Container):
    """Gives each module its item of a list, and returns the list of their outputs."""

    def update_output(self, input: Value) -> Value:
        return self._paired_outputs(table(input, "input", len(self)))

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        inputs, parts = table(input, "input", len(self)), table(gradOutput, "gradOutput", len(self))
        return self._paired_gradients(inputs, parts, scale, propagate)


class _Wrapper(Container):
    def __init__(self, module: Module) -> None:
        super().__init__(module)

    def add(self, module: Module, name: str | None = None) -> Self:
        if self.modules:
            raise ValueError(f"{type(self).__name__} holds only one module")
        return super().add(module, name)


class MapTable(_Wrapper):
    """Applies one module to each item of a list, of any length."""

    @contextlib.contextmanager
    def _using(self, memories: dict[Workspace, Memory]) -> Iterator[Module]:
        """The module, with the buffers of one item in place of this thread's."""
        before = {m._thread_workspace: m._thread_workspace.own for m in structure_of(self).modules}
        try:
            for workspace in before:
                if workspace not in memories:
                    memories[workspace] = Workspace(workspace.shared).own
                workspace.own = memories[workspace]
            yield self[0]
        finally:
            for workspace, memory in before.items():
                workspace.own = memory

    def update_output(self, input: Value) -> Value:
        kept = vars(self._thread_workspace.own).setdefault("_items", collections.defaultdict(dict))
        outputs = []
        for index, item in enumerate(table(input, "input")):
            with self._using(kept[index] if self.keeps_buffers else {}) as module:
                outputs.append(module.update_output(item))
        self._thread_workspace.own.went_back_from = None
        return outputs

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        kept, gradients = remembered(self, "_items"), []
        go_back_from(self._thread_workspace.own, input, True)
        for index, part in enumerate(table(gradOutput, "gradOutput", len(table(input, "input")))):
            with self._using(kept[index]) as module:
                gradients.append(gradient_of(module, input[index], part, scale, propagate))
        return gradients


class Bottle(_Wrapper):
    """Gives a module `nInputDim` axes, whose first stands for all leading ones, or for none."""

    def __init__(self, module: Module, nInputDim: int = 2) -> None:
        if nInputDim < 1:
            raise ValueError(f"Bottle: nInputDim must be at least 1, but is {nInputDim}")
        super().__init__(module)
        self.nInputDim = nInputDim

    def _folded(self, input: Tensor) -> Tensor:
        leading = input.ndim - self.nInputDim + 1
        if leading < 0:
            raise ValueError(f"input has shape {list(input.shape)}, which has too few dimensions")
        return input.reshape(math.prod(input.shape[:leading]), *input.shape[leading:])

    def _unfolded_shape(self, input: Tensor, output: Tensor) -> tuple[int, ...]:
        leading = input.ndim - self.nInputDim + 1
        return output.shape if leading == 1 else input.shape[:leading] + output.shape[1:]

    def update_output(self, input: Value) -> Value:
        output = single(self[0].update_output(self._folded(single(input))), "the output")
        outer = self._unfolded_shape(input, output)
        self._thread_workspace.own._shapes = output.shape, outer
        return output.reshape(outer)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        inner, outer = remembered(self, "_shapes")
        expect_shape(single(gradOutput, "gradOutput"), "gradOutput", outer)
        folded = self._folded(single(input))
        gradient = self[0].update_gradients(folded, gradOutput.reshape(inner), scale, propagate)
        return gradient.reshape(input.shape) if propagate and gradient is not None else None

    def _shown_settings(self) -> list[str]:
        return [f"nInputDim={self.nInputDim}"]


def gradient_of(
    module: Module, input: Value, gradOutput: Value, scale: Number, propagate: bool
) -> Value:
    """No gradient comes back from a layer that took indices, so none goes further."""
    if gradOutput is None:
        return None
    return module.update_gradients(input, gradOutput, scale, propagate)
