"""Layers with no recorded results, and sizes that span many blocks, against the CPU in double."""

import numpy as np
import pytest

import thnn
from thnn import ops

TOLERANCES = {"float16": 5e-3, "bfloat16": 4e-2, "float32": 1e-5, "float64": 1e-12}


class Inputs:
    """The same values for either side, all exact in `narrowest`."""

    def __init__(self, dtype, on_device, narrowest="float16"):
        self.dtype, self.on_device, self.rng = dtype, on_device, np.random.default_rng(0)
        self.narrowest = narrowest

    def of(self, values, dtype=None):
        tensor = thnn.tensor(np.asarray(values), dtype or self.dtype)
        return tensor.cuda() if self.on_device else tensor

    def __call__(self, *shape, mean=0):
        return self.of(thnn.tensor(self.rng.normal(mean, 1, shape), self.narrowest).double())

    def indices(self, limit, *shape):
        return self.of(self.rng.integers(0, limit, shape), np.int64)


def softmax(new):
    for shape in [
        (300, 3),
        (5, 1500),
        (1, 70000),
        (2, 7, 6, 9),
        (1, 300, 6, 6),
        (9, 64),
        (1, 9001, 2, 2),
    ]:
        x, dy = new(*shape), new(*shape)
        y, log_y = ops.SoftMax_updateOutput(x), ops.LogSoftMax_updateOutput(x)
        yield from (y, ops.SoftMax_updateGradInput(x, dy, y))
        yield from (log_y, ops.LogSoftMax_updateGradInput(x, dy, log_y))


def batch_norm(new):
    for shape in [(500, 3), (9, 2, 48, 48), (4, 3, 5, 7), (70, 9, 3, 3), (3000, 40)]:
        channels = shape[1]
        x, weight, mean = new(*shape, mean=3), new(channels), new(channels)
        variance, dw, db = new.of([1] * channels), new(channels), new(channels)
        statistics = mean, variance
        y, *saved = ops.BatchNormalization_updateOutput(
            x, weight, None, *statistics, True, 0.5, 1e-3
        )
        dx = ops.BatchNormalization_backward(
            x, new(*shape), dw, db, weight, *statistics, *saved, True, 0.5, 1e-3
        )
        yield from (y, *saved, *statistics, dx, dw, db)


def convolution(new):
    # Samples joined, samples apart, and filters of one tap.
    for shape, geometry in [
        ((5, 3, 19, 23), (5, 3, 2, 1, 2, 1)),
        ((9, 11, 7, 7), (3, 3, 3, 3, 1, 1)),
        ((2, 9, 24, 24), (3, 3, 1, 1, 1, 1)),
        ((3, 10, 5, 6), (1, 1, 1, 1, 0, 0)),
    ]:
        filters = (10, shape[1], geometry[1], geometry[0])
        x, weight, dw, db = new(*shape), new(*filters), new(*filters), new(10)
        yield ops.SpatialConvolutionMM_updateOutput(x, weight, None, *geometry)
        y = ops.SpatialConvolutionMM_updateOutput(x, weight, new(10), *geometry)
        dy = new(*y.shape)
        ops.SpatialConvolutionMM_accGradParameters(x, dy, dw, db, *geometry, 0.5)
        yield from (y, ops.SpatialConvolutionMM_updateGradInput(x, dy, weight, *geometry), dw, db)
        yield ops.SpatialFullConvolution_updateOutput(dy, weight, new(shape[1]), *geometry, 0, 0)


def depthwise_convolution(new):
    x, weight, dw, db = new(19, 3, 9, 11), new(2, 3, 3, 3), new(2, 3, 3, 3), new(2, 3)
    geometry = (3, 3, 2, 1, 1, 1)
    y = ops.SpatialDepthWiseConvolution_updateOutput(x, weight, new(2, 3), *geometry)
    dy = new(*y.shape)
    ops.SpatialDepthWiseConvolution_accGradParameters(x, dy, dw, db, *geometry, 0.5)
    yield from (y, dw, db)
    yield ops.SpatialDepthWiseConvolution_updateGradInput(x, dy, weight, *geometry)


def resampling(new):
    x, geometry = new(3, 7, 9, 11), (3, 3, 2, 2, 1, 1, False, False)
    y = ops.SpatialAveragePooling_updateOutput(x, *geometry)
    yield from (y, ops.SpatialAveragePooling_updateGradInput(x, new(*y.shape), *geometry))
    yield ops.SpatialUpSamplingBilinear_updateOutput(x, 20, 17)
    yield ops.SpatialUpSamplingNearest_updateOutput(x, 3)


def unfolding(new):
    window = (3, 2, 1, 2, 2, 1, 2, 1)
    for shape in [(3, 4, 19, 23), (2, 19, 23)]:
        columns = ops.Im2Col_updateOutput(new(*shape), *window)
        yield from (columns, ops.Col2Im_updateGradInput(new(*shape), *window))
        yield ops.Col2Im_updateOutput(new(*columns.shape), 19, 23, *window)
        yield ops.Im2Col_updateGradInput(new(*columns.shape), 19, 23, *window)


