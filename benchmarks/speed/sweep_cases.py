"""What the sweep runs, as expressions for each library.

`x` and `y` are [n, c, h, w], `p` is positive and `u` lies in (0, 1). `m` is a mask, `k` and `j`
hold integers, and `i` indexes axis 1. `a` is [r, s] and `b` is [s, r], with vectors `v` of s reals
and `rows` of r indices. `t` is a batch of 4 by 4 matrices, and `z` may be overwritten.
"""

from __future__ import annotations

from typing import NamedTuple


class Operation(NamedTuple):
    own: str  # `lib` is thnn or torch
    numpy: str = ""  # none, if NumPy has no such function
    torch: str = ""  # if it differs from thnn's
    is_random: bool = False


def _functions(operands: str, names: str) -> list[Operation]:
    pairs = [name.partition("=") for name in names.split()]
    return [
        Operation(f"lib.{name}({operands})", f"np.{other or name}({operands})" * (other != "-"))
        for name, _, other in pairs
    ]


def _reductions() -> list[Operation]:
    names = {"sum": "", "mean": "", "prod": "", "argmax": "", "var": "ddof=1"}
    found = [Operation(f"x.{name}()", f"x.{name}({more})") for name, more in names.items()]
    for axis in 0, 1, 3:
        found += [
            Operation(f"x.{f}({axis})", f"x.{f}({axis}, {more})") for f, more in names.items()
        ]
        found += [
            Operation(f"x.max({axis})[0]", f"(x.max({axis}), x.argmax({axis}))[0]"),
            Operation(f"x.norm(2, {axis})", f"np.linalg.norm(x, axis={axis})"),
            Operation(f"x.cumsum({axis})", f"x.cumsum({axis})"),
            Operation(f"m.any({axis})", f"m.any({axis})"),
        ]
    return [*found, Operation("x.max()", "x.max()"), Operation("x.norm()", "np.linalg.norm(x)")]


def _alike(*expressions: str) -> list[Operation]:
    return [Operation(expression, expression) for expression in expressions]


OPERATIONS = [
    *_alike("x + y", "x * 2", "x / p", "x + y[:1, :, :1, :1]", "x + y[..., :1]", "x < y", "-x"),
    *_alike("x ** 2", "x ** 3", "p ** 0.5", "p ** 1.7", "p ** y", "x // p", "x % p", "m & m"),
    *_alike("k + j", "k // j", "k // 7", "k % j", "k * j"),
    *_functions("x", "abs sign exp expm1 tanh sigmoid=- erf=- sin cos tan atan=arctan"),
    *_functions("x", "floor ceil round trunc"),
    *_functions("p", "sqrt rsqrt=- reciprocal log log1p"),
    *_functions("u", "asin=arcsin acos=arccos"),
    *_functions("x, p", "maximum atan2=arctan2 fmod"),
    *_functions("m, x, y", "where"),
    *_functions("x, -1, 1", "clamp=clip"),
    *_functions("x, y, p", "addcmul=-"),
    *_functions("x, y, 0.3", "lerp=-"),
    *_reductions(),
    Operation("x.clone()", "x.copy('K')"),
    Operation("z.copy_(x)", "(np.copyto(z, x), z)[1]"),
    Operation("x.transpose(2, 3).clone().add_(1)", "x.swapaxes(2, 3) + 1"),
    Operation("x.fill_(1)", "(x.fill(1), x)[1]"),
    Operation("x.half()", "x.astype(np.float16)"),
    Operation("x.long()", "x.astype(np.int64)"),
    Operation("x.double().float()", "x.astype(float).astype(np.float32)"),
    Operation("m.float()", "m.astype(np.float32)"),
    Operation("k.float()", "k.astype(np.float32)"),
    Operation("lib.cat([x, y], 1)", "np.concatenate([x, y], 1)"),
    Operation("lib.stack([x, y], 4)", "np.stack([x, y], 4)"),
    Operation("x.equal(x)", "np.array_equal(x, x)"),
    Operation("x.sort(3)[0]", "np.take_along_axis(x, x.argsort(3), 3)"),
    Operation("x.reshape(-1).sort(0)[0]", "x.ravel()[x.argsort(None)]"),
    Operation("a.topk(5, 1)[0]"),
    Operation("a.topk(1, 0)[0]"),
    Operation("x.gather(1, i)", "np.take_along_axis(x, i, 1)"),
    Operation("z.zero_().scatter_add_(1, i, x)"),
    Operation("a.index_select(0, rows)", "a[rows]"),
    Operation("b.index_select(1, rows)", "b[:, rows]"),
    Operation("lib.zeros_like(a).index_add_(0, rows, a)"),
    Operation("x[m]", "x[m]"),
    Operation("x.masked_fill(m, 0)", "np.where(m, 0, x)"),
    Operation("m.nonzero()", "np.argwhere(m)"),
    *_alike("a @ b", "a @ v", "v @ b", "a[:8] @ b", "a @ b[:, :3]", "t @ t"),
    Operation("x.reshape(-1).dot(y.reshape(-1))", "x.ravel() @ y.ravel()"),
    Operation("v.ger(v)", "np.outer(v, v)"),
    Operation("k[0, 0] @ k[0, 0].T", "k[0, 0] @ k[0, 0].T"),
    Operation("x.uniform_(0, 1)", "rng.random(x.shape, x.dtype)", is_random=True),
    Operation("x.normal_(0, 1)", "rng.standard_normal(x.shape, x.dtype)", is_random=True),
    Operation("x.bernoulli_(0.5)", is_random=True),
    Operation("lib.randperm(x.numel())", "rng.permutation(x.size)", is_random=True),
]


