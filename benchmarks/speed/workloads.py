"""What the kernel benchmark runs: each job as THNN calls, and as PyTorch's own operators."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

Shape = tuple[int, ...]
# Takes torch.ops.aten and a namespace of the tensors. Returns the results.
Operators = Callable[[Any, Any], Any]


@dataclass
class Workload:
    group: str
    size: str
    calls: list[str]  # THNN functions, which take their arguments by name
    operators: Operators
    reads: dict[str, Shape]
    writes: dict[str, Shape]  # the results, in the order that `operators` returns them
    settings: dict[str, Any] = field(default_factory=dict)
    others: dict[str, Shape] = field(default_factory=dict)  # passed, but not counted as traffic
    flops: int = 0
    forward: Workload | None = None  # runs once beforehand, on the same tensors
    unit_interval: tuple[str, ...] = ()  # tensors that hold probabilities or variances

    @property
    def name(self) -> str:
        return f"{self.group}, {self.size}"

    def bytes(self, item_size: int = 4) -> int:
        shapes = (self.reads | self.writes).items()
        return sum(math.prod(s) * (8 if name == "indices" else item_size) for name, s in shapes)

    def arrays(self, random: Any) -> dict[str, Any]:
        """Its tensors by name, from a library of `zeros`, `uniform` and `normal`."""
        arrays = self.forward.arrays(random) if self.forward else {"one": random.zeros(()) + 1}
        for name, shape in (self.others | self.reads | self.writes).items():
            if name in arrays:
                continue
            if name in self.writes:
                arrays[name] = random.zeros(shape, integers=name == "indices")
            elif name in self.unit_interval:
                arrays[name] = random.uniform(0.05, 0.95, shape)
            else:
                arrays[name] = random.normal(shape)
        return arrays

    def on_backend(self, backend: Any, arrays: dict[str, Any], buffer: Any) -> Callable[[], None]:
        """The job as calls of a THNN backend. `buffer()` makes an empty tensor."""
        if self.forward:
            self.forward.on_backend(backend, arrays, buffer)()
        known = {"state": backend.library_state, **self.settings, **arrays}
        calls = []
        for function in (getattr(backend, call) for call in self.calls):
            values = (
                buffer() if p.role == "buffer" else known[p.name] for p in function.parameters
            )
            calls.append(functools.partial(function, *values))

        def job() -> None:
            for call in calls:
                call()

        return job

    def on_aten(self, aten: Any, tensors: dict[str, Any]) -> Callable[[], Any]:
        """The job as PyTorch's operators."""
        if self.forward:
            self.forward.on_aten(aten, tensors)()
        return functools.partial(self.operators, aten, SimpleNamespace(**tensors))


def text(shape: Shape) -> str:
    return "x".join(map(str, shape))


def window(kernel: int, stride: int, pad: int) -> dict[str, Any]:
    return {"kW": kernel, "kH": kernel, "dW": stride, "dH": stride, "padW": pad, "padH": pad}


