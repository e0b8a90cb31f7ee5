"""Modules whose constructors and calls come from a header's marks alone."""

import inspect
import pickle
from typing import ClassVar

import novel
import numpy as np
import pytest

import thnn
from tests.layers.checks import assert_gradient
from thnn import nn

RNG = np.random.default_rng(0)


class Power(nn.Layer):
    kernel = novel.ops.power


class Cube(nn.Layer):
    """Its exponent is fixed, and its flag has another name and a default."""

    kernel = novel.ops.power
    renames: ClassVar = {"negate": "flip"}
    exponent = 3
    flip: bool = False


class PowerLoss(nn.Criterion):
    kernel = novel.ops.power_loss


class Affine(nn.Layer):
    kernel = novel.ops.affine


class Grow(nn.Layer):
    kernel = novel.ops.grow
    learned = ("rate",)


class GrowBy(nn.Layer):
    kernel = novel.ops.grow


LAYERS = {
    "Power(exponent=1.5)": lambda layer, x: -(x**1.5),
    "Cube()": lambda layer, x: x**3,
    "Cube(flip=True)": lambda layer, x: -(x**3),
    "Affine(4)": lambda layer, x: x * layer.gain.numpy() + layer.shift.numpy(),
    "Grow(4)": lambda layer, x: np.exp(x * layer.rate.numpy()),
}


def assert_gradients(layer, x):
    dy, untouched = RNG.normal(size=layer(x).shape), x.copy()
    layer.zero_grad()
    assert layer.backward(x, dy, 0.25, propagate=False) is None
    dx = layer.backward(x, dy, 0.75)
    np.testing.assert_array_equal(x, untouched)
    assert_gradient(layer, x, dy, dx)
    for weight, gradient in zip(*layer.parameters(), strict=True):

        def with_weight(values, weight=weight):
            np.asarray(weight)[...] = values
            return layer(x)

        start = np.array(weight)
        assert_gradient(with_weight, start, dy, gradient)
        with_weight(start)


@pytest.mark.parametrize("text", LAYERS)
def test_values_and_gradients(text):
    layer = eval(text).double()
    for rows in 3, 5:
        x = RNG.uniform(0.5, 1.5, (rows, 4))
        np.testing.assert_allclose(layer(x), LAYERS[text](layer, x))
        assert_gradients(layer, x)


@pytest.mark.parametrize("text", LAYERS)
def test_prints_pickles_and_converts(text):
    layer, x = eval(text), RNG.uniform(0.5, 1.5, (3, 4))
    want = layer(x)
    twin = pickle.loads(pickle.dumps(layer)).float()
    assert (repr(twin), twin(x).dtype) == (text, np.float32)
    np.testing.assert_allclose(twin(x), want, 1e-5)


def test_constructors_and_docstrings():
    def outline(kind):
        return [(p.name, p.annotation) for p in inspect.signature(kind).parameters.values()]

    assert outline(Power) == [("exponent", float), ("negate", bool)]
    assert outline(Affine) == [("features", int)]
    assert outline(PowerLoss) == [("exponent", int), ("importance", object)]
    assert Power.__doc__ == "Raises positive numbers to a power."
    assert Cube.__doc__.startswith("Its exponent")


def test_weights_have_their_marked_shapes_and_are_drawn():
    layer = Affine(50)
    before = layer.state_dict()
    assert {name: x.shape for name, x in before.items()} == {"gain": (50,), "shift": (50,)}
    assert 0.5 < abs(before["gain"]).max() <= 1
    assert (layer.reset().state_dict()["shift"] != before["shift"]).all()
    with pytest.raises(ValueError, match=r"Affine: sizes must be positive .* gain would have"):
        Affine(0)


def test_a_tensor_that_is_not_learned_is_an_input():
    layer, x, rate, dy = GrowBy(), RNG.normal(size=(3, 4)), RNG.normal(size=4), np.ones((3, 4))
    np.testing.assert_allclose(layer([x, rate]), np.exp(x * rate))
    dx, drate = layer.backward([x, rate], dy)
    assert_gradient(lambda x: layer([x, rate]), x, dy, dx)
    assert_gradient(lambda rate: layer([x, rate]), rate, dy, drate)
    with pytest.raises(TypeError, match="input must be a list of 2 arrays, not one array"):
        layer(x)


