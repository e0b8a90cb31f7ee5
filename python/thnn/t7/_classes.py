"""How each of Torch7's classes becomes a module. Most need only their fields, by name."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from thnn import nn
from thnn._runtime import from_dlpack
from thnn.t7._converter import MODULE_BYTES, Recipe, Saved
from thnn.t7._graphs import branches, graph
from thnn.t7._modules import AuxiliaryLossTable, ByRank, OverSamples, ScaleTable, TransposedLinear
from thnn.t7._values import Object, described

# Only what is listed is known, since a namesake from another package may compute something else.
RECIPES: dict[str, Recipe] = {}
_Maker = TypeVar("_Maker", bound=Callable[[Saved, Any], Any])


def _namesakes(names: str) -> Callable[[_Maker], _Maker]:
    """The function gets the object, and the class of the same name in `thnn.nn`."""

    def register(make: _Maker) -> _Maker:
        for name in names.split():
            RECIPES[f"nn.{name}"] = functools.partial(_make, make, name)
        return make

    return register


def _make(make: Callable[[Saved, Any], Any], name: str, saved: Saved) -> Any:
    return make(saved, getattr(nn, name))


def _from_zero(number: Any, name: str) -> int:
    """An axis or an index. One that counts from the end is the same in both."""
    if type(number) is not int or number == 0:
        raise ValueError(f"{name} is {described(number)}, but must count from 1")
    return number - (number > 0)


def _counted(saved: Saved, *names: str) -> Saved:
    present = [name for name in names if name in saved]
    return saved.changed(**{name: _from_zero(saved.fields[name], name) for name in present})


def _renamed(saved: Saved, **old_names: str) -> Saved:
    return saved.changed(
        **{new: saved.fields[old] for new, old in old_names.items() if old in saved}
    )


def _weight_shape(saved: Saved, rank: int = 2) -> tuple[int, ...]:
    shape: tuple[int, ...] = saved.field("weight", np.ndarray).shape
    if len(shape) != rank:
        raise ValueError(f"weight has shape {list(shape)}, expected {rank} dimensions")
    return shape


def _sizes(saved: Saved, name: str = "size") -> list[int]:
    sizes = saved.array(name)
    if sizes.dtype.kind != "i" or sizes.ndim != 1 or sizes.size > 32:
        raise ValueError(f"{name} holds {sizes.size} of {sizes.dtype}, expected a few integers")
    return list(sizes.tolist())


def _members(saved: Saved) -> list[nn.Module]:
    return list(map(saved.module, saved.field("modules", list)))


def _held(saved: Saved) -> Any:
    """Of several, the others are its copies."""
    return [*saved.field("modules", list, []), saved.fields.get("module")][0]


def _inner(saved: Saved) -> nn.Module:
    return saved.module(_held(saved))


def _fixed(layer: nn.Module) -> nn.Module:
    """Its parameters become state that is not trained."""
    gradients = dict(layer.trained).values()
    layer.stored, layer.trained = tuple(x for x in layer.stored if x not in gradients), ()
    return layer


@_namesakes(
    """Abs AbsCriterion CAddTable CDivTable CMaxTable CMinTable CMulTable CSubTable Clamp Col2Im
    Contiguous DistKLDivCriterion ELU Exp FeatureLPPooling FlattenTable GRUFused GradientReversal
    HardShrink HardTanh Identity Im2Col L1Cost L1Penalty LSTMFused Log LogSigmoid
    LogSoftMax MM MSECriterion MarginCriterion Mul MulConstant MultiLabelMarginCriterion Normalize
    PReLU PixelShuffle Power RReLU ReLU ReLU6 Sigmoid SmoothL1Criterion SoftMarginCriterion SoftMax
    SoftPlus SoftShrink SpatialAdaptiveAveragePooling SpatialAdaptiveMaxPooling
    SpatialConvolutionLocal SpatialDilatedMaxPooling SpatialGridSamplerBilinear SpatialLogSoftMax
    SpatialMaxPooling SpatialReflectionPadding SpatialReplicationPadding SpatialSoftMax
    SpatialUpSamplingNearest SpatialZeroPadding Sqrt Square Tanh
    TemporalConvolution TemporalMaxPooling TemporalRowConvolution TemporalSubSampling Threshold
    TotalVariation VolumetricAveragePooling VolumetricDilatedMaxPooling VolumetricMaxPooling
    VolumetricReplicationPadding VolumetricUpSamplingNearest"""
)
def _plain(saved: Saved, kind: Any) -> Any:
    return saved.build(kind)


@_namesakes(
    """GatedLinearUnit Index JoinTable Max Mean Min MixtureTable NarrowTable Padding Replicate
    Select SelectTable SplitTable Squeeze Sum Unsqueeze"""
)
def _with_axes(saved: Saved, kind: Any) -> Any:
    return _counted(saved, "dimension", "dim", "pos", "index", "offset").build(kind)


@_namesakes("LeakyReLU")
def _leaky_relu(saved: Saved, kind: Any) -> Any:
    """Scripts defined this class before Torch7 did, with a field and a default of their own."""
    return kind(_renamed(saved, negval="negative_scale").field("negval", float))


@_namesakes("Narrow")
def _narrow(saved: Saved, kind: Any) -> Any:
    index, length = saved.field("index", int), saved.field("length", int, 1)
    if index < 0:  # which made Torch7 start at the first slice, and leave out `length` at the end
        index, length = 1, -length - 1 if length > 0 else index - length - 2
    return _counted(saved, "dimension").build(
        kind, offset=_from_zero(index, "index"), length=length
    )


@_namesakes("View")
def _view(saved: Saved, kind: Any) -> Any:
    return kind(_sizes(saved)).set_num_input_dims(saved.field("numInputDims", int, None))


@_namesakes("Reshape")
def _reshape(saved: Saved, kind: Any) -> Any:
    return saved.build(kind, *_sizes(saved))


@_namesakes("Transpose")
def _transpose(saved: Saved, kind: Any) -> Any:
    pairs = saved.field("permutations", list)
    saved.converter.budget.spend(256 * len(pairs))
    if not all(type(pair) is list and len(pair) == 2 for pair in pairs):
        raise ValueError("permutations must be pairs")
    module = kind(*([_from_zero(axis, "an axis") for axis in pair] for pair in pairs))
    return module.set_num_input_dims(saved.field("numInputDims", int, None))


@_namesakes("AddConstant")
def _add_constant(saved: Saved, kind: Any) -> Any:
    name = "constant_scalar"
    is_array = isinstance(saved.fields.get(name), np.ndarray)
    return saved.build(kind, **{name: saved.array(name) if is_array else saved.field(name, float)})


@_namesakes("CMul CAdd")
def _broadcasting(saved: Saved, kind: Any) -> Any:
    return saved.build(kind, *saved.field(kind._parameter, np.ndarray).shape)


@_namesakes("Add")
def _add(saved: Saved, kind: Any) -> Any:
    return saved.build(kind, inputSize=saved.field("bias", np.ndarray).shape)


@_namesakes("Dropout SpatialDropout VolumetricDropout")
def _dropout(saved: Saved, kind: Any) -> Any:
    saved = _renamed(saved, stochasticInference="stochastic_inference")
    return saved.changed(v1=not saved.field("v2", bool, False)).build(kind)


@_namesakes("Linear SparseLinear")
def _linear(saved: Saved, kind: Any) -> Any:
    outputs, inputs = _weight_shape(saved)
    weight, is_known = saved.fields["weight"], saved.converter.is_known
    if kind is nn.Linear and is_known(weight.T) and not is_known(weight):
        saved, kind = saved.changed(weight=weight.T), TransposedLinear
    return saved.build(kind, inputSize=inputs, outputSize=outputs)


@_namesakes("Euclidean")
def _euclidean(saved: Saved, kind: Any) -> Any:
    inputs, outputs = _weight_shape(saved)
    return saved.build(kind, inputSize=inputs, outputSize=outputs)


@_namesakes("Bilinear")
def _bilinear(saved: Saved, kind: Any) -> Any:
    outputs, first, second = _weight_shape(saved, 3)
    has_bias = saved.field("bias", np.ndarray, None) is not None
    return saved.build(kind, inputSize1=first, inputSize2=second, outputSize=outputs, bias=has_bias)


def _rescaled_rows(v: Any, g: Any, floor: float, eps: float) -> Any:
    if v.ndim != 2 or g.size != len(v):
        raise ValueError(f"v has shape {list(v.shape)}, and g {list(g.shape)}")
    return v * g.reshape(-1, 1) / np.sqrt((v * v).sum(1, keepdims=True) + eps).clip(floor)


def _weight_norm(saved: Saved) -> nn.Module:
    if not isinstance(source := _held(saved), Object):
        raise TypeError(f"expected a module, but found {described(source)}")
    shape, axis = _sizes(saved, "viewOut"), _from_zero(saved.fields.get("outputDim"), "outputDim")
    weight = saved.derived(
        lambda v, g: np.moveaxis(_rescaled_rows(v, g, 0, 1e-4).reshape(shape), 0, axis), "v", "g"
    )
    return saved.module(Saved(source, saved.converter).changed(weight=weight).source)


def _linear_weight_norm(saved: Saved) -> Any:
    floor = saved.field("eps", float, 1e-16)
    weight = saved.derived(lambda v, g: _rescaled_rows(v, g, floor, 0), "v", "g")
    return _linear(saved.changed(weight=weight), nn.Linear)


@_namesakes("IndexLinear")
def _index_linear(saved: Saved, kind: Any) -> Any:
    offset, normalize = saved.field("offset", int, -1), saved.fields.get("normalize")
    return saved.build(kind, keysOffset=offset + 1, normalize=normalize not in (None, False, 0))


@_namesakes("LookupTable LookupTableBag")
def _lookup_table(saved: Saved, kind: Any) -> Any:
    rows, width = _weight_shape(saved)
    saved = saved.changed(paddingValue=max(saved.field("paddingValue", int, 0), 0) - 1)
    table = saved.build(kind, nIndex=rows, nOutput=width)
    return (
        table.scale_grad_by_freq() if saved.field("shouldScaleGradByFreq", bool, False) else table
    )


@_namesakes(
    """SpatialConvolution SpatialConvolutionMM SpatialDepthWiseConvolution SpatialDilatedConvolution
    SpatialFullConvolution SpatialFullDilatedConvolution VolumetricConvolution
    VolumetricConvolutionMM VolumetricDilatedConvolution VolumetricFullConvolution
    VolumetricFullDilatedConvolution"""
)
def _convolution(saved: Saved, kind: Any) -> Any:
    saved = _renamed(
        _renamed(saved, padT="pT", padW="pW", padH="pH"), padW="padding", padH="padding"
    )
    groups = saved.field("groups", int, 1)
    if groups == 1:
        return saved.build(kind)
    if issubclass(kind, nn.SpatialConvolutionMM):
        return saved.build(nn.SpatialGroupedConvolution, dilationW=1, dilationH=1)
    if kind is nn.SpatialDilatedConvolution:
        return saved.build(nn.SpatialGroupedConvolution)
    return _grouped(saved, kind, groups)


def _grouped(saved: Saved, kind: Any, groups: int) -> nn.Module:
    """A volumetric or a transposed convolution, as a layer for each group."""
    planes = {name: saved.field(name, int) for name in ("nInputPlane", "nOutputPlane")}
    if groups < 1 or any(count % groups for count in planes.values()):
        raise ValueError(f"{planes} do not divide into {groups} groups")
    saved.converter.budget.spend(3 * MODULE_BYTES * groups)
    planes = {name: count // groups for name, count in planes.items()}
    arrays = {name: saved.field(name, np.ndarray, None) for name in ("weight", "bias")}
    shares = {name: np.split(x, groups) for name, x in arrays.items() if x is not None}
    axis, width = -4 if "kT" in saved else -3, planes["nInputPlane"]
    joined = nn.Concat(axis)
    for group in range(groups):
        layer = saved.changed(**planes, **{name: x[group] for name, x in shares.items()}).build(
            kind
        )
        joined.add(nn.Sequential(nn.Narrow(axis, group * width, width), layer))
    return joined


@_namesakes("SpatialConvolutionMap SpatialFullConvolutionMap")
def _connected(saved: Saved, kind: Any) -> Any:
    with np.errstate(all="ignore"):
        return saved.build(kind, connTable=saved.array("connTable").astype(float) - 1)


@_namesakes("BatchNormalization SpatialBatchNormalization VolumetricBatchNormalization")
def _batch_normalization(saved: Saved, kind: Any) -> Any:
    if "running_std" in saved and (saved.version < 2 or "running_var" not in saved):
        eps = saved.field("eps", float, kind.eps)
        # That field held 1 / sqrt(variance + eps).
        saved = saved.changed(running_var=saved.derived(lambda x: x**-2 - eps, "running_std"))
    return _instance_normalization(saved.changed(nOutput=saved.array("running_mean").size), kind)


@_namesakes("InstanceNormalization")
def _instance_normalization(saved: Saved, kind: Any) -> Any:
    if saved.field("disabled", bool, False):  # which some scripts' versions have
        return nn.Identity()
    return saved.build(kind, affine=saved.field("weight", np.ndarray, None) is not None)


@_namesakes("SpatialCrossMapLRN")
def _response_normalization(saved: Saved, kind: Any) -> Any:
    return _renamed(saved, k="K").build(kind)


@_namesakes(
    "SpatialSubtractiveNormalization SpatialDivisiveNormalization SpatialContrastiveNormalization"
)
def _local_normalization(saved: Saved, kind: Any) -> Any:
    saved.converter.budget.spend(16 * MODULE_BYTES)
    with np.errstate(all="ignore"):
        return saved.build(kind, kernel=saved.array("kernel"))


@_namesakes("SpatialAveragePooling")
def _average_pooling(saved: Saved, kind: Any) -> Any:
    mean = saved.build(kind)
    if saved.field("divide", bool, False):
        return mean
    return nn.Sequential(mean, nn.MulConstant(mean.kW * mean.kH))  # the first version summed


@_namesakes("SpatialSubSampling")
def _subsampling(saved: Saved, kind: Any) -> Any:
    """Some early files repeat each plane's weight for every place in the window."""
    weight = saved.array("weight")
    if weight.ndim == 3 and (weight == weight[:, :1, :1]).all():
        saved = saved.changed(weight=weight[:, 0, 0])
    return saved.build(kind)


