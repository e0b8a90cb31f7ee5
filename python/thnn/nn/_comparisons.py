"""Learned comparisons of a vector with prototypes, or with another vector."""

from __future__ import annotations

from thnn._runtime import Tensor
from thnn.nn._arrays import Value, expect_rank, expect_shape, tensors_in
from thnn.nn._formula import Formula
from thnn.nn._layer import draw_parameters
from thnn.nn._module import Number


class _Comparing(Formula):
    _input_axis: int

    def _reset_own(self, stdv: Number | None) -> None:
        draw_parameters(self, stdv, [self.stored_tensor("weight").shape[self._input_axis]])


class Euclidean(_Comparing):
    """The distance of a vector, or of each row, from each column of `weight`."""

    _input_axis = 0

    def __init__(self, inputSize: int, outputSize: int) -> None:
        self.inputSize, self.outputSize = inputSize, outputSize
        self.add_parameter("weight", [inputSize, outputSize])
        self._reset_own(None)

    def _steps(self, input: Value) -> Tensor:
        expect_shape(input, "input", (*expect_rank(input, 1, 2).shape[:-1], self.inputSize))
        return input.unsqueeze(-1).sub(self.stored_tensor("weight"))  # type: ignore[no-any-return]

    def _pulls(self, input: Tensor, gradOutput: Tensor) -> Tensor:
        """The gradient of the steps, which is 0 at a distance of 0."""
        distances = self._result(input)
        shares = gradOutput.div(distances).masked_fill_(distances.eq(0), 0)
        return self._steps(input).mul_(shares.unsqueeze(-2))

    def _result(self, input: Value) -> Value:
        return self._steps(input).pow_(2).sum(-2).sqrt_()

    def _accumulate(self, input: Value, gradOutput: Value, scale: Number) -> None:
        pulls = self._pulls(input, gradOutput).reshape(-1, self.inputSize, self.outputSize)
        self.stored_tensor("gradWeight").sub_(pulls.sum(0), alpha=scale)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return self._pulls(input, gradOutput).sum(-1)


class Bilinear(_Comparing):
    """Takes two batches of vectors. Output k of a pair is x @ weight[k] @ y + bias[k]."""

    _input_axis = 1

    def __init__(
        self, inputSize1: int, inputSize2: int, outputSize: int, bias: bool = True
    ) -> None:
        self.inputSize1, self.inputSize2, self.outputSize = inputSize1, inputSize2, outputSize
        self.bias = self.gradBias = None
        self.add_parameter("weight", [outputSize, inputSize1, inputSize2])
        if bias:
            self.add_parameter("bias", [outputSize])
        self._reset_own(None)

    def _products(self, input: Value) -> Tensor:
        """Each pair's outer product, as a row."""
        x, y = tensors_in(input, 2)
        count = expect_rank(x, 2).shape[0]
        expect_shape(x, "the first input", (count, self.inputSize1))
        expect_shape(y, "the second input", (count, self.inputSize2))
        return x.unsqueeze(2).mul(y.unsqueeze(1)).reshape(count, self.inputSize1 * self.inputSize2)

    def _matrix(self) -> Tensor:
        return self.stored_tensor("weight").reshape(self.outputSize, -1)

    def _result(self, input: Value) -> Value:
        output = self._products(input).matmul(self._matrix().t())
        return output if self.bias is None else output.add_(self.stored_tensor("bias"))

    def _accumulate(self, input: Value, gradOutput: Value, scale: Number) -> None:
        terms = gradOutput.t().matmul(self._products(input))
        gradWeight = self.stored_tensor("gradWeight")
        gradWeight.add_(terms.reshape(gradWeight.shape), alpha=scale)
        if self.bias is not None:
            self.stored_tensor("gradBias").add_(gradOutput.sum(0), alpha=scale)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        x, y = input
        slopes = gradOutput.matmul(self._matrix()).reshape(*x.shape, self.inputSize2)
        return [slopes.mul(y.unsqueeze(1)).sum(2), slopes.mul(x.unsqueeze(2)).sum(1)]
