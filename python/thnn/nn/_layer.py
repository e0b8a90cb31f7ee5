"""Modules whose calls are derived from the header.

A kernel's argument is the attribute of the same name. A tensor with no such attribute is working
memory, which each thread makes at its first call and keeps as `_<name>`.
"""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeAlias, dataclass_transform

from thnn._backends import type2backend
from thnn._runtime import IntTensor, LongTensor, Tensor, default_generator
from thnn.nn._arrays import Value, moved, single, table
from thnn.nn._base import Component
from thnn.nn._memory import Memory, expose
from thnn.nn._module import Module, Number

_INDEX_TYPES = {"int64": LongTensor, "int32": IntTensor}
_COMMON_NAMES = {"train": "is_training", "inplace": "_overwrites"}


@dataclass_transform(eq_default=False)
class Declared:
    """Makes a subclass's annotated attributes its constructor's arguments."""

    # Arguments that default to another one.
    fallbacks: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(eq=False, repr=False, match_args=False)(cls)

    def __post_init__(self) -> None:
        for name, other in self.fallbacks.items():
            if getattr(self, name) is None:
                setattr(self, name, getattr(self, other))

    def _is_implied(self, name: str) -> bool:
        return name in self.fallbacks and getattr(self, name) == getattr(self, self.fallbacks[name])


class KernelCaller(Declared, Component):
    # What the kernels' names start with, if not the name of the class.
    kernel: ClassVar[str] = ""
    # Kernel parameters whose attributes have other names.
    renames: ClassVar[Mapping[str, str]] = {}

    generator = default_generator

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not cls.kernel and not cls.__name__.startswith("_") and cls.__base__ is not KernelCaller:
            cls.kernel = cls.__name__

    def bind(self, input: Tensor) -> Memory:
        """Chooses the backend: that of the stored tensors, or else of the input."""
        memory = self._thread_workspace.own
        like = input if self.prototype is None else self.prototype
        if type(like) is type(memory._like):
            return memory
        if type(like) not in type2backend:
            raise TypeError(f"there are no kernels for an input of {like.dtype} on {like.device}")
        for name in self.stored:
            self.stored_tensor(name)
        if memory._like is not None:
            vars(memory).clear()
        expose(type(self), "_like")
        backend = type2backend[type(like)]
        memory._like, memory._state, memory._overwrites = like.new(), backend.library_state, False
        # The kernels' arguments are all fetched from the memory, the module's own through this.
        memory.its_module, memory.its_backend, memory.its_calls = weakref.proxy(self), backend, {}
        return memory

    def require_forward(self) -> Memory:
        memory = self._thread_workspace.own
        if memory._like is None:
            raise RuntimeError("backward needs a call of forward first")
        return memory

    def call(self, step: str) -> None:
        """Runs the kernel `<kernel>_<step>`."""
        self._run_kernel(step, self._thread_workspace.own)

    def _run_kernel(self, step: str, memory: Memory) -> None:
        try:
            function, arguments = memory.its_calls[step]
        except KeyError:
            function, arguments = memory.its_calls[step] = self._prepare(step, memory)
        function(*arguments(memory))

    def _prepare(
        self, step: str, memory: Memory
    ) -> tuple[Callable[..., Any], Callable[[Any], Any]]:
        function = getattr(memory.its_backend, f"{self.kernel}_{step}")
        names = []
        for parameter in function.parameters:
            name = self.renames.get(
                parameter.name, _COMMON_NAMES.get(parameter.name, parameter.name)
            )
            is_attribute = name.startswith("_") or hasattr(self, name.partition(".")[0])
            if parameter.role == "buffer" or not is_attribute:
                name = f"_{name}"
            if name.startswith("_"):
                expose(type(self), name)
                if parameter.type == "tensor" and not hasattr(self, name):
                    setattr(memory, name, _working_tensor(parameter, memory._like))
            is_working = name.startswith("_") and name in vars(memory)
            names.append(name if is_working else f"its_module.{name}")
        return function, operator.attrgetter(*names)