@_namesakes("SpatialLPPooling")
def _lp_pooling(saved: Saved, kind: Any) -> Any:
    """Early versions summed by a layer whose weights they never trained."""
    pooling = object.__new__(kind)
    nn.Sequential.__init__(pooling, *map(_fixed, _members(saved)))
    return pooling


@_namesakes("SpatialFractionalMaxPooling VolumetricFractionalMaxPooling")
def _fractional_pooling(saved: Saved, kind: Any) -> Any:
    pooling = _renamed(saved, **{f"out{x}": f"ratio{x}" for x in kind.axes}).build(kind)
    if not saved.field("newRandomPool", bool, True):
        pooling.fix_pooling_regions()
        if saved.field("randomSamples", np.ndarray, None) is not None:
            pooling._keep(from_dlpack(saved.array("randomSamples")))
    return pooling


@_namesakes("SpatialMaxUnpooling VolumetricMaxUnpooling")
def _unpooling(saved: Saved, kind: Any) -> Any:
    source = saved.field("pooling", Object)
    if not isinstance(pooling := saved.converter.referred(source), kind.pooling_type):
        raise TypeError(f"pooling is {described(source)}")
    return kind(pooling)


@_namesakes("SpatialUpSamplingBilinear VolumetricUpSamplingTrilinear")
def _interpolation(saved: Saved, kind: Any) -> Any:
    factor = saved.field("scale_factor", int, None)
    return kind(factor or [saved.field(f"o{axis.lower()}", int) for axis in kind.axes])