def max_pooling(new):
    x, geometry = new(2, 5, 61, 47), (3, 3, 2, 2, 1, 1, True)
    y, indices = ops.SpatialMaxPooling_updateOutput(x, *geometry)
    yield from (y, indices)
    yield ops.SpatialMaxPooling_updateGradInput(x, new(*y.shape), indices, *geometry)


def criteria(new):
    x, classes, weights = new(20001, 3, mean=-2), new.indices(3, 20001), new.of([1, 2, 0.5])
    yield ops.MSECriterion_updateOutput(x, new(20001, 3), True)
    yield from ops.ClassNLLCriterion_updateOutput(x, classes, True, weights, ignore_index=1)


def fused_cells(new):
    y, saved = ops.GRUFused_updateOutput(new(9, 120), new(9, 120), new(120), new(120), new(9, 40))
    yield from (y, *ops.GRUFused_updateGradInput(new(9, 40), saved))
    gates, cell = new(9, 160), new(9, 40)
    y, next_cell = new.of([]), new.of([])
    ops.LSTMFused_updateOutput(
        gates, new(9, 160), new(160), new(160), cell, output=y, outputCell=next_cell
    )
    yield from (y, next_cell)
    yield from ops.LSTMFused_updateGradInput(gates, cell, next_cell, new(9, 40), new(9, 40))


def local_response(new):
    x, settings = new(2, 9, 5, 7), (4, 0.5, 0.75, 2)
    y, scale = ops.SpatialCrossMapLRN_updateOutput(x, *settings)
    yield from (y, ops.SpatialCrossMapLRN_updateGradInput(x, new(*x.shape), scale, y, *settings))


def embeddings(new):
    rows, offsets = new.indices(20, 700), new.of([0, 0, 5, 300, 700], np.int64)
    for mode in (0, 1):
        y, bags, lengths = ops.LookupTableBag_updateOutput(rows, offsets, new(20, 6), mode)
        dw = new(20, 6)
        ops.LookupTableBag_accGradParameters(rows, new(5, 6), dw, bags, mode == 1, mode, lengths, 2)
        yield from (y, bags, dw)
    dw = new(20, 6)
    ops.LookupTable_accGradParameters(rows, new(700, 6), dw, True, 3, 0.5)
    yield dw


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(
    "layer",
    [
        softmax,
        batch_norm,
        convolution,
        depthwise_convolution,
        resampling,
        unfolding,
        max_pooling,
        criteria,
        fused_cells,
        local_response,
        embeddings,
    ],
)
def test_the_device_agrees_with_the_cpu(device, layer, dtype):
    narrowest = "bfloat16" if dtype == "bfloat16" else "float16"
    on_device, on_cpu = Inputs(dtype, True, narrowest), Inputs("float64", False, narrowest)
    pairs = zip(layer(on_device), layer(on_cpu), strict=True)
    for position, (got, want) in enumerate(pairs):
        got, want = np.asarray(got.cpu()), np.asarray(want)
        assert got.shape == want.shape, position
        if want.dtype.kind == "i":
            np.testing.assert_array_equal(got, want)
        else:
            error = np.linalg.norm(got.astype(float) - want)
            assert error <= TOLERANCES[dtype] * np.linalg.norm(want), position


@pytest.mark.parametrize("kernel", [ops.SoftMax_updateOutput, ops.LogSoftMax_updateOutput])
def test_softmax_treats_infinities_and_nan_as_the_cpu_does(device, kernel):
    inf, nan = np.inf, np.nan
    x = np.float32([[-inf, 0, -inf], [-inf] * 3, [inf, 0, 1], [0, nan, 1], [1e30, 1e30, -1e30]])
    np.testing.assert_allclose(kernel(thnn.tensor(x).cuda()).cpu(), kernel(x), 1e-6)


@pytest.mark.parametrize("outlier", [0, 1e6])
def test_batch_norm_loses_nothing_to_a_large_mean(device, outlier):
    x = np.random.default_rng(0).normal(1e4, 1, (40, 2, 30, 30)).astype(np.float32)
    x[0, :, 0, 0] += outlier
    statistics = (thnn.cuda.FloatTensor(2) for _ in range(2))
    y, *_ = ops.BatchNormalization_updateOutput(
        thnn.tensor(x).cuda(), None, None, *statistics, True, 0.1, 0
    )
    centred = x - x.mean((0, 2, 3), np.float64, keepdims=True)
    expected = centred / centred.std((0, 2, 3), keepdims=True)
    np.testing.assert_allclose(y.cpu(), expected, rtol=1e-5, atol=1e-4)


def test_a_seed_gives_the_same_slopes_on_either_device(device):
    x = thnn.tensor(-np.ones(1000, np.float32))
    on_cpu, on_device = (
        ops.RReLU_updateOutput(values, 0.1, 0.4, True, generator=thnn.Generator(7))[0]
        for values in (x, x.cuda())
    )
    np.testing.assert_allclose(on_device.cpu(), on_cpu, 1e-6)
    assert np.unique(on_cpu).size > 990


def test_half_refuses_indices_that_it_cannot_hold(device):
    new = Inputs("float16", True)
    with pytest.raises(ValueError, match="cannot hold a column up to 2049"):
        ops.SparseLinear_legacyUpdateOutput(new.of([[[1, 1]]]), new(2, 2049), new(2))
