import copy
import pickle

import numpy as np
import pytest

import thnn
from tests.layers.checks import FLOAT, assert_gradient
from tests.nn.catalogue import criteria, label, modules, realized
from thnn import nn


def seeded_forward(module, x):
    thnn.default_generator.manual_seed(1)
    return module.forward(x)


def assert_parameter_gradients(module, x, dy):
    module.zero_grad()
    seeded_forward(module, x)
    assert module.backward(x, dy, 0.25, propagate=False) is None
    module.backward(x, dy, 0.75)
    for weight, gradient in zip(*module.parameters(), strict=True):
        start = np.array(weight)

        def with_weight(values, weight=weight):
            np.asarray(weight)[...] = values
            return seeded_forward(module, x)

        assert_gradient(with_weight, start, dy, gradient)
        with_weight(start)


@pytest.mark.parametrize("case", modules(), ids=label)
def test_shape_and_gradients(case):
    module, rng = case[0].double().reset(), np.random.default_rng(0)
    x, dy = realized(case[1], rng), rng.normal(size=case[2])
    untouched = copy.deepcopy((x, dy))
    assert seeded_forward(module, x).shape == case[2]
    dx = module.backward(x, dy)
    np.testing.assert_equal((x, dy), untouched)
    if isinstance(dx, list):
        for i, gradient in enumerate(dx):
            assert_gradient(lambda v, i=i: module([*x[:i], v, *x[i + 1 :]]), x[i], dy, gradient)
    elif isinstance(case[1], tuple):
        assert_gradient(lambda x: seeded_forward(module, x), x, dy, dx)
    else:
        assert dx is None
    assert_parameter_gradients(module, x, dy)


@pytest.mark.parametrize("case", modules(), ids=label)
def test_pickles_converts_and_prints(case):
    module, x = case[0].float().reset(), realized(case[1], np.random.default_rng(0))
    want = seeded_forward(module, x)
    twin = pickle.loads(pickle.dumps(module)).double()
    got = seeded_forward(twin, x)
    assert (want.dtype, got.dtype) == (np.float32, np.float64)
    np.testing.assert_allclose(got, want, 1e-4, 1e-5)
    assert repr(twin) == repr(module)
    assert repr(twin).startswith(f"{label(case)}(")


@pytest.mark.parametrize("case", modules(), ids=label)
def test_inference_without_buffers(case):
    net, x = nn.Sequential(case[0]), realized(case[1], np.random.default_rng(0))
    want = seeded_forward(net.evaluate(), x)
    for _ in range(2):
        np.testing.assert_array_equal(seeded_forward(net.evaluate(keep_buffers=False), x), want)
    with pytest.raises(RuntimeError, match="keep_buffers is off"):
        net.backward(x, want)


@pytest.mark.parametrize("case", criteria(), ids=label)
def test_criterion_gradient(case):
    criterion, x, target = case[0], realized(case[1], np.random.default_rng(0)), case[2]
    assert isinstance(criterion.forward(x, target), float)
    assert_gradient(lambda x: criterion(x, target), x, 1, criterion.backward(x, target))
    twin = pickle.loads(pickle.dumps(criterion)).float()
    assert twin(x, target) == pytest.approx(criterion(x, target), 1e-5)
    assert twin.backward(x, target).dtype == np.float32


def test_every_layer_of_the_header_has_a_module_and_each_written_one_a_case():
    layers = {name.partition("_")[0] for name in FLOAT.methods} - {"unfolded"}
    classes = {getattr(nn, layer) for layer in layers}
    tested = [case[0].named_modules() for case in modules() + criteria()]
    kinds = {type(module) for inner in tested for _, module in inner}
    assert {kind for kind in classes - kinds if isinstance(kind.kernel, str)} == set()
    assert layers <= set(dir(nn)) & set(nn.__all__)


def test_normalizing_index_linear_learns_weights_and_shifts():
    layer = nn.IndexLinear(4, 2, normalize=True).double().reset()
    x, dy = [np.array([0, 3, 3]), np.array([2.0, -1, 4]), np.array([2, 1])], np.eye(2) + 1
    layer.forward(x)  # collects the largest values
    layer.evaluate().forward(x)
    layer.backward(x, dy)
    weight = np.asarray(layer.weight)

    def with_learned(values):
        weight[:, 3:] = values
        return layer.forward(x)

    assert_gradient(with_learned, weight[:, 3:].copy(), dy, np.asarray(layer.gradWeight)[:, 3:])


def test_lookup_table_options():
    table = nn.LookupTable(3, 2, paddingValue=0, maxNorm=1).scale_grad_by_freq()
    table.weight = np.array([[0, 0.5], [3, 4], [6, 8]])
    rows = np.array([1, 0, 1])
    np.testing.assert_allclose(table.forward(rows), [[0.6, 0.8], [0, 0.5], [0.6, 0.8]], 1e-6)
    table.backward(rows, np.ones((3, 2)))
    assert table.gradWeight.tolist() == [[0, 0], [1, 1], [0, 0]]
    assert (rows.tolist(), table.weight[2].tolist()) == ([1, 0, 1], [6, 8])


def test_fractional_regions_can_be_fixed():
    x = np.random.default_rng(0).normal(size=(8, 20, 20))
    layer = nn.SpatialFractionalMaxPooling(2, 2, 13, 13)
    assert (layer(x) != layer(x)).any()
    assert (layer.fix_pooling_regions()(x) == layer(x)).all()


@pytest.mark.parametrize("fix_first", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        lambda layer: pickle.loads(pickle.dumps(layer)),
        copy.deepcopy,
        nn.Module.float,
        nn.Module.double,
        nn.Module.clear_state,
    ],
)
def test_fixed_regions_last(change, fix_first):
    x = np.random.default_rng(0).normal(size=(8, 20, 20)).astype(np.float32).astype(np.float64)
    layer = nn.SpatialFractionalMaxPooling(2, 2, 13, 13).fix_pooling_regions(fix_first)
    want = layer(x)
    changed = change(layer.fix_pooling_regions())
    np.testing.assert_array_equal(changed(x), want)
    assert (changed.fix_pooling_regions(False)(x) != want).any()
    assert (changed.fix_pooling_regions()(x) != want).any()


def test_a_first_backward_that_does_not_propagate_leaves_the_next_whole():
    layer, x = nn.Linear(4, 2), np.ones((3, 4), np.float32)
    y = layer(x)
    assert layer.backward(x, y, propagate=False) is None
    np.testing.assert_allclose(layer.backward(x, y), y @ layer.weight.numpy(), 1e-5, 1e-6)


def test_cells_take_a_new_batch_size():
    for batch, cell in zip([2, 5], [nn.GRUFused()] * 2, strict=True):
        x = [np.ones((batch, 3)), np.ones((batch, 3)), np.ones((batch, 1))]
        assert cell.backward(x, cell.forward(x))[0].shape == (batch, 3)
