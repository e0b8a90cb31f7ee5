"""The interface of every layer and container."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from thnn._interop import tensor as copy_as_tensor
from thnn._runtime import FloatTensor, Tensor
from thnn.nn._arrays import Value, accept, as_tensor, converted, first_leaf, hand_out
from thnn.nn._base import Component, name_layer

if TYPE_CHECKING:
    from numpy.typing import NDArray

Number = float  # `float` is a method below


def gradient_name(parameter: str) -> str:
    return f"grad{parameter[0].upper()}{parameter[1:]}"


class Module(Component):
    """A differentiable function with parameters.

    A subclass defines `update_output` and `update_gradients`. They take and give thnn tensors, or
    lists of them. They leave their arguments alone, and may return their own buffers.
    """

    is_training = True
    keeps_buffers = True
    # Each parameter's attribute, with that of its gradient.
    trained: tuple[tuple[str, str], ...] = ()
    # Whether the module would like Sequential to call `overwrite`.
    inplace = False
    # Whether the output is a buffer that backward does not read, so the next layer may reuse it.
    spares_output = False

    def update_output(self, input: Value) -> Value:
        raise NotImplementedError("the module does not define update_output")

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        """Adds to the parameters' gradients. Returns the input's, which `propagate` asks for."""
        raise NotImplementedError("the module does not define update_gradients")

    def overwrite(self, input: Value) -> Value:
        """`update_output`, with leave to overwrite the input."""
        return self.update_output(input)

    def forward(self, input: Any) -> Any:
        """The output for an array or a list of arrays, as a new array of the same kind."""
        try:
            return hand_out(self.update_output(accept(input, self._input_type())), input)
        except Exception as error:
            name_layer(error, self)
            raise

    def __call__(self, input: Any) -> Any:
        return self.forward(input)

    def backward(
        self, input: Any, gradOutput: Any, scale: Number = 1, *, propagate: bool = True
    ) -> Any:
        """Adds `scale` times the parameters' gradients to theirs, and returns the input's gradient.

        `input` is that of the last `forward`. With `propagate` off the result is None, which saves
        the first layer some work.
        """
        try:
            like = self._input_type()
            tensors = accept(input, like)
            incoming = accept(gradOutput, first_leaf(tensors) if like is None else like)
            gradInput = self.update_gradients(tensors, incoming, scale, propagate)
            return hand_out(gradInput, input) if propagate else None
        except Exception as error:
            name_layer(error, self)
            raise

    def _input_type(self) -> Tensor | None:
        return self.prototype

    def add_parameter(self, name: str, shape: Sequence[int]) -> Tensor:
        """Makes a parameter and its gradient, such as `weight` and `gradWeight`, both zero."""
        if not all(hasattr(size, "__index__") and operator.index(size) > 0 for size in shape):
            raise ValueError(
                f"{type(self).__name__}: sizes must be positive integers, but {name} would have "
                f"shape {list(shape)}"
            )
        if self.prototype is None:
            self.prototype = FloatTensor()
        pair = name, gradient_name(name)
        setattr(self, name, self.prototype.new(*shape))
        # NumPy's zeros take no memory until they are written, which inference never does.
        zeros = as_tensor(np.zeros(shape, self.prototype.dtype))
        setattr(self, pair[1], converted(zeros, self.prototype))
        self.stored, self.trained = (*self.stored, *pair), (*self.trained, pair)
        return self.stored_tensor(name)

    def named_parameters(self) -> dict[str, tuple[Tensor, Tensor]]:
        """Each parameter with its gradient. A pair that layers share is listed once."""
        found: dict[int, tuple[str, tuple[Tensor, Tensor]]] = {}
        for path, module in self.named_modules():
            for name, gradient in module.trained:
                pair = module.stored_tensor(name), module.stored_tensor(gradient)
                found.setdefault(id(pair[1]), (f"{path}.{name}" if path else name, pair))
        return dict(found.values())

    def parameters(self) -> tuple[list[Tensor], list[Tensor]]:
        """The parameters, and their gradients. `numpy.asarray` views one that is on the CPU."""
        pairs = self.named_parameters().values()
        return [weight for weight, _ in pairs], [gradient for _, gradient in pairs]

    def zero_grad(self) -> None:
        for _, module in self.named_modules():
            for _, gradient in module.trained:
                module.stored_tensor(gradient).zero_()

    def training(self) -> Self:
        return self._set_mode(True, True)

    def evaluate(self, *, keep_buffers: bool = True) -> Self:
        """Without `keep_buffers` each activation is freed once used, so backward cannot follow."""
        return self._set_mode(False, keep_buffers)

    def release(self) -> None:
        """Lets go of the last input and output."""
        vars(self).pop("_output", None)

    def _set_mode(self, is_training: bool, keeps_buffers: bool) -> Self:
        for _, module in self.named_modules():
            module.is_training, module.keeps_buffers = is_training, keeps_buffers
        return self

    def _saved_tensors(self) -> Iterator[tuple[str, Tensor]]:
        for path, module in self.named_modules():
            gradients = {gradient for _, gradient in module.trained}
            for name in module.stored:
                if name not in gradients:
                    yield f"{path}.{name}" if path else name, module.stored_tensor(name)

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """Copies of the parameters and running statistics, named like "0.weight"."""
        return {name: tensor.cpu().numpy().copy() for name, tensor in self._saved_tensors()}

    def load_state_dict(self, state: Mapping[str, Any]) -> Self:
        """Loads arrays of any real type. If any does not fit, it lists all and loads none."""
        targets = dict(self._saved_tensors())
        problems = [f"{name} is missing" for name in targets if name not in state]
        problems += [f"{name} is unexpected" for name in state if name not in targets]
        loaded = []
        for name in (name for name in targets if name in state):
            try:
                loaded.append((targets[name], _checked_source(state[name], targets[name])))
            except (TypeError, ValueError) as error:
                problems.append(f"{name} {error}")
        if problems:
            raise ValueError(
                "\n  ".join(["the state does not fit; nothing was loaded:", *problems])
            )
        for target, source in loaded:
            target.copy_(source)
        return self


def _checked_source(array: Any, target: Tensor) -> Tensor:
    try:
        source = as_tensor(array) if isinstance(array, np.ndarray) else copy_as_tensor(array)
    except (TypeError, ValueError, BufferError) as error:
        raise TypeError(f"is not an array of reals ({error})") from error
    if source.shape != target.shape:
        raise ValueError(f"has shape {list(source.shape)}, expected {list(target.shape)}")
    if not np.issubdtype(source.dtype, np.floating):
        raise TypeError(f"holds {source.dtype}, expected reals")
    return source
