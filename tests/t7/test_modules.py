"""Modules, written with the fields that Torch7 gave them."""

import dataclasses
import pickle

import numpy as np
import pytest

import thnn
from tests.nn.catalogue import criteria, label, modules, realized
from tests.t7.writer import FORMATS, Saved, Storage, View, graph, holding, sizes
from thnn import nn, t7
from thnn.t7._classes import RECIPES

RNG = np.random.default_rng(0)
X, Y, IMAGES = RNG.normal(size=(3, 4)), RNG.normal(size=(3, 4)), RNG.normal(size=(2, 4, 5, 6))
W, B = RNG.normal(size=(4, 4)), RNG.normal(size=4)


def assert_close(got, want):
    np.testing.assert_allclose(got, want, 1e-10, 1e-12, strict=True)


def linear(weight=W, **fields):
    return Saved("Linear", weight=weight, bias=B, **fields)


def times(factor, **fields):
    return Saved("MulConstant", constant_scalar=factor, **fields)


def softmax(x, axes):
    return np.exp(x) / np.exp(x).sum(axes, keepdims=True)


def as_saved(module):
    """A layer or a criterion whose fields are its constructor's arguments."""
    fields = {f.name.rstrip("_"): getattr(module, f.name) for f in dataclasses.fields(module)}
    fields |= {name: module.stored_tensor(name).numpy() for name in module.stored}
    fields |= {x: getattr(module, x, None) for x in ("ceil_mode", "count_include_pad")}
    fields |= {"divide": True, "train": getattr(module, "is_training", None)}
    for name in {"connTable", "paddingValue", "ignoreIndex", "dim", "dimension", "index", "pos"}:
        if fields.get(name) is not None:
            fields[name] = fields[name] + (name == "paddingValue" or np.all(fields[name] >= 0))
            fields[name] = (
                np.asarray(fields[name]).tolist() if name != "connTable" else fields[name]
            )
    for name in "weights", "constant_scalar":
        if isinstance(fields.get(name), list):
            fields[name] = np.array(fields[name], float)
    if isinstance(module, nn.Dropout):
        fields["v2"] = not fields.pop("v1")
    elif isinstance(module, nn.IndexLinear):
        fields |= {"offset": fields.pop("keysOffset") - 1, "normalize": 0}
    elif isinstance(module, nn.Narrow):
        fields["index"] = fields.pop("offset") + 1
    elif isinstance(size := fields.pop("size", None), int):
        fields["size" if hasattr(module, "beta") else "scale_factor"] = size
    elif size:
        fields |= {f"o{axis.lower()}": n for axis, n in zip(module.axes, size, strict=True)}
    return Saved(type(module).__name__, **fields)


def is_plain(case):
    return f"nn.{label(case)}" in RECIPES and dataclasses.is_dataclass(case[0])


@pytest.mark.parametrize("case", [*filter(is_plain, modules())], ids=label)
def test_every_layer(load, case):
    module, rng = case[0].double().reset(), np.random.default_rng(0)
    x, dy, results = realized(case[1], rng), rng.normal(size=case[2]), []
    for each in load(as_saved(module)), module:
        thnn.default_generator.manual_seed(0)
        each.zero_grad()
        results.append([each(x), each.backward(x, dy), [*map(np.array, each.parameters()[1])]])
        assert type(each) is type(module)
    np.testing.assert_equal(*results)


@pytest.mark.parametrize("case", [*filter(is_plain, criteria())], ids=label)
def test_every_criterion(load, case):
    x = realized(case[1], np.random.default_rng(0))
    assert load(as_saved(case[0]))(x, case[2]) == case[0](x, case[2])


def test_cross_entropy_has_its_settings_inside(load):
    inner = Saved("ClassNLLCriterion", weights=B**2, sizeAverage=True, ignoreIndex=1)
    criterion = load(Saved("CrossEntropyCriterion", nll=inner, sizeAverage=False))
    want = -(np.log(softmax(X, 1)) * B**2)[[1, 2], [1, 3]].sum()
    assert criterion(X, [0, 1, 3]) == pytest.approx(want)


