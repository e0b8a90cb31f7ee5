"""Looks for slow corners: many operations and layers, in two types and four layouts.

Each is timed beside the faster of PyTorch and NumPy, at sizes that are drawn from a seed.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import itertools
import os
import re
import statistics
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from benchmarks.speed import turns
from benchmarks.speed.sweep_cases import LAYERS, OPERATIONS, Layer, Operation

LAYOUTS = "contiguous", "transposed", "channels-last", "sliced"
# Every parameter has this value, which no difference in their layouts can change.
WEIGHT = 0.03


class Job(NamedTuple):
    case: Operation | Layer
    is_backward: bool
    dtype: str
    layout: str
    seed: int
    scale: float

    def __str__(self) -> str:
        axes = f" on {self.case.axes}" if isinstance(self.case, Layer) else ""
        return f"{self.case.own}{axes}{' backward' * self.is_backward}, {self.dtype}, {self.layout}"


class Inputs:
    """The same arrays in every process."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.rng = np.random.default_rng([job.seed, zlib.crc32(job.case.own.encode())])
        ranges = {"n": 4, "c": 24, "h": 28, "w": 28, "d": 10, "r": 256, "s": 256}
        self.sizes = {axis: int(self.rng.integers(low, 2 * low)) for axis, low in ranges.items()}
        self.sizes["f"] = 4 * self.sizes["c"]
        for axis in "nr":
            self.sizes[axis] = round(self.sizes[axis] * job.scale)

    def shape(self, axes: str) -> list[int]:
        return [self.sizes[axis] for axis in axes]

    def laid_out(self, array: Any) -> Any:
        array = array.astype(self.job.dtype) if array.dtype.kind == "f" else array
        if self.job.layout == "transposed":
            return np.asfortranarray(array)
        if self.job.layout == "channels-last" and array.ndim > 2:
            return np.moveaxis(np.moveaxis(array, 1, -1).copy(), -1, 1)
        if self.job.layout == "sliced":
            return np.concatenate([array, array], -1)[..., : array.shape[-1]]
        return array

    def reals(self, shape: Any, low: float = -3, high: float = 3) -> Any:
        return self.laid_out(self.rng.uniform(low, high, shape))

    def integers(self, shape: Any, low: int, high: int) -> Any:
        return self.laid_out(self.rng.integers(low, high, shape))

    def operand(self, name: str) -> Any:
        image, (r, s) = self.shape("nchw"), self.shape("rs")
        makers: dict[str, Callable[[], Any]] = {
            "p": lambda: self.reals(image, 0.1),
            "u": lambda: self.reals(image, 0, 1),
            "m": lambda: self.laid_out(self.rng.random(image) < 0.5),
            "k": lambda: self.integers(image, -1000, 1000),
            "j": lambda: self.integers(image, 1, 100),
            "i": lambda: self.integers(image, 0, image[1]),
            "a": lambda: self.reals((r, s)),
            "b": lambda: self.reals((s, r)),
            "v": lambda: self.reals(s),
            "t": lambda: self.reals((r * 20, 4, 4)),
            "rows": lambda: self.rng.integers(0, r, r),
            "z": lambda: np.zeros(image, self.job.dtype),
        }
        return makers.get(name, lambda: self.reals(image))()

    def of_layer(self, axes: str) -> list[Any]:
        first, _, second = axes.partition(" ")
        keys = self.shape("r")[0] * 8
        if first == "keys":
            return [self.rng.integers(0, self.sizes["r"], keys), np.arange(0, keys, 8)][
                : 1 + bool(second)
            ]
        shape = self.shape(first)
        more: dict[str, Callable[[], Any]] = {
            "grid": lambda: self.reals([*self.shape("nhw"), 2], -1, 1),
            "target": lambda: self.reals(shape, -1, 1),
            "classes": lambda: self.integers([shape[0], *shape[2:]], 0, shape[1]),
        }
        return [self.reals(shape), *([more[second]()] if second else [])]


def prepare_operation(library: str, job: Job) -> turns.Prepared:
    assert isinstance(job.case, Operation)
    inputs, module = Inputs(job), __import__(library)
    wrap = np.asarray if library == "numpy" else module.from_dlpack
    names = sorted(set(re.findall(r"(?<![\w.])(?:[abijkmptuvxyz]|rows)\b", job.case.own)))
    scope = {name: wrap(inputs.operand(name)) for name in names}
    text = {"thnn": job.case.own, "torch": job.case.torch or job.case.own, "numpy": job.case.numpy}
    run = eval(f"lambda: {text[library]}", scope | {"lib": module, "np": np, "rng": inputs.rng})
    np.seterr(all="ignore")
    result = np.asarray(run())
    return run, [result.shape if job.case.is_random or "prod" in job.case.own else result]


