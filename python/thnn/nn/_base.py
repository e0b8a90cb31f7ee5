"""What modules and criteria share: an element type, stored tensors and scratch buffers."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any, Self

from thnn._runtime import DoubleTensor, FloatTensor, Tensor
from thnn.nn._arrays import as_tensor, converted


class Component:
    """A part of a network.

    An instance attribute whose name starts with an underscore is working memory: `clear_state`,
    the converters and pickling all drop it.
    """

    # An empty tensor of this component's type. Without one, the component follows its input.
    prototype: Tensor | None = None
    # The attributes that hold tensors which the converters convert.
    stored: tuple[str, ...] = ()

    def named_modules(self, path: str = "") -> Iterator[tuple[str, Any]]:
        """This component and all those inside it, each with its dotted path."""
        yield path, self

    def add_state(self, name: str, values: Any) -> Tensor:
        """Keeps a copy of an array, which is converted and saved but not trained."""
        if self.prototype is None:
            self.prototype = FloatTensor()
        tensor = self.prototype.new(values)
        setattr(self, name, tensor)
        self.stored = (*self.stored, name)
        return tensor

    def stored_tensor(self, name: str) -> Tensor:
        """One of `stored`. An array that was assigned to it becomes a tensor here."""
        value = getattr(self, name)
        if type(value) is not type(self.prototype) and self.prototype is not None:
            value = converted(as_tensor(value), self.prototype)
            setattr(self, name, value)
        return value  # type: ignore[no-any-return]

    def buffer(self, name: str, like: Tensor) -> Tensor:
        """A resizable tensor of the type of `like`, which lasts from call to call."""
        tensor: Tensor | None = vars(self).get(f"_{name}")
        if tensor is None or type(tensor) is not type(like):
            tensor = vars(self)[f"_{name}"] = like.new()
        return tensor

    def clear_state(self) -> Self:
        """Frees the buffers. `backward` then needs a new `forward`."""
        for _, module in self.named_modules():
            for name in [name for name in vars(module) if name.startswith("_")]:
                delattr(module, name)
        return self

    def convert(self, prototype: Tensor) -> Self:
        """Gives every stored tensor the element type and the device of `prototype`."""
        modules = [module for _, module in self.named_modules()]
        places = [(m, name, m.stored_tensor(name)) for m in modules for name in m.stored]
        # All copies come first, so that a failure changes nothing. Shared tensors stay shared.
        copies = {id(tensor): converted(tensor, prototype) for _, _, tensor in places}
        for module, name, tensor in places:
            setattr(module, name, copies[id(tensor)])
        for module in modules:
            module.prototype = prototype.new()
        return self.clear_state()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __repr__(self) -> str:
        shown = []
        for name, declared in inspect.signature(type(self)).parameters.items():
            value = getattr(self, name, declared.default)
            if isinstance(declared.default, bool):  # `bias` holds the tensor that it asked for
                value = value is not None and value is not False
            text = f"<{list(value.shape)}>" if getattr(value, "ndim", 0) else repr(value)
            if declared.default is declared.empty:
                shown += [] if value is declared.empty else [text]
            elif text != repr(declared.default) and not self._is_implied(name):
                shown.append(f"{name}={text}")
        return f"{type(self).__name__}({', '.join(shown)})"

    def _is_implied(self, name: str) -> bool:
        return False

    def cuda(self, device: object = None) -> Self:
        return self._to_cuda("FloatTensor", device)

    def cuda_double(self, device: object = None) -> Self:
        return self._to_cuda("DoubleTensor", device)

    def cuda_half(self, device: object = None) -> Self:
        return self._to_cuda("HalfTensor", device)

    def _to_cuda(self, kind: str, device: object) -> Self:
        from thnn import cuda

        with cuda.device(device):
            return self.convert(getattr(cuda, kind)())

    def double(self) -> Self:
        return self.convert(DoubleTensor())

    def float(self) -> Self:
        return self.convert(FloatTensor())


def note_layer(error: Exception, name: str, module: Component) -> None:
    """Records, on the way out of a container, which of its modules raised."""
    path, culprit = getattr(error, "_thnn_layer", ((), module))
    vars(error)["_thnn_layer"] = (name, *path), culprit


def name_layer(error: Exception, root: Component) -> None:
    """Puts the layer that raised at the start of the message."""
    path, culprit = vars(error).pop("_thnn_layer", ((), root))
    label = repr(culprit).partition("(\n")[0]
    label = f"layer {'.'.join(path)}, {label}" if path else label
    if error.args == (str(error),):
        error.args = (f"{label}: {error}",)
    else:
        error.add_note(f"in {label}")
