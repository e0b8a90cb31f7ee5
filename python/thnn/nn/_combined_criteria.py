"""Losses that are made of other losses."""

from __future__ import annotations

from typing import Any, Self

from thnn.nn._arrays import Value, accept, add_up, first_leaf, hand_out, table
from thnn.nn._base import Component
from thnn.nn._criteria import Criterion
from thnn.nn._formula import Formula, zeros_for
from thnn.nn._module import Module, Number


class _Combined(Component):
    def forward(self, input: Any, target: Any = None) -> Number:
        """The loss, as a Python number."""
        return self._loss(accept(input, self.prototype), target)

    def __call__(self, input: Any, target: Any = None) -> Number:
        return self.forward(input, target)

    def backward(self, input: Any, target: Any = None) -> Any:
        """The gradient of the loss, as new arrays of the input's kind."""
        return hand_out(self._gradient(accept(input, self.prototype), target), input)

    def _loss(self, input: Value, target: Any) -> Number:
        raise NotImplementedError

    def _gradient(self, input: Value, target: Any) -> Value:
        raise NotImplementedError


def _checked(owner: Component, criterion: Any) -> Criterion | _Combined:
    if not isinstance(criterion, Criterion | _Combined):
        raise TypeError(f"{type(owner).__name__} takes a criterion, not {type(criterion).__name__}")
    return criterion


def _scaled(gradient: Value, factor: Number) -> Value:
    if isinstance(gradient, list):
        return [_scaled(item, factor) for item in gradient]
    return None if gradient is None else gradient.mul(factor)


class _WeightedSum(_Combined):
    def __init__(self) -> None:
        self.criterions: list[Criterion | _Combined] = []
        self.weights: list[Number] = []

    def add(self, criterion: Criterion | _Combined, weight: Number = 1) -> Self:
        criterion, weight = _checked(self, criterion), float(weight)
        self.criterions.append(criterion)
        self.weights.append(weight)
        return self

    def _arguments(self, input: Value, target: Any) -> list[tuple[Value, Any]]:
        """Each criterion's input and target."""
        raise NotImplementedError

    def _terms(self, input: Value, target: Any) -> list[tuple[Any, Number, tuple[Value, Any]]]:
        if not self.criterions:
            raise ValueError(f"{type(self).__name__} has no criterion yet")
        return list(zip(self.criterions, self.weights, self._arguments(input, target), strict=True))

    def _loss(self, input: Value, target: Any) -> Number:
        return float(sum(weight * each(*pair) for each, weight, pair in self._terms(input, target)))

    def _gradients(self, input: Value, target: Any) -> list[Value]:
        gradients = []
        for each, weight, pair in self._terms(input, target):
            each(*pair)  # again, since one criterion may serve in several places
            gradients.append(_scaled(each.backward(*pair), weight))
        return gradients

    def _shown_settings(self) -> list[str]:
        return [f"weights={self.weights}", *super()._shown_settings()]


class MultiCriterion(_WeightedSum):
    """The weighted sum of the criteria that `add` gave it, on one input and one target."""

    def _arguments(self, input: Value, target: Any) -> list[tuple[Value, Any]]:
        return [(input, target)] * len(self.criterions)

    def _gradient(self, input: Value, target: Any) -> Value:
        return add_up(self._gradients(input, target), self.buffer, "gradInput")


class ParallelCriterion(_WeightedSum):
    """MultiCriterion, for a list of inputs, and a list of targets or with `repeatTarget` one."""

    def __init__(self, repeatTarget: bool = False) -> None:
        super().__init__()
        self.repeatTarget = repeatTarget

    def _arguments(self, input: Value, target: Any) -> list[tuple[Value, Any]]:
        count = len(self.criterions)
        if self.repeatTarget:
            target = [target] * count
        targets = table([*target] if isinstance(target, tuple) else target, "target", count)
        return list(zip(table(input, "input", count), targets, strict=True))

    def _gradient(self, input: Value, target: Any) -> Value:
        return self._gradients(input, target)


class ModuleCriterion(_Combined):
    """A criterion, after a module for its input or for its target. It trains neither."""

    def __init__(
        self,
        criterion: Criterion | _Combined,
        inputModule: Module | None = None,
        targetModule: Module | None = None,
    ) -> None:
        self.criterion = _checked(self, criterion)
        self.inputModule, self.targetModule = inputModule, targetModule

    def _arguments(self, input: Value, target: Any) -> list[Any]:
        # The input comes last, since the two modules may be one.
        pairs = (self.targetModule, target), (self.inputModule, input)
        return [value if module is None else module(value) for module, value in pairs][::-1]

    def _loss(self, input: Value, target: Any) -> Number:
        return self.criterion(*self._arguments(input, target))

    def _gradient(self, input: Value, target: Any) -> Value:
        pair = self._arguments(input, target)
        self.criterion(*pair)
        gradient = self.criterion.backward(*pair)
        module = self.inputModule
        return gradient if module is None else module.backward(input, gradient, 0)


class CriterionTable(Formula):
    """A criterion as a module. It takes [input, target], and gives the loss as one element."""

    def __init__(self, criterion: Criterion | _Combined) -> None:
        self.criterion = _checked(self, criterion)

    def _result(self, input: Value) -> Value:
        loss = self.criterion(*table(input, "input", 2))
        return first_leaf(input).new(1).fill_(loss)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return [_scaled(self.criterion.backward(*input), gradOutput.item()), zeros_for(input[1])]
