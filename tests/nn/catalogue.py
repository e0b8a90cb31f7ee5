"""A small instance of every module, with an input for it and the shape of its output.

A tuple stands for a real array of that shape. Sizes differ between axes, so that a swap shows.
"""

import numpy as np

from tests.layers.checks import distinct
from thnn import nn, ops

VECTORS, IMAGES, CLIPS, SERIES = (3, 4), (2, 2, 5, 6), (1, 2, 3, 4, 5), (2, 7, 3)
HEADS = [(2, 3, 2, 4), (2, 5, 2, 4), (2, 5, 2, 1)]
TABLE = [[0, 0], [1, 0], [1, 2], [0, 1]]
KEYS, SIZES = np.array([0, 3, 3, 1]), np.array([3, 1])
ENTRIES = np.array([[1, 0.5], [4, -2.0]])

SHAPE_KEEPING = """Abs ELU HardShrink HardTanh Identity LeakyReLU LogSigmoid LogSoftMax PReLU RReLU
ReLU ReLU6 Sigmoid SoftMax SoftPlus SoftShrink Square Tanh Threshold Dropout""".split()  # noqa: SIM905


class Dense(nn.Layer):
    kernel = ops.Linear_updateOutput


class Normalized(nn.Layer):
    kernel = ops.BatchNormalization_updateOutput
    eps: float = 0.5


class Response(nn.Layer):
    kernel = ops.SpatialCrossMapLRN_updateOutput


class Likelihood(nn.Criterion):
    kernel = ops.ClassNLLCriterion_updateOutput


def unpooled(pooling, unpooling):
    return nn.Sequential(pooling, nn.Tanh(), unpooling(pooling))


def of_positives(module):
    return nn.Sequential(nn.Exp(), module)


def graph():
    net = nn.gModule(first=nn.Linear(4, 4), gate=nn.Sigmoid())
    net.add(nn.CMulTable(), "gated", ["gate", "first"])
    return net.add(nn.JoinTable(1), reads=["gated", "input", "first"])


