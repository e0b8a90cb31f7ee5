import numpy as np
import pytest

from thnn import nn
from thnn.nn._structure import Structure

GRADIENTS = np.random.default_rng(0).normal(size=(5, 3))


def descend(make_optimizer):
    """The weights, which start at 0.25, after a step on each of GRADIENTS."""
    layer = nn.PReLU(3)
    optimizer = make_optimizer(layer)
    layer.double()  # after the optimiser is made
    for gradient in GRADIENTS:
        np.asarray(layer.gradWeight)[...] = gradient
        optimizer.step()
        np.testing.assert_array_equal(layer.gradWeight, gradient)
    return np.asarray(layer.weight)


@pytest.mark.parametrize(
    ("momentum", "decay", "nesterov"), [(0, 0, False), (0.9, 0.1, False), (0.9, 0, True)]
)
def test_sgd(momentum, decay, nesterov):
    weight, velocity = 0.25, 0
    for gradient in GRADIENTS:
        gradient = gradient + decay * weight
        velocity = momentum * velocity + gradient
        weight = weight - 0.1 * (gradient + momentum * velocity if nesterov else velocity)
    got = descend(lambda net: nn.SGD(net, 0.1, momentum, weight_decay=decay, nesterov=nesterov))
    np.testing.assert_allclose(got, weight, 1e-13)


def test_adam():
    weight, mean, square = 0.25, 0, 0
    for step, gradient in enumerate(GRADIENTS, 1):
        mean, square = 0.8 * mean + 0.2 * gradient, 0.9 * square + 0.1 * gradient**2
        weight -= 0.1 * mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.9**step)) + 0.01)
    np.testing.assert_allclose(descend(lambda net: nn.Adam(net, 0.1, (0.8, 0.9), 0.01)), weight)


def test_state_follows_a_conversion():
    layer = nn.PReLU()
    optimizer = nn.SGD(layer, 1, 0.5)
    layer.gradWeight.fill_(1)
    optimizer.step()
    layer.double().zero_grad()
    optimizer.step()
    assert layer.weight.tolist() == [0.25 - 1 - 0.5]


def test_a_module_chooses_what_is_trained():
    class HalfFrozen(nn.Sequential):
        def named_parameters(self):
            return {"1.weight": super().named_parameters()["1.weight"]}

    class Own(nn.SGD):
        def __init__(self, module):
            super().__init__(module, 1, weight_decay=1)
            self._module = "an attribute of the subclass"

    net = HalfFrozen(nn.PReLU(), nn.PReLU())
    Own(net).step()
    assert [layer.weight.item() for layer in net] == [0.25, 0]


def test_a_step_looks_over_the_network_once(monkeypatch):
    net = nn.Sequential(nn.PReLU())
    optimizer, looks, is_current = nn.SGD(net, 1, weight_decay=1), [], Structure.is_current
    optimizer.step()
    monkeypatch.setattr(Structure, "is_current", lambda *a: looks.append(a) or is_current(*a))
    optimizer.step()
    assert len(looks) == 1
    net.add(added := nn.PReLU())
    optimizer.step()
    assert added.weight.item() == 0
