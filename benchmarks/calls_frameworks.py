"""One kernel in PyTorch and in JAX, and the glue that someone would write by hand."""

from typing import Any

import jax
import jax.numpy as jnp
import torch

import thnn.jax
import thnn.torch

forward, backward = thnn.ops.Tanh_updateOutput, thnn.ops.Tanh_updateGradInput


def _tanh(input: torch.Tensor) -> torch.Tensor:
    return forward(input)  # type: ignore[no-any-return, unused-ignore]


class Tanh(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(ctx: Any, input: Any) -> Any:
        output = forward(input)
        ctx.save_for_backward(input, output)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        input, output = ctx.saved_tensors
        return backward(input, gradient, output)


OPERANDS = {
    "derived": thnn.torch.ops.Tanh_updateOutput,
    "custom_op": torch.library.custom_op("by_hand::tanh", _tanh, mutates_args=()),
    "by_hand": Tanh.apply,
    "grad": torch.autograd.grad,
    "leaf": torch.ones(1, requires_grad=True),
    "jitted": jax.jit(thnn.jax.ops.Tanh_updateOutput),
    "built_in": jax.jit(jnp.tanh),
    "j": jnp.ones(1),
}