def _upsampling(saved: Saved) -> nn.Module:
    if saved.field("mode", str) == "nearest":
        kinds = nn.SpatialUpSamplingNearest, nn.VolumetricUpSamplingNearest
        return ByRank(*(saved.build(kind) for kind in kinds))
    layers = ByRank(_interpolation(saved, nn.SpatialUpSamplingBilinear))
    if "scale_factor" in saved or "odepth" in saved:
        layers.add(_interpolation(saved, nn.VolumetricUpSamplingTrilinear))
    return layers


@_namesakes("MultiCriterion ParallelCriterion")
def _weighted_sum(saved: Saved, kind: Any) -> Any:
    total, sources = saved.build(kind), saved.field("criterions", list)
    is_array = isinstance(saved.fields.get("weights"), np.ndarray)
    weights = saved.fields["weights"] if is_array else saved.field("weights", list)
    for source, weight in zip(sources, weights, strict=True):
        total.add(saved.part(source), weight)
    return total


@_namesakes("CriterionTable ModuleCriterion")
def _around_criterion(saved: Saved, kind: Any) -> Any:
    names = [name for name in ("inputModule", "targetModule") if saved.field(name, Object, None)]
    modules = {name: saved.module(saved.fields[name]) for name in names}
    return kind(saved.part(saved.fields.get("criterion")), **modules)