def formula_modules():
    """Those that have no kernel of their own."""
    pair, window = [VECTORS] * 2, np.arange(1.0, 16).reshape(3, 5)
    step = nn.Sequential(nn.Linear(4, 2), nn.Tanh())
    branches = nn.SpatialConvolution(2, 3, 2, 3), nn.Identity(), nn.SpatialMaxPooling(2, 2)
    return [
        (nn.JoinTable(0, 1), [VECTORS, (3, 2)], (3, 6)),
        (nn.Sequential(nn.SplitTable(0, 2), nn.NarrowTable(2, 3), nn.CMulTable()), SERIES, (2, 3)),
        (nn.SelectTable(-1), [SERIES, VECTORS], VECTORS),
        (
            nn.Sequential(
                nn.ConcatTable(nn.Identity(), nn.CSubTable()), nn.FlattenTable(), nn.JoinTable(0)
            ),
            pair,
            (9, 4),
        ),
        (nn.Sequential(nn.ParallelTable(nn.Linear(4, 4), nn.Exp()), nn.CDivTable()), pair, VECTORS),
        (nn.Sequential(nn.MapTable(step), nn.JoinTable(0)), [VECTORS, (2, 4)], (5, 2)),
        (nn.CSubTable(), [VECTORS, (12,)], VECTORS),
        (nn.Sequential(nn.SplitTable(0), nn.CMaxTable()), VECTORS, (4,)),
        (nn.Sequential(nn.SplitTable(-1), nn.CMinTable()), VECTORS, (3,)),
        (nn.MM(transB=True), [SERIES, (2, 4, 3)], (2, 7, 4)),
        (nn.MM(transA=True), [VECTORS, (3, 2)], (4, 2)),
        (nn.DepthConcat(1, *branches), IMAGES, (2, 7, 5, 6)),
        (nn.Parallel(0, 1, nn.Linear(3, 2), nn.Tanh()), SERIES, (7, 5)),
        (nn.Bottle(nn.Linear(3, 4)), SERIES, (2, 7, 4)),
        (graph(), VECTORS, (3, 12)),
        (nn.Euclidean(4, 2), VECTORS, (3, 2)),
        (nn.Euclidean(4, 2), (4,), (2,)),
        (nn.Bilinear(4, 2, 5), [VECTORS, (3, 2)], (3, 5)),
        (nn.Bilinear(4, 4, 1, bias=False), pair, (3, 1)),
        (nn.MixtureTable(), [(2, 7), SERIES], (2, 3)),
        (nn.MixtureTable(2), [(3,), SERIES], (2, 7)),
        (
            nn.Sequential(nn.ParallelTable(nn.SoftMax(), nn.SplitTable(0)), nn.MixtureTable()),
            [(7, 2), SERIES],
            (7, 3),
        ),
        (nn.Contiguous(), VECTORS, VECTORS),
        (nn.Reshape(3, 20), IMAGES, (2, 3, 20)),
        (nn.Narrow(2, 1, -2), IMAGES, (2, 2, 3, 6)),
        (nn.Select(1, -2), SERIES, (2, 3)),
        (nn.Transpose((0, 1), (1, 2)).set_num_input_dims(3), IMAGES, (2, 5, 6, 2)),
        (nn.Squeeze(), CLIPS, CLIPS[1:]),
        (nn.Unsqueeze(1, 2), SERIES, (2, 7, 1, 3)),
        (nn.Replicate(2, 0, 1), VECTORS, (3, 2, 4)),
        (nn.PixelShuffle(2), (2, 8, 2, 3), (2, 2, 4, 6)),
        (nn.Padding(0, -2, 2, 0.5, 3), SERIES, (2, 9, 3)),
        (nn.Padding(1, 2), VECTORS, (3, 6)),
        (nn.SpatialZeroPadding(1, -2, -1, 3), IMAGES, (2, 2, 7, 5)),
        (nn.MulConstant(-1.5), VECTORS, VECTORS),
        (nn.AddConstant(2), VECTORS, VECTORS),
        (nn.AddConstant([1.0, 2, 3, 4]), VECTORS, VECTORS),
        (nn.Power(3), VECTORS, VECTORS),
        (of_positives(nn.Power(0.3)), VECTORS, VECTORS),
        (of_positives(nn.Log()), VECTORS, VECTORS),
        (nn.Clamp(-0.5, 0.25), VECTORS, VECTORS),
        (nn.Mul(), VECTORS, VECTORS),
        (nn.Add(4), VECTORS, VECTORS),
        (nn.CMul(1, 2, 1, 6), IMAGES, IMAGES),
        (nn.CAdd(7, 3), SERIES, SERIES),
        (nn.Sum(0, 2, squeeze=False), SERIES, (2, 1, 3)),
        (nn.Mean(-1), SERIES, (2, 7)),
        (nn.Max(1), SERIES, (2, 3)),
        (nn.Min(), (4,), (1,)),
        (nn.SpatialSoftMax(), IMAGES, IMAGES),
        (nn.SpatialLogSoftMax(), IMAGES[1:], IMAGES[1:]),
        *((nn.Normalize(p), VECTORS, VECTORS) for p in (1, 2, 2.5, np.inf)),
        (nn.InstanceNormalization(2), IMAGES, IMAGES),
        (nn.InstanceNormalization(2, affine=False), IMAGES[1:], IMAGES[1:]),
        (nn.SpatialSubtractiveNormalization(2, window), IMAGES, IMAGES),
        (nn.SpatialDivisiveNormalization(2, [1.0, 3, 2]), IMAGES[1:], IMAGES[1:]),
        (nn.SpatialContrastiveNormalization(2), IMAGES, IMAGES),
        (nn.SpatialLPPooling(2, 2, 3, 2), IMAGES, (2, 2, 2, 2)),
        (nn.SpatialLPPooling(2, 4, 2, 2, 1, 1), IMAGES, (2, 2, 4, 5)),
        (nn.SpatialDropout(0.25), IMAGES, IMAGES),
        (nn.VolumetricDropout(0.25), CLIPS, CLIPS),
    ]


