"""The gates of recurrent cells. Linear layers make the projections, and hold the biases."""

from __future__ import annotations

from typing import ClassVar

from thnn.nn._arrays import Value
from thnn.nn._layer import Layer
from thnn.nn._module import Number


class _Gates(Layer):
    # The gradients whose stale size the kernel refuses.
    _emptied: ClassVar[tuple[str, ...]] = ("gradInput",)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        like = self.require_forward()._like
        for name in self._emptied:
            self.buffer(name, like).resize_(0)
        return super().update_gradients(input, gradOutput, scale, propagate)


class GRUFused(_Gates):
    """Takes [the input's projection, the state's projection, the state], and gives the next."""

    _emptied = "gradInput", "gradHidden"


class LSTMFused(_Gates):
    """Takes [the input's projection, the hidden state's, the cell], and gives [hidden, cell]."""
