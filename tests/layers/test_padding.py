import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.layers.checks import drawn, generators
from tests.layers.planar import assert_linear_layer, leading_axes, refused, stale
from thnn import ops


@st.composite
def padded_axes(draw, mode):
    """An axis's matrix, and its padding before and after."""
    size = draw(st.integers(1, 4))
    most = size - 1 if mode == "reflect" else 5
    before = draw(st.integers(1 - size, most))
    after = draw(st.integers(max(1 - size - before, 1 - size), most))
    sources = np.pad(np.arange(size), most, mode)[most - before : most + size + after]
    return np.eye(size)[sources], before, after


@pytest.mark.parametrize(
    ("layer", "rank", "mode"),
    [
        ("SpatialReflectionPadding", 2, "reflect"),
        ("SpatialReplicationPadding", 2, "edge"),
        ("VolumetricReplicationPadding", 3, "edge"),
    ],
)
@drawn
@given(generators, leading_axes, st.data())
def test_padding_and_cropping(layer, rank, mode, rng, leading, data):
    axes = [data.draw(padded_axes(mode)) for _ in range(rank)]
    amounts = [amount for _, *both in reversed(axes) for amount in both]
    assert_linear_layer(
        rng,
        leading,
        [matrix for matrix, *_ in axes],
        lambda x: getattr(ops, f"{layer}_updateOutput")(x, *amounts),
        lambda x, dy: getattr(ops, f"{layer}_updateGradInput")(x, dy, *amounts),
    )


@pytest.mark.parametrize("planes", [1, 20])
def test_special_values_are_copied(planes):
    x = np.tile([-0.0, np.inf, np.nan, 5e-324], (planes, 1, 1))
    y = ops.SpatialReflectionPadding_updateOutput(x, 3, 2, 0, 0)
    assert y.tobytes() == np.pad(x, [(0, 0), (0, 0), (3, 2)], "reflect").tobytes()


@pytest.mark.parametrize(
    ("amounts", "message"),
    [
        ((4, 0, 0, 0), "pad_l must be less than W = 4"),
        ((0, 0, 0, 3), "pad_b must be less than H = 3"),
        ((-2, -2, 0, 0), "leave nothing of it; W . pad_l . pad_r"),
        ((0, 0, -(2**31), -(2**31)), "leave nothing"),
    ],
)
def test_bad_amounts(amounts, message):
    output = stale()
    with refused(message, output):
        ops.SpatialReflectionPadding_updateOutput(np.ones((1, 3, 4)), *amounts, output=output)