SQUARES = (IMAGES[..., :4, :] ** 2).reshape(2, 4, 2, 2, 3, 2).sum((3, 5))
WINDOW = {"kW": 2, "kH": 2, "dW": 2, "dH": 2}
PADDED = {"kW": 3, "kH": 3, "dW": 3, "dH": 3, "padW": 1, "padH": 1}
ONES = np.ones((1, 2, 2))
FILTERS = RNG.normal(size=(6, 2, 1, 1))
GROUPED = np.einsum("goi,bgihw->bgohw", FILTERS.reshape(2, 3, 2), IMAGES.reshape(2, 2, 2, 5, 6))
DOUBLING, SAME = times(2, inplace=True), Saved("Identity")
FLAT, ADDING = Saved("View", size=sizes(-1)), Saved("CAddTable", inplace=True)
TUBES = RNG.normal(size=(2, 4, 4))
UNITS = W / np.linalg.norm(W, axis=1, keepdims=True)
CASES = [
    (Saved("LeakyReLU", negative_scale=0.1), X, np.maximum(X, X / 10)),
    (Saved("w2nn.LeakyReLU", negative_scale=0.1), X, np.maximum(X, X / 10)),
    (Saved("InstanceNormalization", nOutput=4, disabled=True), IMAGES, IMAGES),
    (Saved("w2nn.InplaceClip01"), X, X.clip(0, 1)),
    (Saved("w2nn.ScaleTable"), [IMAGES, IMAGES[..., :1, :1]], IMAGES * IMAGES[..., :1, :1]),
    (Saved("w2nn.AuxiliaryLossTable", i=2, train=False), [X, Y], Y),
    (Saved("MixtureTable", dim=2), [X[:, :2], [X, Y]], X[:, :1] * X + X[:, 1:2] * Y),
    (Saved("Euclidean", weight=W[:, :2]), X, np.linalg.norm(X[..., None] - W[:, :2], axis=1)),
    (Saved("Bilinear", weight=TUBES), [X, Y], np.einsum("bi,kij,bj->bk", X, TUBES, Y)),
    (Saved("LinearWeightNorm", v=W, g=B[:, None], bias=B), X, X @ UNITS.T * B + B),
    (
        holding("WeightNorm", linear(None), v=W, g=B, outputDim=2, viewOut=sizes(4, 4)),
        X,
        X * B / np.sqrt((W**2).sum(1) + 1e-4) @ W + B,
    ),
    (Saved("UpSampling", mode="nearest", scale_factor=2), ONES[None], np.ones((1, 1, 4, 4))),
    (
        Saved("UpSampling", mode="linear", scale_factor=2),
        ONES[None, None],
        np.ones((1, 1, 2, 4, 4)),
    ),
    (Saved("UpSampling", mode="linear", oheight=1, owidth=3), ONES[None], np.ones((1, 1, 1, 3))),
    (
        holding("inn.SpatialPyramidPooling", times(1), times(2), dimension=1),
        X,
        np.hstack([X, 2 * X]),
    ),
    (Saved("cudnn.SpatialAveragePooling", **PADDED, count_include_pad=False), ONES, [[[4 / 9]]]),
    (Saved("JoinTable", dimension=1, nInputDims=1), [X, Y], np.hstack([X, Y])),
    (Saved("SplitTable", dimension=-1), X, X.T),
    (Saved("SelectTable", index=2), [X, Y], Y),
    (Saved("NarrowTable", offset=2, length=2), [X, Y, X], [Y, X]),
    (Saved("Narrow", dimension=2, index=2, length=-2), X, X[:, 1:3]),
    (Saved("Narrow", dimension=-1, index=-1, length=1), X, X[:, :3]),
    (Saved("Select", dimension=2, index=1), X, X[:, 0]),
    (Saved("Transpose", permutations=[[1, 3]], numInputDims=3), IMAGES, IMAGES.swapaxes(1, 3)),
    (Saved("View", size=sizes(-1), numInputDims=3), IMAGES, IMAGES.reshape(2, -1)),
    (Saved("Reshape", size=sizes(2, 6)), X, X.reshape(2, 6)),
    (Saved("Reshape", size=sizes(2, 6)), X[None], X.reshape(1, 2, 6)),
    (Saved("Reshape", size=sizes(2, 6), batchMode=False), X[None], X.reshape(2, 6)),
    (Saved("Collapse", nInputDim=3), IMAGES, IMAGES.reshape(2, -1)),
    (Saved("Replicate", nfeatures=2), X, [X, X]),
    (Saved("Unsqueeze", pos=1, numInputDims=1), X, X[:, None]),
    (Saved("Squeeze", numInputDims=3), X[None, :, None], X[None]),
    (Saved("Padding", dim=1, pad=2, nInputDim=1, index=2), X, np.insert(X, [3, 3], 0, 1)),
    (Saved("Padding", dim=1, pad=-1, value=7), X, np.insert(X, 0, 7, 0)),
    (Saved("ShaveImage", size=1), IMAGES, IMAGES[..., 1:-1, 1:-1]),
    (Saved("Mean", dimension=2), X, X.mean(1)),
    (Saved("Copy"), X, X),
    (Saved("CMul", weight=B, size=sizes(4)), X, X * B),
    (Saved("CAdd", bias=B.reshape(1, 4, 1, 1)), IMAGES, IMAGES + B[:, None, None]),
    (Saved("Add", bias=B[:1], scalar=True), X, X + B[0]),
    (Saved("Mul", weight=B[:1]), X, X * B[0]),
    (Saved("SoftSign"), X, X / (1 + abs(X))),
    (Saved("SoftMin"), X, softmax(-X, 1)),
    (Saved("TanhShrink"), X, X - np.tanh(X)),
    (Saved("CReLU", nInputDims=1), X, np.hstack([X, -X]).clip(0)),
    (Saved("DotProduct"), [X, Y], (X * Y).sum(1)),
    (Saved("CosineDistance"), [X, 2 * X], np.ones(3)),
    (Saved("PairwiseDistance", norm=3), [X, Y], np.linalg.norm(X - Y, 3, 1)),
    (Saved("MV", trans=True), [W, B], B @ W),
    (Saved("Dropout", p=0.25, train=False), X, X * 0.75),
    (Saved("SpatialDropout", p=0.25, train=False), IMAGES, IMAGES * 0.75),
    (Saved("SpatialAveragePooling", **WINDOW), IMAGES**2, SQUARES),
    (Saved("cudnn.SpatialAveragePooling", **WINDOW), IMAGES**2, SQUARES / 4),
    (Saved("cudnn.SpatialAveragePooling", **PADDED, mode="EXCLUDE_PADDING"), ONES, [[[1.0]]]),
    (Saved("cudnn.SpatialAveragePooling", **PADDED, mode="INCLUDE_PADDING"), ONES, [[[4 / 9]]]),
    (Saved("inn.SpatialMaxPooling", **WINDOW), np.ones((1, 3, 3)), ONES),
    (Saved("cudnn.ClippedReLU", ceiling=0.5), X, X.clip(0, 0.5)),
    (Saved("cudnn.SoftMax"), IMAGES, softmax(IMAGES, (1, 2, 3))),
    (Saved("cudnn.LogSoftMax"), IMAGES[0], np.log(softmax(IMAGES[0], None))),
    (Saved("cudnn.SpatialSoftMax"), IMAGES, softmax(IMAGES, 1)),
    (
        Saved(
            "cudnn.SpatialConvolution",
            **{"nInputPlane": 4, "nOutputPlane": 6, "kW": 1, "kH": 1, "groups": 2},
            weight=FILTERS,
            bias=np.arange(6.0),
        ),
        IMAGES,
        GROUPED.reshape(2, 6, 5, 6) + np.arange(6.0)[:, None, None],
    ),
    (
        Saved(
            "SpatialConvolutionMM",
            **{"nInputPlane": 4, "nOutputPlane": 4, "kW": 1, "kH": 1, "padding": 1.5},
            weight=np.eye(4),
        ),
        IMAGES,
        np.pad(IMAGES, [(0, 0), (0, 0), (1, 1), (1, 1)]),
    ),
    (
        Saved(
            "cudnn.TemporalConvolution",
            **{"inputFrameSize": 4, "outputFrameSize": 4, "kW": 4, "kH": 1, "dH": 2, "padH": 1},
            weight=W,
            bias=B,
        ),
        X,
        np.pad(X, [(1, 1), (0, 0)])[::2] @ W.T + B,
    ),
    (
        Saved("BatchNormalization", running_mean=B, running_std=np.full(4, 0.5), eps=0.1, train=0),
        X,
        (X - B) / 2,
    ),
    (
        holding(
            "SpatialLPPooling",
            Saved("Square"),
            Saved(
                "SpatialSubSampling", nInputPlane=4, **WINDOW, weight=np.ones((4, 2, 2)), bias=B * 0
            ),
            Saved("Sqrt"),
            version=0,
        ),
        IMAGES,
        SQUARES**0.5,
    ),
    (Saved("SpatialSubtractiveNormalization", kernel=np.ones(21)), X[None], X[None] - X.mean()),
    (holding("Concat", times(2), times(3), dimension=2), X, np.hstack([2 * X, 3 * X])),
    (holding("ParallelTable", times(2), times(3)), [X, Y], [2 * X, 3 * Y]),
    (holding("MapTable", times(2)), [X, Y], [2 * X, 2 * Y]),
    (holding("MapTable", times(2), times(3), shared=False), [X, Y], [2 * X, 3 * Y]),
    (
        holding("Parallel", times(2), times(3), inputDimension=1, outputDimension=1),
        X[:2],
        np.hstack([2 * X[0], 3 * X[1]]),
    ),
    (holding("Bottle", linear(), nInputDim=2), X[None], X[None] @ W.T + B),
    (
        holding(
            "Inception", holding("DepthConcat", times(2), Saved("ShaveImage", size=1), dimension=2)
        ),
        np.ones((1, 3, 4)),
        [np.full((3, 4), 2.0), np.pad(np.ones((1, 2)), 1)],
    ),
    (holding("DataParallelTable", times(2), times(2)), X, 2 * X),
    (
        holding(
            "DataParallelTable",
            times(2),
            version=3,
            header=[1, 2],
            impl=Saved("nn.DataParallelTable.Basic"),
        ),
        X,
        2 * X,
    ),
    (holding("GPU", times(2), header=["torch.CudaTensor", 1]), X, 2 * X),
    (graph(2, [(times(2), 1), (Saved("CSubTable"), 2, 0)], [3, 2]), [X, Y], [2 * Y - X, 2 * Y]),
    (graph(1, [(Saved("Identity"), 0)], [1]), X, X),
    # What a module wrote in place, the other readers of that tensor saw.
    (
        holding(
            "ConcatTable",
            Saved("Identity"),
            times(1),
            holding("Sequential", times(2, inplace=True), times(5)),
            times(3),
        ),
        X,
        [2 * X, X, 10 * X, 6 * X],
    ),
    (
        graph(1, [(times(1), 0), (times(2, inplace=True), 0), (times(3), 0)], [0, 1, 2, 3]),
        X,
        [2 * X, X, 2 * X, 6 * X],
    ),
    (
        graph(1, [(holding("Sequential", times(2, inplace=True), times(5)), 0)], [0, 1]),
        X,
        [2 * X, 10 * X],
    ),
    (holding("ConcatTable", holding("Concat", DOUBLING, dimension=1), SAME), X, [2 * X, 2 * X]),
    (holding("ConcatTable", holding("Sequential", FLAT, DOUBLING), SAME), B, [2 * B, 2 * B]),
    (holding("ConcatTable", Saved("Tanh", inplace=True), SAME), X, [np.tanh(X), X]),
    (
        holding(
            "ConcatTable",
            holding("Sequential", holding("ConcatTable", SAME, times(2)), ADDING),
            SAME,
        ),
        X,
        [3 * X, 3 * X],
    ),
    (graph(1, [(FLAT, 0), (DOUBLING, 1), (Saved("CSubTable"), 0, 2)], [3]), X, 0 * X),
    (
        holding("ConcatTable", graph(1, [(DOUBLING, 0), (times(3), 1)], [2]), SAME),
        X,
        [6 * X, 2 * X],
    ),
    (holding("ConcatTable", graph(1, [(times(2), 0), (ADDING, 0, 1)], [2]), SAME), X, [3 * X] * 2),
    (graph(1, [(FLAT, 0), (DOUBLING, 0)], [1]), X, 2 * X.ravel()),
    (graph(1, [(times(2), 0), (times(3), 0), (ADDING, 1, 2)], [1, 2, 3]), X, [5 * X, 3 * X, 5 * X]),
]


