import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.layers.checks import assert_gradient, drawn, generators
from thnn import ops

sizes = st.integers(1, 5)


def maybe_weights(rng, classes):
    weights = rng.uniform(0.5, 2, classes)
    return (weights, weights) if rng.integers(2) else (None, np.ones(classes))


@drawn
@given(sizes, sizes, st.booleans(), st.integers(-2, 2), generators)
def test_class_nll(batch, classes, average, ignored, rng):
    x, target = rng.normal(size=(batch, classes)), rng.choice([*range(classes), ignored], batch)
    weights, values = maybe_weights(rng, classes)
    kept = np.flatnonzero(target != ignored)
    want_total = values[target[kept]].sum()
    want = -(values[target[kept]] * x[kept, target[kept]]).sum()

    def loss(x):
        return ops.ClassNLLCriterion_updateOutput(x, target, average, weights, ignored)

    value, total = loss(x)
    np.testing.assert_allclose(total, want_total)
    np.testing.assert_allclose(value, want / want_total if average and want_total else want)
    dx = ops.ClassNLLCriterion_updateGradInput(x, target, average, weights, total, ignored)
    assert_gradient(lambda x: loss(x)[0], x, 1, dx)


@drawn
@given(st.tuples(*[st.integers(1, 3)] * 4), st.booleans(), generators)
def test_spatial_class_nll(shape, average, rng):
    x, target = rng.normal(size=shape), rng.integers(shape[1], size=(shape[0], *shape[2:]))
    weights, values = maybe_weights(rng, shape[1])
    want = -(values[target] * np.take_along_axis(x, target[:, None], 1)[:, 0]).sum()

    def loss(x):
        return ops.SpatialClassNLLCriterion_updateOutput(x, target, average, weights)

    value, total = loss(x)
    np.testing.assert_allclose(value, want / values[target].sum() if average else want)
    dx = ops.SpatialClassNLLCriterion_updateGradInput(x, target, average, weights, total)
    assert_gradient(lambda x: loss(x)[0], x, 1, dx)


def test_class_nll_over_ten_million_floats():
    x, weights = np.full((10_000_000, 1), -0.1, "float32"), np.full(1, 0.3, "float32")
    loss, total = ops.ClassNLLCriterion_updateOutput(x, np.zeros(len(x), int), True, weights, -1)
    np.testing.assert_allclose([loss[0], total[0]], [0.1, 3e6], 1e-6)


@drawn
@given(sizes, sizes, st.booleans(), st.integers(1, 2), st.floats(0.1, 2), generators)
def test_multi_margin(batch, classes, average, p, margin, rng):
    x, target = rng.normal(size=(batch, classes)), rng.integers(classes, size=batch)
    weights, values = maybe_weights(rng, classes)
    want = sum(
        values[t] * max(0, margin - row[t] + row[c]) ** p
        for row, t in zip(x, target, strict=True)
        for c in range(classes)
        if c != t
    )
    arguments = target, average, p, weights, margin
    loss = ops.MultiMarginCriterion_updateOutput(x, *arguments)
    np.testing.assert_allclose(loss, want / (x.size if average else classes))
    dx = ops.MultiMarginCriterion_updateGradInput(x, *arguments)
    assert_gradient(lambda x: ops.MultiMarginCriterion_updateOutput(x, *arguments), x, 1, dx)


@drawn
@given(sizes, sizes, st.booleans(), generators)
def test_multi_label_margin(batch, classes, average, rng):
    x, target = rng.normal(size=(batch, classes)), rng.integers(-1, classes, (batch, classes))
    want = 0
    for row, listed in zip(x, target.tolist(), strict=True):
        labels = listed[: [*listed, -1].index(-1)]
        others = set(range(classes)) - set(labels)
        want += sum(max(0, 1 - row[t] + row[c]) for t in labels for c in others)

    def loss(x):
        return ops.MultiLabelMarginCriterion_updateOutput(x, target, average)

    np.testing.assert_allclose(loss(x), want / (x.size if average else classes))
    assert_gradient(loss, x, 1, ops.MultiLabelMarginCriterion_updateGradInput(x, target, average))


@pytest.mark.parametrize("bad", [3, -2, 2**62])
def test_a_bad_class_is_named_and_nothing_is_written(bad):
    x, dx, one = np.ones((2, 3)), np.full((2, 3), 7.0), np.ones(1)
    target, images = np.array([0, bad]), (2, 3, 1, 1)
    calls = [
        lambda: ops.ClassNLLCriterion_updateOutput(x, target, True, None, -100),
        lambda: ops.ClassNLLCriterion_updateGradInput(x, target, True, None, one, -1, gradInput=dx),
        lambda: ops.SpatialClassNLLCriterion_updateGradInput(
            x.reshape(images), target[:, None, None], True, None, one, gradInput=dx.reshape(images)
        ),
        lambda: ops.MultiMarginCriterion_updateGradInput(x, target, True, 1, None, 1, gradInput=dx),
        lambda: ops.MultiLabelMarginCriterion_updateGradInput(
            x, np.array([[0, bad, -1]] * 2), True, gradInput=dx
        ),
    ]
    for attempt in calls:
        with pytest.raises(IndexError, match=r"target holds .* at position 1"):
            attempt()
    assert (dx == 7).all()


def test_bad_shapes_and_parameters():
    x, target, one = np.ones((2, 3)), np.zeros(2, int), np.ones(1)
    with pytest.raises(ValueError, match="target has shape"):
        ops.ClassNLLCriterion_updateOutput(x, target[:1], True, None, -100)
    with pytest.raises(ValueError, match="weights has shape"):
        ops.ClassNLLCriterion_updateOutput(x, target, True, one, -100)
    with pytest.raises(ValueError, match="gradInput has shape"):
        ops.ClassNLLCriterion_updateGradInput(x, target, True, None, one, -1, gradInput=np.ones(6))
    with pytest.raises(ValueError, match="p must be 1 or 2"):
        ops.MultiMarginCriterion_updateOutput(x, target, True, 3, None, 1)
    with pytest.raises(ValueError, match="input has classes = 0"):
        ops.MultiMarginCriterion_updateOutput(x[:, :0], target, True, 1, None, 1)
