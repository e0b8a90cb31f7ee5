"""What is done with stored objects, alike when they are recorded and when they are checked.

The stored pickles name the classes here, which stand for a user's own.
"""

import json
from pathlib import Path

import numpy as np

import thnn
from thnn import nn

RECORDED = Path("tests/released/recorded")


def offered(kind):
    """The released names of one of `interface.KINDS`."""
    return json.loads((RECORDED / f"{kind}.json").read_text())


class Gain(nn.Module):
    def __init__(self, features):
        self.add_parameter("weight", [features]).fill_(1)

    def update_output(self, input):
        return thnn.mul(input, self.weight, out=self.buffer("output", input))

    def update_gradients(self, input, gradOutput, scale, propagate):
        self.gradWeight.add_(input.mul(gradOutput).sum(0), alpha=scale)
        return thnn.mul(gradOutput, self.weight, out=self.buffer("gradInput", input))


class Labelled(thnn.FloatTensor):
    pass


def described(tensor):
    """A tensor as plain data."""
    if isinstance(tensor, thnn.SparseTensor):
        return [described(tensor.indices), described(tensor.values), tensor.shape]
    values, attributes = np.array(tensor.tolist(), np.float64), getattr(tensor, "__dict__", {})
    return [type(tensor).__name__, tensor.device, tensor.shape, values, attributes]


def draws(generator):
    return [
        generator.get_state(),
        np.array(thnn.DoubleTensor(5).uniform_(generator=generator)),
        np.array(thnn.FloatTensor(5).normal_(generator=generator)),
        np.array(thnn.randperm(9, generator=generator)),
        generator.get_state(),
    ]


def training_step(network, optimizer, input, gradOutput):
    """Returns all that the step computes."""
    output = network.forward(input)
    optimizer.zero_grad()
    gradInput = network.backward(input, gradOutput)
    optimizer.step()
    return {"output": output, "gradInput": gradInput, "state": network.state_dict()}


def loss_step(criterion, input, target):
    return {
        "loss": criterion.forward(input, target),
        "gradInput": criterion.backward(input, target),
    }
