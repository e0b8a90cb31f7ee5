"""Modules over a forward kernel and its backward kernels."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from thnn._functional import Form
from thnn._runtime import Tensor
from thnn._shapes import Sizes, names_in
from thnn.nn._arrays import Value, as_indices, single, table, tensors_in
from thnn.nn._kernel_caller import KernelCaller, form_of
from thnn.nn._memory import Memory, go_back_from
from thnn.nn._module import Module, Number
from thnn.nn._wiring import Wiring, keep_copy


def uniform_bound(stdv: Number | None, fan_in: Sequence[int]) -> Number:
    """Half the width of the range that parameters are drawn from."""
    return 1 / math.sqrt(math.prod(fan_in)) if stdv is None else stdv * math.sqrt(3)


def draw_parameters(module: Module, stdv: Number | None, fan_in: Sequence[int]) -> None:
    bound = uniform_bound(stdv, fan_in)
    for name, _ in module.trained:
        module.stored_tensor(name).uniform_(-bound, bound)


@functools.cache
def _spares_output(kernel: Any) -> bool:
    try:
        form = form_of(kernel)
    except AttributeError:  # no kernel makes this layer's output
        return True
    return len(form.outputs) <= 1 and form.needed.isdisjoint(form.results)


class Layer(KernelCaller, Module):
    """A module over `<kernel>_updateOutput` and its backward kernels.

    Where the kernel has several inputs, or several results, they come in a list.
    """

    # The kernel's tensors that the constructor makes: parameters, and what else the kernel updates.
    _parameter_names: ClassVar[tuple[str, ...]] = ()
    _state_names: ClassVar[tuple[str, ...]] = ()
    # Axes in their shape marks whose attributes have other names.
    _axis_names: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def _derive(cls, form: Form) -> dict[str, tuple[type, Any]]:
        settings = super()._derive(form)
        cls._require(not form.is_loss, "is a loss, so its module is an nn.Criterion")
        tensors = [p for p in form.arguments if p.type == "tensor"][1:]
        roles = {
            x: step.parameters[name].role
            for step in form.backward
            for x, name in step.writes().items()
        }
        added = [p.name for p in tensors if roles.get(p.name) == "accumulate"]
        cls._parameter_names = tuple(getattr(cls, "learned", added))
        for name in cls._parameter_names:
            is_known = name in roles and form.parameters[name] in tensors
            cls._require(is_known, f"has no tensor {name} with a gradient, after its first")
        updated = [p.name for p in tensors if p.role != "read" and p.generic]
        cls._state_names = tuple(name for name in updated if name not in roles)
        try:
            axes = names_in(form.marks, cls._parameter_names + cls._state_names)
        except TypeError as error:
            raise TypeError(f"{cls.__name__}: {error}") from None
        return dict.fromkeys(axes, (int, dataclasses.MISSING)) | settings

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self._parameter_names:
            self.add_parameter(self.renames.get(name, name), self._marked_shape(name))
        for name in self._state_names:
            self.add_state(self.renames.get(name, name), np.zeros(self._marked_shape(name)))
        if self._parameter_names:
            self._reset_own(None)

    def _marked_shape(self, name: str) -> list[int]:
        """That of one of the kernel's tensors, for the sizes in this module's attributes."""
        marks, renames = form_of(self.kernel).marks, {**self._axis_names, **self.renames}
        sizes = {axis: getattr(self, renames.get(axis, axis)) for axis in names_in(marks, [name])}
        return list(Sizes(marks, {}, sizes, ()).of_input(name))

    def _reset_own(self, stdv: Number | None) -> None:
        if self._parameter_names:
            self._draw(uniform_bound(stdv, self._fan_in()))
        for name in self._state_names:
            self.stored_tensor(self.renames.get(name, name)).zero_()

    def _fan_in(self) -> Sequence[int]:
        """Sizes whose product is the number of inputs that each output depends on."""
        return self._marked_shape(self._parameter_names[0])[1:]

    def _draw(self, bound: Number) -> None:
        for name in (self.renames.get(x, x) for x in self._parameter_names):
            if getattr(self, name) is not None:
                self.stored_tensor(name).uniform_(-bound, bound)

    @property
    def spares_output(self) -> bool:  # type: ignore[override]
        return not self.inplace and _spares_output(self.kernel)

    def update_output(self, input: Value) -> Value:
        memory = self._thread_workspace.own
        wiring = memory.wiring
        if wiring is not None and type(input) is wiring.plain_type:
            memory.__dict__[wiring.place] = input
        else:
            wiring = self._take_inputs(input, True)
        memory.went_back_from = None
        wiring.function(*wiring.arguments(memory))
        return wiring.results(memory)

    def _take_inputs(self, input: Value, is_forward: bool) -> Wiring:
        """Binds, and puts each input in its place."""
        memory = self._thread_workspace.own
        inputs = memory.wiring.inputs if memory.wiring else self._inputs(form_of(self.kernel))
        tensors = table(input, "input", len(inputs)) if len(inputs) > 1 else [single(input)]
        if is_forward:
            leader = 0  # or else the first real input, if the layer follows its input's type
            if self.prototype is None and not inputs[0].is_real:
                leader = next((index for index, x in enumerate(inputs) if x.is_real), 0)
            self.bind(single(tensors[leader], "each item"))
        if memory.wiring is None:
            memory.wiring = Wiring(self, memory, form_of(self.kernel), inputs)
        for index, (name, place, _, is_indices, is_overwritten) in enumerate(inputs):
            tensor = tensors[index]
            tensor = as_indices(tensor, "input") if is_indices else single(tensor, "each item")
            if not is_overwritten:
                memory.__dict__[place] = tensor
            elif is_forward:
                keep_copy(self, name, tensor)
        return memory.wiring

    def overwrite(self, input: Value) -> Value:
        memory = self.bind(single(input))
        memory._overwrites = True
        try:
            return self.update_output(input)
        finally:
            memory._overwrites = False

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        memory = self._thread_workspace.own
        wiring, own = memory.wiring, memory.__dict__
        if wiring is not None and type(input) is wiring.plain_type:
            own[wiring.place] = input
        elif wiring is None or wiring.rereads:
            self.require_forward()
            wiring = self._take_inputs(input, False)
        go_back_from(memory, input, wiring.remembers)
        own["its_scale"], places = scale, wiring.incoming
        if type(places) is str:
            own[places] = gradOutput if wiring.plain_type else single(gradOutput, "gradOutput")
        else:
            for index, gradient in enumerate(table(gradOutput, "gradOutput", len(places))):
                own[places[index]] = gradient
        plans = wiring.backward or wiring.plan_backward(self, memory)
        for function, arguments in plans[1 if propagate else 0][1 if self.trained else 0]:
            function(*arguments(memory))
        return wiring.gradients(memory) if propagate else None

    def release(self) -> None:
        own, wiring = vars(self._thread_workspace.own), self._thread_workspace.own.wiring
        for name in wiring.form.results if wiring else ["output"]:
            if own.get(f"_{name}") is not None:
                own[f"_{name}"] = own[f"_{name}"].new()
        own.update({x.place: None for x in wiring.inputs} if wiring else {"_input": None})

    def take(self, input: Value, *names: str) -> Memory:
        """Binds, and passes the items of a list as the tensors of those names."""
        tensors = tensors_in(input, len(names))
        memory = self.bind(tensors[0])
        vars(memory).update({f"_{name}": x for name, x in zip(names, tensors, strict=True)})
        return memory

    def working(self, *names: str) -> list[Tensor]:
        return [getattr(self, f"_{name}") for name in names]


class _Weighted(Layer):
    """A layer with a weight and a bias."""

    _parameter_names = "weight", "bias"
    _axis_names: ClassVar = {"planes": "nInputPlane", "filters": "nOutputPlane"}

    def initialize(
        self, weight: Sequence[int], bias: Sequence[int] | None, fan_in: Sequence[int]
    ) -> None:
        """Draws both uniformly from plus or minus 1 / sqrt(the product of `fan_in`)."""
        self.bias = self.gradBias = None
        self.add_parameter("weight", weight)
        if bias:
            self.add_parameter("bias", bias)
        self._draw(uniform_bound(None, fan_in))

    def no_bias(self) -> Self:
        if not form_of(self.kernel).parameters["bias"].optional:
            raise ValueError(f"{type(self).__name__} cannot do without its bias")
        self.bias = self.gradBias = None
        self.stored = tuple(name for name in self.stored if name not in ("bias", "gradBias"))
        self.trained = tuple(pair for pair in self.trained if pair[0] != "bias")
        return self
