"""ResNet-18 in NumPy and double, from the arrays under their published names."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def windows(x, size, stride, padding_value=0):
    padded = np.pad(x, [(0, 0)] * 2 + [(size // 2,) * 2] * 2, constant_values=padding_value)
    return sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]


def logits(x, state):
    def unit(x, convolution, norm, stride=1):
        weight = state[f"{convolution}.weight"]
        y = np.tensordot(windows(x, weight.shape[-1], stride), weight, [(1, 4, 5), (1, 2, 3)])
        names = "running_mean", "running_var", "weight", "bias"
        mean, variance, scale, shift = (state[f"{norm}.{name}"] for name in names)
        return ((y - mean) / np.sqrt(variance + 1e-5) * scale + shift).transpose(0, 3, 1, 2)

    x = windows(unit(x.astype(float), "conv1", "bn1", 2).clip(0), 3, 2, -np.inf).max((4, 5))
    for block in (f"layer{stage}.{index}" for stage in range(1, 5) for index in range(2)):
        stride = 2 if f"{block}.downsample.0.weight" in state else 1
        inner = unit(x, f"{block}.conv1", f"{block}.bn1", stride).clip(0)
        if stride == 2:
            x = unit(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = (x + unit(inner, f"{block}.conv2", f"{block}.bn2")).clip(0)
    return x.mean((2, 3)) @ state["fc.weight"].T + state["fc.bias"]