def flat(value):
    return np.hstack([*map(flat, value)]) if isinstance(value, list) else value.ravel()


def scaled(value, factor):
    return [scaled(x, factor) for x in value] if isinstance(value, list) else value * factor


@pytest.mark.parametrize(("saved", "x", "want"), CASES, ids=[case[0].name for case in CASES])
def test_conventions(load, saved, x, want):
    module = pickle.loads(pickle.dumps(load(saved)))
    output = module(x)
    assert_close(output, np.array(want))
    # The gradient of half the output's square, along x.
    ends = [flat(module(scaled(x, 1 + step))) ** 2 for step in (1e-6, -1e-6)]
    module(x)
    slope = flat(module.backward(x, output)) @ flat(x)
    assert slope == pytest.approx((ends[0] - ends[1]).sum() / 4e-6, 1e-5, 1e-5)
    assert_close(nn.freeze(module)(x), np.array(want))


def test_convolutions_in_groups(load):
    sizes = {"nInputPlane": 4, "nOutputPlane": 6, "kW": 2, "kH": 1, "groups": 2, "dilationW": 3}
    weight = np.concatenate([0 * FILTERS, FILTERS], 3)
    want = GROUPED.reshape(2, 6, 5, 6)
    for name, start in ("SpatialConvolution", 1), ("SpatialDilatedConvolution", 3):
        layer = load(Saved(f"cudnn.{name}", **sizes, weight=weight))
        assert type(layer) is nn.SpatialGroupedConvolution
        assert_close(layer(IMAGES), want[..., start:])
    layer = load(Saved("cudnn.VolumetricConvolution", **sizes, kT=1, weight=weight[:, :, None]))
    assert_close(layer(IMAGES[:, :, None]), want[:, :, None, :, 1:])