def convolution(
    kind: str, x: Shape, planes: int, kernel: int, stride: int, pad: int
) -> Iterator[Workload]:
    depthwise = kind == "depthwise"
    layer = "SpatialDepthWiseConvolution" if depthwise else "SpatialConvolutionMM"
    y = (x[0], planes, *((side + 2 * pad - kernel) // stride + 1 for side in x[2:]))
    filters = (planes, 1 if depthwise else x[1], kernel, kernel)
    weight, bias = ((1, planes, kernel, kernel), (1, planes)) if depthwise else (filters, (planes,))
    geometry = ([stride] * 2, [pad] * 2, [1, 1], False, [0, 0], planes if depthwise else 1)
    size = f"{text(x)} to {planes}, {kernel}x{kernel}" + f" /{stride}" * (stride > 1)
    flops = 2 * math.prod(y) * math.prod(filters[1:])
    yield Workload(
        f"convolution {kind}",
        size,
        [f"{layer}_updateOutput"],
        lambda aten, t: aten.convolution(
            t.input, t.weight.view(filters), t.bias.view(-1), *geometry
        ),
        {"input": x, "weight": weight, "bias": bias},
        {"output": y},
        window(kernel, stride, pad),
        flops=flops,
    )
    yield Workload(
        f"convolution {kind} backward",
        size,
        [f"{layer}_updateGradInput", f"{layer}_accGradParameters"],
        lambda aten, t: aten.convolution_backward(
            t.gradOutput, t.input, t.weight.view(filters), [planes], *geometry, [True] * 3
        ),
        {"input": x, "weight": weight, "gradOutput": y},
        {"gradInput": x, "gradWeight": weight, "gradBias": bias},
        window(kernel, stride, pad) | {"scale": 1.0},
        flops=2 * flops,
    )


def linear(batch: int, inputs: int, outputs: int) -> Iterator[Workload]:
    x, y, weight = (batch, inputs), (batch, outputs), (outputs, inputs)
    size, flops = f"{text(x)} to {outputs}", 2 * batch * inputs * outputs
    yield Workload(
        "linear",
        size,
        ["Linear_updateOutput"],
        lambda aten, t: aten.addmm.out(t.bias, t.input, t.weight.t(), out=t.output),
        {"input": x, "weight": weight, "bias": (outputs,)},
        {"output": y},
        flops=flops,
    )
    yield Workload(
        "linear backward",
        size,
        ["Linear_updateGradInput", "Linear_accGradParameters"],
        lambda aten, t: (
            aten.mm.out(t.gradOutput, t.weight, out=t.gradInput),
            t.gradWeight.addmm_(t.gradOutput.t(), t.input),
            aten.sum.IntList_out(t.gradOutput, [0], out=t.gradBias),
        ),
        {"input": x, "weight": weight, "bias": (outputs,), "gradOutput": y},
        {"gradInput": x, "gradWeight": weight, "gradBias": (outputs,)},
        {"scale": 1.0},
        flops=2 * flops,
    )


def layer(
    group: str,
    name: str,
    x: Shape,
    y: Shape,
    forward: Operators,
    backward: Operators,
    needs: tuple[str, ...] = (),
    settings: dict[str, Any] | None = None,
    detail: str = "",
) -> Iterator[Workload]:
    """A layer without parameters, whose backward pass reads the tensors in `needs`."""
    shapes = {"input": x, "output": y, "indices": y}
    writes = {"output": y} | ({"indices": y} if "indices" in needs else {})
    size, settings = text(x) + detail, settings or {}
    first = Workload(group, size, [f"{name}_updateOutput"], forward, {"input": x}, writes, settings)
    yield first
    yield Workload(
        f"{group} backward",
        size,
        [f"{name}_updateGradInput"],
        backward,
        {"gradOutput": y} | {need: shapes[need] for need in needs},
        {"gradInput": x},
        settings,
        forward=first,
    )


def relu(x: Shape) -> Iterator[Workload]:
    return layer(
        "ReLU",
        "Threshold",
        x,
        x,
        lambda aten, t: aten.clamp_min.out(t.input, 0, out=t.output),
        lambda aten, t: aten.threshold_backward.grad_input(
            t.gradOutput, t.input, 0, grad_input=t.gradInput
        ),
        ("input",),
        {"threshold": 0.0, "val": 0.0, "inplace": False},
    )


def squashing(name: str, x: Shape) -> Iterator[Workload]:
    return layer(
        name,
        name.title(),
        x,
        x,
        lambda aten, t: getattr(aten, name).out(t.input, out=t.output),
        lambda aten, t: getattr(aten, f"{name}_backward").grad_input(
            t.gradOutput, t.output, grad_input=t.gradInput
        ),
        ("output",),
    )


def softmax(name: str, x: Shape) -> Iterator[Workload]:
    operator = "_log_softmax" if name == "LogSoftMax" else "_softmax"
    result = "out" if name == "LogSoftMax" else "grad_input"
    return layer(
        operator[1:].replace("_", " "),
        name,
        x,
        x,
        lambda aten, t: getattr(aten, operator).out(t.input, 1, False, out=t.output),
        lambda aten, t: getattr(aten, f"{operator}_backward_data").out(
            t.gradOutput, t.output, 1, t.output.dtype, **{result: t.gradInput}
        ),
        ("output",),
    )


def pooling(x: Shape, kernel: int, stride: int, pad: int) -> Iterator[Workload]:
    y = (*x[:2], *((side + 2 * pad - kernel) // stride + 1 for side in x[2:]))
    geometry = [kernel] * 2, [stride] * 2, [pad] * 2
    settings = window(kernel, stride, pad) | {"ceil_mode": False, "count_include_pad": True}
    detail = f", {kernel}x{kernel} /{stride}"
    yield from layer(
        "max pooling",
        "SpatialMaxPooling",
        x,
        y,
        lambda aten, t: aten.max_pool2d_with_indices.out(
            t.input, *geometry, out=t.output, indices=t.indices
        ),
        lambda aten, t: aten.max_pool2d_with_indices_backward.grad_input(
            t.gradOutput, t.input, *geometry, [1, 1], False, t.indices, grad_input=t.gradInput
        ),
        ("indices",),
        settings,
        detail,
    )
    yield from layer(
        "average pooling",
        "SpatialAveragePooling",
        x,
        y,
        lambda aten, t: aten.avg_pool2d.out(t.input, *geometry, out=t.output),
        lambda aten, t: aten.avg_pool2d_backward.grad_input(
            t.gradOutput, t.input, *geometry, False, True, None, grad_input=t.gradInput
        ),
        (),
        settings,
        detail,
    )


def upsampling(x: Shape, height: int, width: int) -> Iterator[Workload]:
    sizes = dict(zip(("nbatch", "nchannels", "inputHeight", "inputWidth"), x, strict=True))
    return layer(
        "bilinear upsampling",
        "SpatialUpSamplingBilinear",
        x,
        (*x[:2], height, width),
        lambda aten, t: aten.upsample_bilinear2d.out(t.input, [height, width], True, out=t.output),
        lambda aten, t: aten.upsample_bilinear2d_backward.grad_input(
            t.gradOutput, [height, width], x, True, grad_input=t.gradInput
        ),
        (),
        sizes | {"outputHeight": height, "outputWidth": width},
        f" to {height}x{width}",
    )


def batch_norm(x: Shape) -> Iterator[Workload]:
    planes = (x[1],)
    state = ("weight", "bias", "running_mean", "running_var", "save_mean", "save_std")

    def forward(train: bool) -> Workload:
        return Workload(
            "batch norm" if train else "batch norm, evaluating",
            text(x),
            ["BatchNormalization_updateOutput"],
            lambda aten, t: aten.native_batch_norm.out(
                *(t.input, t.weight, t.bias, t.running_mean, t.running_var, train, 0.1, 1e-5),
                out=t.output,
                save_mean=t.save_mean,
                save_invstd=t.save_std,
            )[0],
            {"input": x},
            {"output": x},
            {"train": train, "momentum": 0.1, "eps": 1e-5, "scale": 1.0},
            dict.fromkeys(state, planes),
            unit_interval=("running_var",),
        )

    yield from (forward(True), forward(False))
    yield Workload(
        "batch norm backward",
        text(x),
        ["BatchNormalization_backward"],
        lambda aten, t: aten.native_batch_norm_backward(
            *(t.gradOutput, t.input, t.weight, t.running_mean, t.running_var),
            *(t.save_mean, t.save_std, True, 1e-5, [True] * 3),
        ),
        {"input": x, "gradOutput": x},
        {"gradInput": x, "gradWeight": planes, "gradBias": planes},
        forward(True).settings,
        forward=forward(True),
    )


def criterion(group: str, name: str, operator: str, x: Shape) -> Iterator[Workload]:
    def workload(
        suffix: str, call: str, operators: Operators, result: dict[str, Shape]
    ) -> Workload:
        reads, settings = {"input": x, "target": x}, {"sizeAverage": True, "weights": None}
        calls = [f"{name}_{call}"]
        return Workload(
            group + suffix,
            text(x),
            calls,
            operators,
            reads,
            result,
            settings,
            unit_interval=(*reads,),
        )

    mean = {"reduction": 1}
    yield workload(
        "",
        "updateOutput",
        lambda aten, t: getattr(aten, operator).default(t.input, t.target, **mean),
        {"output": (1,)},
    )
    yield workload(
        " backward",
        "updateGradInput",
        lambda aten, t: getattr(aten, f"{operator}_backward").grad_input(
            t.one, t.input, t.target, **mean, grad_input=t.gradInput
        ),
        {"gradInput": x},
    )


def all_workloads() -> Iterator[Workload]:
    yield from convolution("3x3", (1, 64, 56, 56), 64, 3, 1, 1)
    yield from convolution("3x3", (16, 128, 16, 16), 128, 3, 1, 1)
    yield from convolution("3x3", (1, 512, 7, 7), 512, 3, 1, 1)
    yield from convolution("3x3", (5, 37, 29, 31), 53, 3, 1, 1)
    yield from convolution("5x5", (64, 1, 28, 28), 20, 5, 1, 0)
    yield from convolution("5x5", (32, 3, 33, 31), 16, 5, 1, 2)
    yield from convolution("5x5", (64, 6, 14, 14), 16, 5, 1, 0)
    yield from convolution("1x1", (8, 256, 28, 28), 64, 1, 1, 0)
    yield from convolution("1x1", (1, 64, 56, 56), 256, 1, 1, 0)
    yield from convolution("1x1", (3, 97, 13, 15), 131, 1, 1, 0)
    yield from convolution("strided", (1, 3, 224, 224), 64, 7, 2, 3)
    yield from convolution("strided", (8, 64, 28, 28), 128, 3, 2, 1)
    yield from convolution("strided", (3, 29, 27, 33), 45, 3, 2, 1)
    yield from convolution("depthwise", (8, 64, 56, 56), 64, 3, 1, 1)
    yield from convolution("depthwise", (8, 512, 14, 14), 512, 3, 1, 1)
    yield from convolution("depthwise", (3, 75, 37, 41), 75, 5, 2, 2)
    for batch, inputs, outputs in [(8, 784, 128), (37, 501, 333), (256, 1024, 1024)]:
        yield from linear(batch, inputs, outputs)
    for x in [(97, 331), (32, 64, 32, 32)]:
        yield from relu(x)
        yield from squashing("tanh", x)
        yield from squashing("sigmoid", x)
        yield from criterion("squared error", "MSECriterion", "mse_loss", x)
        yield from criterion("binary cross entropy", "BCECriterion", "binary_cross_entropy", x)
    yield from pooling((64, 20, 24, 24), 2, 2, 0)
    yield from pooling((3, 61, 57, 55), 3, 2, 1)
    yield from upsampling((8, 32, 32, 32), 64, 64)
    yield from upsampling((1, 21, 65, 49), 225, 171)
    yield from batch_norm((32, 64, 28, 28))
    yield from batch_norm((17, 131, 7, 7))
    yield from batch_norm((256, 1024))
    for x in [(256, 1000), (1001, 10), (4, 21, 63, 65)]:
        yield from softmax("SoftMax", x)
        yield from softmax("LogSoftMax", x)


WORKLOADS = {workload.name: workload for workload in all_workloads()}
