"""Cases that move into catalogue.py."""

from thnn import nn

VECTORS, IMAGES, SERIES = (3, 4), (2, 2, 5, 6), (2, 7, 3)
HEADS = [(2, 3, 2, 4), (2, 5, 2, 4), (2, 5, 2, 1)]


def modules():
    return [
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
    ]
