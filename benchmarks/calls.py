"""What a tiny call costs, and what the bindings cost to compile, beside the peers."""

from __future__ import annotations

import argparse
import timeit
from typing import NamedTuple

import calls_nanobind
import numpy as np
import torch

import thnn
from benchmarks import calls_compile, calls_frameworks

CALLS_PER_ROUND = 500


class Race(NamedTuple):
    title: str
    ours: str
    peer: str
    theirs: str


KERNEL = "(0, {0}, {1}, 0.0, 0.0, False)"
RACES = [
    Race(
        "Threshold on NumPy arrays",
        "ours" + KERNEL.format("a", "b"),
        "nanobind",
        "nanobind" + KERNEL.format("a", "b"),
    ),
    Race(
        "Threshold on torch tensors",
        "ours" + KERNEL.format("p", "q"),
        "PyTorch",
        "threshold(p, 0.0, 0.0, out=q)",
    ),
    Race("ops.Threshold, allocating", "op(p, 0.0, 0.0)", "PyTorch", "threshold(p, 0.0, 0.0)"),
    *(
        Race(call.format("t", "u"), call.format("t", "u"), "PyTorch", call.format("p", "q"))
        for call in (
            "{}.add_({})",
            "{}.add({})",
            "{}.mul_(1.0)",
            "{}.abs()",
            "{}.fill_(1.0)",
            "{}.sum()",
            "{}.view(1, 1)",
        )
    ),
    Race("thnn.torch.ops.Tanh", "derived(p)", "custom_op", "custom_op(p)"),
    Race(
        "the same, and backward",
        "grad(derived(leaf), leaf, p)[0]",
        "Function",
        "grad(by_hand(leaf), leaf, p)[0]",
    ),
    Race(
        "thnn.jax.ops.Tanh in jit",
        "jitted(j).block_until_ready()",
        "JAX",
        "built_in(j).block_until_ready()",
    ),
]


def operands() -> dict[str, object]:
    """One float32 element in each library's array."""
    return {
        "a": np.ones(1, np.float32),
        "b": np.zeros(1, np.float32),
        "p": torch.ones(1),
        "q": torch.zeros(1),
        "t": thnn.FloatTensor([1]),
        "u": thnn.FloatTensor([0]),
        "ours": thnn._THNN.FloatThreshold_updateOutput,
        "op": thnn.ops.Threshold_updateOutput,
        "nanobind": calls_nanobind.FloatThreshold_updateOutput,
        "threshold": torch.threshold,
        **calls_frameworks.OPERANDS,
    }


def check(race: Race) -> None:
    """Both sides must compute the same thing: their result, or else their second argument."""
    results = []
    for statement in (race.ours, race.theirs):
        names = operands()
        result = eval(statement, names)
        if result is None:
            result = names["b" if ", b," in statement else "q"]
        results.append(np.asarray(result).tolist())
    if not np.allclose(results[0], results[1], rtol=1e-6, atol=0):
        raise SystemExit(f"{race.title}: thnn gives {results[0]}, {race.peer} gives {results[1]}")


def nanoseconds(race: Race, rounds: int) -> list[float]:
    """The best round of each side. They take turns, so that drift hits both alike."""
    timers = [timeit.Timer(s, globals=operands()) for s in (race.ours, race.theirs)]
    times = [[timer.timeit(CALLS_PER_ROUND) for timer in timers] for _ in range(rounds)]
    return [min(side) / CALLS_PER_ROUND * 1e9 for side in zip(*times, strict=True)]


def report_calls(rounds: int) -> None:
    print(f"Nanoseconds per call on one float32 element, best of {rounds} rounds")
    for race in RACES:
        check(race)
        ours, theirs = nanoseconds(race, rounds)
        times = f"thnn {ours:5.0f}  {race.peer:>9} {theirs:5.0f}"
        print(f"  {race.title:28}{times}  {theirs / ours:5.1f}x", flush=True)


def report_compilation() -> None:
    count, ours, theirs = calls_compile.compare()
    print(f"Compiling {count} bindings, without either side's runtime")
    for name, cost in (("thnn, -O2", ours), ("nanobind, -Os", theirs)):
        print(f"  {name:28}{cost.cpu_seconds:5.1f} CPU s  {cost.peak_mib:5.0f} MiB")
    print(f"  {theirs.cpu_seconds / ours.cpu_seconds:5.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["calls", "compile"], help="leave the other part out")
    parser.add_argument("--rounds", type=int, default=256)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.only != "compile":
        report_calls(options.rounds)
    if options.only != "calls":
        report_compilation()


if __name__ == "__main__":
    main()
