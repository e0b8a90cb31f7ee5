"""Pooling, resampling and embedding bags beside PyTorch."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from tests.layers.checks import drawn, generators
from tests.layers.planar import window_arguments, windows
from thnn import ops


def assert_same(got, want):
    np.testing.assert_allclose(got, want.detach().numpy(), 1e-12, 1e-12, strict=True)


def with_specials(rng, shape):
    return rng.choice([np.nan, np.inf, -np.inf, *range(12)], shape)


@drawn
@given(generators, st.tuples(*[windows(dilated=True)] * 3), st.booleans())
def test_max_pooling(rng, axes, ceil_mode):
    sizes, *geometry = zip(*axes, strict=True)
    x = with_specials(rng, (2, 9, *sizes))
    arguments = window_arguments(axes, "kernel", "stride", "pad", "dilation")
    got = ops.VolumetricDilatedMaxPooling_updateOutput(x, *arguments, ceil_mode)
    want = functional.max_pool3d(torch.tensor(x), *geometry, ceil_mode, return_indices=True)
    assert_same(got[0], want[0])
    assert_same(got[1], want[1])


@drawn
@given(generators, st.tuples(windows(), windows()), st.tuples(st.booleans(), st.booleans()))
def test_average_pooling(rng, axes, modes):
    sizes, *geometry, _ = zip(*axes, strict=True)
    x = with_specials(rng, (2, 9, *sizes))
    arguments = window_arguments(axes, "kernel", "stride", "pad")
    got = ops.SpatialAveragePooling_updateOutput(x, *arguments, *modes)
    assert_same(got, functional.avg_pool2d(torch.tensor(x), *geometry, *modes))


@drawn
@given(generators, st.tuples(*[st.integers(1, 14)] * 3))
def test_trilinear(rng, outs):
    x = rng.normal(size=(2, 2, *rng.integers(1, 9, 3)))
    want = functional.interpolate(torch.tensor(x), outs, mode="trilinear", align_corners=True)
    assert_same(ops.VolumetricUpSamplingTrilinear_updateOutput(x, *outs), want)


@drawn
@given(generators)
def test_grid_sampler(rng):
    x, grid = rng.normal(size=(2, 3, 4, 5)), rng.uniform(-1.5, 1.5, (2, 3, 4, 2))
    grid[0, 0, :2, 0] = np.nan, np.inf
    want = functional.grid_sample(torch.tensor(x), torch.tensor(grid), align_corners=True)
    assert_same(ops.SpatialGridSamplerBilinear_updateOutput(x, grid), want)


@pytest.mark.parametrize(("mode", "name"), [(0, "sum"), (1, "mean")])
@drawn
@given(generators, st.lists(st.integers(0, 4), min_size=1, max_size=5))
def test_embedding_bag(mode, name, rng, lengths):
    rows, offsets = rng.integers(0, 6, sum(lengths)), np.cumsum([0, *lengths[:-1]])
    weight, dy = rng.normal(size=(6, 3)), rng.normal(size=(len(lengths), 3))
    table = torch.tensor(weight, requires_grad=True)
    want = functional.embedding_bag(torch.tensor(rows), table, torch.tensor(offsets), mode=name)
    want.backward(torch.tensor(dy))
    y, bags, sizes = ops.LookupTableBag_updateOutput(rows, offsets, weight, mode)
    assert_same(y, want)
    dw = np.zeros_like(weight)
    ops.LookupTableBag_accGradParameters(rows, dy, dw, bags, False, mode, sizes, 1)
    assert_same(dw, table.grad)
