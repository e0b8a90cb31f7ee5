"""Modules whose calls are derived from the header.

A kernel's argument is the attribute of the same name. A tensor with no such attribute is working
memory, which is made at the first call and kept as `_<name>`.
"""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, dataclass_transform

from thnn._backends import type2backend
from thnn._runtime import IntTensor, LongTensor, Tensor, default_generator
from thnn.nn._arrays import Value, moved, single, table
from thnn.nn._base import Component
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
    _overwrites = False
    _like: ClassVar[Any] = None  # like `_calls`, it is set on the instance by `bind`
    _calls: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not cls.kernel and not cls.__name__.startswith("_") and cls.__base__ is not KernelCaller:
            cls.kernel = cls.__name__

    def bind(self, input: Tensor) -> None:
        """Chooses the backend: that of the stored tensors, or else of the input."""
        like = input if self.prototype is None else self.prototype
        if type(like) is type(self._like):
            return
        if type(like) not in type2backend:
            raise TypeError(f"there are no kernels for an input of {like.dtype} on {like.device}")
        self.clear_state()
        for name in self.stored:
            self.stored_tensor(name)
        vars(self).update(_like=like.new(), _calls={})
        self._state = type2backend[type(like)].library_state

    def require_forward(self) -> None:
        if self._like is None:
            raise RuntimeError("backward needs a call of forward first")

    def call(self, step: str) -> None:
        """Runs the kernel `<kernel>_<step>`."""
        try:
            function, arguments = self._calls[step]
        except KeyError:
            function, arguments = self._calls[step] = self._prepare(step)
        function(*arguments(self))

    def _prepare(self, step: str) -> tuple[Callable[..., Any], Callable[[Any], Any]]:
        function = getattr(type2backend[type(self._like)], f"{self.kernel}_{step}")
        names = []
        for parameter in function.parameters:
            name = self.renames.get(
                parameter.name, _COMMON_NAMES.get(parameter.name, parameter.name)
            )
            is_attribute = name.startswith("_") or hasattr(self, name.partition(".")[0])
            if parameter.role == "buffer" or not is_attribute:
                name = f"_{name}"
            if parameter.type == "tensor" and not hasattr(self, name):
                setattr(self, name, self._working_memory(parameter))
            names.append(name)
        return function, operator.attrgetter(*names)

    def _working_memory(self, parameter: Any) -> Tensor | None:
        if parameter.optional and parameter.role == "read":
            return None
        if parameter.generic:
            return self._like.new()  # type: ignore[no-any-return]
        return moved(_INDEX_TYPES[parameter.dtype](), self._like)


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
        self.bind(single(input))
        self._input = input
        self.call("updateOutput")
        return self._output

    def overwrite(self, input: Value) -> Value:
        self.bind(single(input))
        self._overwrites = True
        try:
            return self.update_output(input)
        finally:
            self._overwrites = False

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        self.require_forward()
        self._input, self._gradOutput = input, gradOutput
        if propagate:
            self.call("updateGradInput")
        if self.trained:
            self._scale = scale
            self.call("accGradParameters")
        return self._gradInput if propagate else None  # type: ignore[attr-defined]

    def release(self) -> None:
        if "_output" in vars(self):
            self._output = self._like.new()
        if "_indices" not in vars(self):  # unpooling asks for the shape of a pooling's input
            vars(self)["_input"] = None

    def take(self, input: Value, *names: str) -> None:
        """Binds, and passes the items of a list as the tensors of those names."""
        tensors = [single(item, "each item") for item in table(input, "input", len(names))]
        self.bind(tensors[0])
        vars(self).update({f"_{name}": x for name, x in zip(names, tensors, strict=True)})

    def working(self, *names: str) -> list[Tensor]:
        return [vars(self)[f"_{name}"] for name in names]


class _Weighted(Layer):
    """A layer with a weight and a bias."""

    def initialize(
        self, weight: Sequence[int], bias: Sequence[int] | None, fan_in: Sequence[int]
    ) -> None:
        """Draws both uniformly from plus or minus 1 / sqrt(the product of `fan_in`)."""
        vars(self).update(bias=None, gradBias=None)
        parameters = [self.add_parameter("weight", weight)]
        parameters += [self.add_parameter("bias", bias)] if bias else []
        bound = 1 / math.sqrt(math.prod(fan_in))
        for parameter in parameters:
            parameter.uniform_(-bound, bound)

    def no_bias(self) -> Self:
        forward: Any = type2backend["float32"].methods[f"{self.kernel}_updateOutput"]
        if not any(p.name == "bias" and p.optional for p in forward.parameters):
            raise ValueError(f"{type(self).__name__} cannot do without its bias")
        vars(self).update(bias=None, gradBias=None)
        self.stored = tuple(name for name in self.stored if name not in ("bias", "gradBias"))
        self.trained = tuple(pair for pair in self.trained if pair[0] != "bias")
        return self
