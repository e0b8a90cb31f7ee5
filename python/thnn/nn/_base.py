"""What modules and criteria share: an element type, stored tensors and scratch buffers."""

from __future__ import annotations

import inspect
import numbers
import reprlib
import textwrap
import threading
from typing import TYPE_CHECKING, Any, Self

from thnn._runtime import BFloat16Tensor, DoubleTensor, FloatTensor, HalfTensor, Tensor
from thnn.nn._arrays import as_tensor, converted
from thnn.nn._calls import alone
from thnn.nn._memory import expose, running
from thnn.nn._states import Layout, Loading
from thnn.nn._structure import (
    Node,
    Structure,
    changes_structure,
    holds_layers,
    references_of,
    structure_of,
)


class Component(Node):
    """A part of a network.

    An attribute whose name starts with an underscore is working memory, unless it holds layers.
    Each thread has its own of what a call assigns there. `clear_state`, the converters and pickling
    drop it, but for plain settings that were assigned outside any call.
    """

    # An empty tensor of this component's type. Without one, the component follows its input.
    prototype: Tensor | None = None
    # The attributes that hold tensors which the converters convert.
    stored: tuple[str, ...] = ()
    # Each parameter's attribute, with that of its gradient.
    trained: tuple[tuple[str, str], ...] = ()

    def _assign_attribute(self, name: str, value: Any) -> None:
        is_stored = name in self.stored or name in ("prototype", "trained")
        if not is_stored and self._remember_in_thread(name, value):
            return
        before = vars(self).get(name)
        super().__setattr__(name, value)
        if "_thread_workspace" in vars(self) and (is_stored or changes_structure(before, value)):
            Structure.edition = object()

    def _remember_in_thread(self, name: str, value: Any) -> bool:
        """Lets a call read back what it assigns. Returns whether that is for this thread alone."""
        call = running.get(threading.get_ident())
        call = None if call is None or call.is_alone else call
        if name.startswith("_"):
            own = vars(self._thread_workspace.own)
            is_working = call is not None and not holds_layers(value) and expose(type(self), name)
            if is_working or name in own:
                own[name] = value
            return is_working
        if call is not None and id(self) in call.structure.identities and expose(type(self), name):
            vars(self._thread_workspace.own)[name] = call.forward or call, value
        elif "_thread_workspace" in vars(self):
            vars(self._thread_workspace.own).pop(name, None)
        return False

    if not TYPE_CHECKING:  # which would then let any misspelt attribute be assigned
        __setattr__ = _assign_attribute

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        Structure.edition = object()

    def _self_and_descendants(self) -> list[Any]:
        return [self, *structure_of(self, thorough=True).modules]

    def add_state(self, name: str, values: Any) -> Tensor:
        """Keeps a copy of an array, which is converted and saved but not trained."""
        if self.prototype is None:
            self.prototype = FloatTensor()
        tensor = self.prototype.new(values)
        self.stored = (*self.stored, name)
        setattr(self, name, tensor)
        return tensor

    def stored_tensor(self, name: str) -> Tensor:
        """One of `stored`. An array that was assigned to it becomes a tensor here."""
        value = getattr(self, name)
        if type(value) is not type(self.prototype) and self.prototype is not None:
            value = converted(as_tensor(value), self.prototype)
            setattr(self, name, value)
        return value  # type: ignore[no-any-return]

    def torch_layouts(self, name: str, shape: tuple[int, ...]) -> list[Layout]:
        """The forms in which PyTorch keeps the stored tensor of this name, which has that shape."""
        return [Layout(shape)]

    def _drawn_state(self) -> dict[str, Any]:
        """Arrays that calls have made and that must last, so a state dict may have any or none."""
        return {}

    def _read_drawn_state(self, loading: Loading, path: str) -> list[Tensor]:
        """Those in a state dict. A class that finds any takes them in `_set_drawn_state`."""
        return []

    def buffer(self, name: str, like: Tensor) -> Tensor:
        """This thread's resizable tensor of the type of `like`, which lasts from call to call."""
        own, key = vars(self._thread_workspace.own), f"_{name}"
        tensor: Tensor | None = own.get(key)
        if tensor is None or type(tensor) is not type(like):
            expose(type(self), key)
            tensor = own[key] = like.new()
        return tensor

    def clear_state(self) -> Self:
        """Frees the buffers of every thread. `backward` then needs a new `forward`."""
        modules = self._self_and_descendants()
        with alone(self):
            for module in modules:
                module._thread_workspace.shared.clear()
                kept = {*module._lasting_attributes(), "_thread_workspace"}
                for name in vars(module).keys() - kept:
                    delattr(module, name)
        return self

    def convert(self, prototype: Tensor) -> Self:
        """Gives every stored tensor the element type and the device of `prototype`."""
        modules = self._self_and_descendants()
        for module in modules:
            module._expect_convertible(prototype)
        places = [(m, name, m.stored_tensor(name)) for m in modules for name in m.stored]
        # All copies come first, so that a failure changes nothing. Shared tensors stay shared.
        copies = {id(tensor): converted(tensor, prototype) for _, _, tensor in places}
        with alone(self):
            for module, name, tensor in places:
                setattr(module, name, copies[id(tensor)])
            for module in modules:
                module.prototype = prototype.new()
            return self.clear_state()

    def _expect_convertible(self, prototype: Tensor) -> None:
        """Raises if this component would give wrong results in that element type."""

    def _lasting_attributes(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in list(vars(self).items())
            if name[:1] != "_" or name in self.stored or _is_setting(value) or holds_layers(value)
        }

    def __getstate__(self) -> dict[str, Any]:
        return self._lasting_attributes()

    def _direct_children(self) -> dict[str, Any]:
        return self._container_members() | structure_of(self).held

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        settings = ", ".join(self._shown_settings())
        children = [f"{name}: {child!r}" for name, child in self._direct_children().items()]
        if not children:
            return f"{type(self).__name__}({settings})"
        body = textwrap.indent("\n".join([settings, *children] if settings else children), "  ")
        return f"{type(self).__name__}(\n{body}\n)"

    def _shown_settings(self) -> list[str]:
        shown = []
        for name, declared in inspect.signature(type(self)).parameters.items():
            value = getattr(self, name, declared.default)
            if name not in references_of(self) and holds_layers(value):
                continue
            if isinstance(declared.default, bool):  # `bias` holds the tensor that it asked for
                value = value is not None and value is not False
            text = f"<{list(value.shape)}>" if getattr(value, "ndim", 0) else repr(value)
            if declared.default is declared.empty:
                shown += [] if value is declared.empty else [text]
            elif text != repr(declared.default) and not self._is_implied(name):
                shown.append(f"{name}={text}")
        return shown

    def _is_implied(self, name: str) -> bool:
        return False

    def cuda(self, device: object = None) -> Self:
        return self._to_cuda("FloatTensor", device)

    def cuda_double(self, device: object = None) -> Self:
        return self._to_cuda("DoubleTensor", device)

    def cuda_half(self, device: object = None) -> Self:
        return self._to_cuda("HalfTensor", device)

    def cuda_bfloat16(self, device: object = None) -> Self:
        return self._to_cuda("BFloat16Tensor", device)

    def _to_cuda(self, kind: str, device: object) -> Self:
        from thnn import cuda

        with cuda.device(device):
            return self.convert(getattr(cuda, kind)())

    def half(self) -> Self:
        return self.convert(HalfTensor())

    def bfloat16(self) -> Self:
        return self.convert(BFloat16Tensor())

    def double(self) -> Self:
        return self.convert(DoubleTensor())

    def float(self) -> Self:
        return self.convert(FloatTensor())


def _is_setting(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_setting, value))
    return value is None or isinstance(value, str | numbers.Number)
