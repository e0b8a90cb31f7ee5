"""The values of the modules that have no kernel. The catalogue's tests check their gradients."""

import pickle

import numpy as np
import pytest

import thnn
from tests.layers.checks import assert_gradient
from tests.nn.catalogue import formula_modules, label, realized
from thnn import nn

RNG = np.random.default_rng(0)
X, Y, IMAGES = RNG.normal(size=(3, 4)), RNG.normal(size=(3, 4)), RNG.normal(size=(2, 4, 5, 6))
WINDOW = RNG.random((3, 5))


def local_sum(images):
    padded = np.pad(images.mean(1, keepdims=True), [(0, 0), (0, 0), (1, 1), (2, 2)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, WINDOW.shape, (2, 3))
    return (windows * WINDOW).sum((4, 5)) / WINDOW.sum()


def subtractive(images):
    return images - local_sum(images) / local_sum(np.ones_like(images))


def divisive(images, floor):
    return images / np.maximum(local_sum(images**2) ** 0.5 / local_sum(np.ones_like(images)), floor)


def shuffled(images):
    result = np.empty((2, 1, 10, 12))
    for plane in range(4):
        result[:, 0, plane // 2 :: 2, plane % 2 :: 2] = images[:, plane]
    return result


CENTRED = IMAGES - IMAGES.mean((2, 3), keepdims=True)
CASES = [
    (nn.CMulTable(), [X, Y, X], X * Y * X),
    (nn.CDivTable(), [X, Y], X / Y),
    (nn.CMaxTable(), [X, Y], np.maximum(X, Y)),
    (nn.CMinTable(), [X, Y], np.minimum(X, Y)),
    (nn.FlattenTable(), [[X, [Y]], X], [X, Y, X]),
    (nn.MM(transB=True), [X, Y], X @ Y.T),
    (nn.Index(1), [X, np.array([3, 0])], X[:, [3, 0]]),
    (nn.MixtureTable(), [X[:, :2], [X, Y]], X[:, :1] * X + X[:, 1:2] * Y),
    (nn.MixtureTable(1), [Y[0], X], X @ Y[0]),
    (nn.JoinTable(0, 1), [IMAGES, IMAGES], np.vstack([IMAGES, IMAGES])),
    (nn.Narrow(1, -3, 2), X, X[:, 1:3]),
    (nn.Reshape(-1, True), IMAGES, IMAGES.reshape(2, -1)),
    (nn.Squeeze(0), X, X),
    (nn.Squeeze(), X[:1, :1], X[0, :1]),
    (nn.PixelShuffle(2), IMAGES, shuffled(IMAGES)),
    (nn.SpatialZeroPadding(1, -2, -1, 0), X[None], np.pad(X[1:, :2], [(0, 0), (1, 0)])[None]),
    (nn.SpatialZeroPadding(-4, 2, 0, 0), X[None], np.zeros((1, 3, 2))),
    (nn.AddConstant(Y[0]), X, X + Y[0]),
    (nn.Power(3), X, X**3),
    (nn.Sequential(nn.Exp(), nn.Log()), X, X),
    (nn.Sum(0, 1, sizeAverage=True), X, X.mean(1)),
    (nn.Max(), X, X.max(0)),
    (nn.Min(-1), X, X.min(1)),
    (nn.Normalize(3, 0.5), X, X / ((abs(X) ** 3).sum(1, keepdims=True) + 0.5) ** (1 / 3)),
    (nn.Normalize(np.inf, 0.5), X[0], X[0] / (abs(X[0]).max() + 0.5)),
    (
        nn.InstanceNormalization(4, 0.5, False).evaluate(),
        IMAGES,
        CENTRED / (IMAGES.var((2, 3), keepdims=True) + 0.5) ** 0.5,
    ),
    (nn.SpatialSubtractiveNormalization(4, WINDOW), IMAGES, subtractive(IMAGES)),
    (nn.SpatialDivisiveNormalization(4, WINDOW, 1.1), IMAGES, divisive(IMAGES, 1.1)),
    (nn.SpatialContrastiveNormalization(4, WINDOW), IMAGES, divisive(subtractive(IMAGES), 0)),
    (nn.SpatialLPPooling(1, 3, 4, 3), abs(X)[None], [[[np.linalg.norm(X.ravel(), 3)]]]),
]


@pytest.mark.parametrize("case", CASES, ids=label)
def test_values(case):
    np.testing.assert_allclose(case[0](case[1]), np.array(case[2]), 1e-10, 1e-12, strict=True)


@pytest.mark.parametrize("case", formula_modules(), ids=label)
def test_backward_checks_its_call(case):
    module, x = case[0], realized(case[1], RNG)
    with pytest.raises((RuntimeError, TypeError), match=r"forward first|must be a list"):
        module.backward(x, np.ones(case[2]))
    module(x)
    with pytest.raises(ValueError, match="gradOutput"):
        module.backward(x, np.ones((11, *case[2][1:])))


@pytest.mark.parametrize(
    ("module", "x", "message"),
    [
        (nn.CSubTable(), [X, Y[0]], r"a term has shape \[4\]"),
        (nn.SelectTable(2), [X, Y], "only 2 items"),
        (nn.Narrow(1, -6), X, "only 4 slices"),
        (nn.NarrowTable(1, 2), [X, Y], "has 2 items"),
        (nn.ParallelTable(nn.Tanh()), [X, Y], "a list of 1"),
        (nn.Parallel(0, 0, nn.Tanh()), X, "3 slices, for 1 modules"),
        (nn.DepthConcat(0, nn.Tanh(), nn.Sum()), X, "differ in rank"),
        (nn.MixtureTable(), [X, [X, Y]], r"expected \[3, 2\]"),
        (nn.Euclidean(1, 2), X, r"expected \[3, 1\]"),
        (nn.Bilinear(4, 4, 2), [X, Y[:1]], "the second input has shape"),
        (nn.Index(0), [X, np.array([0.5])], "must hold integers"),
        (nn.CMul(3), X, r"does not fit \[3\]"),
        (nn.PixelShuffle(3), IMAGES, "no multiple of 9"),
        (nn.SpatialZeroPadding(-3), IMAGES, "nothing would remain"),
        (nn.InstanceNormalization(3), IMAGES, "expected 3 planes"),
        (nn.SpatialDropout(), X, "expected 3 or 4 dimensions"),
    ],
)
def test_bad_input(module, x, message):
    with pytest.raises((ValueError, TypeError, IndexError), match=message):
        module(x)


def test_a_count_of_copies_is_positive():
    with pytest.raises(ValueError, match="Replicate: sizes must be positive"):
        nn.Replicate(-1)


def test_an_image_without_rows_is_shuffled():
    module, x = nn.PixelShuffle(2), np.ones((4, 0, 3))
    assert module(x).shape == (1, 0, 6)
    assert module.backward(x, module(x)).shape == x.shape


@pytest.mark.parametrize("case", [case for case in formula_modules() if case[0].trained], ids=label)
def test_arrays_can_be_assigned_to_parameters_and_gradients(case):
    module, x, dy = case[0].double(), realized(case[1], RNG), RNG.normal(size=case[2])
    twin = pickle.loads(pickle.dumps(module))
    for name in twin.stored:
        setattr(twin, name, np.array(getattr(twin, name)))
    for each in module, twin:
        backward(each, x, dy)
    np.testing.assert_equal(*([*map(np.array, each.parameters()[1])] for each in (module, twin)))


def test_spatial_dropout_drops_whole_planes():
    thnn.default_generator.manual_seed(0)
    sums = nn.SpatialDropout()(np.ones((4, 8, 3, 3))).sum((2, 3))
    assert set(sums.ravel()) == {0, 9}


def test_ties_and_zeros_have_finite_gradients():
    assert np.array(backward(nn.CMaxTable(), [X, X], Y)).tolist() == [Y.tolist(), (0 * Y).tolist()]
    zeros = np.zeros((1, 2, 2))
    assert not backward(nn.SpatialLPPooling(1, 3, 2, 2), zeros, np.ones((1, 1, 1))).any()
    assert not nn.Normalize(2)(zeros[0].astype("float16")).any()


def backward(module, x, dy):
    module(x)
    return module.backward(x, dy)


def test_penalties_change_only_the_gradient():
    def variation(x):
        here = x[..., :-1, :-1]
        return 1.5 * ((here - x[..., 1:, :-1]) ** 2 + (here - x[..., :-1, 1:]) ** 2).sum()

    assert_gradient(variation, IMAGES, 1, backward(nn.TotalVariation(3), IMAGES, IMAGES) - IMAGES)
    np.testing.assert_allclose(backward(nn.L1Penalty(6, True), X, Y), Y + np.sign(X) / 2)
    np.testing.assert_allclose(backward(nn.GradientReversal(2), X, Y), -2 * Y)


def test_map_table_remembers_each_item():
    net, ones = nn.MapTable(nn.Dropout()), [np.ones(50), np.ones(60)]
    outputs = net(ones)
    np.testing.assert_equal(net.backward(ones, ones), outputs)


def test_a_graph_takes_indices_beside_reals():
    net = nn.gModule(rows=nn.SelectTable(0), table=nn.LookupTable(3, 4))
    net.add(nn.SelectTable(1), "x", "input").add(nn.CMulTable(), reads=["table", "x"]).double()
    gradients = backward(net, [np.arange(3), X], Y)
    np.testing.assert_allclose(gradients[1], Y * net["table"].weight.numpy())
    np.testing.assert_allclose(net["table"].gradWeight, X * Y)
    with pytest.raises(ValueError, match="no module 'later' to read"):
        net.add(nn.Tanh(), reads="later")


@pytest.mark.parametrize("kind", [nn.Sequential, nn.gModule])
def test_modules_that_are_added_after_forward_need_another(kind):
    net = kind(nn.Tanh())
    net(X)
    with pytest.raises(RuntimeError, match="needs a call of forward first"):
        net.add(nn.Identity()).add(nn.Identity()).backward(X, Y)


def test_index_adds_up_repeats():
    gradient, none = backward(nn.Index(0), [X, np.array([2, 0, 2])], Y)
    np.testing.assert_allclose(gradient, [Y[1], np.zeros(4), Y[0] + Y[2]])
    assert none is None


def test_one_criterion_serves_in_several_places():
    entropy, classes = nn.CrossEntropyCriterion(), np.array([3, 0, 1])
    squared = nn.ModuleCriterion(nn.MSECriterion(), nn.Linear(4, 4).double(), nn.Square())
    inner = nn.MultiCriterion().add(squared, 2).add(nn.AbsCriterion())
    total = nn.ParallelCriterion().add(entropy, 0.5).add(entropy).add(inner, 3)
    total, inputs, targets = pickle.loads(pickle.dumps(total)), [X, Y, X], (classes, classes, Y)
    distance = 2 * ((squared.inputModule(X) - Y**2) ** 2).mean() + abs(X - Y).mean()
    want = entropy(X, classes) / 2 + entropy(Y, classes) + 3 * distance
    assert total(inputs, targets) == pytest.approx(want)
    for i, gradient in enumerate(total.backward(inputs, targets)):
        assert_gradient(
            lambda x, i=i: total([*inputs[:i], x, *inputs[i + 1 :]], targets),
            inputs[i],
            1,
            gradient,
        )
    assert not total.criterions[2].criterions[0].inputModule.gradWeight.numpy().any()
    assert total.float().backward(inputs, targets)[0].dtype == np.float32
    with pytest.raises(TypeError, match="target must be a list of 3"):
        total(inputs, classes)
    with pytest.raises(TypeError, match="takes a criterion, not Tanh"):
        total.add(nn.Tanh())


def test_a_criterion_as_a_module():
    module = nn.CriterionTable(nn.MSECriterion())
    np.testing.assert_allclose(nn.freeze(module)([X, Y]), [((X - Y) ** 2).mean()])
    np.testing.assert_allclose(backward(module, [X, Y], np.full(1, 6.0)), [X - Y, 0 * Y])
