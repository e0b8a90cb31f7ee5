"""What layers and criteria share: their calls, and even their constructors, come from the header.

A kernel's argument is the attribute of the same name. A tensor with no such attribute is an input
or working memory, which each thread makes at its first call and keeps as `_<name>`.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
import re
import warnings
import weakref
from collections.abc import Mapping
from typing import Any, ClassVar, dataclass_transform

from thnn import _unmarked
from thnn._backends import type2backend
from thnn._extensions import import_if_built
from thnn._functional import Form, marked_backward, namespace_of
from thnn._runtime import Op, Tensor, default_generator
from thnn._signatures import Parameter, is_float
from thnn.nn._base import Component
from thnn.nn._memory import NEEDS_FORWARD, Memory, expose
from thnn.nn._wiring import Input, call_by_names, has_attribute

# A built-in module's forward kernel has its name, and then this.
FORWARD = "_updateOutput"


@functools.cache
def form_of(kernel: Any) -> Form:
    """That of an op, or of the built-in layer of this name."""
    if isinstance(kernel, Op):
        return Form(kernel, marked_backward(kernel, namespace_of(kernel)))
    backend = type2backend["float32"]
    forward = getattr(backend, kernel + FORWARD)
    if backward := marked_backward(forward, backend):
        return Form(forward, backward)
    form = Form(forward, _unmarked.backward_kernels(kernel, backend))
    form.arguments, form.results = _unmarked.layer_ends(form.arguments, form.results)
    return form


def _kernels_of(kernel: Any) -> list[Any]:
    """All that a module may call: those named like its forward kernel, and their backward ones."""
    is_op = isinstance(kernel, Op)
    if not is_op and not import_if_built("_THNN"):
        return []
    members = vars(namespace_of(kernel)) if is_op else type2backend["float32"].methods
    prefix = getattr(kernel, "__name__", kernel).removesuffix(FORWARD) + "_"
    found = [inspect.unwrap(member) for name, member in members.items() if name.startswith(prefix)]
    if is_op or kernel + FORWARD in members:
        form = form_of(kernel)
        found += [form.forward, *(step.kernel for step in form.backward)]
    return [member for member in found if hasattr(member, "parameters")]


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
    # What the kernels' names start with, if not the name of the class. Or a forward kernel from an
    # `ops` namespace, which then gives the class its constructor too.
    kernel: ClassVar[Any] = ""
    # Kernel parameters whose attributes have other names.
    renames: ClassVar[Mapping[str, str]] = {}

    generator = default_generator

    def __init_subclass__(cls) -> None:
        if isinstance(vars(cls).get("kernel"), Op):
            cls._declare(form_of(cls.kernel))
        elif not isinstance(cls.kernel, str | Op):
            raise TypeError(f"{cls.__name__}: kernel must be a name, or from an `ops` namespace")
        super().__init_subclass__()
        if not cls.kernel and not cls.__name__.startswith("_") and cls.__base__ is not KernelCaller:
            cls.kernel = cls.__name__
        # The built-in classes share their tables, and must not load the kernels to be defined.
        if vars(cls).get("renames") and not cls.__module__.startswith("thnn.nn."):
            cls._check_renames()

    @classmethod
    def _check_renames(cls) -> None:
        """Only warns where the kernel is a name, since 0.1.0 let such classes have spare keys."""
        parameters = [p for kernel in _kernels_of(cls.kernel) for p in kernel.parameters]
        known = {word for p in parameters for word in (p.name, *re.findall(r"\w+", p.shape or ""))}
        inherited = (getattr(base, "renames", ()) for base in cls.__bases__)
        if parameters and (unknown := {*cls.renames}.difference(known, *inherited)):
            fault = f"has no parameter or axis {', '.join(sorted(unknown))}, which `renames` lists"
            cls._require(not isinstance(cls.kernel, Op), fault)
            warnings.warn(f"{cls.__name__}: {cls.kernel} {fault}", stacklevel=3)

    @classmethod
    def _derive(cls, form: Form) -> dict[str, tuple[type, Any]]:
        """The constructor's arguments, each with its type and its default."""
        cls._require(bool(form.backward), "has no kernel that is marked [BACKWARD of ...] it")
        for p in form.arguments:
            cls._require(p.supply != "own", f"leaves the size of {p.name} to its caller")
            cls._require(p.type != "tensors", f"takes the list {p.name}, which no module can pass")
        kinds: dict[str, type] = {"bool": bool, "str": str, "integers": tuple}
        supplied = "inplace", *["training"] * hasattr(cls, "is_training")
        return {
            p.name: (
                kinds.get(p.type, float if is_float(p) else int),
                p.default if p.supply == "default" else dataclasses.MISSING,
            )
            for p in form.arguments
            if p.type not in ("tensor", "pointer", "Generator") and p.meaning not in supplied
        }

    @classmethod
    def _require(cls, holds: bool, fault: str) -> None:
        if not holds:
            raise TypeError(f"{cls.__name__}: {cls.kernel.__name__} {fault}")

    @classmethod
    def _declare(cls, form: Form) -> None:
        """Annotates what the class has not. An attribute without an annotation stays fixed."""
        own, annotations = inspect.get_annotations(cls), {}
        for name, (kind, default) in cls._derive(form).items():
            name = cls.renames.get(name, name)
            is_taken = hasattr(KernelCaller, name) or callable(getattr(cls, name, None))
            cls._require(not is_taken, f"takes {name}, which needs another name in `renames`")
            if name in own or not hasattr(cls, name):
                annotations[name] = kind
            if default is not dataclasses.MISSING and not hasattr(cls, name):
                setattr(cls, name, default)
        defaults_last = sorted((annotations | own).items(), key=lambda item: hasattr(cls, item[0]))
        cls.__annotations__ = dict(defaults_last)
        cls.__doc__ = cls.__doc__ or cls.kernel.__doc__.partition("\n\nArgs:")[0]

    def _attribute_for(self, p: Parameter) -> str:
        if p.name in self.renames:
            return self.renames[p.name]
        if p.meaning == "inplace":
            return "_overwrites"
        if p.meaning == "training" and hasattr(self, "is_training"):
            return "is_training" if p.type == "bool" else "is_training.real"  # 0 or 1
        return "generator" if p.type == "Generator" and not hasattr(self, p.name) else p.name

    def _inputs(self, form: Form) -> list[Input]:
        """The first tensor, and the others that the kernel needs and this component lacks."""
        first, *others = (p for p in form.arguments if p.type == "tensor")
        return [Input.of(first, form)] + [
            Input.of(p, form)
            for p in others
            if not p.optional
            and (p.role == "read" or p.name in form.inputs)
            and not (p.name in self.renames or f"_{p.name}" in vars(self._thread_workspace.own))
            and not (has_attribute(self, p.name) or has_attribute(self, f"_{p.name}"))
        ]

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
        memory._like, memory._overwrites = like.new(), False
        memory.its_state = backend.library_state
        if isinstance(self.kernel, Op) and self.kernel.__module__ != "thnn._THNN":
            backend = namespace_of(self.kernel, "_backend")
        # The kernels' arguments are all fetched from the memory, the module's own through this.
        memory.its_module, memory.its_backend, memory.its_calls = weakref.proxy(self), backend, {}
        return memory

    def require_forward(self) -> Memory:
        memory = self._thread_workspace.own
        if memory._like is None:
            raise RuntimeError(NEEDS_FORWARD)
        return memory

    def call(self, step: str) -> None:
        """Runs the kernel `<kernel>_<step>`, with the attributes that its parameters name."""
        memory = self._thread_workspace.own
        if step not in memory.its_calls:
            layer = getattr(self.kernel, "__name__", self.kernel).removesuffix(FORWARD)
            memory.its_calls[step] = call_by_names(self, memory, f"{layer}_{step}")
        function, arguments = memory.its_calls[step]
        function(*arguments(memory))
