"""What loading does for a whole network: sharing, types, modes, limits and other classes."""

import pickle

import numpy as np
import pytest

import thnn
from tests.t7.samples import (
    IMAGES,
    RNG,
    SAME,
    WINDOW,
    B,
    W,
    X,
    Y,
    assert_close,
    linear,
    times,
)
from tests.t7.writer import FORMATS, Saved, Storage, View, holding, sizes
from thnn import nn, t7


def test_what_is_computed_from_shared_arrays_is_shared(load):
    fields = {"running_mean": B, "running_std": abs(B), "v": W, "g": B}
    names = ["BatchNormalization"] * 2 + ["LinearWeightNorm"] * 2
    net = load(holding("Sequential", *(Saved(name, **fields) for name in names)))
    assert net[0].running_var is net[1].running_var
    assert len(net.parameters()[0]) == 1


def test_what_is_computed_with_other_settings_is_not_shared(load):
    statistics = {"running_mean": B, "running_std": np.full(4, 0.5), "train": False}
    for layer in load([Saved("BatchNormalization", **statistics, eps=eps) for eps in (0.1, 1)]):
        assert_close(layer(X), (X - B) / 2)
    shape = {"outputDim": 2, "viewOut": sizes(4, 4)}
    plain, turned = load(
        [
            Saved("LinearWeightNorm", v=W, g=B),
            holding("WeightNorm", linear(None), v=W, g=B, **shape),
        ]
    )
    np.testing.assert_allclose(turned.weight, plain.weight.t(), 1e-3)


def test_inception_is_fused(load):
    shape = {"nInputPlane": 4, "nOutputPlane": 4, "kW": 1, "kH": 1}
    layer = Saved("SpatialConvolution", **shape, weight=W.astype("float32"))
    parts = holding("Sequential", layer, Saved("ReLU")), Saved("SpatialMaxPooling", **WINDOW)
    net = load(holding("Inception", holding("DepthConcat", *parts, dimension=2)))
    frozen = nn.freeze(net)
    assert "+ ReLU" in repr(frozen)
    np.testing.assert_allclose(frozen(IMAGES), net(IMAGES), 1e-5, 1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": [nn.Tanh]}, "classes must map names"),
        ({"classes": {"nn.Identity": nn.Tanh()}}, "an instance for nn.Identity"),
        ({"classes": {"nn.Identity": lambda _: None}}, "whose converter gave NoneType"),
        ({"max_bytes": "1G"}, "max_bytes must be a number"),
    ],
)
def test_mistaken_arguments(load, options, message):
    with pytest.raises((TypeError, t7.FormatError), match=message):
        load(holding("Sequential", SAME), **options)


def tied_networks():
    storage, layer = Storage(np.hstack([0, W.ravel()])), linear()
    rows, again, columns = (View(storage, [4, 4], x, 2) for x in ([4, 1], [4, 1], [1, 4]))
    return {
        "one module": (layer, layer),
        "one tensor": (linear(), linear()),
        "one storage": (linear(rows), linear(again)),
        "transposed": (linear(rows), linear(columns)),
        "transposed first": (linear(columns), linear(rows)),
    }


@pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("how", tied_networks())
def test_shared_weights_have_one_gradient(load, form, how):
    net = pickle.loads(pickle.dumps(load(holding("Sequential", *tied_networks()[how]), form)))
    (weight, _), (gradient, _) = net.float().double().parameters()
    first = weight.numpy().copy()
    second = first.T if "transposed" in how else first
    hidden = net[0](X)
    assert_close(net(X), hidden @ second.T + net[0].bias.numpy())
    net.backward(X, Y)
    late = Y.T @ hidden
    assert_close(gradient.numpy(), (Y @ second).T @ X + (late.T if "transposed" in how else late))