def prepare_thnn_layer(job: Job) -> turns.Prepared:
    import thnn
    from thnn import nn

    assert isinstance(job.case, Layer)
    inputs = Inputs(job)
    layer = eval(f"nn.{job.case.own}", inputs.sizes | {"nn": nn})
    layer = layer.double() if job.dtype == "float64" else layer.float()
    tensors = list(map(thnn.from_dlpack, inputs.of_layer(job.case.axes)))
    if isinstance(layer, nn.Criterion):
        run = functools.partial(layer.backward if job.is_backward else layer.forward, *tensors)
        layer.forward(*tensors)
        return run, [run()]
    for weight in layer.parameters()[0]:
        weight.fill_(WEIGHT)
    x = tensors if len(tensors) > 1 else tensors[0]
    y = layer.update_output(x)
    if not job.is_backward:
        return lambda: layer.update_output(x), [y]
    incoming = thnn.from_dlpack(inputs.reals(y.shape))
    found = layer.update_gradients(x, incoming, 1, True)
    found = layer.gradWeight if found is None else found[0] if isinstance(found, list) else found
    return lambda: layer.update_gradients(x, incoming, 1, True), [found]


def prepare_torch_layer(job: Job) -> turns.Prepared:
    import torch
    from torch import nn

    class InTime(nn.Sequential):  # type: ignore[misc]
        def forward(self, x: Any) -> Any:
            return self[0](x.transpose(1, 2)).transpose(1, 2)

    class Sampler(nn.Module):  # type: ignore[misc]
        def forward(self, x: Any, grid: Any) -> Any:
            return nn.functional.grid_sample(x, grid, align_corners=True)

    assert isinstance(job.case, Layer)
    inputs, more = Inputs(job), {"InTime": InTime, "Sampler": Sampler, "Bag": nn.EmbeddingBag}
    layer = eval(job.case.torch, vars(nn) | inputs.sizes | more).to(getattr(torch, job.dtype))
    for weight in layer.parameters():
        nn.init.constant_(weight, WEIGHT)
    tensors = list(map(torch.from_numpy, inputs.of_layer(job.case.axes)))
    if job.is_backward and job.case.torch == "NLLLoss()":  # which takes no other layout
        tensors[0] = tensors[0].contiguous()
    if not job.is_backward:
        run = torch.no_grad()(lambda: layer(*tensors))
        return run, [run().numpy()]
    varying = tensors if "grid" in job.case.axes else tensors[:1]
    leaves = [x.requires_grad_() for x in varying if x.is_floating_point()] + [*layer.parameters()]
    y = layer(*tensors)
    incoming = torch.from_numpy(inputs.reals(y.shape)) if y.ndim else None
    run = functools.partial(torch.autograd.grad, y, leaves, incoming, retain_graph=True)
    return run, [run()[0].numpy()]


def prepare(library: str, job: Job) -> turns.Prepared:
    if isinstance(job.case, Operation):
        return prepare_operation(library, job)
    return prepare_thnn_layer(job) if library == "thnn" else prepare_torch_layer(job)


def parse_options(description: str | None) -> tuple[argparse.Namespace, list[Job]]:
    parser = turns.new_parser(description, rounds=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1, help="multiplies batches and rows")
    options = parser.parse_args()
    cases: list[tuple[Operation | Layer, bool]] = [(case, False) for case in OPERATIONS]
    cases += itertools.product(LAYERS, [False, True])
    forms = itertools.product(cases, ["float32", "float64"], LAYOUTS)
    jobs = [Job(*case, dtype, layout, options.seed, options.scale) for case, dtype, layout in forms]
    return options, turns.matching(jobs, options.pattern)


def main() -> None:
    options, jobs = parse_options(__doc__)

    # Idle, NumPy's threads would spin through the next side's turn.
    os.environ |= {"OPENBLAS_NUM_THREADS": str(options.threads), "OPENBLAS_THREAD_TIMEOUT": "20"}
    ratios = []
    with contextlib.ExitStack() as stack:
        workers = stack.enter_context(turns.both_sides(options.threads))
        workers.append(stack.enter_context(turns.worker("numpy", options.threads)))
        print("| Workload | thnn, µs | Peer, µs | Ratio |\n|---|--:|--:|--:|")
        for job in jobs:
            libraries = ["thnn", "torch", "numpy"][: 2 + bool(getattr(job.case, "numpy", ""))]
            prepares = [functools.partial(prepare, library) for library in libraries]
            mine, *others = turns.compare(
                workers[: len(libraries)], prepares, job, options.rounds, 0.006, pause=0.008
            )
            ratios.append(min(others) / mine)
            cells = f"{mine * 1e6:.0f} | {min(others) * 1e6:.0f} | {ratios[-1]:.2f}"
            print(f"| `{job}` | {cells} |", flush=True)
    mean, slow = statistics.geometric_mean(ratios), sum(ratio < 0.5 for ratio in ratios)
    print(f"\n{len(ratios)} workloads: geometric mean {mean:.2f}, lowest {min(ratios):.2f}")
    print(f"{slow} are under 0.5")


if __name__ == "__main__":
    main()
