"""Classes that thnn.nn lacks, or that other packages defined, as modules that compute the same."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from thnn import nn
from thnn.t7._converter import Recipe, Saved
from thnn.t7._fields import (
    counted,
    from_zero,
    held,
    inner_module,
    members,
    renamed,
    sizes_in,
    untrained,
)
from thnn.t7._modules import AuxiliaryLossTable, ByRank, OverSamples, ScaleTable
from thnn.t7._namesakes import NAMESAKES
from thnn.t7._values import Object, described


def _rescaled_rows(v: Any, g: Any, floor: float, eps: float) -> Any:
    if v.ndim != 2 or g.size != len(v):
        raise ValueError(f"v has shape {list(v.shape)}, and g {list(g.shape)}")
    return v * g.reshape(-1, 1) / np.sqrt((v * v).sum(1, keepdims=True) + eps).clip(floor)


def _normed_weight(v: Any, g: Any, shape: tuple[int, ...], axis: int) -> Any:
    return np.moveaxis(_rescaled_rows(v, g, 0, 1e-4).reshape(shape), 0, axis)


def _weight_norm(saved: Saved) -> nn.Module:
    if not isinstance(source := held(saved), Object):
        raise TypeError(f"expected a module, but found {described(source)}")
    shape, axis = sizes_in(saved, "viewOut"), from_zero(saved.fields.get("outputDim"), "outputDim")
    weight = saved.derived(_normed_weight, "v", "g", shape=tuple(shape), axis=axis)
    return saved.module(Saved(source, saved.converter).changed(weight=weight).source)


def _linear_weight_norm(saved: Saved) -> Any:
    floor = saved.field("eps", float, 1e-16)
    weight = saved.derived(_rescaled_rows, "v", "g", floor=floor, eps=0)
    return NAMESAKES["nn.Linear"](saved.changed(weight=weight))


def _upsampling(saved: Saved) -> nn.Module:
    if saved.field("mode", str) == "nearest":
        kinds = nn.SpatialUpSamplingNearest, nn.VolumetricUpSamplingNearest
        return ByRank(*(saved.build(kind) for kind in kinds))
    layers = ByRank(NAMESAKES["nn.SpatialUpSamplingBilinear"](saved))
    if "scale_factor" in saved or "odepth" in saved:
        layers.add(NAMESAKES["nn.VolumetricUpSamplingTrilinear"](saved))
    return layers


def _inception(saved: Saved) -> nn.Module:
    """The branches stand apart from their joining, so that `freeze` fuses their layers."""
    if not isinstance(inner := inner_module(saved), nn.DepthConcat):
        raise TypeError(f"expected a DepthConcat, but found {described(held(saved))}")
    joining = nn.DepthConcat(-3, *map(nn.SelectTable, range(len(inner))))
    return nn.Sequential(nn.ConcatTable(*inner), joining)


def _one_hot(saved: Saved) -> nn.Module:
    count = saved.field("outputSize", int)
    saved.converter.budget.spend(4 * count * count)
    table = saved.changed(weight=np.eye(count, dtype=np.float32))
    return untrained(table.build(nn.LookupTable, nIndex=count, nOutput=count))


def _cudnn_average_pooling(saved: Saved) -> nn.Module:
    counts = "EXCLUDE" not in saved.field("mode", str, "")  # whatever `count_include_pad` says
    kind = nn.VolumetricAveragePooling if "kT" in saved else nn.SpatialAveragePooling
    return saved.changed(count_include_pad=counts).build(kind)


def _cudnn_temporal_convolution(saved: Saved) -> nn.Module:
    """Its height is the time."""
    layer = renamed(saved, kW="kH", dW="dH").build(nn.TemporalConvolution)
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


STAND_INS: dict[str, Recipe] = {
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
    "nn.ModuleFromCriterion": NAMESAKES["nn.CriterionTable"],
    "nn.LinearNoBias": NAMESAKES["nn.Linear"],
    "nngraph.JustElement": lambda _: nn.SelectTable(0),
    "nngraph.JustTable": lambda _: nn.ConcatTable(nn.Identity()),
    **dict.fromkeys(["nn.OneHot", "OneHot"], _one_hot),
    **dict.fromkeys(["nn.LayerNormalization", "nn.Maxout"], NAMESAKES["nn.Sequential"]),
    **dict.fromkeys(
        ["nn.DataParallelTable", "nn.Decorator", "nn.DontCast", "nn.GPU"], inner_module
    ),
    **dict.fromkeys(["nn.FireModule", "nn.NaN", "nn.Profile", "nn.Serial"], inner_module),
    "inn.SpatialAveragePooling": lambda saved: saved.build(nn.SpatialAveragePooling).ceil(),
    "inn.SpatialMaxPooling": lambda saved: saved.build(nn.SpatialMaxPooling).ceil(),
    "inn.SpatialCrossResponseNormalization": NAMESAKES["nn.SpatialCrossMapLRN"],
    "inn.SpatialPyramidPooling": lambda saved: nn.Concat(-1, *members(saved)),
    "inn.SpatialSameResponseNormalization": NAMESAKES["nn.Sequential"],
    "w2nn.AuxiliaryLossTable": lambda saved: AuxiliaryLossTable(
        counted(saved, "i").field("i", int)
    ),
    "w2nn.InplaceClip01": lambda _: nn.Clamp(0, 1),
    "w2nn.LeakyReLU": NAMESAKES["nn.LeakyReLU"],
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
STAND_INS |= {f"cudnn.{name}": NAMESAKES[f"nn.{name}"] for name in _LIKE_NN.split()}
# The parts of modules that are converted whole. On their own they stay as they were saved.
_PARTS = """graph.Edge graph.Graph graph.Node nngraph.Node nn.DataParallelTable.Basic
nn.DataParallelTable.Threads"""
STAND_INS |= dict.fromkeys(_PARTS.split(), lambda saved: saved.source)
