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


@pytest.mark.parametrize(("rule", "decay"), [(nn.Adam, 0), (nn.AdamW, 0.01)])
def test_adam(rule, decay):
    weight, mean, square = 0.25, 0, 0
    for step, gradient in enumerate(GRADIENTS, 1):
        weight *= 1 - 0.1 * decay
        mean, square = 0.8 * mean + 0.2 * gradient, 0.9 * square + 0.1 * gradient**2
        weight -= 0.1 * mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.9**step)) + 0.01)
    np.testing.assert_allclose(descend(lambda net: rule(net, 0.1, (0.8, 0.9), 0.01)), weight)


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


def tied(converter="float"):
    """Its two gradients are [3] and [4], and two layers share the first."""
    first, second, third = nn.PReLU(), nn.PReLU(), nn.PReLU()
    second.weight, second.gradWeight = first.weight, first.gradWeight
    first.gradWeight.fill_(3)
    third.gradWeight.fill_(4)
    return getattr(nn.Sequential(first, second, third), converter)()


def gradients_of(net):
    return [layer.gradWeight.item() for layer in net]


def test_adam_and_adamw_refuse_each_others_state():
    net = nn.PReLU()
    for saver, loader in (nn.Adam, nn.AdamW), (nn.AdamW, nn.Adam):
        state = saver(net, weight_decay=0.5).state_dict()
        assert saver(net).load_state_dict(state).weight_decay == 0.5
        with pytest.raises(ValueError, match="decoupled_weight_decay is"):
            loader(net).load_state_dict(state)


def test_a_tied_weight_decays_once():
    net = tied()
    net.zero_grad()
    nn.AdamW(net, 0.5, weight_decay=1).step()
    assert [layer.weight.item() for layer in net] == [0.125] * 3


@pytest.mark.parametrize("given", [lambda net: net, list, lambda net: iter([net, net[0]])])
@pytest.mark.parametrize(("norm_type", "norm"), [(2, 5), (1, 7), (np.inf, 4), ("inf", 4)])
def test_clipping_counts_a_tied_gradient_once(given, norm_type, norm):
    net = tied()
    for limit in np.inf, 8:
        assert nn.clip_grad_norm(given(net), limit, norm_type) == pytest.approx(norm)
        assert gradients_of(net) == [3, 3, 4]
    nn.clip_grad_norm(given(net), norm / 2, norm_type)
    assert gradients_of(net) == pytest.approx([1.5, 1.5, 2], 1e-5)
    nn.clip_grad_value(given(net), 1.75)
    assert gradients_of(net) == pytest.approx([1.5, 1.5, 1.75], 1e-5)


@pytest.mark.parametrize(("converter", "size"), [("half", 2.0**15), ("bfloat16", 2.0**100)])
def test_clipping_in_16_bits_neither_overflows_nor_vanishes(converter, size):
    layer = getattr(nn.PReLU(16), converter)()
    layer.gradWeight.fill_(-size)
    nn.clip_grad_value(layer, 4 * size)
    assert nn.clip_grad_norm(layer, 2.0**-10) == pytest.approx(4 * size)
    assert layer.gradWeight.tolist() == [-(2.0**-12)] * 16


def test_clipping_refuses_before_it_changes_anything():
    net = tied()
    net[2].gradWeight.fill_(np.inf)
    with pytest.raises(RuntimeError, match="the norm of the gradients is inf"):
        nn.clip_grad_norm(net, 1, error_if_nonfinite=True)
    for clip in nn.clip_grad_norm, nn.clip_grad_value:
        for limit in -1, np.nan:
            with pytest.raises(ValueError, match="must be at least 0"):
                clip(net, limit)
        with pytest.raises(TypeError, match="takes a module or several, not list"):
            clip(net.parameters(), 1)
    assert gradients_of(net) == [3, 3, np.inf]
    assert nn.clip_grad_norm(nn.Tanh(), 1) == 0