def _working_tensor(parameter: Any, like: Tensor) -> Tensor | None:
    if parameter.optional and parameter.role == "read":
        return None
    return like.new() if parameter.generic else moved(_INDEX_TYPES[parameter.dtype](), like)


@functools.cache
def _reads_output(kernel: str) -> bool:
    backward: Any = type2backend["float32"].methods.get(f"{kernel}_updateGradInput")
    return backward is not None and any(p.name == "output" for p in backward.parameters)


class Layer(KernelCaller, Module):
    """A module over `<kernel>_updateOutput`, `_updateGradInput` and `_accGradParameters`."""

    @property
    def spares_output(self) -> bool:  # type: ignore[override]
        return not self.inplace and not _reads_output(self.kernel)

    def update_output(self, input: Value) -> Value:
        memory = self._thread_workspace.own
        if type(input) is not type(memory._like) or input is None:
            self.bind(single(input))
        memory._input = input
        self._run_kernel("updateOutput", memory)
        return memory._output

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
        memory = self.require_forward()
        memory._input, memory._gradOutput = input, gradOutput
        if propagate:
            self._run_kernel("updateGradInput", memory)
        if self.trained:
            memory._scale = scale
            self._run_kernel("accGradParameters", memory)
        return memory._gradInput if propagate else None

    def release(self) -> None:
        memory = self._thread_workspace.own
        if "_output" in vars(memory):
            memory._output = memory._output.new()
        if "_indices" not in vars(memory):  # unpooling asks for the shape of a pooling's input
            memory._input = None

    def take(self, input: Value, *names: str) -> Memory:
        """Binds, and passes the items of a list as the tensors of those names."""
        tensors = [single(item, "each item") for item in table(input, "input", len(names))]
        memory = self.bind(tensors[0])
        vars(memory).update({f"_{name}": x for name, x in zip(names, tensors, strict=True)})
        return memory

    def working(self, *names: str) -> list[Tensor]:
        return [getattr(self, f"_{name}") for name in names]


# Those of a weight, a bias and the fan-in.
Shapes: TypeAlias = tuple[list[int], list[int] | None, list[int]]


def uniform_bound(stdv: Number | None, fan_in: Sequence[int]) -> Number:
    """Half the width of the range that parameters are drawn from."""
    return 1 / math.sqrt(math.prod(fan_in)) if stdv is None else stdv * math.sqrt(3)


class _Weighted(Layer):
    """A layer with a weight and a bias."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.initialize(*self._shapes())

    def _shapes(self) -> Shapes:
        raise NotImplementedError

    def initialize(
        self, weight: Sequence[int], bias: Sequence[int] | None, fan_in: Sequence[int]
    ) -> None:
        """Draws both uniformly from plus or minus 1 / sqrt(the product of `fan_in`)."""
        self.bias = self.gradBias = None
        self.add_parameter("weight", weight)
        if bias:
            self.add_parameter("bias", bias)
        self._draw(uniform_bound(None, fan_in))

    def _reset_own(self, stdv: Number | None) -> None:
        self._draw(uniform_bound(stdv, self._shapes()[2]))

    def _draw(self, bound: Number) -> None:
        self.stored_tensor("weight").uniform_(-bound, bound)
        if self.bias is not None:
            self.stored_tensor("bias").uniform_(-bound, bound)

    def no_bias(self) -> Self:
        forward: Any = type2backend["float32"].methods[f"{self.kernel}_updateOutput"]
        if not any(p.name == "bias" and p.optional for p in forward.parameters):
            raise ValueError(f"{type(self).__name__} cannot do without its bias")
        self.bias = self.gradBias = None
        self.stored = tuple(name for name in self.stored if name not in ("bias", "gradBias"))
        self.trained = tuple(pair for pair in self.trained if pair[0] != "bias")
        return self
