"""Cases that move into catalogue.py."""

import numpy as np

from thnn import nn

VECTORS, IMAGES, CLIPS, SERIES = (3, 4), (2, 2, 5, 6), (1, 2, 3, 4, 5), (2, 7, 3)


def of_positives(module):
    return nn.Sequential(nn.Exp(), module)


def graph():
    net = nn.gModule(first=nn.Linear(4, 4), gate=nn.Sigmoid())
    net.add(nn.CMulTable(), "gated", ["gate", "first"])
    return net.add(nn.JoinTable(1), reads=["gated", "input", "first"])


def modules():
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