def test_a_loss_inside_a_graph(load):
    loss = Saved("ModuleFromCriterion", criterion=Saved("AbsCriterion"))
    net = load(graph(2, [(Saved("ZeroGrad"), 0), (loss, 2, 1)], [3]))
    assert_close(net([X, Y]), [abs(X - Y).mean()])
    assert not flat(net.backward([X, Y], np.ones(1))).any()


def test_a_slope_is_never_guessed(load):
    with pytest.raises(t7.FormatError, match="negval is missing"):
        load(Saved("LeakyReLU", slope=0.2))


def test_an_auxiliary_loss_has_its_list_in_training(load):
    module = load(Saved("w2nn.AuxiliaryLossTable", i=1, train=True))
    np.testing.assert_equal([module([X, Y]), module.backward([X, Y], [Y, X])], [[X, Y], [Y, X]])


def test_combined_criteria(load):
    plain = Saved("AbsCriterion")
    doubled = Saved("ModuleCriterion", criterion=plain, targetModule=times(2))
    inner = Saved(
        "MultiCriterion", criterions=[plain, doubled], weights=Storage(np.array([2.0, 1]))
    )
    saved = Saved(
        "ParallelCriterion", criterions=[plain, inner], weights=[0.5, 1], repeatTarget=True
    )
    want = abs(X - Y).mean() / 2 + abs(Y).mean()
    assert load(saved)([X, Y], Y) == pytest.approx(want)


