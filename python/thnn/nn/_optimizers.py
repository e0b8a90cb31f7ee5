"""Gradient descent, with PyTorch's update rules. It runs wherever the parameters are."""

from __future__ import annotations

import math

import thnn
from thnn._runtime import Tensor
from thnn.nn._arrays import converted
from thnn.nn._module import Module


class Optimizer:
    """Updates a module's parameters from their gradients. `lr` may be changed between steps."""

    # How many tensors, shaped like the parameter, the rule keeps for each.
    memories = 0

    def __init__(self, module: Module, lr: float, weight_decay: float) -> None:
        if not isinstance(module, Module):
            raise TypeError(f"{type(self).__name__} takes a module, not {type(module).__name__}")
        self._require(lr=lr, weight_decay=weight_decay)
        self.module, self.lr, self.weight_decay = module, lr, weight_decay
        self.steps = 0
        self.state: dict[str, list[Tensor]] = {}

    def _require(self, below: float = math.inf, **settings: float) -> None:
        for name, value in settings.items():
            if not 0 <= value < below:
                expected = "finite" if below == math.inf else f"below {below}"
                message = f"{name} must be at least 0 and {expected}, but is {value}"
                raise ValueError(f"{type(self).__name__}: {message}")

    def zero_grad(self) -> None:
        self.module.zero_grad()

    def step(self) -> None:
        self.steps += 1
        for name, (parameter, gradient) in self.module.named_parameters().items():
            weight = parameter
            if parameter.dtype.itemsize == 2:  # squares of gradients underflow in half
                weight, gradient = parameter.float(), gradient.float()
            if self.weight_decay:
                gradient = gradient.add(weight, alpha=self.weight_decay)
            self.update(weight, gradient, self._state_of(name, weight))
            if weight is not parameter:
                parameter.copy_(weight)

    def _state_of(self, name: str, weight: Tensor) -> list[Tensor]:
        state = self.state.get(name)
        if state is None:
            state = self.state[name] = [weight.new(*weight.shape) for _ in range(self.memories)]
        elif state and (type(state[0]) is not type(weight) or state[0].device != weight.device):
            state[:] = [converted(tensor, weight) for tensor in state]
        return state

    def update(self, weight: Tensor, gradient: Tensor, state: list[Tensor]) -> None:
        raise NotImplementedError


class SGD(Optimizer):
    """velocity = momentum * velocity + gradient, then weight -= lr * velocity."""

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
        self._require(momentum=momentum)
        self.momentum, self.nesterov = momentum, nesterov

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
        self._require(eps=eps)
        self._require(below=1, beta1=betas[0], beta2=betas[1])
        self.betas, self.eps = betas, eps

    def update(self, weight: Tensor, gradient: Tensor, state: list[Tensor]) -> None:
        (mean, square, divisor), (beta1, beta2) = state, self.betas
        mean.lerp_(gradient, 1 - beta1)
        square.mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
        # Both corrections for starting at zero are folded into the scalars.
        root = math.sqrt(1 - beta2**self.steps)
        thnn.sqrt(square, out=divisor).add_(self.eps * root)
        weight.addcdiv_(mean, divisor, value=-self.lr * root / (1 - beta1**self.steps))
