"""Attention, alone and between its projections."""

from __future__ import annotations

from typing import Any, NamedTuple

from thnn import ops
from thnn._runtime import Tensor
from thnn._tensors.interop import is_real
from thnn.nn._arrays import Value, add_up, single
from thnn.nn._convolutions import Linear
from thnn.nn._heads import attention_inputs, attention_mask, by_heads
from thnn.nn._kernel_caller import Declared
from thnn.nn._layer import Layer, draw_parameters
from thnn.nn._memory import go_back_from, remembered
from thnn.nn._module import Module, Number


def _masks(mask: Tensor | None) -> tuple[Tensor | None, Tensor | None]:
    """The kernel's additive mask and its boolean one."""
    if mask is None or is_real(single(mask, "the mask").dtype):
        return mask, None
    return None, mask if mask.dtype.kind == "u" and mask.dtype.itemsize == 1 else mask.ne(0)


class Attention(Layer):
    """Takes [query, key, value] of [batch, length, heads, width], and then any mask.

    The mask is [batch, heads, queries, keys], with 1 for any of the first three. One of reals is
    added to the scores. Any other is true where a query may see a key, and has no gradient.
    """

    causal: bool = False
    scale: Number = 0

    def _take_mask(self, input: Value) -> list[Tensor]:
        if not isinstance(input, list) or len(input) not in (3, 4):
            raise TypeError("input must be a list of the query, the key, the value and any mask")
        memory = self.bind(single(input[0], "each item"))
        memory._additiveMask, memory._booleanMask = _masks(input[3] if input[3:] else None)
        return input[:3]

    def update_output(self, input: Value) -> Value:
        return super().update_output(self._take_mask(input))

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        memory = self.require_forward()
        gradients = super().update_gradients(self._take_mask(input), gradOutput, scale, propagate)
        if not propagate or len(input) == 3:
            return gradients
        if memory._additiveMask is None:
            return [*gradients, None]
        self.call("updateGradMask")
        return [*gradients, memory._gradMask]

    def release(self) -> None:
        super().release()
        vars(self._thread_workspace.own).update(_additiveMask=None, _booleanMask=None)


class Projection(NamedTuple):
    weight: Tensor
    bias: Tensor | None
    gradWeight: Tensor
    gradBias: Tensor | None


class MultiheadAttention(Declared, Module):
    """Projects [batch,] length, features to queries, keys and values, attends, and projects back.

    It takes x, [x, mask], [query, key, value] or [query, key, value, mask]. As in PyTorch's class,
    a boolean mask is true for the keys to hide. Otherwise the mask, `causal` and `scale` are those
    of `Attention`. Its parameters are named as in PyTorch's class, or if they are not `packed`, are
    those of the layers q_proj, k_proj, v_proj and out_proj.
    """

    features: int
    heads: int
    bias: bool = True
    causal: bool = False
    scale: Number = 0
    packed: bool = True

    def __post_init__(self) -> None:
        size = self.features
        if not isinstance(self.bias, bool):  # PyTorch has its dropout in this place
            raise TypeError(f"MultiheadAttention: bias is {self.bias!r}, but must be a bool")
        if self.heads < 1 or size % self.heads:
            raise ValueError(
                f"MultiheadAttention: {self.heads} heads do not divide {size} features"
            )
        if self.packed:
            self.add_parameter("in_proj_weight", [3 * size, size])
            if self.bias:
                self.add_parameter("in_proj_bias", [3 * size])
        else:
            self.q_proj, self.k_proj, self.v_proj = (Linear(size, size, self.bias) for _ in "qkv")
        self.attention = Attention(self.causal, self.scale)
        self.out_proj = Linear(size, size, self.bias)
        self._reset_own(None)

    def _reset_own(self, stdv: Number | None) -> None:
        draw_parameters(self, stdv, [self.features])

    def projections(self) -> list[Projection]:
        """Views of the parameters that make the queries, the keys and the values."""

        def tensors(owner: Module) -> list[Any]:
            pairs = [*(map(owner.stored_tensor, pair) for pair in owner.trained), (None, None)]
            return [x for kind in zip(*pairs[:2], strict=True) for x in kind]

        if not self.packed:
            return [Projection(*tensors(own)) for own in (self.q_proj, self.k_proj, self.v_proj)]
        whole, size = tensors(self), self.features
        return [
            Projection(*(x if x is None else x.narrow(0, first, size) for x in whole))  # type: ignore[arg-type]
            for first in (0, size, 2 * size)
        ]

    def update_output(self, input: Value) -> Value:
        inputs, memory = attention_inputs(input), self._thread_workspace.own
        projected = [
            ops.Linear_updateOutput(
                single(x, "each item"), own.weight, own.bias, output=self.buffer(name, own.weight)
            )
            for name, x, own in zip("qkv", inputs, self.projections(), strict=False)
        ]
        memory._projected = [by_heads(x, self.heads) for x in projected]
        memory._projected += map(attention_mask, inputs[3:])
        joined = self.attention.update_output(memory._projected)
        memory._joined, memory.went_back_from = joined.view(inputs[0].shape), None
        return self.out_proj.update_output(memory._joined)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        inputs, memory = attention_inputs(input), self._thread_workspace.own
        attended = remembered(self, "_joined")
        go_back_from(memory, input, True)
        joined = self.out_proj.update_gradients(attended, gradOutput, scale, True)
        gradients = self.attention.update_gradients(
            memory._projected, by_heads(joined, self.heads), scale, True
        )
        for index, own in enumerate(self.projections()):
            x = inputs[index]
            dy = gradients[index].view(x.shape)
            ops.Linear_accGradParameters(
                x, dy, bias=own.bias, gradWeight=own.gradWeight, gradBias=own.gradBias, scale=scale
            )
            if propagate:
                result = self.buffer(f"gradInput{index}", dy)
                gradients[index] = ops.Linear_updateGradInput(x, dy, own.weight, gradInput=result)
        if not propagate or (isinstance(input, list) and len(input) > 2):
            return gradients if propagate else None
        total = add_up(gradients[:3], self.buffer, "gradInput")
        return [total, *gradients[3:]] if isinstance(input, list) else total

    def release(self) -> None:
        super().release()
        for name in "_q", "_k", "_v", "_projected", "_joined":
            vars(self._thread_workspace.own).pop(name, None)