def test_a_checkpoint_keeps_its_tables_and_modes(load):
    norm = Saved("BatchNormalization", version=2, running_mean=B, running_var=B**2, train=False)
    net = holding("Sequential", linear(gradWeight=W * np.nan), norm, Saved("Dropout", train=True))
    state = thnn.default_generator.get_state()
    got = load({"model": net, "again": [net], "epoch": 3, "mean": B})
    assert thnn.default_generator.get_state() == state
    assert (got["epoch"], got["mean"].tolist()) == (3, B.tolist())
    assert got["model"] is got["again"][0]
    assert [layer.is_training for layer in got["model"]] == [True, False, True]
    assert not got["model"][0].gradWeight.numpy().any()


def test_layers_of_several_types_take_the_widest(load):
    narrow = Saved("Linear", weight=W.astype("float16"))
    net = load(
        holding("Sequential", narrow, Saved("PReLU", weight=np.float32([2]))), {"cuda": True}
    )
    assert [weight.dtype for weight in net.parameters()[0]] == [np.float32] * 2
    assert net(X).dtype == np.float32


def test_unpooling_follows_the_pooling_in_the_network(load):
    pooling = Saved("SpatialMaxPooling", **WINDOW)
    got = load([Saved("SpatialMaxUnpooling", pooling=pooling), holding("Sequential", pooling)])
    net = nn.Sequential(*got[::-1])
    assert nn.freeze(net)(np.array([[[1.0, 3], [2, 0]]])).tolist() == [[[0, 3], [0, 0]]]


def test_a_residual_network_trains_and_freezes(load):
    def convolution():
        weight = RNG.normal(size=(4, 36)).astype("float32") / 6
        shape = {"nInputPlane": 4, "nOutputPlane": 4, "kW": 3, "kH": 3, "padW": 1, "padH": 1}
        return Saved("cudnn.SpatialConvolution", **shape, weight=weight)

    ones = np.ones(4, "float32")
    norm = Saved("InstanceNormalization", nOutput=4, weight=ones, bias=ones * 0)
    relu = Saved("cudnn.ReLU", inplace=True)
    block = holding("Sequential", convolution(), norm, relu, convolution())
    branches = holding("ConcatTable", block, Saved("Identity"))
    net = load(holding("Sequential", branches, Saved("CAddTable", inplace=True), relu))
    criterion, optimizer, losses = nn.MSECriterion(), nn.Adam(net, 0.02), []
    for _ in range(40):
        optimizer.zero_grad()
        output = net(IMAGES)
        losses.append(criterion(output, IMAGES.clip(0)))
        net.backward(IMAGES, criterion.backward(output, IMAGES.clip(0)))
        optimizer.step()
    assert losses[-1] < losses[0] / 2
    np.testing.assert_allclose(nn.freeze(net)(IMAGES), net(IMAGES), 1e-4, 1e-4)


def test_unknown_classes(load, path):
    wrapper = holding("my.Twice", Saved("my.Scale", factor=3), note=[B])
    net = holding("Sequential", wrapper, Saved("my.Dense", inputSize=4, outputSize=4, weight=W))
    with pytest.raises(t7.FormatError, match=r"unknown classes: my.Dense, my.Scale, my.Twice\."):
        load(net)
    assert list(t7.load_arrays(path)) == ["modules.1.weight", "modules.0.note.0"]
    assert_close(load(net, raw=True).fields["modules"][1].fields["weight"], W)
    classes = {
        "my.Twice": lambda saved: nn.Sequential(*saved["modules"], *saved["modules"]),
        "my.Scale": lambda saved: nn.MulConstant(saved["factor"]),
        "my.Dense": nn.Linear,
    }
    assert_close(load(net, classes=classes)(X), 9 * X @ W.T)
    assert_close(load(net, classes=classes | {"my.Dense": "nn.Linear"})(X), 9 * X @ W.T)


def test_the_deepest_network_can_be_used(load):
    levels = [times(2)]
    for _ in range(64):
        levels.append(holding("Sequential", levels[-1]))
    net = pickle.loads(pickle.dumps(load(levels[-2])))
    assert_close(nn.freeze(net)(X), 2 * X)
    for too_deep in levels[-1], levels:
        with pytest.raises(t7.FormatError, match="nested over 64 deep"):
            load(too_deep)