def test_what_is_computed_from_shared_arrays_is_shared(load):
    fields = {"running_mean": B, "running_std": abs(B), "v": W, "g": B}
    names = ["BatchNormalization"] * 2 + ["LinearWeightNorm"] * 2
    net = load(holding("Sequential", *(Saved(name, **fields) for name in names)))
    assert net[0].running_var is net[1].running_var
    assert len(net.parameters()[0]) == 1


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


def test_indices_count_from_zero(load):
    table = load(Saved("LookupTable", weight=W, paddingValue=2, shouldScaleGradByFreq=True))
    rows = np.array([0, 1, 0])
    table.backward(rows, np.ones_like(table(rows)))
    assert table.gradWeight.numpy()[:, 0].tolist() == [1, 0, 0, 0]
    one_hot = load(Saved("OneHot", outputSize=3))
    assert (one_hot(rows).tolist(), one_hot.parameters()[0]) == (np.eye(3)[rows].tolist(), [])


def test_fractional_pooling_keeps_its_ratios_and_regions(load):
    fields = {"poolSizeW": 2, "poolSizeH": 2, "ratioW": 0.5, "ratioH": 0.7, "newRandomPool": False}
    saved = Saved("SpatialFractionalMaxPooling", **fields, randomSamples=RNG.random((2, 4, 2)))
    images = RNG.normal(size=(2, 4, 20, 21))
    first, second = load(saved)(images), load(saved)(images)
    assert first.shape == (2, 4, 14, 10)
    assert_close(first, second)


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
