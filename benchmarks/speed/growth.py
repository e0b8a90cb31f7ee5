"""How the sweep's workloads grow in time and in memory at ten times the batch or the rows.

It uses one thread, so that a small workload is shared out no worse than a large one.
"""

from __future__ import annotations

import os
import statistics
from concurrent.futures import ThreadPoolExecutor

from benchmarks.speed import sweep, turns

FACTOR = 10
# A smaller rise may be the allocator's own.
LEAST_KIB = 512


def measure_time(job: sweep.Job) -> float:
    return turns.median_time(sweep.prepare("thnn", job)[0], 0.006)


def measure_memory(job: sweep.Job) -> int:
    run = sweep.prepare("thnn", job)[0]
    if job.is_backward:  # which needs this thread's forward call, and so misses what that kept
        return max(turns.rise_in_memory(run), LEAST_KIB)
    # A new thread has no scratch memory left from earlier calls.
    with ThreadPoolExecutor(1) as thread:
        return max(thread.submit(turns.rise_in_memory, run).result(), LEAST_KIB)


def main() -> None:
    _, jobs = sweep.parse_options(__doc__)
    growths = []
    for measure, threshold in (measure_time, 32 << 20), (measure_memory, 64 << 10):
        # Blocks under the threshold are kept when freed, and the others go back to the system.
        os.environ["MALLOC_MMAP_THRESHOLD_"] = str(threshold)
        os.environ["MALLOC_TRIM_THRESHOLD_"] = str(16 * threshold)
        with turns.worker("thnn", 1) as worker:
            small = list(worker.map(measure, jobs))
            large = worker.map(measure, [job._replace(scale=job.scale * FACTOR) for job in jobs])
            growths.append([after / before for before, after in zip(small, large, strict=True)])
    print("| Workload | Time | Memory |\n|---|--:|--:|")
    for job, time, memory in zip(jobs, *growths, strict=True):
        print(f"| `{job}` | {time:.1f} | {memory:.1f} |")
    for name, found in zip(["time", "memory"], growths, strict=True):
        print(f"\n{name}: median {statistics.median(found):.1f}, highest {max(found):.1f}")


if __name__ == "__main__":
    main()
