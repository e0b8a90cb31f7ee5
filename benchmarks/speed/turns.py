"""Times libraries in turns, each in its own process, so that no thread pool slows another."""

from __future__ import annotations

import argparse
import contextlib
import multiprocessing
import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

# What to time, and results to compare with the other side's.
Prepared = tuple[Callable[[], object], Sequence[Any]]
# Sets up the job that it is told of, in a worker.
Prepare = Callable[[Any], Prepared]

LIBRARIES = ("thnn", "torch")
TOLERANCE = 1e-4  # of a result's norm
# Long enough for the other side's idle threads to stop spinning.
PAUSE_SECONDS = 0.02

_T = TypeVar("_T")
_CORES = sorted(os.sched_getaffinity(0))
_job: Callable[[], object]  # of this worker


def _start(library: str, threads: int) -> None:
    if library in LIBRARIES:
        __import__(library).set_num_threads(threads)


def _prepare(prepare: Prepare, name: object) -> list[Any]:
    global _job
    _job, results = prepare(name)
    return [np.array(result, np.float64) for result in results]


def _spread_threads() -> None:
    """Keeps the other threads off this one's core.

    Linux may wake them there, where a pool that spins then waits milliseconds for each loop.
    """
    first, *others = _CORES
    for thread in map(int, os.listdir("/proc/self/task")):
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(thread, [first] if thread == os.getpid() else others or [first])


def _time_job(seconds: float) -> float:
    _spread_threads()
    return median_time(_job, seconds)


def median_time(job: Callable[[], object], seconds: float) -> float:
    """The median time of a call, over at least three after one to warm up."""
    job()
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while (start := time.perf_counter()) < deadline or len(times) < 3:
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def worker(library: str, threads: int) -> ProcessPoolExecutor:
    """A new process that has set up `library`, if that is "thnn" or "torch"."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start, (library, threads))


@contextlib.contextmanager
def both_sides(threads: int) -> Iterator[list[ProcessPoolExecutor]]:
    # PyTorch often has to allocate its results. This spares it faulting them in on every call.
    os.environ["MALLOC_MMAP_THRESHOLD_"] = str(32 << 20)
    os.environ["MALLOC_TRIM_THRESHOLD_"] = str(1 << 30)
    with worker("thnn", threads) as ours, worker("torch", threads) as theirs:
        yield [ours, theirs]


def compare(
    workers: Sequence[ProcessPoolExecutor],
    prepares: Sequence[Prepare],
    name: object,
    rounds: int,
    seconds: float,
    pause: float = PAUSE_SECONDS,
    summary: Callable[[list[float]], float] = min,
) -> list[float]:
    """Checks that all sides agree with the first on a job, and sums up the times of each."""
    ours, *others = (
        side.submit(_prepare, prepare, name).result()
        for side, prepare in zip(workers, prepares, strict=True)
    )
    for theirs in others:
        for index, (got, want) in enumerate(zip(ours, theirs, strict=True)):
            error = np.linalg.norm(got.ravel() - want.ravel()) / (np.linalg.norm(want) or 1)
            if not error <= TOLERANCE:
                raise SystemExit(
                    f"{name}: result {index} is off a peer's by {error:.2g} of its norm"
                )
    times: list[list[float]] = [[] for _ in workers]
    for _ in range(rounds):
        for own, side in zip(times, workers, strict=True):
            time.sleep(pause)
            own.append(side.submit(_time_job, seconds).result())
    return list(map(summary, times))


def kib(field: str) -> int:
    """A figure of this process's memory, such as VmHWM for its peak."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def rise_in_memory(job: Callable[[], object]) -> int:
    """How far a job raises the resident memory at its peak, in KiB. Code does not count."""
    Path("/proc/self/clear_refs").write_text("5")
    before = kib("VmRSS") - kib("RssFile")
    job()
    return kib("VmHWM") - kib("RssFile") - before


def new_parser(description: str | None, rounds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("pattern", nargs="?", default="", help="run the workloads that match it")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=rounds, help="turns that each side gets")
    return parser


def matching(workloads: Iterable[_T], pattern: str) -> list[_T]:
    chosen = [workload for workload in workloads if re.search(pattern, str(workload))]
    if not chosen:
        raise SystemExit(f"no workload matches {pattern!r}")
    return chosen


def _version(library: str) -> str:
    module = __import__(library)
    return str(module.get_vector_target() if library == "thnn" else module.__version__)


def describe(workers: Sequence[ProcessPoolExecutor], threads: int) -> str:
    """The machine and what runs on it, for the head of a report."""
    target, version = workers[0].submit(_version, "thnn"), workers[1].submit(_version, "torch")
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    return (
        f"{processor} ({target.result()}), float32, {threads} threads, PyTorch {version.result()}"
    )