@_namesakes(
    """BCECriterion ClassNLLCriterion CrossEntropyCriterion MultiMarginCriterion
    SpatialClassNLLCriterion"""
)
def _weighted_criterion(saved: Saved, kind: Any) -> Any:
    if "nll" in saved:
        inner = Saved(saved.field("nll", Object), saved.converter)
        saved = inner.changed(**{x: saved.fields[x] for x in ["sizeAverage"] if x in saved})
    if (ignored := saved.field("ignoreIndex", int, -1)) >= 0:
        saved = saved.changed(ignoreIndex=ignored - 1)
    return saved.build(kind, weights=saved.field("weights", np.ndarray, None))


@_namesakes("Sequential ParallelTable")
def _container(saved: Saved, kind: Any) -> Any:
    return kind(*_members(saved))


@_namesakes("Concat DepthConcat")
def _concat(saved: Saved, kind: Any) -> Any:
    return kind(_counted(saved, "dimension").field("dimension", int), *branches(saved))


@_namesakes("Parallel")
def _parallel(saved: Saved, kind: Any) -> Any:
    axes = (_from_zero(saved.fields.get(x), x) for x in ("inputDimension", "outputDimension"))
    return kind(*axes, *_members(saved))


@_namesakes("MapTable")
def _map_table(saved: Saved, kind: Any) -> Any:
    is_shared = saved.field("shared", bool, True)
    return kind(_inner(saved)) if is_shared else nn.ParallelTable(*_members(saved))


