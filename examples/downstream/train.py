"""Trains one small model on the RMSNorm of llm.h, compiled by PyTorch and by JAX."""

from pathlib import Path

import jax
import numpy as np
import torch

import thnn.build
import thnn.jax
import thnn.torch

HERE = Path(__file__).parent
STEPS, RATE, EPSILON = 100, 0.1, 1e-5

llm = thnn.build.load("llm", HERE / "llm.h", [HERE / "rms_norm.h", HERE / "rotary.h"])


def model(ops, kernels):
    """The loss, in the same words for either framework."""

    def loss(parameters, x, y):
        first, gain, second = parameters
        hidden = kernels.rms_norm(ops.Linear_updateOutput(x, first), gain, EPSILON)
        return ((ops.Linear_updateOutput(ops.Tanh_updateOutput(hidden), second) - y) ** 2).mean()

    return loss


def train_in_torch(parameters, x, y):
    loss = torch.compile(model(thnn.torch.ops, thnn.torch.bind(llm)), fullgraph=True)
    parameters = [torch.tensor(array, requires_grad=True) for array in parameters]
    optimizer = torch.optim.SGD(parameters, RATE)
    for _ in range(STEPS):
        optimizer.zero_grad()
        value = loss(parameters, torch.from_numpy(x), torch.from_numpy(y))
        value.backward()
        optimizer.step()
        yield value.item()


def train_in_jax(parameters, x, y):
    loss = model(thnn.jax.ops, thnn.jax.bind(llm))

    @jax.jit
    def step(parameters):
        value, gradients = jax.value_and_grad(loss)(parameters, x, y)
        return value, jax.tree.map(lambda array, slope: array - RATE * slope, parameters, gradients)

    for _ in range(STEPS):
        value, parameters = step(parameters)
        yield value.item()


def main():
    normal = np.random.default_rng(0).standard_normal
    x = normal((64, 8), np.float32)
    y = np.sin(x[:, :2] + x[:, 2:4])
    parameters = [
        normal((16, 8), np.float32),
        np.ones(16, np.float32),
        normal((2, 16), np.float32) / 4,
    ]
    losses = np.array([list(train(parameters, x, y)) for train in (train_in_torch, train_in_jax)])
    print("step   PyTorch       JAX")
    for step in [*range(0, STEPS, 20), STEPS - 1]:
        print(f"{step:4} {losses[0, step]:9.6f} {losses[1, step]:9.6f}")
    return losses


if __name__ == "__main__":
    main()