class Layer(NamedTuple):
    """Modules of thnn.nn and torch.nn, and the axes of their input. `f` is about 4 * c."""

    own: str
    torch: str
    axes: str = "nchw"


def _named_alike(*names: str) -> list[Layer]:
    return [Layer(f"{name}()", f"{name}()") for name in names]


LAYERS = [
    *_named_alike("ReLU", "ReLU6", "ELU", "Tanh", "Sigmoid", "LogSigmoid", "LeakyReLU", "PReLU"),
    Layer("SoftPlus()", "Softplus()"),
    Layer("SoftShrink(0.5)", "Softshrink(0.5)"),
    Layer("GatedLinearUnit(1)", "GLU(1)", "nfhw"),
    Layer("SoftMax()", "Softmax(1)"),
    Layer("LogSoftMax()", "LogSoftmax(1)", "rs"),
    Layer("Linear(s, r)", "Linear(s, r)", "rs"),
    Layer("Linear(s, r)", "Linear(s, r)", "ns"),
    Layer("SpatialBatchNormalization(c)", "BatchNorm2d(c)"),
    Layer("BatchNormalization(s)", "BatchNorm1d(s)", "rs"),
    Layer("SpatialCrossMapLRN(5)", "LocalResponseNorm(5)"),
    Layer("SpatialConvolution(c, c, 3, 3, 1, 1, 1)", "Conv2d(c, c, 3, 1, 1)"),
    Layer("SpatialConvolution(c, f, 1, 1)", "Conv2d(c, f, 1)"),
    Layer("SpatialConvolution(c, c, 5, 5, 2, 2, 2)", "Conv2d(c, c, 5, 2, 2)"),
    Layer("SpatialDilatedConvolution(c, c, 3, 3, 1, 1, h, h, h, h)", "Conv2d(c, c, 3, 1, h, h)"),
    Layer("SpatialDepthWiseConvolution(c, 1, 3, 3, 1, 1, 1)", "Conv2d(c, c, 3, 1, 1, groups=c)"),
    Layer("SpatialFullConvolution(c, c, 4, 4, 2, 2, 1, 1)", "ConvTranspose2d(c, c, 4, 2, 1)"),
    Layer("TemporalConvolution(f, 2 * f, 5)", "InTime(Conv1d(f, 2 * f, 5))", "nhf"),
    Layer("TemporalConvolution(s, r, 3)", "InTime(Conv1d(s, r, 3))", "nhs"),
    Layer("TemporalRowConvolution(s, 5)", "InTime(Conv1d(s, s, 5, groups=s))", "nhs"),
    Layer("TemporalMaxPooling(2)", "InTime(MaxPool1d(2))", "nhs"),
    Layer("VolumetricConvolution(c, c, 3, 3, 3, 1, 1, 1, 1)", "Conv3d(c, c, 3, 1, 1)", "ncddd"),
    Layer("VolumetricConvolution(c, c, 3, 3, 3, 2, 2, 2, 1)", "Conv3d(c, c, 3, 2, 1)", "ncddd"),
    Layer(
        "VolumetricFullConvolution(c, c, 2, 2, 2, 2, 2, 2)", "ConvTranspose3d(c, c, 2, 2)", "ncddd"
    ),
    Layer("SpatialMaxPooling(3, 3, 2, 2, 1, 1)", "MaxPool2d(3, 2, 1)"),
    Layer("SpatialAveragePooling(2, 2, 2, 2)", "AvgPool2d(2)"),
    Layer("SpatialAdaptiveAveragePooling(1, 1)", "AdaptiveAvgPool2d(1)"),
    Layer("SpatialAdaptiveMaxPooling(7, 7)", "AdaptiveMaxPool2d(7)"),
    Layer("VolumetricMaxPooling(2, 2, 2)", "MaxPool3d(2)", "nfddd"),
    Layer("VolumetricAveragePooling(2, 2, 2)", "AvgPool3d(2)", "nfddd"),
    Layer("SpatialReflectionPadding(2)", "ReflectionPad2d(2)"),
    Layer("SpatialReplicationPadding(2)", "ReplicationPad2d(2)"),
    Layer("SpatialUpSamplingNearest(2)", "UpsamplingNearest2d(None, 2)"),
    Layer("SpatialUpSamplingBilinear(2)", "UpsamplingBilinear2d(None, 2)"),
    Layer("VolumetricUpSamplingTrilinear(2)", "Upsample(None, 2, 'trilinear', True)", "ncddd"),
    Layer("Im2Col(3, 3, 1, 1, 1, 1, 1, 1)", "Unfold(3, 1, 1)"),
    Layer("SpatialGridSamplerBilinear()", "Sampler()", "nchw grid"),
    Layer("LookupTable(r, s)", "Embedding(r, s)", "keys"),
    Layer("LookupTableBag(r, s)", "Bag(r, s, mode='sum')", "keys offsets"),
    Layer("MSECriterion()", "MSELoss()", "nchw target"),
    Layer("SmoothL1Criterion()", "SmoothL1Loss()", "nchw target"),
    Layer("SoftMarginCriterion()", "SoftMarginLoss()", "nchw target"),
    Layer("CrossEntropyCriterion()", "CrossEntropyLoss()", "rs classes"),
    Layer("MultiMarginCriterion()", "MultiMarginLoss()", "rs classes"),
    Layer("SpatialClassNLLCriterion()", "NLLLoss()", "nchw classes"),
]
