"""Modules that only a loaded network has."""

from __future__ import annotations

from thnn._runtime import Tensor
from thnn.nn._arrays import Value
from thnn.nn._containers import Bottle
from thnn.nn._convolutions import Linear
from thnn.nn._formula import Formula, expect_rank
from thnn.nn._module import Number


class TransposedLinear(Formula, Linear):
    """x @ weight + bias, so that it can share the weight of a Linear that goes the other way."""

    def _marked_shape(self, name: str) -> list[int]:
        return super()._marked_shape(name)[::-1]

    def _result(self, input: Value) -> Value:
        output = expect_rank(input, 1, 2).matmul(self.stored_tensor("weight"))
        return output if self.bias is None else output.add_(self.stored_tensor("bias"))

    def _accumulate(self, input: Value, gradOutput: Value, scale: Number) -> None:
        rows = gradOutput.reshape(-1, self.outputSize)
        self.gradWeight.addmm_(input.reshape(-1, self.inputSize).t(), rows, alpha=scale)
        if self.bias is not None:
            self.gradBias.add_(rows.sum(0), alpha=scale)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return gradOutput.matmul(self.weight.t())


class OverSamples(Bottle):
    """Gives a module each sample as a row. An input of 2 or 4 dimensions is a batch."""

    def _folded(self, input: Tensor) -> Tensor:
        return input.reshape(1 if expect_rank(input, 1, 2, 3, 4).ndim % 2 else input.shape[0], -1)

    def _unfolded_shape(self, input: Tensor, output: Tensor) -> tuple[int, ...]:
        return input.shape

    def _shown_settings(self) -> list[str]:
        return []
