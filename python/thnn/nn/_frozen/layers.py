"""The step for each layer that has one."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from thnn._runtime import FloatTensor
from thnn.nn import _activations, _convolutions, _normalization, _pooling, _resampling
from thnn.nn._frozen import steps
from thnn.nn._frozen.convolution import Convolution
from thnn.nn._frozen.rows import Dense
from thnn.nn._kernel_caller import form_of

_IMAGES, _VECTORS = (3, 4), (1, 2)
_NORMAL_GATE, _CUBIC_GATE, _LOGISTIC_GATE = 1, 2, 3  # as blocked.h numbers them
# Longer sums are more accurate on the general path. The first is convolution/cpu/tuned.cc's limit.
_MOST_TERMS, _MOST_DEPTHWISE_TAPS = 1 << 16, 1 << 10


def behaves_as(module: Any, kind: type) -> bool:
    """Whether it is of that class, or of a subclass that computes the same."""
    deciding = "update_output", "_result", "kernel", "renames"
    return isinstance(module, kind) and all(
        getattr(type(module), name, None) == getattr(kind, name, None) and name not in vars(module)
        for name in deciding
    )


def step_of(module: Any, takes_one_array: bool) -> steps.Step | None:
    if not isinstance(module.prototype, FloatTensor | None):
        return None
    if behaves_as(module, _convolutions.SpatialFullConvolution):
        return _transposed(module) if takes_one_array else None
    for kind, make in _MAKERS.items():
        if behaves_as(module, kind):
            return make(module)
    is_built_in = type(module).__module__ == _activations.__name__
    if is_built_in and form_of(module.kernel).marks.get("independent") is True:
        return steps.Elementwise(module)
    return None


def _array(module: Any, name: str) -> Any:
    return module.stored_tensor(name).numpy()


def _bias(module: Any) -> Any:
    return None if module.bias is None else _array(module, "bias")


def _linear_map(
    weight: Any, bias: Any, *settings: Any, kind: type[Convolution] = Convolution, **more: Any
) -> Convolution | None:
    bias = np.zeros(len(weight)) if bias is None else bias.ravel()
    if len(bias) != len(weight) or not 0 < weight[:1].size <= _MOST_TERMS:
        return None
    return kind(weight, bias.astype(float), *settings, **more)


def dense_step(weight: Any, bias: Any) -> Convolution | None:
    if weight.ndim != 2:
        return None
    return _linear_map(weight[:, :, None, None], bias, _VECTORS, kind=Dense)


def _window(m: Any) -> tuple[int, ...]:
    is_dilated = isinstance(m, _convolutions.SpatialDilatedConvolution)
    return m.dH, m.dW, m.padH, m.padW, *((m.dilationH, m.dilationW) if is_dilated else (1, 1))


def _convolution(m: Any) -> Convolution | None:
    weight = _array(m, "weight")
    if weight.shape[2:] != (m.kH, m.kW):
        return None
    return _linear_map(weight, _bias(m), _IMAGES, _window(m))


def _depthwise(m: Any) -> Convolution | None:
    weight = _array(m, "weight")
    if (len(weight), *weight.shape[2:]) != (1, m.kH, m.kW) or m.kH * m.kW > _MOST_DEPTHWISE_TAPS:
        return None
    return _linear_map(weight[0, :, None], _bias(m), _IMAGES, _window(m), is_depthwise=True)


def _grouped(m: Any) -> Convolution | None:
    """Only as one of the two above."""
    weight = _array(m, "weight")
    if weight.ndim != 4 or (m.pad_l, m.pad_t) != (m.pad_r, m.pad_b):
        return None
    is_depthwise = weight.shape[:2] == (m.groups, 1) and weight[0].size <= _MOST_DEPTHWISE_TAPS
    if m.groups != 1 and not is_depthwise:
        return None
    window = m.dH, m.dW, m.pad_t, m.pad_l, m.dilationH, m.dilationW
    return _linear_map(weight, _bias(m), _IMAGES, window, is_depthwise=is_depthwise)


def _transposed(m: Any) -> Convolution | None:
    weight = _array(m, "weight")
    if m.padH or m.padW or m.adjH or m.adjW or not weight.shape[2:] == (m.kH, m.kW) == (m.dH, m.dW):
        return None
    return _linear_map(weight.swapaxes(0, 1), _bias(m), _IMAGES, spreads=True)


def _normalized(m: Any) -> Convolution | None:
    mean, variance, gain, shift = (
        np.asarray(default if getattr(m, name) is None else _array(m, name), float)
        for name, default in [("running_mean", 0), ("running_var", 1), ("weight", 1), ("bias", 0)]
    )
    with np.errstate(all="ignore"):
        factor = gain / np.sqrt(variance + m.eps)
    # Folded, the mean is rounded apart from the input, which shows if it is far from zero.
    if factor.ndim != 1 or not (np.isfinite(factor) & (mean**2 <= 1e4 * (variance + m.eps))).all():
        return None
    weight = factor[:, None, None, None]
    return Convolution(weight, shift - mean * factor, (m.input_rank,), is_depthwise=True)


def _activation(module: Any, slope: float, low: float, high: float) -> steps.Step:
    step = steps.Elementwise(module)
    if low <= high:
        with np.errstate(over="ignore"):
            step.activation = tuple(np.array([slope, low, high], np.float32).tolist())
    return step


def _gated(module: Any, gate: int) -> steps.Step:
    step = steps.Elementwise(module)
    step.gate = gate
    return step


def _threshold(m: Any) -> steps.Step:
    return _activation(m, 1, m.val if m.val == m.threshold else math.nan, math.inf)


def _clamp(m: Any) -> steps.Step:
    return _activation(m, 1, m.min_val, m.max_val)


_MAKERS: dict[type, Callable[[Any], steps.Step | None]] = {
    _convolutions.Linear: lambda m: dense_step(_array(m, "weight"), _bias(m)),
    _convolutions.SpatialConvolutionMM: _convolution,
    _convolutions.SpatialDilatedConvolution: _convolution,
    _convolutions.SpatialDepthWiseConvolution: _depthwise,
    _convolutions.SpatialGroupedConvolution: _grouped,
    _normalization.LayerNorm: steps.Pooled,
    _normalization.RMSNorm: steps.Pooled,
    _activations.GELU: lambda m: _gated(m, _CUBIC_GATE if m.approximate else _NORMAL_GATE),
    _activations.SiLU: lambda m: _gated(m, _LOGISTIC_GATE),
    _normalization.BatchNormalization: lambda m: _normalized(m) if m.input_rank < 5 else None,
    _activations.ReLU: _threshold,
    _activations.Threshold: _threshold,
    _activations.ReLU6: _clamp,
    _activations.HardTanh: _clamp,
    _activations.LeakyReLU: lambda m: _activation(m, m.negval, -math.inf, math.inf),
    _pooling.SpatialMaxPooling: steps.MaxPooling,
    _resampling.SpatialUpSamplingNearest: lambda m: (
        steps.Repetition(m) if m.scale_factor > 1 else None
    ),
}
