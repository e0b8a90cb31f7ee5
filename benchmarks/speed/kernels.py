"""Times thnn's float32 kernels beside PyTorch's, checks their results, and prints a table."""

from __future__ import annotations

import ctypes
import functools
import os
import statistics
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks.speed import chart, turns
from benchmarks.speed.workloads import WORKLOADS, Workload


def aligned(values: Any) -> Any:
    """A copy that starts on a cache line, as the tensors of both libraries do."""
    memory = np.empty(values.nbytes + 64, np.uint8)
    copy = memory[-memory.ctypes.data % 64 :][: values.nbytes].view(values.dtype)
    copy[:] = values.ravel()
    return copy.reshape(values.shape)


def make_arrays(workload: Workload) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    random = SimpleNamespace(
        zeros=lambda shape, integers=False: np.zeros(shape, np.int64 if integers else np.float32),
        uniform=lambda low, high, shape: np.asarray(rng.uniform(low, high, shape), np.float32),
        normal=lambda shape: rng.standard_normal(shape, np.float32),
    )
    return {name: aligned(array) for name, array in workload.arrays(random).items()}


def prepare_thnn(name: str) -> turns.Prepared:
    import thnn

    workload, backend = WORKLOADS[name], thnn.type2backend[np.dtype("float32")]
    arrays = make_arrays(workload)
    job = workload.on_backend(backend, arrays, thnn.FloatTensor)
    job()
    return job, [arrays[result] for result in workload.writes]


def prepare_torch(name: str) -> turns.Prepared:
    import torch

    torch.set_grad_enabled(False)
    tensors = {key: torch.tensor(array) for key, array in make_arrays(WORKLOADS[name]).items()}
    job = WORKLOADS[name].on_aten(torch.ops.aten, tensors)
    results = job()
    return job, [result.numpy() for result in (results if type(results) is tuple else [results])]


@functools.cache
def limits() -> ctypes.CDLL:
    library = ctypes.CDLL("benchmarks/speed/liblimits.so")
    library.limit_multiply_add.argtypes = ctypes.c_int64, ctypes.c_float
    library.limit_multiply_add.restype = ctypes.c_double
    library.limit_copy.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64
    return library


def peak_flops() -> float:
    job = functools.partial(limits().limit_multiply_add, 1 << 20, 0.0)
    return float(job() / min(turns.median_time(job, 0.05) for _ in range(5)))


def copy_time(traffic: int) -> float:
    """How long a plain copy takes to read and write this many bytes, from whichever cache."""
    source, target = (aligned(np.ones(traffic // 2, np.uint8)) for _ in range(2))
    job = functools.partial(
        limits().limit_copy, source.ctypes.data, target.ctypes.data, source.size
    )
    return min(turns.median_time(job, 0.005) for _ in range(3))


def main() -> None:
    parser = turns.new_parser(__doc__, rounds=5)
    parser.add_argument("--chart", type=Path, help="also draw the ratios in this SVG file")
    options = parser.parse_args()
    chosen = [WORKLOADS[name] for name in turns.matching(WORKLOADS, options.pattern)]

    ratios: dict[str, list[float]] = {}
    with turns.both_sides(options.threads) as (ours, theirs):
        peak = ours.submit(peak_flops).result()
        print(turns.describe([ours, theirs], options.threads))
        print(f"Arithmetic limit: {peak / 1e9:.0f} GFLOP/s\n")
        print("| Workload | thnn, µs | PyTorch, µs | Ratio | Share of the limit |")
        print("|---|--:|--:|--:|---|")
        for workload in chosen:
            mine, other = turns.compare(
                [ours, theirs], [prepare_thnn, prepare_torch], workload.name, options.rounds, 0.02
            )
            bound, kind = max(
                (workload.flops / peak, "arithmetic"),
                (ours.submit(copy_time, workload.bytes()).result(), "bandwidth"),
            )
            ratios.setdefault(workload.group, []).append(other / mine)
            print(
                f"| {workload.name} | {mine * 1e6:.1f} | {other * 1e6:.1f} | {other / mine:.2f} "
                f"| {bound / mine:.0%} of {kind} |",
                flush=True,
            )
    everything = [ratio for group in ratios.values() for ratio in group]
    mean = statistics.geometric_mean(everything)
    print(f"\n{len(everything)} workloads: geometric mean {mean:.2f}, lowest {min(everything):.2f}")
    if options.chart:
        folder = Path(os.environ.get("BUILD_WORKING_DIRECTORY", "."))
        (folder / options.chart).write_text(chart.draw(ratios), encoding="utf-8")


if __name__ == "__main__":
    main()
