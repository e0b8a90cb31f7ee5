import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load, load_file, save, save_file

import thnn
from thnn import nn

X = np.random.default_rng(0).normal(size=(16, 4)).astype("float32")


class Averaging(nn.Optimizer):
    memories = 1

    def __init__(self, module):
        super().__init__(module, 0.1, 0)

    def update(self, weight, gradient, state):
        weight.add_(state[0].add_(gradient), alpha=-self.lr / self.steps)


OPTIMIZERS = {
    "plain": lambda net: nn.SGD(net, 0.1),
    "momentum": lambda net: nn.SGD(net, 0.1, 0.9, weight_decay=0.01, nesterov=True),
    "adam": lambda net: nn.Adam(net, np.float32(0.01), (0.8, 0.9)),
    "adamw": lambda net: nn.AdamW(net, 0.01, weight_decay=0.5),
    "custom": Averaging,
}


def network():
    return nn.Sequential(nn.Linear(4, 8), nn.BatchNormalization(8), nn.Dropout(), nn.Linear(8, 4))


def train(net, optimizer, steps=3):
    for _ in range(steps):
        optimizer.zero_grad()
        net.backward(X, (net(X) - X) / X.size)
        optimizer.step()
        optimizer.lr *= 0.9


def store(folder, net, optimizer):
    generator = {"state": np.array(thnn.default_generator.get_state(), np.uint64)}
    for index, state in enumerate([net.state_dict(), optimizer.state_dict(), generator]):
        save_file(state, f"{folder}/{index}")


def stored(folder):
    return [load_file(f"{folder}/{index}") for index in range(3)]


def resume(folder, rule):
    states = stored(folder)
    net = network().load_state_dict(states[0])
    optimizer = OPTIMIZERS[rule](net).load_state_dict(states[1])
    thnn.default_generator.set_state(states[2]["state"])
    train(net, optimizer)
    store(folder, net, optimizer)


@pytest.mark.parametrize("rule", OPTIMIZERS)
def test_a_run_resumes_bit_for_bit_in_a_new_process(rule, tmp_path):
    net = network()
    optimizer = OPTIMIZERS[rule](net)
    train(net, optimizer)
    store(tmp_path, net, optimizer)
    script = f"from tests.nn.test_checkpoints import resume; resume('{tmp_path}', '{rule}')"
    subprocess.check_call([sys.executable, "-c", script])
    resumed = stored(tmp_path)
    train(net, optimizer)
    store(tmp_path, net, optimizer)
    np.testing.assert_equal(resumed, stored(tmp_path))


@pytest.mark.parametrize("steps", [0, 2])
@pytest.mark.parametrize(
    ("rule", "names"),
    [
        ("plain", "momentum nesterov"),
        ("momentum", "momentum nesterov weight.velocity"),
        ("adam", "betas eps weight.mean weight.square"),
    ],
)
def test_a_state_is_a_copy_and_brings_its_settings(rule, names, steps):
    layer = nn.PReLU(4)
    optimizer = OPTIMIZERS[rule](layer)
    train(layer, optimizer, steps)
    state = optimizer.state_dict()
    assert set(state) == {"steps", "lr", "weight_decay", *names.split()}
    kept = load(save(state))
    twin = type(optimizer)(copy.deepcopy(layer)).load_state_dict(state)
    train(layer, optimizer)
    train(twin.module, twin)
    np.testing.assert_equal(twin.module.state_dict(), layer.state_dict())
    np.testing.assert_equal(state, kept)


def test_a_mismatch_is_reported_whole_and_loads_nothing():
    net = network()
    optimizer = nn.Adam(net)
    state = optimizer.state_dict()
    train(net, optimizer)
    before = optimizer.state_dict()
    del state["0.bias.mean"], state["eps"]
    state |= {"momentum": X, "3.bias.square": X, "betas": np.array([0.5, 1]), "steps": X[0, 0]}
    with pytest.raises(ValueError, match="nothing was loaded") as raised:
        optimizer.load_state_dict(state)
    for problem in [
        "0.bias.mean is missing",
        "eps is missing",
        "momentum is unexpected",
        "3.bias.square has shape [16, 4], expected [4]",
        "beta2 must be at least 0 and below 1",
        "steps holds float32",
    ]:
        assert problem in str(raised.value)
    np.testing.assert_equal(optimizer.state_dict(), before)
    with pytest.raises(ValueError, match=r"0\.weight\.velocity is missing"):
        nn.SGD(net).load_state_dict(nn.SGD(net).state_dict() | {"momentum": np.array(0.9)})
    with pytest.raises(TypeError, match="must map names to arrays"):
        optimizer.load_state_dict("file.safetensors")


def test_an_optimizer_pickled_apart_does_not_train_a_copy_in_silence():
    net = network()
    net, optimizer = (pickle.loads(pickle.dumps(part)) for part in (net, nn.Adam(net)))
    with pytest.warns(RuntimeWarning, match="apart from its network"):
        train(net, optimizer, 1)
    with pytest.raises(RuntimeError, match="load_state_dict"):
        train(net, optimizer, 1)


@pytest.mark.filterwarnings("error")
def test_an_optimizer_pickled_with_a_network_in_use_carries_on():
    net = network()
    data = pickle.dumps((net, nn.Adam(net)))
    together, optimizer = pickle.loads(data)
    optimizer.step()
    alone = pickle.loads(data)[1]
    train(alone.module, alone)
    part, wrapped = pickle.loads(pickle.dumps((net, nn.Adam(nn.Sequential(net)))))
    train(part, wrapped)
    assert optimizer.module is together
    assert (optimizer.steps, alone.steps, wrapped.steps) == (1, 3, 3)


class Gated(nn.Module):
    def __init__(self):
        self.layers = [nn.Linear(64, 64), nn.Dropout()]

    def update_output(self, input):
        self._gate = self.layers[1].update_output(self.layers[0].update_output(input))
        return thnn.mul(input, self._gate, out=self.buffer("output", input))


def test_a_pickle_holds_the_parameters_and_gradients_but_no_buffer():
    net = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), Gated())
    net(np.ones((1000, 64)))
    assert len(pickle.dumps(net)) < 1.05 * 2 * sum(w.numel() * 4 for w in net.parameters()[0])


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: nn.SpatialFractionalMaxPooling(2, 2, 8, 8), (2, 20, 20)),
        (lambda: nn.VolumetricFractionalMaxPooling(2, 2, 2, 8, 8, 8), (2, 20, 20, 20)),
    ],
)
def test_fixed_pooling_regions_are_saved(make, shape):
    first, second = (nn.Sequential(make().fix_pooling_regions()) for _ in range(2))
    inputs = [np.random.default_rng(0).normal(size=(batch, *shape)) for batch in (1, 3)]
    want, state = [first(x) for x in inputs], load(save(first.state_dict()))
    second(inputs[0])
    second.load_state_dict(state)
    np.testing.assert_equal([second(x) for x in inputs], want)
    np.testing.assert_equal(second.load_state_dict({})(inputs[0]), want[0])
    with pytest.raises(ValueError, match=r"region_samples\.1x2 has shape"):
        second.load_state_dict({"0.region_samples.1x2": np.zeros(2)})
