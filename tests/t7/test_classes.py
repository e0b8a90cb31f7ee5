"""Each class, written with the fields that Torch7 gave it, against what it computed there."""

import pickle

import numpy as np
import pytest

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
    softmax,
    times,
)
from tests.t7.writer import Function, Saved, Storage, graph, holding, sizes
from thnn import nn, t7

SQUARES = (IMAGES[..., :4, :] ** 2).reshape(2, 4, 2, 2, 3, 2).sum((3, 5))
PADDED = {"kW": 3, "kH": 3, "dW": 3, "dH": 3, "padW": 1, "padH": 1}
ONES = np.ones((1, 2, 2))
FILTERS = RNG.normal(size=(6, 2, 1, 1))
GROUPED = np.einsum("goi,bgihw->bgohw", FILTERS.reshape(2, 3, 2), IMAGES.reshape(2, 2, 2, 5, 6))
DOUBLING = times(2, inplace=True)
FLAT, ADDING = Saved("View", size=sizes(-1)), Saved("CAddTable", inplace=True)
FIRST, SECOND = Saved("SelectTable", index=1), Saved("SelectTable", index=2)
DOUBLING_FIRST = holding("Sequential", FIRST, DOUBLING)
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
    # So did those that took the same item out of a list.
    (
        holding("ConcatTable", FIRST, DOUBLING_FIRST, FIRST, SECOND, Saved("CSubTable")),
        [X, Y],
        [2 * X, 2 * X, 2 * X, Y, 2 * X - Y],
    ),
    (
        holding(
            "ConcatTable",
            holding("Sequential", SECOND, DOUBLING_FIRST),
            holding("Sequential", SECOND, Saved("CSubTable")),
        ),
        [X, [Y, X]],
        [2 * Y, 2 * Y - X],
    ),
    (
        holding(
            "ConcatTable",
            holding("Sequential", holding("ParallelTable", SAME, DOUBLING), FIRST),
            SECOND,
        ),
        [X, Y],
        [X, 2 * Y],
    ),
    (
        holding("ConcatTable", graph(2, [(DOUBLING, 1)], [2]), FIRST, SECOND),
        [X, Y],
        [2 * Y, X, 2 * Y],
    ),
    (
        graph(
            1, [(FIRST, 0), (DOUBLING_FIRST, 0), (FIRST, 0), (Saved("CSubTable"), 0)], [1, 2, 3, 4]
        ),
        [X, Y],
        [2 * X, 2 * X, 2 * X, 2 * X - Y],
    ),
    (graph(1, [(FIRST, 0), (DOUBLING, 1), (FIRST, 0), (SECOND, 0)], [3, 4]), [X, Y], [2 * X, Y]),
    (holding("ConcatTable", ADDING, SECOND), [X, Y], [X + Y, Y]),
    (
        holding(
            "ConcatTable",
            holding("Sequential", holding("ConcatTable", SAME, times(3)), DOUBLING_FIRST),
            SAME,
        ),
        X,
        [2 * X, 2 * X],
    ),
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


@pytest.mark.parametrize(
    ("branches", "message"),
    [
        ([ADDING, FIRST], "read after a nn.CAddTable overwrote it"),
        ([DOUBLING_FIRST, Saved("SelectTable", index=-2)], "count from both ends"),
        (
            [
                holding(
                    "Sequential",
                    holding("ConcatTable", SAME, SAME),
                    holding("ParallelTable", DOUBLING, SAME),
                )
            ],
            "twice in a list",
        ),
    ],
)
def test_work_in_place_that_cannot_be_followed_is_refused(load, branches, message):
    with pytest.raises(t7.FormatError, match=message):
        load(holding("ConcatTable", *branches))


def test_a_lua_function_in_place_of_a_method_is_not_ignored(load):
    own = Function(b"code", [])
    with pytest.raises(t7.FormatError, match=r"updateOutput of this nn\.Tanh is a Lua function"):
        load(Saved("Tanh", updateOutput=own))
    chosen = load(Saved("Tanh", updateOutput=own), classes={"nn.Tanh": "nn.Tanh"})
    assert_close(chosen(X), np.tanh(X))
    net = pickle.loads(
        pickle.dumps(load(holding("Sequential", Saved("Tanh", updateGradInput=own))))
    )
    assert_close([net(X), nn.freeze(net)(X)], np.tanh([X, X]))
    with pytest.raises(NotImplementedError, match="updateGradInput of this"):
        net.backward(X, X)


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


def test_cross_entropy_has_its_settings_inside(load):
    inner = Saved("ClassNLLCriterion", weights=B**2, sizeAverage=True, ignoreIndex=1)
    criterion = load(Saved("CrossEntropyCriterion", nll=inner, sizeAverage=False))
    want = -(np.log(softmax(X, 1)) * B**2)[[1, 2], [1, 3]].sum()
    assert criterion(X, [0, 1, 3]) == pytest.approx(want)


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
