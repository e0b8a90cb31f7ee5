"""Gradient descent, with PyTorch's update rules. It runs wherever the parameters are."""

from __future__ import annotations

import copy
import itertools
import math
import sys
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

import thnn
from thnn._runtime import Tensor
from thnn._tensors.interop import is_real
from thnn.nn._arrays import converted, is_like, widened
from thnn.nn._calls import Call
from thnn.nn._module import Module
from thnn.nn._states import Loading

if TYPE_CHECKING:
    from numpy.typing import NDArray

_PRIVATE_COPY = (
    "this optimiser was pickled or copied apart from its network, and trains a copy that nothing "
    "else uses: pickle the two together, use optimizer.module as the network, or make a new "
    "optimiser and call its load_state_dict"
)


class Optimizer:
    """Updates a module's parameters from their gradients. `lr` may be changed between steps."""

    # How many tensors, shaped like the parameter, the rule keeps for each.
    memories = 0
    # What `state_dict` calls them, if not by number. One named None is scratch, and is not saved.
    memory_names: ClassVar[tuple[str | None, ...]] = ()
    # The attributes that `state_dict` saves beside them: numbers, or tuples of numbers.
    saved_settings: ClassVar[tuple[str, ...]] = ("steps", "lr", "weight_decay")
    # Counts the steps after unpickling, until there is a sign that someone uses the module.
    _lonely_steps: int | None = None

    def __init__(self, module: Module, lr: float, weight_decay: float) -> None:
        if not isinstance(module, Module):
            raise TypeError(f"{type(self).__name__} takes a module, not {type(module).__name__}")
        self._require(lr=lr, weight_decay=weight_decay)
        self.module, self.lr, self.weight_decay = module, lr, weight_decay
        self.steps = 0
        self.state: dict[str, list[Tensor]] = {}

    @property
    def module(self) -> Module:
        self._lonely_steps = None
        return self.__module

    @module.setter
    def module(self, module: Module) -> None:
        self._lonely_steps, vars(self)["module"] = None, module

    @property
    def __module(self) -> Module:
        return vars(self)["module"]  # type: ignore[no-any-return]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lonely_steps=0)

    def _notice_private_copy(self) -> None:
        """The first step only warns, since it may be meant for gradients that were pickled."""
        alone = {"module": object()}
        is_held = sys.getrefcount(vars(self)["module"]) > sys.getrefcount(alone["module"])
        parts = self.__module._self_and_descendants()
        if is_held or any(vars(part._thread_workspace.own) for part in parts):
            self._lonely_steps = None
        elif self._lonely_steps:
            raise RuntimeError(f"{type(self).__name__}: {_PRIVATE_COPY}")
        else:
            warnings.warn(f"{type(self).__name__}: {_PRIVATE_COPY}", RuntimeWarning, stacklevel=3)
            self._lonely_steps = 1

    def _check_settings(self) -> None:
        self._require(lr=self.lr, weight_decay=self.weight_decay, steps=self.steps)

    def _require(self, below: float = math.inf, **settings: float) -> None:
        for name, value in settings.items():
            if not 0 <= value < below:
                expected = "finite" if below == math.inf else f"below {below}"
                message = f"{name} must be at least 0 and {expected}, but is {value}"
                raise ValueError(f"{type(self).__name__}: {message}")

    def zero_grad(self) -> None:
        self.__module.zero_grad()

    def step(self) -> None:
        if self._lonely_steps is not None:
            self._notice_private_copy()
        module, call = self.__module, Call()
        try:
            structure = call.begin(module, True)
            # Unless the module has its own, `named_parameters` would only check that again.
            listing = module.named_parameters
            is_usual = getattr(listing, "__func__", None) is Module.named_parameters
            self._update_all(module._parameter_pairs(structure) if is_usual else listing())
        finally:
            call.end()

    def _update_all(self, pairs: Mapping[str, tuple[Tensor, Tensor]]) -> None:
        self.steps += 1
        for name, (parameter, gradient) in pairs.items():
            weight = parameter
            if parameter.dtype.itemsize == 2:  # squares of gradients underflow in half
                weight, gradient = parameter.float(), gradient.float()
            if self.weight_decay:
                gradient = self._decay(weight, gradient)
            self.update(weight, gradient, self._state_of(name, weight))
            if weight is not parameter:
                parameter.copy_(weight)

    def _decay(self, weight: Tensor, gradient: Tensor) -> Tensor:
        """Applies `weight_decay`, and returns the gradient for the rule."""
        return gradient.add(weight, alpha=self.weight_decay)

    def _state_of(self, name: str, weight: Tensor) -> list[Tensor]:
        state = self.state.get(name)
        if state is None:
            state = self.state[name] = [weight.new(*weight.shape) for _ in range(self.memories)]
        elif state and not is_like(state[0], weight):
            state[:] = [converted(tensor, weight) for tensor in state]
        return state

    def update(self, weight: Tensor, gradient: Tensor, state: list[Tensor]) -> None:
        raise NotImplementedError

    def _memories_needed(self) -> int:
        return self.memories

    def _key(self, parameter: str, index: int) -> str | None:
        name = self.memory_names[index] if index < len(self.memory_names) else index
        return None if name is None else f"{parameter}.{name}"

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """Copies of the settings, the count of steps, and memories named like "0.weight.mean"."""
        arrays = {name: np.array(getattr(self, name)) for name in self.saved_settings}
        for name, (parameter, _) in self.__module.named_parameters().items():
            state = self.state.get(name, [])
            for index in range(max(len(state), self._memories_needed())):
                if key := self._key(name, index):
                    tensor = state[index] if index < len(state) else _zeros_for(parameter)
                    arrays[key] = tensor.cpu().numpy().copy()
        return arrays

    def load_state_dict(self, state: Mapping[str, Any]) -> Self:
        """Takes what `state_dict` gave. If anything does not fit, it lists all and loads none."""
        with Loading(state) as loading:
            settings = self._read_settings(loading)
            trial = copy.copy(self)
            vars(trial).update(settings)
            try:
                trial._check_settings()
            except ValueError as error:
                loading.problems.append(str(error))
            memories = {
                name: trial._read_memories(loading, name, parameter)
                for name, (parameter, _) in self.__module.named_parameters().items()
            }
        vars(self).update(settings, state=memories)
        return self

    def _read_settings(self, loading: Loading) -> dict[str, Any]:
        settings = {}
        for name in self.saved_settings:
            current = getattr(self, name)
            array = loading.numbers(name, np.shape(current)).cpu().numpy()
            if name == "steps" and array.size and is_real(array.dtype):
                loading.problems.append(f"steps holds {array.dtype}, expected an integer")
            elif array.size:
                # A float32 stays one, since arithmetic with it rounds differently.
                values = list(array.flat) if array.dtype == np.float32 else array.ravel().tolist()
                value = tuple(values) if array.ndim else values[0]
                settings[name] = bool(value) if isinstance(current, bool) else value
        return settings

    def _read_memories(self, loading: Loading, name: str, parameter: Tensor) -> list[Tensor]:
        memories: list[Tensor] = []
        for index in itertools.count():
            key = self._key(name, index)
            if index >= self._memories_needed() and key not in loading.keys:
                break
            memories.append(_zeros_for(parameter))
            if key and (source := loading.reals(key, parameter.shape)).numel():
                memories[-1].copy_(source)
        return memories


