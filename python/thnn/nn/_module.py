"""The interface of every layer and container."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar, overload

import numpy as np

from thnn._runtime import FloatTensor, Tensor
from thnn._unmarked import gradient_name
from thnn.nn._arrays import Value, accept, as_tensor, converted, first_leaf, hand_out
from thnn.nn._base import Component
from thnn.nn._calls import Call, alone, name_layer
from thnn.nn._memory import running
from thnn.nn._states import Layout, Loading, Rule, Unmatched
from thnn.nn._structure import Structure, joined, structure_of
from thnn.typing import Array

if TYPE_CHECKING:
    from numpy.typing import NDArray

Foreign = TypeVar("Foreign", bound=Array)
Number = float  # `float` is a method below


class Module(Component):
    """A differentiable function with parameters.

    A subclass defines `update_output` and `update_gradients`. They take and give thnn tensors, or
    lists of them. They leave their arguments alone, and may return their own buffers.
    """

    # The usual parameters, in the modules that have them. A bias may be None.
    weight: Tensor
    gradWeight: Tensor
    bias: Tensor | Any
    gradBias: Tensor | Any

    is_training = True
    keeps_buffers = True
    # Whether the module would like Sequential to call `overwrite`.
    inplace = False
    # Whether the output is a buffer that backward does not read, so the next layer may reuse it.
    spares_output = False
    # Parameters that also load from a matrix with a row for each entry of their first axis.
    loads_flattened: ClassVar[tuple[str, ...]] = ()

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

    @overload
    def forward(self, input: NDArray[Any] | Sequence[NDArray[Any]]) -> NDArray[Any]: ...
    @overload
    def forward(self, input: Tensor | Sequence[Tensor]) -> Tensor: ...
    @overload
    def forward(self, input: Foreign) -> Foreign: ...
    @overload
    def forward(self, input: Sequence[Any]) -> Any: ...
    def forward(self, input: Any) -> Any:
        """The output for an array or a list of arrays, as a new array of the same kind."""
        call = Call()
        try:
            structure = call.begin_forward(self)
            tensors = accept(input, self._input_type(structure))
            output = self.update_output(tensors)
            if self.keeps_buffers:
                call.record(input, output, tensors)
            return hand_out(output, input)
        except Exception as error:
            name_layer(error, self)
            raise
        finally:
            call.end()

    if TYPE_CHECKING:
        __call__ = forward
    else:

        def __call__(self, input):
            return self.forward(input)

    @overload
    def backward(
        self, input: Any, gradOutput: Any, scale: Number = 1, *, propagate: Literal[False]
    ) -> None: ...
    @overload
    def backward(
        self, input: NDArray[Any], gradOutput: Any, scale: Number = 1, *, propagate: bool = True
    ) -> NDArray[Any]: ...
    @overload
    def backward(
        self, input: Tensor, gradOutput: Any, scale: Number = 1, *, propagate: bool = True
    ) -> Tensor: ...
    @overload
    def backward(
        self, input: Any, gradOutput: Any, scale: Number = 1, *, propagate: bool = True
    ) -> Any: ...
    def backward(
        self, input: Any, gradOutput: Any, scale: Number = 1, *, propagate: bool = True
    ) -> Any:
        """Adds `scale` times the parameters' gradients to theirs, and returns the input's gradient.

        `input` is that of the last `forward`. With `propagate` off the result is None, which saves
        the first layer some work.
        """
        call = Call()
        try:
            like = self._input_type(call.begin_backward(self, input))
            tensors = accept(input, like)
            call.check_input(input, tensors)
            incoming = accept(gradOutput, first_leaf(tensors) if like is None else like)
            gradInput = self.update_gradients(tensors, incoming, scale, propagate)
            return hand_out(gradInput, input) if propagate else None
        except Exception as error:
            name_layer(error, self)
            raise
        finally:
            call.end()

    def _input_type(self, structure: Structure) -> Tensor | None:
        if structure.prototype is None:
            if structure.repeat:
                raise ValueError(f"{structure.repeat}, but each needs its own buffers")
            for module in self, *structure.modules:
                if module.prototype is not None:
                    structure.prototype = module.prototype
                    break
        return structure.prototype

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
        self.stored, self.trained = (*self.stored, *pair), (*self.trained, pair)
        setattr(self, name, self.prototype.new(*shape))
        # NumPy's zeros take no memory until they are written, which inference never does.
        zeros = as_tensor(np.zeros(shape, self.prototype.dtype))
        setattr(self, pair[1], converted(zeros, self.prototype))
        return self.stored_tensor(name)

    def named_parameters(self) -> dict[str, tuple[Tensor, Tensor]]:
        """Each parameter with its gradient. A pair that layers share is listed once."""
        return dict(self._parameter_pairs(structure_of(self, thorough=True)))

    def _parameter_pairs(self, structure: Structure) -> dict[str, tuple[Tensor, Tensor]]:
        pairs = structure.parameters
        if pairs is None:
            found: dict[int, tuple[str, tuple[Tensor, Tensor]]] = {}
            for path, module in ("", self), *structure.named:
                for name, gradient in module.trained:
                    pair = module.stored_tensor(name), module.stored_tensor(gradient)
                    found.setdefault(id(pair[1]), (joined(path, name), pair))
            pairs = structure.parameters = dict(found.values())
        return pairs

    def parameters(self) -> tuple[list[Tensor], list[Tensor]]:
        """The parameters, and their gradients. `numpy.asarray` views one that is on the CPU."""
        pairs = self.named_parameters().values()
        return [weight for weight, _ in pairs], [gradient for _, gradient in pairs]

    def zero_grad(self) -> None:
        call = Call()
        try:
            structure = call.begin(self, True) if running else structure_of(self)
            for _, gradient in self._parameter_pairs(structure).values():
                gradient.zero_()
        finally:
            call.end()

    def reset(self, stdv: Number | None = None) -> Self:
        """Draws the parameters anew: as at the start, or with the standard deviation `stdv`."""
        if stdv is not None and not 0 <= stdv < np.inf:
            raise ValueError(f"reset: stdv must be at least 0 and finite, but is {stdv}")
        with alone(self):
            self._reset_own(stdv)
            self._tell_children("reset", *([] if stdv is None else [stdv]))
        return self

    def _reset_own(self, stdv: Number | None) -> None:
        pass

    def _tell_children(self, method: str, *arguments: Any) -> None:
        workspace = self._thread_workspace
        if workspace.is_visited:  # through a cycle
            return
        workspace.is_visited = True
        try:
            for child in self._direct_children().values():
                if isinstance(child, Module):
                    getattr(child, method)(*arguments)
        finally:
            workspace.is_visited = False

    def training(self) -> Self:
        return self._set_mode(True, True)

    def evaluate(self, *, keep_buffers: bool = True) -> Self:
        """Without `keep_buffers` each activation is freed once used, so backward cannot follow."""
        return self._set_mode(False, keep_buffers)

    def release(self) -> None:
        """Lets go of the last input and output."""
        vars(self._thread_workspace.own).pop("_output", None)
        if structure_of(self).held:
            self._tell_children("release")
        else:
            for member in self._container_members().values():
                member.release()

    def _set_mode(self, is_training: bool, keeps_buffers: bool) -> Self:
        for module in self._self_and_descendants():
            if isinstance(module, Module):
                module.is_training, module.keeps_buffers = is_training, keeps_buffers
        return self

    def _saved_tensors(self) -> Iterator[tuple[str, Component, str]]:
        """The name of each in a state dict, with its owner and its attribute."""
        for path, module in self.named_modules():
            gradients = {gradient for _, gradient in module.trained}
            for name in module.stored:
                if name not in gradients:
                    yield joined(path, name), module, name

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """Copies of the parameters and running statistics, named like "0.weight"."""
        state = {
            key: module.stored_tensor(name).cpu().numpy().copy()
            for key, module, name in self._saved_tensors()
        }
        for path, module in self.named_modules():
            state |= {joined(path, name): x.copy() for name, x in module._drawn_state().items()}
        return state

    @overload
    def load_state_dict(
        self,
        state: Mapping[str, Any],
        *,
        strict: Literal[True] = True,
        layout: Literal["thnn", "torch"] = "thnn",
        rename: Rule | None = None,
    ) -> Self: ...
    @overload
    def load_state_dict(
        self,
        state: Mapping[str, Any],
        *,
        strict: Literal[False],
        layout: Literal["thnn", "torch"] = "thnn",
        rename: Rule | None = None,
    ) -> Unmatched: ...
    def load_state_dict(
        self,
        state: Mapping[str, Any],
        *,
        strict: bool = True,
        layout: Literal["thnn", "torch"] = "thnn",
        rename: Rule | None = None,
    ) -> Self | Unmatched:
        """Loads arrays of any real type. If any does not fit, it lists all and loads none.

        `layout="torch"` takes them as PyTorch's modules keep them. `rename` gives each key's name
        here, or None to drop it: a function, or a mapping of keys and their dotted prefixes.
        Without `strict`, missing and unexpected keys are returned instead of being errors.
        """
        if layout not in ("thnn", "torch"):
            raise ValueError(f"load_state_dict: layout must be 'thnn' or 'torch', not {layout!r}")
        is_torch, pairs = layout == "torch", []
        skipped = ["num_batches_tracked"] if is_torch else []
        with Loading(state, strict=strict, rename=rename, skipped=skipped) as loading:
            for key, module, name in self._saved_tensors():
                target = module.stored_tensor(name)
                shape, layouts = target.shape, []
                if is_torch:
                    layouts = module.torch_layouts(name, shape)
                elif name in getattr(module, "loads_flattened", ()):
                    layouts = [Layout(shape), Layout((shape[0], math.prod(shape[1:])))]
                source = loading.reals(key, shape, layouts)
                pairs += [(target, source)] if key in loading.keys else []
            drawn = [(m, m._read_drawn_state(loading, path)) for path, m in self.named_modules()]
        with alone(self):
            for target, source in pairs:
                target.copy_(source)
            for module, tensors in drawn:
                if tensors:
                    module._set_drawn_state(tensors)
        return self if strict else loading.unmatched