def modules():
    return [
        *formula_modules(),
        (nn.GELU(), VECTORS, VECTORS),
        (nn.SiLU(), VECTORS, VECTORS),
        (nn.SoftMaxAlong(), SERIES, SERIES),
        (nn.LogSoftMaxAlong(1), SERIES, SERIES),
        (nn.Linear(3, 2), SERIES, (2, 7, 2)),
        (nn.LayerNorm((7, 3)), SERIES, SERIES),
        (nn.RMSNorm(4), VECTORS, VECTORS),
        (nn.SpatialGroupedConvolution(2, 4, 3, 2, 2, 1, (0, 1), 0, groups=2), IMAGES, (2, 4, 4, 3)),
        (nn.SpatialResizeBilinear(scale_factor=(1.5, 0.5)), IMAGES, (2, 2, 7, 3)),
        (nn.Attention(causal=True), [*HEADS, (2, 1, 1, 5)], (2, 3, 2, 1)),
        (nn.MultiheadAttention(4, 2), (2, 3, 4), (2, 3, 4)),
        *((getattr(nn, name)(), VECTORS, VECTORS) for name in SHAPE_KEEPING),
        (nn.Sqrt(3), VECTORS, VECTORS),
        (nn.PReLU(4), VECTORS, VECTORS),
        (nn.Dropout(0.25, v1=True), VECTORS, VECTORS),
        (nn.GatedLinearUnit(), VECTORS, (3, 2)),
        (nn.BatchNormalization(4), VECTORS, VECTORS),
        (nn.SpatialBatchNormalization(2, affine=False), IMAGES, IMAGES),
        (nn.VolumetricBatchNormalization(2).evaluate(), CLIPS, CLIPS),
        (nn.SpatialCrossMapLRN(3, 0.5), IMAGES, IMAGES),
        (nn.Linear(4, 2), VECTORS, (3, 2)),
        (nn.Linear(4, 2, bias=False), (4,), (2,)),
        (nn.SpatialConvolution(2, 3, 3, 2, 2, 1, 1), IMAGES, (2, 3, 6, 3)),
        (nn.SpatialConvolutionMM(2, 3, 3, 2).no_bias(), IMAGES[1:], (3, 4, 4)),
        (nn.SpatialDilatedConvolution(2, 3, 2, 2, dilationW=3), IMAGES, (2, 3, 4, 3)),
        (nn.SpatialDepthWiseConvolution(2, 3, 3, 2), IMAGES, (2, 6, 4, 4)),
        (nn.SpatialFullConvolution(2, 3, 3, 2, 2, 1, 1, adjW=1), IMAGES, (2, 3, 6, 12)),
        (nn.SpatialFullDilatedConvolution(2, 1, 2, 2, dilationH=2), IMAGES, (2, 1, 7, 7)),
        (nn.SpatialConvolutionLocal(2, 1, 6, 5, 3, 2, 2, 1), IMAGES, (2, 1, 4, 2)),
        (nn.SpatialConvolutionMap(TABLE, 3, 2), IMAGES, (2, 3, 4, 4)),
        (nn.SpatialFullConvolutionMap(TABLE, 3, 2), IMAGES[1:], (3, 6, 8)),
        (nn.SpatialSubSampling(2, 3, 2, 2), IMAGES, (2, 2, 4, 2)),
        (nn.TemporalConvolution(3, 2, 3, 2), SERIES, (2, 3, 2)),
        (nn.TemporalRowConvolution(3, 2), SERIES, (2, 6, 3)),
        (nn.TemporalSubSampling(3, 2), SERIES[1:], (6, 3)),
        (nn.VolumetricConvolution(2, 1, 1, 3, 2, padT=1), CLIPS, (1, 1, 5, 5, 5)),
        (nn.VolumetricConvolutionMM(2, 3, 1, 3, 2), CLIPS, (1, 3, 3, 3, 3)),
        (nn.VolumetricDilatedConvolution(2, 1, 2, 2, 2, dilationW=3), CLIPS, (1, 1, 2, 3, 2)),
        (nn.VolumetricFullConvolution(2, 1, 1, 3, 2, dT=2, adjT=1), CLIPS, (1, 1, 6, 5, 7)),
        (nn.VolumetricFullDilatedConvolution(2, 1, 1, 2, 2, dilationW=2), CLIPS, (1, 1, 3, 5, 7)),
        (nn.SpatialMaxPooling(3, 2).ceil(), IMAGES, (2, 2, 3, 2)),
        (nn.SpatialDilatedMaxPooling(2, 2, 1, 1, dilationW=3), IMAGES, (2, 2, 4, 3)),
        (nn.SpatialAveragePooling(3, 2, padW=1).set_count_exclude_pad(), IMAGES, (2, 2, 4, 6)),
        (nn.TemporalMaxPooling(2), SERIES, (2, 3, 3)),
        (nn.VolumetricMaxPooling(1, 2, 3).ceil(), CLIPS, (1, 2, 3, 2, 3)),
        (nn.VolumetricDilatedMaxPooling(2, 1, 1, dilationT=2), CLIPS, (1, 2, 1, 4, 5)),
        (nn.VolumetricAveragePooling(1, 2, 3), CLIPS, (1, 2, 3, 1, 2)),
        (nn.SpatialAdaptiveMaxPooling(3, 2), IMAGES, (2, 2, 2, 3)),
        (nn.SpatialAdaptiveAveragePooling(3, 2), IMAGES, (2, 2, 2, 3)),
        (nn.FeatureLPPooling(2, 1, 2, batch_mode=True), VECTORS, (3, 3)),
        (nn.SpatialFractionalMaxPooling(2, 2, 0.5, 2), IMAGES, (2, 2, 2, 3)),
        (nn.VolumetricFractionalMaxPooling(2, 2, 1, 3, 2, 2), CLIPS[1:], (2, 2, 2, 3)),
        (unpooled(nn.SpatialMaxPooling(3, 2), nn.SpatialMaxUnpooling), IMAGES, IMAGES),
        (unpooled(nn.VolumetricMaxPooling(1, 2, 3), nn.VolumetricMaxUnpooling), CLIPS, CLIPS),
        (nn.SpatialReflectionPadding(1, 2, 0), IMAGES, (2, 2, 6, 9)),
        (nn.SpatialReplicationPadding(1), IMAGES, (2, 2, 7, 8)),
        (nn.VolumetricReplicationPadding(0, 1, 2), CLIPS, (1, 2, 3, 6, 6)),
        (nn.SpatialUpSamplingNearest(2), IMAGES, (2, 2, 10, 12)),
        (nn.VolumetricUpSamplingNearest(2), CLIPS, (1, 2, 6, 8, 10)),
        (nn.SpatialUpSamplingBilinear(2), IMAGES[1:], (2, 10, 12)),
        (nn.SpatialUpSamplingBilinear({"owidth": 7, "oheight": 8}), IMAGES, (2, 2, 8, 7)),
        (nn.VolumetricUpSamplingTrilinear((4, 5, 6)), CLIPS, (1, 2, 4, 5, 6)),
        (nn.SpatialGridSamplerBilinear(), [IMAGES, (2, 3, 4, 2)], (2, 2, 3, 4)),
        (nn.GRUFused(), [(2, 9), (2, 9), (2, 3)], (2, 3)),
        (nn.Sequential(nn.LSTMFused(), nn.CAddTable()), [(2, 12), (2, 12), (2, 3)], (2, 3)),
        (nn.LSTM(3, 2, 2, dropout=0.25, bidirectional=True, return_state=False), SERIES, (2, 7, 4)),
        (nn.GRU(3, 2, 2, False, True, return_state=False), SERIES, (2, 7, 2)),
        (nn.LookupTable(5, 3), KEYS.reshape(2, 2).astype("int32"), (2, 2, 3)),
        (nn.LookupTableBag(5, 3, mode=1), [KEYS, np.array([0, 3])], (2, 3)),
        (nn.SparseLinear(5, 3), ENTRIES, (3,)),
        (nn.SparseLinear(5, 3), [ENTRIES, ENTRIES[1:]], (2, 3)),
        (nn.IndexLinear(6, 3, keysOffset=1), [KEYS, np.linspace(-1, 2, 4), SIZES], (2, 3)),
        (nn.IndexLinear(6, 3), [[KEYS, KEYS[:2]], [np.ones(4), np.ones(2)]], (2, 3)),
        (nn.Im2Col(2, 3, 1, 1, 0, 0, 1, 2), IMAGES, (2, 12, 8)),
        (nn.Col2Im(2, 4, 1, 2, 1, 1, 0, 0, 1, 1), (3, 4, 6), (3, 2, 2, 4)),
        (Dense(4, 2), VECTORS, (3, 2)),
        (Normalized(4, 0.1), VECTORS, VECTORS),
        (Response(3, 0.5, 0.75, 1), IMAGES, IMAGES),
        (nn.View(-1, 3).set_num_input_dims(3), IMAGES, (2, 20, 3)),
        (nn.CAddTable(), [VECTORS] * 3, VECTORS),
        (nn.Concat(1, nn.Linear(4, 2), nn.Identity(), nn.Tanh()), VECTORS, (3, 10)),
        (
            nn.Sequential(nn.ConcatTable(nn.CAddTable(), nn.CAddTable()), nn.CAddTable()),
            [VECTORS] * 2,
            VECTORS,
        ),
    ]