def _zeros_for(parameter: Tensor) -> Tensor:
    return widened(parameter.new(*parameter.shape))


class SGD(Optimizer):
    """velocity = momentum * velocity + gradient, then weight -= lr * velocity."""

    memory_names = ("velocity",)
    saved_settings = (*Optimizer.saved_settings, "momentum", "nesterov")

    def __init__(
        self,
        module: Module,
        lr: float = 1e-3,
        momentum: float = 0,
        *,
        weight_decay: float = 0,
        nesterov: bool = False,
    ) -> None:
        super().__init__(module, lr, weight_decay)
        self.momentum, self.nesterov = momentum, nesterov
        self._check_settings()

    def _check_settings(self) -> None:
        super()._check_settings()
        self._require(momentum=self.momentum)

    def _memories_needed(self) -> int:
        return max(self.memories, bool(self.momentum))

    def update(self, weight: Tensor, gradient: Tensor, state: list[Tensor]) -> None:
        if self.momentum:
            if not state:
                state.append(weight.new(*weight.shape))
            velocity = thnn.add(gradient, state[0], alpha=self.momentum, out=state[0])
            gradient = gradient.add(velocity, alpha=self.momentum) if self.nesterov else velocity
        weight.add_(gradient, alpha=-self.lr)


class Adam(Optimizer):
    """Steps along the running mean of the gradient, divided by its running root mean square."""

    memories = 3
    memory_names = "mean", "square", None
    saved_settings = (*Optimizer.saved_settings, "betas", "eps")

    def __init__(
        self,
        module: Module,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        *,
        weight_decay: float = 0,
    ) -> None:
        super().__init__(module, lr, weight_decay)
        self.betas, self.eps = betas, eps
        self._check_settings()

    def _check_settings(self) -> None:
        super()._check_settings()
        self._require(eps=self.eps)
        self._require(below=1, beta1=self.betas[0], beta2=self.betas[1])

    def update(self, weight: Tensor, gradient: Tensor, state: list[Tensor]) -> None:
        (mean, square, divisor), (beta1, beta2) = state, self.betas
        mean.lerp_(gradient, 1 - beta1)
        square.mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
        # Both corrections for starting at zero are folded into the scalars.
        root = math.sqrt(1 - beta2**self.steps)
        thnn.sqrt(square, out=divisor).add_(self.eps * root)
        weight.addcdiv_(mean, divisor, value=-self.lr * root / (1 - beta1**self.steps))


class AdamW(Adam):
    """Adam, whose weight decay shrinks the weight itself and stays out of the running means."""

    # Saved so that neither this nor Adam loads the other's state, and misreads its `weight_decay`.
    decoupled_weight_decay = True
    saved_settings = (*Adam.saved_settings, "decoupled_weight_decay")

    def __init__(
        self,
        module: Module,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        *,
        weight_decay: float = 1e-2,
    ) -> None:
        super().__init__(module, lr, betas, eps, weight_decay=weight_decay)

    def _decay(self, weight: Tensor, gradient: Tensor) -> Tensor:
        weight.mul_(1 - self.lr * self.weight_decay)
        return gradient
