"""Times the CUDA backend beside PyTorch, on torch tensors. It needs a GPU and a CUDA torch."""

import argparse
import functools
import itertools
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import torch

import thnn
from benchmarks.gpu import workloads
from benchmarks.speed.workloads import Shape, Workload

Call = Callable[[], Any]
# Of the error's norm, against PyTorch's result in the same type.
TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 8e-2, torch.float16: 1e-2, torch.float64: 1e-9}
ENOUGH_SECONDS = 0.05  # to spend on timing a slow call


@dataclass
class Contest:
    ours: Call
    theirs: Call
    bytes: float  # that must move; 0 where arithmetic is the limit
    results: list[Any] | None = None  # where `ours` writes, unless it returns its result


def device_seconds(call: Call, repeats: int = 8) -> float:
    """The median time on the device, of calls that were queued before the first could start."""
    times: list[float] = []
    while len(times) < 5 and sum(times) * repeats < ENOUGH_SECONDS:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(4_000_000)
        start.record()
        for _ in range(repeats):
            call()
        end.record()
        end.synchronize()
        times.append(float(start.elapsed_time(end)) / 1000 / repeats)
    return statistics.median(times)


def launch_seconds(call: Call, repeats: int = 500) -> float:
    times = []
    for _ in range(21):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        times.append((time.perf_counter() - start) / repeats)
    return statistics.median(times)


def layer(workload: Workload, device: str, dtype: Any) -> Contest:
    def zeros(shape: Any, integers: bool = False) -> Any:
        return torch.zeros(shape, dtype=torch.int64 if integers else dtype, device=device)

    random = SimpleNamespace(
        zeros=zeros,
        uniform=lambda low, high, shape: zeros(shape).uniform_(low, high),
        normal=lambda shape: zeros(shape).normal_(),
    )
    tensors = workload.arrays(random)
    copies = {name: tensor.clone() for name, tensor in tensors.items()}
    if device == "cuda" and dtype.itemsize == 2:  # PyTorch keeps batch statistics in float
        copies |= {name: copies[name].float() for name in copies if name.startswith("save_")}
    buffer = thnn.from_dlpack(zeros(1)).new
    return Contest(
        workload.on_backend(thnn.type2backend[type(buffer())], tensors, buffer),
        workload.on_aten(torch.ops.aten, copies),
        0 if workload.flops else workload.bytes(dtype.itemsize),
        [tensors[name] for name in workload.writes],
    )


def operation(name: str, shape: Shape, device: str, dtype: Any) -> Contest:
    function, matrices = workloads.OPERATIONS[name]
    a, b = (torch.randn(shape, dtype=dtype, device=device) for _ in range(2))
    rows = torch.randperm(len(a), device=device)
    ours, theirs = (functools.partial(function, library, a, b, rows) for library in (thnn, torch))
    return Contest(ours, theirs, matrices * a.nbytes)


def contests(
    device: str, largest: int = sys.maxsize
) -> Iterator[tuple[str, str, Callable[[Any], Contest]]]:
    """The group and the name of each, and what sets it up for a type."""
    for workload in workloads.layers(largest):
        group = workload.group.removesuffix(" backward").removesuffix(", evaluating")
        yield group, workload.name, functools.partial(layer, workload, device)
    square = workloads.cut(workloads.SQUARE, largest)
    for name in workloads.OPERATIONS:
        yield "tensor operations", name, functools.partial(operation, name, square, device)


def error(contest: Contest) -> float:
    returned, expected = contest.ours(), contest.theirs()
    expected = expected if type(expected) is tuple else [expected]
    errors = []
    for got, want in zip(contest.results or [returned], expected, strict=True):
        # A wide softmax is subnormal in float16, and so has only a few bits.
        smallest = torch.finfo(want.dtype).tiny if want.is_floating_point() else 1
        got, want = got.double().flatten(), want.double().flatten()
        errors.append((got - want).norm() / want.norm().clamp_min(smallest * len(want) ** 0.5))
    return float(torch.stack(errors).max())


def measure(pattern: str, ratios: dict[tuple[str, str], list[float]], wrong: list[str]) -> None:
    source = torch.empty(2**28, dtype=torch.uint8, device="cuda")
    copy = functools.partial(torch.empty_like(source).copy_, source)
    bandwidth = 2 * source.nbytes / device_seconds(copy)
    print(f"Copy bandwidth: {bandwidth / 1e9:.0f} GB/s\n")
    print("| Workload | Type | thnn, µs | PyTorch, µs | Ratio | Of copy bandwidth | Error |")
    print("|---|---|--:|--:|--:|--:|--:|")
    chosen = [each for each in contests("cuda") if re.search(pattern, each[1])]
    if not chosen:
        raise SystemExit(f"No workload matches {pattern!r}")
    for dtype, (group, name, prepare) in itertools.product(TOLERANCES, chosen):
        kind = str(dtype).removeprefix("torch.")
        print(f"| {name} | {kind} ", end="", flush=True)  # names the one that hangs or crashes
        try:
            contest = prepare(dtype)
            found = error(contest)
            own, peer = device_seconds(contest.ours), device_seconds(contest.theirs)
        except Exception as raised:
            print("| failed |")
            wrong.append(f"{name}, {kind}: {raised!r}")
            torch.cuda.synchronize()  # raises if the device is lost
            continue
        if found <= TOLERANCES[dtype]:
            ratios.setdefault((group, kind), []).append(peer / own)
        else:
            wrong.append(f"{name}, {kind}: it differs from PyTorch by {found:.1e}")
        share = f"{contest.bytes / own / bandwidth:.0%}" if contest.bytes else ""
        print(f"| {own * 1e6:.1f} | {peer * 1e6:.1f} | {peer / own:.2f} | {share} | {found:.0e} |")


def print_launch_costs() -> None:
    x, y = torch.ones(1, device="cuda"), torch.ones(1, device="cuda")
    for name, call in {
        "thnn.ops": lambda: thnn.ops.Threshold_updateOutput(x, 0, 0, output=y),
        "PyTorch": lambda: torch.threshold(x, 0, 0, out=y),
        "thnn.torch.ops, with a new result": lambda: thnn.torch.ops.Threshold_updateOutput(x, 0, 0),
        "PyTorch, with a new result": lambda: torch.threshold(x, 0, 0),
    }.items():
        print(f"A launch costs the host {launch_seconds(call) * 1e6:.1f} µs in {name}")


def print_means(ratios: dict[tuple[str, str], list[float]]) -> None:
    print("\n| Group | Type | Workloads | Geometric mean | Lowest |\n|---|---|--:|--:|--:|")
    for (_, kind), values in list(ratios.items()):
        ratios.setdefault(("all", kind), []).extend(values)
    for (group, kind), values in ratios.items():
        mean = statistics.geometric_mean(values)
        print(f"| {group} | {kind} | {len(values)} | {mean:.2f} | {min(values):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run the workloads that match it")
    pattern = parser.parse_args().pattern
    if not torch.cuda.is_available():
        raise SystemExit(f"torch {torch.__version__} has no CUDA device")
    # PyTorch at its fastest, and as precise as thnn.
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")

    ratios: dict[tuple[str, str], list[float]] = {}
    wrong: list[str] = []
    try:
        print_launch_costs()
    except Exception as raised:
        wrong.append(f"launch costs: {raised!r}")
    try:
        measure(pattern, ratios, wrong)
    finally:  # an interrupted run still tells what it has found
        print_means(ratios)
        print("", *wrong, sep="\n")
    if wrong:
        raise SystemExit(f"{len(wrong)} workloads failed or gave other results than PyTorch")


if __name__ == "__main__":
    main()
