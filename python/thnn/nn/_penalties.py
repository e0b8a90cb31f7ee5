"""Modules that pass their input on, and change only its gradient."""

from __future__ import annotations

from thnn.nn._arrays import Value, expect_rank, single
from thnn.nn._formula import Formula, zeros_for
from thnn.nn._kernel_caller import Declared
from thnn.nn._module import Number


class _Passing(Formula):
    def _result(self, input: Value) -> Value:
        return single(input)


class GradientReversal(Declared, _Passing):
    """Multiplies the gradient by -lambda_."""

    lambda_: Number = 1

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return gradOutput.mul(-self.lambda_)


class L1Penalty(Declared, _Passing):
    """Adds the gradient of l1weight times the sum, or the mean, of |x|.

    Without `provideOutput` that is all of the gradient.
    """

    l1weight: Number
    sizeAverage: bool = False
    provideOutput: bool = True

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        gradient = input.sign().mul_(self.l1weight / (input.numel() if self.sizeAverage else 1))
        return gradient.add_(gradOutput) if self.provideOutput else gradient


class TotalVariation(Declared, _Passing):
    """Adds the gradient of strength / 2 times each pixel's squared steps right and down."""

    strength: Number

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        gradient, here = zeros_for(expect_rank(input, 3, 4)), (..., slice(-1), slice(-1))
        for there in (..., slice(-1), slice(1, None)), (..., slice(1, None), slice(-1)):
            step = input[here].sub(input[there])
            gradient[here].add_(step)
            gradient[there].sub_(step)
        return gradOutput.add(gradient, alpha=self.strength)
