"""What the GPU benchmark runs: the CPU benchmark's layers, a transformer's, tensor operations."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F

from benchmarks.speed import workloads as kinds
from benchmarks.speed.workloads import Shape, Workload, text

# Larger than any GPU's cache, even in half precision.
LARGE = (64, 128, 96, 96)
SQUARE = (8192, 8192)


def both_passes(
    group: str,
    calls: list[str],
    function: Callable[..., Any],
    inputs: dict[str, Shape],
    y: Shape,
    settings: dict[str, Any],
    detail: str = "",
    flops: int = 0,
    needs: tuple[str, ...] | None = None,
) -> Iterator[Workload]:
    """The first of `calls` beside `function` of the inputs, and the rest beside its gradient.

    `needs` names what the backward pass reads, if that is not the inputs.
    """

    def gradients(aten: Any, t: Any) -> Any:
        if not hasattr(t, "recorded"):
            t.leaves = [getattr(t, name).detach().requires_grad_() for name in inputs]
            t.recorded = function(*t.leaves)
        return torch.autograd.grad(t.recorded, t.leaves, t.gradOutput, retain_graph=True)

    def values(aten: Any, t: Any) -> Any:
        return function(*(getattr(t, name) for name in inputs))

    size, shapes = text(next(iter(inputs.values()))) + detail, inputs | {"output": y}
    first = Workload(group, size, calls[:1], values, inputs, {"output": y}, settings, flops=flops)
    yield first
    yield Workload(
        f"{group} backward",
        size,
        calls[1:],
        gradients,
        {name: shapes[name] for name in (inputs if needs is None else needs)} | {"gradOutput": y},
        {f"grad{name.title()}": shape for name, shape in inputs.items()},
        settings,
        flops=2 * flops,
        forward=first,
    )


def passes_of(layer: str) -> list[str]:
    return [f"{layer}_updateOutput", f"{layer}_updateGradInput"]


def activation(name: str, x: Shape) -> Iterator[Workload]:
    function = getattr(F, name.lower())
    return both_passes(name, passes_of(name), function, {"input": x}, x, {"approximate": False})


def criterion(group: str, name: str, operator: str, x: Shape) -> Iterator[Workload]:
    """The mean, and the gradient of the sum. In float16 the other two overflow and vanish."""

    def gradient(aten: Any, t: Any) -> Any:
        backward = getattr(aten, f"{operator}_backward").grad_input
        return backward(t.one, t.input, t.target, reduction=2, grad_input=t.gradInput)

    loss, of_mean = kinds.criterion(group, name, operator, x)
    yield loss
    yield replace(of_mean, operators=gradient, settings=of_mean.settings | {"sizeAverage": False})


def last_axis_softmax(x: Shape) -> Iterator[Workload]:
    calls, function = passes_of("SoftMaxAlong"), lambda input: input.softmax(-1)
    return both_passes(
        "softmax", calls, function, {"input": x}, x, {"dim": -1}, ", last axis", needs=("output",)
    )


def row_norm(name: str, x: Shape) -> Iterator[Workload]:
    inputs, settings = {"input": x, "weight": x[-1:]}, {"eps": 1e-5, "scale": 1.0}
    has_bias = name == "LayerNorm"
    norm = F.layer_norm if has_bias else F.rms_norm
    return both_passes(
        name,
        [f"{name}_updateOutput", f"{name}_backward"],
        lambda input, *parameters: norm(input, x[-1:], *parameters, eps=1e-5),
        inputs | ({"bias": x[-1:]} if has_bias else {}),
        x,
        settings | {"bias": None, "gradBias": None},
    )


def attention(query: Shape, keys: int, causal: bool) -> Iterator[Workload]:
    def function(*inputs: Any) -> Any:
        heads = (each.transpose(1, 2) for each in inputs)
        return F.scaled_dot_product_attention(*heads, is_causal=causal).transpose(1, 2)

    key = (query[0], keys, *query[2:])
    return both_passes(
        "attention",
        passes_of("Attention"),
        function,
        {"query": query, "key": key, "value": key},
        query,
        {"additiveMask": None, "booleanMask": None, "causal": causal, "scale": 0.0},
        f", {keys} keys" + ", causal" * causal,
        flops=4 * math.prod(query) * keys,
    )


def grouped_convolution(x: Shape, group_size: int) -> Iterator[Workload]:
    groups, weight = x[1] // group_size, (x[1], group_size, 3, 3)
    ones = ["dW", "dH", "pad_l", "pad_r", "pad_t", "pad_b", "dilationW", "dilationH", "scale"]
    return both_passes(
        "convolution grouped",
        [*passes_of("SpatialGroupedConvolution"), "SpatialGroupedConvolution_accGradParameters"],
        lambda *inputs: F.conv2d(*inputs, padding=1, groups=groups),
        {"input": x, "weight": weight, "bias": x[1:2]},
        x,
        dict.fromkeys(ones, 1) | {"groups": groups},
        f", {groups} groups",
        flops=2 * math.prod(x) * math.prod(weight[1:]),
    )


def resizing(x: Shape) -> Iterator[Workload]:
    height, width = 2 * x[2], 2 * x[3]
    return both_passes(
        "bilinear resizing",
        passes_of("SpatialResizeBilinear"),
        lambda input: F.interpolate(input, (height, width), mode="bilinear"),
        {"input": x},
        (*x[:2], height, width),
        {"outputHeight": height, "outputWidth": width, "scaleH": 0.0, "scaleW": 0.0},
        needs=(),
    )


# Each is a function that gives workloads, and its arguments.
LAYERS: list[tuple[Any, ...]] = [
    (kinds.relu, LARGE),
    (kinds.squashing, "tanh", LARGE),
    (kinds.squashing, "sigmoid", LARGE),
    (activation, "GELU", LARGE),
    (activation, "SiLU", LARGE),
    (criterion, "squared error", "MSECriterion", "mse_loss", LARGE),
    (criterion, "squared error", "MSECriterion", "mse_loss", (1024, 1024)),
    (criterion, "binary cross entropy", "BCECriterion", "binary_cross_entropy", (32, 64, 96, 96)),
    *(
        (kinds.softmax, "SoftMax", x)
        for x in [(1 << 20, 32), (65536, 1000), (2048, 32768), (8, 50000), (16, 21, 256, 256)]
    ),
    (kinds.softmax, "LogSoftMax", (4096, 10001)),
    (last_axis_softmax, (16, 12, 512, 512)),
    *((kinds.batch_norm, x) for x in [LARGE, (256, 512, 7, 7), (16384, 1024)]),
    (row_norm, "LayerNorm", (64, 1024, 768)),
    (row_norm, "RMSNorm", (16384, 4096)),
    (attention, (32, 128, 12, 64), 128, False),
    (attention, (4, 1024, 12, 64), 1024, True),
    (attention, (16, 1, 12, 64), 2048, False),
    (kinds.pooling, LARGE, 2, 2, 0),
    (kinds.pooling, (32, 64, 113, 113), 3, 2, 1),
    (kinds.upsampling, (16, 64, 64, 64), 128, 128),
    (resizing, (16, 64, 64, 64)),
    (kinds.convolution, "3x3", (32, 64, 56, 56), 64, 3, 1, 1),
    (kinds.convolution, "3x3", (64, 256, 14, 14), 256, 3, 1, 1),
    (kinds.convolution, "3x3", (64, 512, 7, 7), 512, 3, 1, 1),
    (kinds.convolution, "1x1", (32, 256, 56, 56), 64, 1, 1, 0),
    (kinds.convolution, "strided", (32, 3, 224, 224), 64, 7, 2, 3),
    (kinds.convolution, "depthwise", (32, 144, 56, 56), 144, 3, 1, 1),
    (grouped_convolution, (32, 128, 56, 56), 4),
    (kinds.linear, 4096, 4096, 4096),
    (kinds.linear, 256, 1024, 1024),
]


def cut(value: Any, largest: int) -> Any:
    """A size or a shape, with no size above `largest`. Anything else stays as it is."""
    if type(value) is tuple:
        return tuple(cut(size, largest) for size in value)
    return min(value, largest) if type(value) is int else value


def layers(largest: int) -> Iterator[Workload]:
    for kind, *arguments in LAYERS:
        yield from kind(*cut(tuple(arguments), largest))


# Each takes thnn or torch, two matrices and a vector of rows, and comes with the number of
# matrices that it must read and write.
OPERATIONS: dict[str, tuple[Callable[[Any, Any, Any, Any], Any], float]] = {
    "a + b": (lambda m, a, b, rows: m.add(a, b), 3),
    "a * 3": (lambda m, a, b, rows: m.mul(a, 3), 2),
    "a + a row": (lambda m, a, b, rows: m.add(a, b[0]), 2),
    "a + b.T": (lambda m, a, b, rows: m.add(a, b.T), 3),
    "exp": (lambda m, a, b, rows: m.exp(a), 2),
    "sum(0)": (lambda m, a, b, rows: m.sum(a, 0), 1),
    "sum(1)": (lambda m, a, b, rows: m.sum(a, 1), 1),
    "max(0)": (lambda m, a, b, rows: m.max(a, 0)[0], 1),
    "max(1)": (lambda m, a, b, rows: m.max(a, 1)[0], 1),
    "var(1)": (lambda m, a, b, rows: m.var(a, 1), 1),
    "cumsum(1)": (lambda m, a, b, rows: m.cumsum(a, 1), 2),
    "topk(1) of 512 rows": (lambda m, a, b, rows: m.topk(a[:512], 8, 1)[0], 0),
    "a @ b": (lambda m, a, b, rows: m.mm(a[:1024], b), 0),
    "cat": (lambda m, a, b, rows: m.cat([a, b], 1), 4),
    "index_select": (lambda m, a, b, rows: m.index_select(a, 0, rows), 2),
    "sort(1) of 512 rows": (lambda m, a, b, rows: m.sort(a[:512], 1)[0], 0),
}
