"""Modules of the layers that Torch7 lacked, with inputs that reach each of their paths.

A tuple stands for a real array of that shape.
"""

import copy

import numpy as np

from thnn import nn


def allowed(*shape):
    """A boolean mask, under which some queries see no key."""
    mask = np.random.default_rng(1).uniform(size=shape) < 0.7
    mask.reshape(-1, shape[-1])[1::5] = False
    return mask


def added(*shape):
    return np.where(allowed(*shape), np.random.default_rng(2).normal(size=shape), -np.inf)


def heads(batch, queries, keys, count, width, value_width):
    key = batch, keys, count
    return [(batch, queries, count, width), (*key, width), (*key, value_width)]


def small():
    grouped, resize = nn.SpatialGroupedConvolution, nn.SpatialResizeBilinear
    return [
        (nn.GELU(), (3, 7)),
        (nn.GELU(approximate=True), (3, 7)),
        (nn.SiLU(), (3, 7)),
        (nn.SoftMaxAlong(), (2, 1, 3, 2, 4)),
        (nn.SoftMaxAlong(0), (4, 3)),
        (nn.LogSoftMaxAlong(-2), (2, 3, 4)),
        (nn.Linear(4, 5), (2, 1, 3, 4)),
        (nn.LayerNorm(5), (5,)),
        (nn.LayerNorm((3, 4), 0.1, bias=False), (2, 2, 3, 4)),
        (nn.LayerNorm(5, affine=False), (3, 5)),
        (nn.RMSNorm(5), (2, 3, 5)),
        (nn.RMSNorm((3, 4), 0.1, bias=True), (2, 3, 4)),
        (grouped(4, 6, 3, 2, 2, 1, (0, 2), (1, 0), 1, 2, groups=2), (2, 4, 5, 6)),
        (grouped(3, 6, 2, 3, 1, 2, 1, (0, 2), 2, groups=3), (3, 5, 4)),
        (grouped(2, 3, 2, 2, padW=(0, 1)).no_bias(), (2, 2, 3, 4)),
        (grouped(2, 2, 2, 1, 9, 1, (0, 30), 0, groups=2), (1, 2, 2, 3)),
        (resize((7, 3)), (2, 2, 3, 5)),
        (resize(scale_factor=(1.7, 0.6)), (2, 4, 6)),
        (resize(scale_factor=(3, 1.1)), (1, 2, 1, 5)),
        (nn.Attention(), heads(2, 3, 4, 2, 3, 2)),
        (nn.Attention(causal=True, scale=0.7), heads(1, 5, 3, 2, 2, 3)),
        (nn.Attention(), [*heads(2, 3, 4, 2, 3, 2), allowed(2, 1, 3, 4)]),
        (nn.Attention(causal=True), [*heads(2, 3, 4, 2, 3, 2), (1, 2, 1, 4)]),
        (nn.MultiheadAttention(6, 2, causal=True), (4, 6)),
        (nn.MultiheadAttention(4, 2, bias=False), [(2, 3, 4), (2, 1, 1, 3)]),
        (nn.MultiheadAttention(4, 2, packed=False), [(2, 3, 4), (2, 5, 4), (2, 5, 4)]),
    ]


def large():
    grouped, resize = nn.SpatialGroupedConvolution, nn.SpatialResizeBilinear
    return [
        (nn.GELU(), (70, 999)),
        (nn.SoftMaxAlong(2), (2, 3, 40, 5, 70)),
        (nn.Linear(70, 90), (3, 11, 70)),
        (nn.LayerNorm(387), (3, 70, 387)),
        (nn.LayerNorm(20001), (3, 20001)),
        (nn.RMSNorm(7), (3000, 7)),
        (grouped(32, 48, 3, 3, 1, 1, (0, 2), (2, 1), groups=2), (3, 32, 19, 22)),
        (grouped(32, 32, 3, 3, 2, 2, (0, 1), groups=8), (37, 32, 14, 14)),
        (grouped(12, 18, 1, 1, groups=3), (2, 12, 40, 37)),
        (grouped(32, 20, 3, 3, 1, 1, (0, 9), (3, 0)), (2, 32, 21, 18)),
        (grouped(8, 20, 3, 5, 2, 3, (1, 4), (0, 5), 2, 1), (2, 8, 31, 28)),
        (grouped(20, 20, 3, 3, 1, 1, (3, 0), (1, 5), 2, 2, groups=20), (2, 20, 20, 33)),
        (grouped(20, 60, 5, 3, 2, 2, (1, 2), (0, 1), groups=20), (2, 20, 17, 14)),
        (resize(scale_factor=2), (2, 9, 17, 30)),
        (resize((11, 100)), (3, 5, 47, 33)),
        (nn.Attention(), [*heads(2, 150, 270, 3, 20, 9), allowed(2, 1, 1, 270)]),
        (nn.Attention(causal=True), [*heads(2, 300, 290, 2, 8, 8), added(1, 2, 300, 290)]),
        (nn.Attention(scale=0.2), [*heads(1, 130, 600, 1, 33, 17), allowed(1, 1, 130, 600)]),
        (nn.Attention(), [*heads(5, 9, 7, 4, 8, 8), added(5, 4, 9, 7)]),
        (nn.MultiheadAttention(48, 4), [(3, 20, 48), ~allowed(3, 1, 1, 20)]),
    ]


def label(case):
    return type(case[0]).__name__


def drawn(case):
    """A module in double, its inputs and its output's gradient. All are exact in 16 bits."""
    rng, module = np.random.default_rng(0), copy.deepcopy(case[0]).double()

    def values(shape):
        return rng.integers(-127, 128, shape) / 64

    for weight in map(np.asarray, module.parameters()[0]):
        weight[...] = values(weight.shape) / (4 if weight.ndim > 1 else 1)
    items = case[1] if isinstance(case[1], list) else [case[1]]
    inputs = [values(x) if isinstance(x, tuple) else x for x in items]
    inputs = [x if x.dtype == bool else np.round(x * 32) / 32 for x in inputs]
    return module, inputs, values(forward(module, inputs).shape)


def forward(module, inputs):
    return module(inputs if len(inputs) > 1 else inputs[0])


def passes(module, inputs, dy):
    """The output, and the gradients of the real inputs and of the parameters."""
    y = forward(module, inputs)
    module.zero_grad()
    dx = module.backward(inputs, dy) if len(inputs) > 1 else [module.backward(inputs[0], dy)]
    gradients = [gradient.cpu().numpy().copy() for gradient in module.parameters()[1]]
    return [np.asarray(x, float) for x in (y, *dx, *gradients) if x is not None]


def assert_all_close(found, wanted, tolerance):
    """Gradients that cancel to nothing, as a key's bias does, are judged beside the others."""
    floor = 1e-2 * max(np.abs(x).max() for x in wanted)
    for got, want in zip(found, wanted, strict=True):
        atol = tolerance * max(np.abs(want).max(), floor)
        np.testing.assert_allclose(got, want, rtol=0, atol=atol, equal_nan=False, strict=True)
