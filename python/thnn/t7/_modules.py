"""Modules that only a loaded network has."""

from __future__ import annotations

from thnn._runtime import Tensor
from thnn.nn._arrays import Value, expect_rank, table
from thnn.nn._containers import Bottle, Container, gradient_of
from thnn.nn._convolutions import Linear
from thnn.nn._formula import Formula, summed_to
from thnn.nn._module import Module, Number
from thnn.nn._tables import SelectTable


class TransposedLinear(Formula, Linear):
    """x @ weight + bias, so that it can share the weight of a Linear that goes the other way."""

    def _marked_shape(self, name: str) -> list[int]:
        return super()._marked_shape(name)[::-1]

    def _result(self, input: Value) -> Value:
        output = expect_rank(input, 1, 2).matmul(self.stored_tensor("weight"))
        return output if self.bias is None else output.add_(self.stored_tensor("bias"))

    def _accumulate(self, input: Value, gradOutput: Value, scale: Number) -> None:
        rows = gradOutput.reshape(-1, self.outputSize)
        self.stored_tensor("gradWeight").addmm_(
            input.reshape(-1, self.inputSize).t(), rows, alpha=scale
        )
        if self.bias is not None:
            self.stored_tensor("gradBias").add_(rows.sum(0), alpha=scale)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return gradOutput.matmul(self.stored_tensor("weight").t())


class OverSamples(Bottle):
    """Gives a module each sample as a row. An input of 2 or 4 dimensions is a batch."""

    def _folded(self, input: Tensor) -> Tensor:
        return input.reshape(1 if expect_rank(input, 1, 2, 3, 4).ndim % 2 else input.shape[0], -1)

    def _unfolded_shape(self, input: Tensor, output: Tensor) -> tuple[int, ...]:
        return input.shape

    def _shown_settings(self) -> list[str]:
        return []


class ByRank(Container):
    """Runs its first module on a batch of images, and its last on a batch of volumes."""

    def _chosen(self, input: Value) -> Module:
        return self[4 - expect_rank(input, 4, 5).ndim]  # type: ignore[no-any-return]

    def update_output(self, input: Value) -> Value:
        return self._chosen(input).update_output(input)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        return self._chosen(input).update_gradients(input, gradOutput, scale, propagate)


class OnItem(Container):
    """Replaces one item of a list with what its module makes of it."""

    def __init__(self, index: int, module: Module) -> None:
        super().__init__(module)
        self.index = index

    def update_output(self, input: Value) -> Value:
        items = [*table(input, "input")]
        items[self.index] = self[0].update_output(items[self.index])
        return items

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        terms, index = [*table(gradOutput, "gradOutput", len(input))], self.index
        terms[index] = gradient_of(self[0], input[index], terms[index], scale, propagate)
        return terms

    def _shown_settings(self) -> list[str]:
        return [f"index={self.index}"]


class ScaleTable(Formula):
    """Takes [images, gains], and multiplies each plane by its gain."""

    def _result(self, input: Value) -> Value:
        images, gains = (expect_rank(item, 4) for item in table(input, "input", 2))
        return images.mul(gains.expand(images.shape))

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        images, gains = input
        return [gradOutput.mul(gains), summed_to(gradOutput.mul(images), gains.shape)]


class AuxiliaryLossTable(SelectTable):
    """In training it passes the whole list on."""

    def _result(self, input: Value) -> Value:
        return table(input, "input") if self.is_training else super()._result(input)

    def _gradient(self, input: Value, gradOutput: Value) -> Value:
        return gradOutput if self.is_training else super()._gradient(input, gradOutput)