def _inception(saved: Saved) -> nn.Module:
    """The branches stand apart from their joining, so that `freeze` fuses their layers."""
    if not isinstance(inner := _inner(saved), nn.DepthConcat):
        raise TypeError(f"expected a DepthConcat, but found {described(_held(saved))}")
    joining = nn.DepthConcat(-3, *map(nn.SelectTable, range(len(inner))))
    return nn.Sequential(nn.ConcatTable(*inner), joining)


def _one_hot(saved: Saved) -> nn.Module:
    count = saved.field("outputSize", int)
    saved.converter.budget.spend(4 * count * count)
    table = saved.changed(weight=np.eye(count, dtype=np.float32))
    return _fixed(table.build(nn.LookupTable, nIndex=count, nOutput=count))


def _cudnn_average_pooling(saved: Saved) -> nn.Module:
    counts = "EXCLUDE" not in saved.field("mode", str, "")  # whatever `count_include_pad` says
    kind = nn.VolumetricAveragePooling if "kT" in saved else nn.SpatialAveragePooling
    return saved.changed(count_include_pad=counts).build(kind)


def _cudnn_temporal_convolution(saved: Saved) -> nn.Module:
    """Its height is the time."""
    layer = _renamed(saved, kW="kH", dW="dH").build(nn.TemporalConvolution)
    pad = saved.field("padH", int, 0)
    return nn.Sequential(nn.Padding(-2, -pad), nn.Padding(-2, pad), layer) if pad else layer


def _cudnn_softmax(kind: type[nn.Module], mode: str, saved: Saved) -> nn.Module:
    return OverSamples(kind()) if saved.field("mode", str, mode).endswith("INSTANCE") else kind()


def _beside_input(*steps: nn.Module) -> nn.Module:
    return nn.ConcatTable(nn.Identity(), nn.Sequential(*steps))


def _dot_product(*before: nn.Module) -> nn.Module:
    return nn.Sequential(*before, nn.CMulTable(), nn.Sum(-1))


def _distance(saved: Saved) -> nn.Module:
    if not 0 < (p := saved.field("norm", float, 2)) < math.inf:
        raise ValueError(f"norm is {p}")
    return nn.Sequential(nn.CSubTable(), nn.Abs(), nn.Power(p), nn.Sum(-1), nn.Power(1 / p))