@pytest.mark.parametrize("importance", [None, [1, 2, 3]])
def test_a_criterion(importance):
    criterion, x, target = PowerLoss(4, importance), RNG.normal(size=3), [0, 1, 2]
    with pytest.raises(RuntimeError, match="needs a call of forward first"):
        criterion.backward(x, target)
    loss = criterion(x, target)
    assert loss == pytest.approx(np.sum((x - target) ** 4 * (importance or 1)))
    assert_gradient(lambda x: criterion(x, target), x, 1, criterion.backward(x, target))
    twin = pickle.loads(pickle.dumps(criterion)).float()
    assert twin(x, target) == pytest.approx(loss, 1e-5)
    with pytest.raises(TypeError, match="target is missing"):
        criterion(x)


def test_whether_a_criterion_takes_classes_comes_from_its_kernel():
    assert (PowerLoss.takes_classes, nn.MultiMarginCriterion().takes_classes) == (False, True)


def test_a_result_that_backward_reads_is_not_overwritten():
    assert (Affine(2).spares_output, Grow(2).spares_output) == (True, False)


@pytest.mark.parametrize(
    ("base", "members", "message"),
    [
        (nn.Layer, {"kernel": novel.ops.power_loss}, "is a loss"),
        (nn.Criterion, {"kernel": novel.ops.power}, "is no loss"),
        (nn.Layer, {"kernel": novel.ops.Plain_updateOutput}, "no kernel that is marked"),
        (nn.Layer, {"kernel": novel.Floatpower}, "from an `ops` namespace"),
        (nn.Layer, {"kernel": novel.ops.grow, "learned": ("y",)}, "no tensor y with a gradient"),
        (nn.Layer, {"kernel": novel.ops.power, "renames": {"negate": "float"}}, "another name"),
        (nn.Layer, {"kernel": novel.ops.power, "renames": {"negat": "flip"}}, "or axis negat,"),
        (Cube, {"renames": {"negate": "flip", "exponnent": "power"}}, "or axis exponnent,"),
        (nn.Layer, {"kernel": thnn.ops.SparseLinear_updateOutput}, "leaves the size of output"),
        (
            nn.Layer,
            {"kernel": thnn.ops.SpatialGridSamplerBilinear_updateOutput, "learned": ("input",)},
            "no tensor input with a gradient",
        ),
    ],
)
def test_what_cannot_be_derived_is_refused(base, members, message):
    with pytest.raises(TypeError, match=f"^Mine: .*{message}"):
        type("Mine", (base,), members)


def test_a_misspelt_rename_is_reported_where_the_kernel_is_a_name():
    with pytest.warns(UserWarning, match="^Mine: Threshold has no parameter or axis value,"):
        type("Mine", (nn.Layer,), {"kernel": "Threshold", "renames": {"value": "v", "val": "v"}})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("base", "members"),
    [
        (nn.Layer, {"kernel": novel.ops.affine, "renames": {"features": "width"}}),
        (nn.Layer, {"kernel": thnn.ops.Linear_updateOutput, "renames": {"gradBias": "total"}}),
        (nn.LookupTable, {"renames": {"idx": "_rows", "maxNorm": "limit"}}),
        (nn.SpatialMaxPooling, {"renames": {**nn.SpatialMaxPooling.renames, "kW": "width"}}),
        (nn.Layer, {"renames": {"for_subclasses": "x"}}),
    ],
    ids=["axis", "backward", "another step", "inherited", "no kernel"],
)
def test_what_may_be_renamed(base, members):
    type("Mine", (base,), members)


def test_a_layer_without_marks_goes_by_names(monkeypatch):
    for column in "Float", "Double":
        methods = thnn.type2backend[f"THNN{column}Backend"].methods
        for name in (name for name in vars(novel.ops) if name.startswith("Plain")):
            monkeypatch.setitem(methods, name, getattr(novel, column + name))

    class Plain(nn.Layer):
        size: int
        factor: float = 2

        def __post_init__(self):
            self.add_parameter("weight", [self.size]).fill_(3)

    layer, x = Plain(4).double(), RNG.normal(size=4)
    np.testing.assert_allclose(layer(x), 6 * x)
    assert_gradients(layer, x)
    np.testing.assert_allclose(layer.evaluate()(x), 3 * x)


def test_a_constructor_has_the_defaults_of_the_prototype():
    layer = type("Square", (nn.Layer,), {"kernel": novel.ops.power})()
    assert (layer.exponent, layer.negate) == (2, True)
