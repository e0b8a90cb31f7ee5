"""Torch7's classes that thnn.nn has by the same name. Most need only their fields."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from thnn import nn
from thnn._runtime import from_dlpack
from thnn.t7._converter import MODULE_BYTES, Saved
from thnn.t7._fields import (
    counted,
    from_zero,
    inner_module,
    members,
    renamed,
    sizes_in,
    untrained,
    weight_shape,
)
from thnn.t7._graphs import branches, graph, sequence
from thnn.t7._modules import TransposedLinear
from thnn.t7._values import Object, described

NAMESAKES: dict[str, Callable[[Saved], Any]] = {}
_Maker = TypeVar("_Maker", bound=Callable[[Saved, Any], Any])


def _namesakes(names: str) -> Callable[[_Maker], _Maker]:
    """The function gets the object, and the class of the same name in `thnn.nn`."""

    def register(make: _Maker) -> _Maker:
        for name in names.split():
            NAMESAKES[f"nn.{name}"] = functools.partial(_make, make, name)
        return make

    return register


def _make(make: Callable[[Saved, Any], Any], name: str, saved: Saved) -> Any:
    return make(saved, getattr(nn, name))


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
    return counted(saved, "dimension", "dim", "pos", "index", "offset").build(kind)


@_namesakes("LeakyReLU")
def _leaky_relu(saved: Saved, kind: Any) -> Any:
    """Scripts defined this class before Torch7 did, with a field and a default of their own."""
    return kind(renamed(saved, negval="negative_scale").field("negval", float))


@_namesakes("Narrow")
def _narrow(saved: Saved, kind: Any) -> Any:
    index, length = saved.field("index", int), saved.field("length", int, 1)
    if index < 0:  # which made Torch7 start at the first slice, and leave out `length` at the end
        index, length = 1, -length - 1 if length > 0 else index - length - 2
    return counted(saved, "dimension").build(kind, offset=from_zero(index, "index"), length=length)


@_namesakes("View")
def _view(saved: Saved, kind: Any) -> Any:
    return kind(sizes_in(saved)).set_num_input_dims(saved.field("numInputDims", int, None))


@_namesakes("Reshape")
def _reshape(saved: Saved, kind: Any) -> Any:
    return saved.build(kind, *sizes_in(saved))


@_namesakes("Transpose")
def _transpose(saved: Saved, kind: Any) -> Any:
    pairs = saved.field("permutations", list)
    saved.converter.budget.spend(256 * len(pairs))
    if not all(type(pair) is list and len(pair) == 2 for pair in pairs):
        raise ValueError("permutations must be pairs")
    module = kind(*([from_zero(axis, "an axis") for axis in pair] for pair in pairs))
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
    saved = renamed(saved, stochasticInference="stochastic_inference")
    return saved.changed(v1=not saved.field("v2", bool, False)).build(kind)


@_namesakes("Linear SparseLinear")
def _linear(saved: Saved, kind: Any) -> Any:
    outputs, inputs = weight_shape(saved)
    weight, is_known = saved.fields["weight"], saved.converter.is_known
    if kind is nn.Linear and is_known(weight.T) and not is_known(weight):
        saved, kind = saved.changed(weight=weight.T), TransposedLinear
    return saved.build(kind, inputSize=inputs, outputSize=outputs)


@_namesakes("Euclidean")
def _euclidean(saved: Saved, kind: Any) -> Any:
    inputs, outputs = weight_shape(saved)
    return saved.build(kind, inputSize=inputs, outputSize=outputs)


@_namesakes("Bilinear")
def _bilinear(saved: Saved, kind: Any) -> Any:
    outputs, first, second = weight_shape(saved, 3)
    has_bias = saved.field("bias", np.ndarray, None) is not None
    return saved.build(kind, inputSize1=first, inputSize2=second, outputSize=outputs, bias=has_bias)


@_namesakes("IndexLinear")
def _index_linear(saved: Saved, kind: Any) -> Any:
    offset, normalize = saved.field("offset", int, -1), saved.fields.get("normalize")
    return saved.build(kind, keysOffset=offset + 1, normalize=normalize not in (None, False, 0))


@_namesakes("LookupTable LookupTableBag")
def _lookup_table(saved: Saved, kind: Any) -> Any:
    rows, width = weight_shape(saved)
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
    saved = renamed(renamed(saved, padT="pT", padW="pW", padH="pH"), padW="padding", padH="padding")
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


def _variance(running_std: Any, eps: float) -> Any:
    """That field held 1 / sqrt(variance + eps)."""
    return running_std**-2 - eps


@_namesakes("BatchNormalization SpatialBatchNormalization VolumetricBatchNormalization")
def _batch_normalization(saved: Saved, kind: Any) -> Any:
    if "running_std" in saved and (saved.version < 2 or "running_var" not in saved):
        eps = saved.field("eps", float, kind.eps)
        saved = saved.changed(running_var=saved.derived(_variance, "running_std", eps=eps))
    return _instance_normalization(saved.changed(nOutput=saved.array("running_mean").size), kind)


@_namesakes("InstanceNormalization")
def _instance_normalization(saved: Saved, kind: Any) -> Any:
    if saved.field("disabled", bool, False):  # which some scripts' versions have
        return nn.Identity()
    return saved.build(kind, affine=saved.field("weight", np.ndarray, None) is not None)


@_namesakes("SpatialCrossMapLRN")
def _response_normalization(saved: Saved, kind: Any) -> Any:
    return renamed(saved, k="K").build(kind)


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
    nn.Sequential.__init__(pooling, *map(untrained, members(saved)))
    return pooling


@_namesakes("SpatialFractionalMaxPooling VolumetricFractionalMaxPooling")
def _fractional_pooling(saved: Saved, kind: Any) -> Any:
    pooling = renamed(saved, **{f"out{x}": f"ratio{x}" for x in kind.axes}).build(kind)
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


@_namesakes("ParallelTable")
def _container(saved: Saved, kind: Any) -> Any:
    return kind(*members(saved))


@_namesakes("Concat DepthConcat")
def _concat(saved: Saved, kind: Any) -> Any:
    return kind(counted(saved, "dimension").field("dimension", int), *branches(saved))


@_namesakes("Parallel")
def _parallel(saved: Saved, kind: Any) -> Any:
    axes = (from_zero(saved.fields.get(x), x) for x in ("inputDimension", "outputDimension"))
    return kind(*axes, *members(saved))


@_namesakes("MapTable")
def _map_table(saved: Saved, kind: Any) -> Any:
    is_shared = saved.field("shared", bool, True)
    return kind(inner_module(saved)) if is_shared else nn.ParallelTable(*members(saved))


NAMESAKES |= {
    "nn.Sequential": sequence,
    "nn.ConcatTable": lambda saved: nn.ConcatTable(*branches(saved)),
    "nn.gModule": graph,
    "nn.Bottle": lambda saved: nn.Bottle(inner_module(saved), saved.field("nInputDim", int, 2)),
}
