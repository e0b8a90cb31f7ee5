"""Times the layers that read float16 and bfloat16 directly, beside their own float32."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator
from types import SimpleNamespace

import thnn
from benchmarks.speed import turns, workloads

DTYPES = ("float32", "float16", "bfloat16")
# Each is larger than the caches.
IMAGES, ROWS = (64, 64, 64, 64), (16384, 1000)


def large() -> Iterator[workloads.Workload]:
    yield from workloads.relu(IMAGES)
    yield from workloads.squashing("tanh", IMAGES)
    yield from workloads.squashing("sigmoid", IMAGES)
    yield from workloads.softmax("SoftMax", ROWS)
    yield from workloads.softmax("LogSoftMax", ROWS)
    yield from workloads.batch_norm(IMAGES)
    for batch in (1, 16, 512):
        yield from workloads.linear(batch, 4096, 4096)


def prepare(workload: workloads.Workload, dtype: str) -> Callable[[], None]:
    def zeros(shape: tuple[int, ...], integers: bool = False) -> thnn.Tensor:
        return thnn.zeros(shape, dtype="int64" if integers else dtype)

    random = SimpleNamespace(
        zeros=zeros,
        uniform=lambda low, high, shape: zeros(shape).uniform_(low, high),
        normal=lambda shape: zeros(shape).uniform_(-2, 2),
    )
    return workload.on_backend(thnn.type2backend[dtype], workload.arrays(random), zeros(()).new)


def main() -> None:
    options = turns.new_parser(__doc__, rounds=3).parse_args()
    named = {workload.name: workload for workload in large()}
    chosen = [named[name] for name in turns.matching(named, options.pattern)]
    thnn.set_num_threads(options.threads)
    print("| Workload | float32, ms | float16, ratio | bfloat16, ratio |\n|---|--:|--:|--:|")
    ratios = []
    for workload in chosen:
        jobs = [prepare(workload, dtype) for dtype in DTYPES]
        rounds = [[turns.median_time(job, 0.01) for job in jobs] for _ in range(options.rounds)]
        wide, half, brain = map(min, zip(*rounds, strict=True))
        ratios += [wide / half, wide / brain]
        print(f"| {workload.name} | {wide * 1e3:.1f} | {wide / half:.2f} | {wide / brain:.2f} |")
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}")


if __name__ == "__main__":
    main()