def criteria():
    """Each with its input and its target."""
    classes, weights, chances = np.array([3, 0, 1]), [0.5, 1, 2, 3], np.full(VECTORS, 0.3)
    signs = np.where(np.eye(3, 4), 1, -1)
    return [
        (nn.AbsCriterion(), VECTORS, signs),
        (nn.MSECriterion(sizeAverage=False), VECTORS, signs),
        (nn.SmoothL1Criterion(), VECTORS, signs),
        (nn.MarginCriterion(0.5), VECTORS, signs),
        (nn.SoftMarginCriterion(), VECTORS, signs),
        (nn.DistKLDivCriterion(), VECTORS, chances),
        (nn.BCECriterion(weights), chances, signs > 0),
        (nn.L1Cost(), VECTORS, None),
        (nn.ClassNLLCriterion(weights, ignoreIndex=0), VECTORS, classes.astype("uint8")),
        (Likelihood(True, 0, weights), VECTORS, classes),
        (nn.CrossEntropyCriterion(), (4,), 2),
        (nn.SpatialClassNLLCriterion(), IMAGES, np.ones((2, 5, 6), int)),
        (nn.MultiMarginCriterion(2, weights), VECTORS, classes.tolist()),
        (nn.MultiLabelMarginCriterion(), VECTORS, np.array([[2, 0, -1, -1]] * 3)),
    ]


def realized(input, rng):
    if isinstance(input, list):
        return [realized(item, rng) for item in input]
    return distinct(rng, input) if isinstance(input, tuple) else input


def label(case):
    return type(case[0]).__name__