RECIPES |= {
    "nn.ConcatTable": lambda saved: nn.ConcatTable(*branches(saved)),
    "nn.gModule": graph,
    "nn.Bottle": lambda saved: nn.Bottle(_inner(saved), saved.field("nInputDim", int, 2)),
    "nn.Inception": _inception,
    "nn.Collapse": lambda saved: nn.View(-1).set_num_input_dims(saved.field("nInputDim", int)),
    **dict.fromkeys(["nn.Copy", "nn.PrintSize"], nn.Identity),
    "nn.CosineDistance": lambda _: _dot_product(nn.MapTable(nn.Normalize(2, 1e-12))),
    "nn.CReLU": lambda saved: nn.Sequential(
        _beside_input(nn.MulConstant(-1)),
        nn.JoinTable(0, saved.field("nInputDims", int)),
        nn.ReLU(),
    ),
    "nn.DotProduct": lambda _: _dot_product(),
    "nn.MV": lambda saved: nn.Sequential(
        nn.ParallelTable(nn.Identity(), nn.Unsqueeze(-1)),
        nn.MM(saved.field("trans", bool, False)),
        nn.Squeeze(-1),
    ),
    "nn.PairwiseDistance": _distance,
    "nn.ShaveImage": lambda saved: nn.SpatialZeroPadding(-saved.field("size", int)),
    "nn.SoftMin": lambda _: nn.Sequential(nn.MulConstant(-1), nn.SoftMax()),
    "nn.SoftSign": lambda _: nn.Sequential(
        _beside_input(nn.Abs(), nn.AddConstant(1)), nn.CDivTable()
    ),
    "nn.TanhShrink": lambda _: nn.Sequential(_beside_input(nn.Tanh()), nn.CSubTable()),
    "nn.UpSampling": _upsampling,
    "nn.WeightNorm": _weight_norm,
    "nn.LinearWeightNorm": _linear_weight_norm,
    "nn.ZeroGrad": lambda _: nn.GradientReversal(0),
    "nn.ModuleFromCriterion": RECIPES["nn.CriterionTable"],
    "nn.LinearNoBias": RECIPES["nn.Linear"],
    "nngraph.JustElement": lambda _: nn.SelectTable(0),
    "nngraph.JustTable": lambda _: nn.ConcatTable(nn.Identity()),
    **dict.fromkeys(["nn.OneHot", "OneHot"], _one_hot),
    **dict.fromkeys(["nn.LayerNormalization", "nn.Maxout"], RECIPES["nn.Sequential"]),
    **dict.fromkeys(["nn.DataParallelTable", "nn.Decorator", "nn.DontCast", "nn.GPU"], _inner),
    **dict.fromkeys(["nn.FireModule", "nn.NaN", "nn.Profile", "nn.Serial"], _inner),
    "inn.SpatialAveragePooling": lambda saved: saved.build(nn.SpatialAveragePooling).ceil(),
    "inn.SpatialMaxPooling": lambda saved: saved.build(nn.SpatialMaxPooling).ceil(),
    "inn.SpatialCrossResponseNormalization": RECIPES["nn.SpatialCrossMapLRN"],
    "inn.SpatialPyramidPooling": lambda saved: nn.Concat(-1, *_members(saved)),
    "inn.SpatialSameResponseNormalization": RECIPES["nn.Sequential"],
    "w2nn.AuxiliaryLossTable": lambda saved: AuxiliaryLossTable(
        _counted(saved, "i").field("i", int)
    ),
    "w2nn.InplaceClip01": lambda _: nn.Clamp(0, 1),
    "w2nn.LeakyReLU": RECIPES["nn.LeakyReLU"],
    "w2nn.ScaleTable": lambda _: ScaleTable(),
    "cudnn.ClippedReLU": lambda saved: nn.HardTanh(0, saved.field("ceiling", float)),
    "cudnn.SpatialAveragePooling": _cudnn_average_pooling,
    "cudnn.VolumetricAveragePooling": _cudnn_average_pooling,
    "cudnn.TemporalConvolution": _cudnn_temporal_convolution,
    **{
        f"cudnn.{prefix}{kind.__name__}": functools.partial(_cudnn_softmax, kind, mode)
        for prefix, mode in [("", "INSTANCE"), ("Spatial", "CHANNEL")]
        for kind in (nn.SoftMax, nn.LogSoftMax)
    },
}
_LIKE_NN = """BatchNormalization ReLU Sigmoid SpatialBatchNormalization SpatialConvolution
SpatialCrossMapLRN SpatialDilatedConvolution SpatialFullConvolution SpatialMaxPooling Tanh
VolumetricBatchNormalization VolumetricConvolution VolumetricDilatedConvolution
VolumetricFullConvolution VolumetricMaxPooling"""
RECIPES |= {f"cudnn.{name}": RECIPES[f"nn.{name}"] for name in _LIKE_NN.split()}
# The parts of modules that are converted whole. On their own they stay as they were saved.
_PARTS = """graph.Edge graph.Graph graph.Node nngraph.Node nn.DataParallelTable.Basic
nn.DataParallelTable.Threads"""
RECIPES |= dict.fromkeys(_PARTS.split(), lambda saved: saved.source)
