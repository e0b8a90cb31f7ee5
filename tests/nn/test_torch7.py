"""Defaults, initial values and forms of input that Torch7's modules have."""

import dataclasses

import numpy as np
import pytest

import thnn
from tests.nn.catalogue import label, modules
from thnn import nn

RNG = np.random.default_rng(0)


def values_of(module):
    return np.concatenate([np.ravel(array) for array in module.state_dict().values()])


@pytest.mark.parametrize(
    "case", [case for case in modules() if isinstance(case[0], nn.Layer)], ids=label
)
def test_reset_draws_what_the_constructor_drew(case):
    settings = {field.name: getattr(case[0], field.name) for field in dataclasses.fields(case[0])}
    thnn.default_generator.manual_seed(0)
    layer = type(case[0])(**settings)
    want, weights = layer.state_dict(), layer.parameters()[0]
    for weight in weights:
        weight.fill_(7)
    thnn.default_generator.manual_seed(0)
    assert layer.reset() is layer
    if isinstance(layer, nn.IndexLinear):  # whose constructor draws nothing
        assert 0 < abs(values_of(layer)).max() < 3**-0.5
    else:
        np.testing.assert_equal(layer.state_dict(), want)
    assert list(map(id, layer.parameters()[0])) == list(map(id, weights))


@pytest.mark.parametrize(
    "layer",
    [
        nn.Linear(60, 60),
        nn.SpatialConvolution(20, 20, 3, 3),
        nn.SpatialConvolutionMap([[0, 0], [0, 1]], 40, 40),
        nn.LookupTable(60, 60),
        nn.IndexLinear(600, 6),
    ],
    ids=lambda layer: type(layer).__name__,
)
def test_reset_takes_a_deviation(layer):
    thnn.default_generator.manual_seed(0)
    nn.Sequential(layer, nn.Tanh()).reset(2)
    assert np.std(layer.weight.numpy()) == pytest.approx(2, 0.05)
    with pytest.raises(ValueError, match="stdv must be at least 0"):
        layer.reset(-1)


def test_reset_restarts_running_statistics_and_reaches_custom_modules():
    class Counting(nn.Identity):
        def reset(self):
            self.count = 0

    net = nn.Sequential(nn.BatchNormalization(2), Counting())
    net(RNG.normal(size=(5, 2)))
    net.reset()
    assert (net[0].running_mean.tolist(), net[0].running_var.tolist()) == ([0, 0], [1, 1])
    assert net[1].count == 0


def test_sparse_linear_starts_with_a_tiny_bias():
    assert 0 < abs(nn.SparseLinear(4, 50).bias.numpy()).max() <= 0.5e-6


def test_sparse_linear_gives_a_dense_input_gradient():
    layer, sample, dy = nn.SparseLinear(3, 2, True), np.array([[2, 0.5]]), RNG.normal(size=(2, 2))
    want = np.stack([[[1, 2, 3]] * 2, dy @ layer.weight.numpy()], -1)
    for x, count, kind in (
        (np.stack([sample] * 2), 2, np.ndarray),
        ([sample] * 2, 2, list),
        (sample, 1, list),
    ):
        gradient = layer.backward(x, dy[:count].reshape(layer(x).shape))
        assert type(gradient) is kind
        np.testing.assert_allclose(gradient, want[:count], 1e-5)


@pytest.mark.parametrize("kind", [np.float32, np.float64, thnn.FloatTensor])
def test_index_linear_starts_at_zero_or_shares_what_it_is_given(kind):
    assert not values_of(nn.IndexLinear(4, 2)).any()
    weight, bias = kind(np.ones((5, 3))), kind(np.ones(3))
    layer = nn.IndexLinear(None, 99, weight=weight, bias=bias)
    assert (layer.inputSize, layer.outputSize) == (5, 3)
    weight[4], bias[0] = 2, 0
    assert layer([np.array([4]), np.array([3.0])]).tolist() == [6, 7, 7]
    assert nn.IndexLinear(0, 0, weight=np.ones((2, 7)), normalize=True).outputSize == 3
    with pytest.raises(ValueError, match=r"bias has shape \[3\], expected \[2\]"):
        nn.IndexLinear(4, 2, bias=bias)


def test_index_linear_gives_a_dense_input_gradient():
    layer, dy = nn.IndexLinear(3, 2, True, 1).reset(), RNG.normal(size=(1, 2))
    keys, values = np.array([1]), np.array([2.0])
    want = np.array([[[-1, 0, 1]], dy @ layer.weight.numpy().T])
    for x in [keys, values, np.array([1])], [[keys], [values]], [keys, values]:
        y = layer(x)
        gradient = layer.backward(x, dy.reshape(y.shape))
        np.testing.assert_allclose(gradient, want if y.ndim == 2 else want[:, 0], 1e-5)


