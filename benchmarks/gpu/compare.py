"""Times the CUDA backend beside PyTorch, on torch tensors. It needs a GPU and a CUDA torch."""

import argparse
import functools
import re
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import torch

import thnn
from benchmarks.gpu import workloads
from benchmarks.speed.workloads import Workload

Call = Callable[[], Any]
# Of the error's norm, against PyTorch's result in the same type.
TOLERANCES = {torch.float16: 1e-2, torch.bfloat16: 8e-2, torch.float32: 1e-4}


@dataclass
class Contest:
    ours: Call
    theirs: Call
    bytes: float  # that must move; 0 where arithmetic is the limit
    results: list[Any] | None = None  # where `ours` writes, unless it returns its result


def device_seconds(call: Call, repeats: int = 8) -> float:
    """The median time on the device, of calls that were queued before the first could start."""
    times = []
    for _ in range(5):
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


def layer(workload: Workload, dtype: Any) -> Contest:
    def zeros(shape: Any, integers: bool = False) -> Any:
        return torch.zeros(shape, dtype=torch.int64 if integers else dtype, device="cuda")

    random = SimpleNamespace(
        zeros=zeros,
        uniform=lambda low, high, shape: zeros(shape).uniform_(low, high),
        normal=lambda shape: zeros(shape).normal_(),
    )
    tensors = workload.arrays(random)
    copies = {name: tensor.clone() for name, tensor in tensors.items()}
    # PyTorch keeps a normalisation's batch statistics in float, whatever the type.
    copies |= {name: copies[name].float() for name in copies if name.startswith("save_")}
    buffer = thnn.from_dlpack(zeros(1)).new
    return Contest(
        workload.on_backend(thnn.type2backend[type(buffer())], tensors, buffer),
        workload.on_aten(torch.ops.aten, copies),
        0 if workload.flops else workload.bytes(dtype.itemsize),
        [tensors[name] for name in workload.writes],
    )


def operation(name: str, dtype: Any) -> Contest:
    function, matrices = workloads.OPERATIONS[name]
    a, b = (torch.randn(workloads.SQUARE, dtype=dtype, device="cuda") for _ in range(2))
    rows = torch.randperm(len(a), device="cuda")
    ours, theirs = (functools.partial(function, library, a, b, rows) for library in (thnn, torch))
    return Contest(ours, theirs, matrices * a.nbytes)


def contests() -> Iterator[tuple[str, str, Callable[[Any], Contest]]]:
    """The group and the name of each, and what sets it up for a type."""
    for workload in workloads.layers():
        group = workload.group.removesuffix(" backward").removesuffix(", evaluating")
        yield group, workload.name, functools.partial(layer, workload)
    for name in workloads.OPERATIONS:
        yield "tensor operations", name, functools.partial(operation, name)


def error(contest: Contest) -> float:
    returned, expected = contest.ours(), contest.theirs()
    expected = expected if type(expected) is tuple else [expected]
    worst = torch.zeros((), device="cuda")
    for got, want in zip(contest.results or [returned], expected, strict=True):
        got, want = got.double().flatten(), want.double().flatten()
        worst = worst.maximum((got - want).norm() / want.norm().clamp_min(1e-30))
    return float(worst)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run the workloads that match it")
    pattern = parser.parse_args().pattern
    # PyTorch at its fastest, and as precise as thnn.
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False

    source = torch.empty(2**28, dtype=torch.uint8, device="cuda")
    copy = functools.partial(torch.empty_like(source).copy_, source)
    bandwidth = 2 * source.nbytes / device_seconds(copy)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    print(f"Copy bandwidth: {bandwidth / 1e9:.0f} GB/s\n")
    print("| Workload | Type | thnn, µs | PyTorch, µs | Ratio | Of copy bandwidth |")
    print("|---|---|--:|--:|--:|--:|")
    ratios: dict[tuple[str, str], list[float]] = {}
    wrong = []
    for group, name, prepare in contests():
        for dtype, tolerance in TOLERANCES.items() if re.search(pattern, name) else ():
            contest, kind = prepare(dtype), str(dtype).removeprefix("torch.")
            if not (found := error(contest)) <= tolerance:
                wrong.append(f"{name}, {kind}: {found:.1e}")
            own, peer = device_seconds(contest.ours), device_seconds(contest.theirs)
            ratios.setdefault((group, kind), []).append(peer / own)
            share = f"{contest.bytes / own / bandwidth:.0%}" if contest.bytes else ""
            print(
                f"| {name} | {kind} | {own * 1e6:.1f} | {peer * 1e6:.1f} | {peer / own:.2f} "
                f"| {share} |",
                flush=True,
            )

    print("\n| Group | Type | Workloads | Geometric mean | Lowest |\n|---|---|--:|--:|--:|")
    for (_, kind), values in list(ratios.items()):
        ratios.setdefault(("all", kind), []).extend(values)
    for (group, kind), values in ratios.items():
        mean = statistics.geometric_mean(values)
        print(f"| {group} | {kind} | {len(values)} | {mean:.2f} | {min(values):.2f} |")

    x, y = torch.ones(1, device="cuda"), torch.ones(1, device="cuda")
    own = launch_seconds(lambda: thnn.ops.Threshold_updateOutput(x, 0, 0, output=y))
    peer = launch_seconds(lambda: torch.threshold(x, 0, 0, out=y))
    print(f"\nA launch costs the host {own * 1e6:.1f} µs, and {peer * 1e6:.1f} µs in PyTorch")
    if wrong:
        raise SystemExit("Results differ from PyTorch's:\n" + "\n".join(wrong))


if __name__ == "__main__":
    main()
