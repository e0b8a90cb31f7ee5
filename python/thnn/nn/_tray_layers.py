"""Exports that move into _classes.py."""

from thnn.nn._activations import GELU as GELU
from thnn.nn._activations import LogSoftMaxAlong as LogSoftMaxAlong
from thnn.nn._activations import SiLU as SiLU
from thnn.nn._activations import SoftMaxAlong as SoftMaxAlong
from thnn.nn._attention import Attention as Attention
from thnn.nn._attention import MultiheadAttention as MultiheadAttention
from thnn.nn._convolutions import SpatialGroupedConvolution as SpatialGroupedConvolution
from thnn.nn._normalization import LayerNorm as LayerNorm
from thnn.nn._normalization import RMSNorm as RMSNorm
from thnn.nn._resampling import SpatialResizeBilinear as SpatialResizeBilinear
