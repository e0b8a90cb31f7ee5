"""The gates of recurrent cells. Linear layers make the projections, and hold the biases."""

from __future__ import annotations

from typing import ClassVar

from thnn.nn._arrays import Value, single, table
from thnn.nn._layer import Layer
from thnn.nn._module import Number


class GRUFused(Layer):
    """Takes [the input's projection, the state's projection, the state], and gives the next."""

    def update_output(self, input: Value) -> Value:
        self.take(input, "input", "hidden", "hx")
        self.call("updateOutput")
        return self.working("output")[0]

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        memory = self.require_forward()
        memory._gradOutput = single(gradOutput, "gradOutput")
        for name in "gradInInput", "gradInHidden":  # the kernel refuses a stale size
            self.buffer(name, memory._like).resize_(0)
        self.call("updateGradInput")
        return self.working("gradInInput", "gradInHidden", "gradInputHx")


class LSTMFused(Layer):
    """Takes [the input's projection, the hidden state's, the cell], and gives [hidden, cell]."""

    renames: ClassVar = {"storage": "_input", "cx": "_cell", "cy": "_outputCell"}
    spares_output = False

    def update_output(self, input: Value) -> Value:
        memory = self.take(input, "projection", "hidden", "cell")
        # The kernel overwrites its first argument.
        self.buffer("input", memory._like).resize_(input[0].shape).copy_(input[0])
        self.call("updateOutput")
        return self.working("output", "outputCell")

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        memory = self.require_forward()
        memory._gradOutput, memory._gradOutputCell = table(gradOutput, "gradOutput", 2)
        self.buffer("gradInGates", memory._like).resize_(0)  # the kernel refuses a stale size
        self.call("updateGradInput")
        return self.working("gradInGates", "gradInGates", "gradInputCx")
