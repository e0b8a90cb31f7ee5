"""Neural network modules, with the names and the constructors of Torch7's."""

import typing as _typing

from thnn.nn import _derived
from thnn.nn._activations import ELU as ELU
from thnn.nn._activations import Abs as Abs
from thnn.nn._activations import GatedLinear as GatedLinear
from thnn.nn._activations import GatedLinearUnit as GatedLinearUnit
from thnn.nn._activations import HardShrink as HardShrink
from thnn.nn._activations import HardTanh as HardTanh
from thnn.nn._activations import LeakyReLU as LeakyReLU
from thnn.nn._activations import LogSigmoid as LogSigmoid
from thnn.nn._activations import LogSoftMax as LogSoftMax
from thnn.nn._activations import PReLU as PReLU
from thnn.nn._activations import ReLU as ReLU
from thnn.nn._activations import ReLU6 as ReLU6
from thnn.nn._activations import RReLU as RReLU
from thnn.nn._activations import Sigmoid as Sigmoid
from thnn.nn._activations import SoftMax as SoftMax
from thnn.nn._activations import SoftPlus as SoftPlus
from thnn.nn._activations import SoftShrink as SoftShrink
from thnn.nn._activations import Sqrt as Sqrt
from thnn.nn._activations import Square as Square
from thnn.nn._activations import Tanh as Tanh
from thnn.nn._activations import Threshold as Threshold
from thnn.nn._containers import Concat as Concat
from thnn.nn._containers import ConcatTable as ConcatTable
from thnn.nn._containers import Container as Container
from thnn.nn._containers import Sequential as Sequential
from thnn.nn._convolutions import Linear as Linear
from thnn.nn._convolutions import SpatialConvolution as SpatialConvolution
from thnn.nn._convolutions import SpatialConvolutionLocal as SpatialConvolutionLocal
from thnn.nn._convolutions import SpatialConvolutionMap as SpatialConvolutionMap
from thnn.nn._convolutions import SpatialConvolutionMM as SpatialConvolutionMM
from thnn.nn._convolutions import SpatialDepthWiseConvolution as SpatialDepthWiseConvolution
from thnn.nn._convolutions import SpatialDilatedConvolution as SpatialDilatedConvolution
from thnn.nn._convolutions import SpatialFullConvolution as SpatialFullConvolution
from thnn.nn._convolutions import SpatialFullConvolutionMap as SpatialFullConvolutionMap
from thnn.nn._convolutions import SpatialFullDilatedConvolution as SpatialFullDilatedConvolution
from thnn.nn._convolutions import SpatialSubSampling as SpatialSubSampling
from thnn.nn._convolutions import TemporalConvolution as TemporalConvolution
from thnn.nn._convolutions import TemporalRowConvolution as TemporalRowConvolution
from thnn.nn._convolutions import TemporalSubSampling as TemporalSubSampling
from thnn.nn._convolutions import VolumetricConvolution as VolumetricConvolution
from thnn.nn._convolutions import VolumetricConvolutionMM as VolumetricConvolutionMM
from thnn.nn._convolutions import VolumetricDilatedConvolution as VolumetricDilatedConvolution
from thnn.nn._convolutions import VolumetricFullConvolution as VolumetricFullConvolution
from thnn.nn._convolutions import (
    VolumetricFullDilatedConvolution as VolumetricFullDilatedConvolution,
)
from thnn.nn._criteria import AbsCriterion as AbsCriterion
from thnn.nn._criteria import BCECriterion as BCECriterion
from thnn.nn._criteria import ClassNLLCriterion as ClassNLLCriterion
from thnn.nn._criteria import Criterion as Criterion
from thnn.nn._criteria import CrossEntropyCriterion as CrossEntropyCriterion
from thnn.nn._criteria import DistKLDivCriterion as DistKLDivCriterion
from thnn.nn._criteria import L1Cost as L1Cost
from thnn.nn._criteria import MarginCriterion as MarginCriterion
from thnn.nn._criteria import MSECriterion as MSECriterion
from thnn.nn._criteria import MultiLabelMarginCriterion as MultiLabelMarginCriterion
from thnn.nn._criteria import MultiMarginCriterion as MultiMarginCriterion
from thnn.nn._criteria import SmoothL1Criterion as SmoothL1Criterion
from thnn.nn._criteria import SoftMarginCriterion as SoftMarginCriterion
from thnn.nn._criteria import SpatialClassNLLCriterion as SpatialClassNLLCriterion
from thnn.nn._frozen import Frozen as Frozen
from thnn.nn._frozen import freeze as freeze
from thnn.nn._layer import Layer as Layer
from thnn.nn._module import Module as Module
from thnn.nn._normalization import BatchNormalization as BatchNormalization
from thnn.nn._normalization import SpatialBatchNormalization as SpatialBatchNormalization
from thnn.nn._normalization import SpatialCrossMapLRN as SpatialCrossMapLRN
from thnn.nn._normalization import VolumetricBatchNormalization as VolumetricBatchNormalization
from thnn.nn._optimizers import SGD as SGD
from thnn.nn._optimizers import Adam as Adam
from thnn.nn._optimizers import Optimizer as Optimizer
from thnn.nn._plumbing import CAddTable as CAddTable
from thnn.nn._plumbing import Dropout as Dropout
from thnn.nn._plumbing import Identity as Identity
from thnn.nn._plumbing import View as View
from thnn.nn._pooling import FeatureLPPooling as FeatureLPPooling
from thnn.nn._pooling import SpatialAdaptiveAveragePooling as SpatialAdaptiveAveragePooling
from thnn.nn._pooling import SpatialAdaptiveMaxPooling as SpatialAdaptiveMaxPooling
from thnn.nn._pooling import SpatialAveragePooling as SpatialAveragePooling
from thnn.nn._pooling import SpatialDilatedMaxPooling as SpatialDilatedMaxPooling
from thnn.nn._pooling import SpatialFractionalMaxPooling as SpatialFractionalMaxPooling
from thnn.nn._pooling import SpatialMaxPooling as SpatialMaxPooling
from thnn.nn._pooling import SpatialMaxUnpooling as SpatialMaxUnpooling
from thnn.nn._pooling import TemporalMaxPooling as TemporalMaxPooling
from thnn.nn._pooling import VolumetricAveragePooling as VolumetricAveragePooling
from thnn.nn._pooling import VolumetricDilatedMaxPooling as VolumetricDilatedMaxPooling
from thnn.nn._pooling import VolumetricFractionalMaxPooling as VolumetricFractionalMaxPooling
from thnn.nn._pooling import VolumetricMaxPooling as VolumetricMaxPooling
from thnn.nn._pooling import VolumetricMaxUnpooling as VolumetricMaxUnpooling
from thnn.nn._recurrent import GRUFused as GRUFused
from thnn.nn._recurrent import LSTMFused as LSTMFused
from thnn.nn._resampling import SpatialGridSamplerBilinear as SpatialGridSamplerBilinear
from thnn.nn._resampling import SpatialReflectionPadding as SpatialReflectionPadding
from thnn.nn._resampling import SpatialReplicationPadding as SpatialReplicationPadding
from thnn.nn._resampling import SpatialUpSamplingBilinear as SpatialUpSamplingBilinear
from thnn.nn._resampling import SpatialUpSamplingNearest as SpatialUpSamplingNearest
from thnn.nn._resampling import VolumetricReplicationPadding as VolumetricReplicationPadding
from thnn.nn._resampling import VolumetricUpSamplingNearest as VolumetricUpSamplingNearest
from thnn.nn._resampling import VolumetricUpSamplingTrilinear as VolumetricUpSamplingTrilinear
from thnn.nn._sparse import IndexLinear as IndexLinear
from thnn.nn._sparse import LookupTable as LookupTable
from thnn.nn._sparse import LookupTableBag as LookupTableBag
from thnn.nn._sparse import SparseLinear as SparseLinear

if _typing.TYPE_CHECKING:  # which would accept any misspelt name if it saw `__getattr__`

    class Im2Col(Layer):
        kH: int
        kW: int
        dilationH: int
        dilationW: int
        padH: int
        padW: int
        dH: int
        dW: int

    class Col2Im(Layer):
        outputHeight: int
        outputWidth: int
        kH: int
        kW: int
        dilationH: int
        dilationW: int
        padH: int
        padW: int
        dH: int
        dW: int

else:

    def __getattr__(name):
        """Makes the module of a layer that has no class here, at its first use."""
        if name == "__all__":
            return [name for name in __dir__() if not name.startswith("_")]
        if name.startswith("_") or name not in _derived.layer_names():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, _derived.module_class(name))

    def __dir__():
        return sorted({*globals(), *_derived.layer_names()})