@pytest.mark.parametrize(
    ("shape", "target_shape", "plain"),
    [
        ((3, 4, 1, 1), (3, 1), (3, 4)),
        ((3, 1, 4), (3,), (3, 4)),
        ((3, 4), (1, 3), (3, 4)),
        ((1, 4, 1, 1), (1, 1), (1, 4)),
        ((4, 1), (), (1, 4)),
        ((3, 1), (3,), (3, 1)),
    ],
)
def test_cross_entropy_squeezes(shape, target_shape, plain):
    x, target = RNG.normal(size=shape), RNG.integers(plain[1], size=target_shape)
    chances = np.exp(x.reshape(plain)) / np.exp(x.reshape(plain)).sum(1, keepdims=True)
    chosen, criterion = np.eye(plain[1])[target.ravel()], nn.CrossEntropyCriterion()
    assert criterion(x, target) == pytest.approx(-(chosen * np.log(chances)).sum(1).mean())
    want = ((chances - chosen) / plain[0]).reshape(shape)
    np.testing.assert_allclose(criterion.backward(x, target), want, atol=1e-12, strict=True)


def test_whole_reals_stand_for_classes_and_keys():
    x, classes = RNG.normal(size=(3, 4)), np.array([3, 0, 1])
    for criterion in nn.ClassNLLCriterion(), nn.CrossEntropyCriterion(), nn.MultiMarginCriterion():
        assert criterion(x, classes.astype("float32")) == criterion(x, classes)
    table = nn.LookupTable(4, 2)
    table.backward(classes * 1.0, table(classes * 1.0))
    np.testing.assert_array_equal(table.gradWeight.numpy()[classes], table(classes))


@pytest.mark.parametrize("key", [0.5, np.nan, np.inf, 2**24 + 1])
def test_other_reals_do_not(key):
    with pytest.raises(TypeError, match="input must hold integers, or whole numbers below 1677"):
        nn.LookupTable(4, 2)(np.array([0.0, key]))


@pytest.mark.parametrize(
    ("make", "size", "adjustment"),
    [
        (lambda **adj: nn.SpatialFullConvolution(2, 1, 3, 2, 3, 2, 1, **adj), (7, 9), (1, 2)),
        (
            lambda **adj: nn.SpatialFullDilatedConvolution(2, 1, 2, 2, 3, 2, dilationW=2, **adj),
            (6, 10),
            (0, 1),
        ),
        (
            lambda **adj: nn.VolumetricFullConvolution(2, 1, 2, 2, 2, 2, 3, 2, **adj),
            (7, 6, 10),
            (1, 0, 2),
        ),
    ],
)
def test_full_convolutions_take_the_size_from_a_second_input(make, size, adjustment):
    layer = make()
    names = ["adjT", "adjH", "adjW"][-len(size) :]
    twin = make(**dict(zip(names, adjustment, strict=True))).load_state_dict(layer.state_dict())
    x, model = RNG.normal(size=(2, *[3] * len(size))), np.ones((5, *size))
    plain, y = layer(x), layer([x, model])
    assert y.shape == (1, *size)
    np.testing.assert_equal(y, twin(x))
    np.testing.assert_equal(layer.backward([x, model], y), [twin.backward(x, y), model * 0])
    np.testing.assert_array_equal(layer.gradWeight, twin.gradWeight)
    np.testing.assert_equal(layer(x), plain)


@pytest.mark.parametrize(
    "kind", [nn.SpatialConvolutionMM, nn.SpatialConvolution, nn.SpatialDepthWiseConvolution]
)
def test_a_flattened_weight_loads(kind):
    state = kind(2, 3, 4, 5).state_dict()
    layer = kind(2, 3, 4, 5).load_state_dict(state | {"weight": state["weight"].reshape(3, 40)})
    np.testing.assert_equal(layer.state_dict(), state)
    with pytest.raises(ValueError, match=r"weight has shape \[40, 3\]"):
        layer.load_state_dict(state | {"weight": state["weight"].reshape(40, 3)})


def test_leaky_relu_takes_a_flag_alone_and_a_negative_slope_in_place():
    assert repr(nn.LeakyReLU(True)) == "LeakyReLU(inplace=True)"
    assert repr(nn.LeakyReLU(False)) == "LeakyReLU()"
    net, x = nn.Sequential(nn.CAddTable(), nn.LeakyReLU(-2, True)), np.array([-1.0, 3])
    assert net([x]).tolist() == [2, 3]
    assert net.backward([x], np.ones(2))[0].tolist() == [-2, 1]


def test_volumetric_dilated_padding_follows_that_of_time():
    layer = nn.VolumetricDilatedConvolution(1, 1, 1, 1, 1, padT=2)
    assert layer(np.ones((1, 1, 1, 1))).shape == (1, 5, 5, 5)
    assert nn.VolumetricDilatedConvolution(1, 1, 1, 1, 1, padT=2, padW=1).padH == 1


@pytest.mark.parametrize("kind", [nn.SpatialConvolutionMap, nn.SpatialFullConvolutionMap])
def test_no_type_rounds_a_table_of_connections(kind):
    half = thnn.HalfTensor()
    assert kind([[2048, 2047]], 1, 1).convert(half).connTable.tolist() == [[2048, 2047]]
    network = nn.Sequential(nn.Linear(2, 2), kind([[0, 2049]], 1, 1))
    with pytest.raises(ValueError, match=r"names plane 2049, but float16 rounds .* above 2048"):
        network.convert(half)
    assert {array.dtype.name for array in network.state_dict().values()} == {"float32"}
    with pytest.raises(ValueError, match="names plane 16777217, but float32"):
        kind([[2**24 + 1, 0]], 1, 1)
