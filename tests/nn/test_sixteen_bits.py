"""Networks in float16 and bfloat16 on the CPU."""

import copy
import pickle

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import thnn
from tests.nn.catalogue import label, modules, realized
from thnn import nn

pytestmark = pytest.mark.parametrize(
    ("converter", "dtype"), [("half", "float16"), ("bfloat16",) * 2]
)


@pytest.mark.parametrize("case", modules(), ids=label)
def test_a_module_runs_both_ways(case, converter, dtype):
    narrow = getattr(copy.deepcopy(case[0]).reset(), converter)()
    wide, rng = copy.deepcopy(narrow).float(), np.random.default_rng(0)
    x, dy = realized(case[1], rng), rng.normal(size=case[2])
    outputs = []
    for module in narrow, wide:
        thnn.default_generator.manual_seed(0)
        outputs.append(module.forward(x))
        module.backward(x, dy)
    assert {weight.dtype.name for weight in narrow.parameters()[0]} <= {dtype}
    got, want = (np.asarray(output, float) for output in outputs)
    tolerance = 4 * float(ml_dtypes.finfo(dtype).eps)
    assert np.linalg.norm(got - want) <= tolerance * np.linalg.norm(want)


def test_a_network_learns_and_is_stored(converter, dtype, tmp_path):
    def network():
        return nn.Sequential(
            nn.Linear(4, 16), nn.BatchNormalization(16), nn.Tanh(), nn.Linear(16, 3)
        )

    thnn.default_generator.manual_seed(0)
    x, labels = np.random.default_rng(0).normal(size=(9, 4)).astype(dtype), np.arange(9) % 3
    net, criterion = getattr(network(), converter)(), nn.CrossEntropyCriterion()
    optimizer = nn.Adam(net, 0.05)
    for _ in range(60):
        optimizer.zero_grad()
        scores = net.forward(x)
        criterion.forward(scores, labels)
        net.backward(x, criterion.backward(scores, labels))
        optimizer.step()
    assert scores.dtype == dtype
    assert scores.argmax(1).tolist() == labels.tolist()

    save_file(net.state_dict(), tmp_path / "net.safetensors")
    stored = load_file(tmp_path / "net.safetensors")
    assert stored["0.weight"].dtype == dtype
    for twin in network().load_state_dict(stored), pickle.loads(pickle.dumps(net)):
        for name, values in twin.state_dict().items():
            assert values.astype(float).tolist() == stored[name].astype(float).tolist()
