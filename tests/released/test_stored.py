"""What format version 1 stored opens whole, and carries on with the same values."""

import pickle
import zipfile

import numpy as np
import pytest
import safetensors.numpy

import tests.cuda.python.fake_backend  # noqa: F401
import thnn
from tests.released import scenarios

with zipfile.ZipFile(scenarios.RECORDED / "format-1.zip") as archive:
    RECORDS = {name: pickle.loads(archive.read(name)) for name in archive.namelist()}


def each(kind):
    names = [name for name in RECORDS if name.startswith(f"{kind}/")]
    assert names
    return pytest.mark.parametrize("record", [RECORDS[name] for name in names], ids=names)


def assert_same(got, want):
    """Up to the rounding that another vector width or order of summation brings."""
    if isinstance(want, dict):
        assert got.keys() == want.keys()
        assert_same([got[name] for name in want], list(want.values()))
    elif isinstance(want, list):
        for got_item, want_item in zip(got, want, strict=True):
            assert_same(got_item, want_item)
    elif isinstance(want, np.ndarray | float):
        tolerance = 1e-5 if np.result_type(want) == np.float32 else 1e-11
        np.testing.assert_allclose(got, want, tolerance, tolerance, strict=True)
    else:
        assert got == want


@each("tensor")
def test_tensor(record):
    for data in record["pickles"]:
        np.testing.assert_equal(scenarios.described(pickle.loads(data)), record["is"])


@each("generator")
def test_generator(record):
    from_state = thnn.Generator()
    from_state.set_state(record["state"])
    for generator in pickle.loads(record["pickle"]), from_state:
        assert_same(scenarios.draws(generator), record["next"])


@each("backend")
def test_backend(record):
    assert pickle.loads(record["pickle"]) is thnn.type2backend[record["name"]]


@each("network")
@pytest.mark.parametrize("from_state_dict", [False, True])
def test_training_carries_on(record, from_state_dict):
    network, optimizer = pickle.loads(record["pickle"])
    if from_state_dict:
        network.load_state_dict({name: x * 0 for name, x in network.state_dict().items()})
        network.load_state_dict(safetensors.numpy.load(record["state_dict"]))
    thnn.default_generator.set_state(record["random_state"])
    assert_same(scenarios.training_step(network, optimizer, *record["arguments"]), record["next"])


@each("criterion")
def test_criterion(record):
    criterion = pickle.loads(record["pickle"])
    assert_same(scenarios.loss_step(criterion, *record["arguments"]), record["next"])


def test_every_released_class_is_stored():
    networks = [pickle.loads(r["pickle"]) for n, r in RECORDS.items() if n.startswith("network/")]
    criteria = [pickle.loads(r["pickle"]) for n, r in RECORDS.items() if n.startswith("criterion/")]
    objects = [optimizer for _, optimizer in networks] + criteria
    objects += [module for network, _ in networks for _, module in network.named_modules()]
    stored = {base for item in objects for base in type(item).__mro__}
    names = [name.split(".") for name in scenarios.offered("python")]
    classes = {getattr(thnn.nn, name[2]) for name in names if name[1] == "nn"}
    assert classes - stored == set()
