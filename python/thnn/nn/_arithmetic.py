"""Element-wise arithmetic, with constants or with parameters, and reductions along an axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

from thnn._runtime import Tensor
from thnn.nn._activations import HardTanh
from thnn.nn._arrays import Value, from_any, single
from thnn.nn._formula import Formula, batch_axes, shifted, sizes_from, summed_to, zeros_for
from thnn.nn._kernel_caller import Declared
from thnn.nn._layer import draw_parameters
from thnn.nn._module import Number


class MulConstant(Declared, Formula):
    """x times a number. `inplace` is accepted, and changes nothing."""

    constant_scalar: Number
    inplace: bool = False

    def _result(self, input: Value) -> Value:
        return single(input).mul(self.constant_scalar)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return self._result(gradOutput)


class AddConstant(Declared, Formula):
    """x plus a number, or an array that broadcasts. `inplace` is accepted, and changes nothing."""

    constant_scalar: Any
    inplace: bool = False

    def __post_init__(self) -> None:
        if hasattr(self.constant_scalar, "__len__"):
            self.constant_scalar = from_any(self.constant_scalar).cpu().numpy().astype(float)

    def _result(self, input: Value) -> Value:
        constant = self.constant_scalar
        if hasattr(constant, "__len__"):
            return single(input).clone().add_(input.new(constant))
        return single(input).add(constant)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return gradOutput


class Power(Declared, Formula):
    """x ** pow. As in Sqrt, a slope that would be infinite at 0 is 0."""

    pow: Number

    def _result(self, input: Value) -> Value:
        return single(input).pow(self.pow)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        gradient = input.pow(self.pow - 1).mul_(self.pow).mul_(gradOutput)
        return gradient.masked_fill_(input.eq(0), 0) if self.pow < 1 else gradient


class Exp(Formula):
    """e ** x."""

    def _result(self, input: Value) -> Value:
        return single(input).exp()

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return input.exp().mul_(gradOutput)


class Log(Formula):
    """The natural logarithm."""

    def _result(self, input: Value) -> Value:
        return single(input).log()

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return gradOutput.div(input)


class Clamp(HardTanh):
    """HardTanh, by its other name."""


class _Broadcasting(Formula):
    _parameter: ClassVar[str]

    def __init__(self, *sizes: int | Sequence[int]) -> None:
        self.sizes = sizes_from(self, sizes)
        self.add_parameter(self._parameter, self.sizes)
        self._reset_own(None)

    def _reset_own(self, stdv: Number | None) -> None:
        draw_parameters(self, stdv, self.sizes)

    def _spread(self, input: Value) -> Tensor:
        """The parameter, in a shape that broadcasts to the input's."""
        values, shape = self.stored_tensor(self._parameter), single(input).shape
        options = [shape, (1, *shape[1:]), (1,) * len(shape)]
        if len(shape) == values.ndim and all(
            own in (1, size) for own, size in zip(values.shape, shape, strict=True)
        ):
            return values
        for option in options:
            if math.prod(option) == values.numel():
                return values.reshape(option)
        raise ValueError(f"input has shape {list(shape)}, which does not fit {list(values.shape)}")

    def _add_up(self, terms: Tensor, scale: Number) -> None:
        terms = summed_to(terms, self._spread(terms).shape)
        for _, name in self.trained:
            gradient = self.stored_tensor(name)
            gradient.add_(terms.reshape(gradient.shape), alpha=scale)

    def _shown_settings(self) -> list[str]:
        return list(map(str, self.sizes))


class CMul(_Broadcasting):
    """x times a learned `weight`, which is as large as x or as a sample, or has axes of size 1."""

    _parameter = "weight"

    def _result(self, input: Value) -> Value:
        return single(input).mul(self._spread(input))

    def _accumulate(self, input: Value, gradOutput: Value, scale: Number) -> None:
        self._add_up(gradOutput.mul(input), scale)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return self._result(gradOutput)


class CAdd(_Broadcasting):
    """x plus a learned `bias`, which is as large as x or as a sample, or has axes of size 1."""

    _parameter = "bias"

    def _result(self, input: Value) -> Value:
        return single(input).add(self._spread(input))

    def _accumulate(self, input: Value, gradOutput: Value, scale: Number) -> None:
        self._add_up(gradOutput, scale)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return gradOutput


class Mul(CMul):
    """x times one learned number."""

    def __init__(self) -> None:
        super().__init__(1)

    def _shown_settings(self) -> list[str]:
        return []


class Add(CAdd):
    """x plus a learned `bias` of a sample's size, or with `scalar` one number."""

    def __init__(self, inputSize: int | Sequence[int], scalar: bool = False) -> None:
        super().__init__(1 if scalar else inputSize)


class _Reduction(Declared, Formula):
    dimension: int = 0
    nInputDims: int | None = None
    squeeze = True

    def _axis(self, input: Value) -> int:
        return shifted(self.dimension, batch_axes(input, self.nInputDims))

    def _keeps_axis(self, input: Tensor) -> bool:
        return input.ndim == 1 or not self.squeeze

    def _with_axis(self, input: Tensor, gradOutput: Tensor) -> Tensor:
        return gradOutput if self._keeps_axis(input) else gradOutput.unsqueeze(self._axis(input))


class _Summing(_Reduction):
    sizeAverage = False

    def _result(self, input: Value) -> Value:
        axis = self._axis(input)
        return (input.mean if self.sizeAverage else input.sum)(axis, self._keeps_axis(input))

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        count = input.size(self._axis(input)) if self.sizeAverage else 1
        return self._with_axis(input, gradOutput).expand(input.shape).div(count)


class Sum(_Summing):
    """The sum along an axis: that of a sample, if `nInputDims` gives its rank."""

    sizeAverage: bool = False
    squeeze: bool = True


class Mean(_Summing):
    """The mean along an axis: that of a sample, if `nInputDims` gives its rank."""

    sizeAverage = True


class Max(_Reduction):
    """The largest element along an axis: that of a sample, if `nInputDims` gives its rank."""

    def _best(self, input: Tensor, axis: int, keeps_axis: bool) -> tuple[Tensor, Tensor]:
        return input.max(axis, keeps_axis)

    def _result(self, input: Value) -> Value:
        return self._best(input, self._axis(input), self._keeps_axis(input))[0]

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        axis = self._axis(input)
        places = self._best(input, axis, True)[1]
        return zeros_for(input).scatter_(axis, places, self._with_axis(input, gradOutput))


class Min(Max):
    """Max, for the smallest."""

    def _best(self, input: Tensor, axis: int, keeps_axis: bool) -> tuple[Tensor, Tensor]:
        return input.min(axis, keeps_axis)
