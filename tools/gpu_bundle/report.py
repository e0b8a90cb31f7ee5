"""A step's verdict, its lines of the summary, and its log."""

import enum
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from gpu_bundle.processes import Execution

_MOST_OUTPUT_BYTES = 8 << 20


class Verdict(enum.IntEnum):
    """A step has the highest of its jobs'."""

    PASSED = 0
    INCOMPLETE = 1
    NOT_RUN = 2
    OUT_OF_TIME = 3
    FAILED = 4

    def __str__(self) -> str:
        return self.name.replace("_", " ")


class Result(NamedTuple):
    verdict: Verdict
    counts: Counter[str]
    notes: list[str]


def judge(executions: list[Execution]) -> Result:
    verdicts, counts, notes = zip(*map(_judge, executions), strict=True)
    distinct = dict.fromkeys(note for some in notes for note in some)
    return Result(max(verdicts), sum(counts, Counter()), list(distinct))


def _judge(execution: Execution) -> Result:
    if execution.missing:
        return Result(Verdict.NOT_RUN, Counter(), [execution.missing])
    entries = execution.ledger.entries()
    counts = Counter(entry.outcome for entry in entries)
    counts["not reached"] = execution.ledger.waiting()
    findings = [finding for process in execution.started for finding in process.findings()]
    notes = findings.copy()
    notes += [f"{e.test}: {e.reason}" for e in entries if e.outcome in ("failed", "unfinished")]
    notes += execution.deaths + [f"skipped: {e.reason}" for e in entries if e.outcome == "skipped"]
    if findings or counts["failed"] or execution.deaths:
        verdict = Verdict.FAILED
    elif execution.running:
        verdict = Verdict.OUT_OF_TIME
    elif counts["unfinished"] or counts["not reached"]:
        verdict = Verdict.FAILED
    elif execution.job.workers and not counts["passed"]:
        verdict = Verdict.NOT_RUN
    else:
        verdict = Verdict.INCOMPLETE if counts["skipped"] else Verdict.PASSED
    return Result(verdict, +counts, notes)


def summary(step: str, result: Result, seconds: float, most_notes: int) -> str:
    counts = ", ".join(f"{count} {outcome}" for outcome, count in sorted(result.counts.items()))
    lines = [f"{step:<10} {result.verdict!s:<12}{seconds:4.0f} s  {counts}".rstrip()]
    lines += [f"    {note}" for note in result.notes[:most_notes]]
    if len(result.notes) > most_notes:
        lines.append(f"    and {len(result.notes) - most_notes} more, in {step}.log")
    return "\n".join(lines)


def write_log(path: Path, heading: str, executions: list[Execution]) -> None:
    """Each process's output in turn, less its middle if they are too long together."""
    processes = [(execution, process) for execution in executions for process in execution.started]
    is_long = sum(process.output.stat().st_size for _, process in processes) > _MOST_OUTPUT_BYTES
    with path.open("wb") as log:
        log.write(f"{heading}\n".encode())
        for execution, process in processes:
            text, half = process.output.read_bytes(), _MOST_OUTPUT_BYTES // len(processes) // 2
            if is_long and len(text) > 2 * half:
                text = text[:half] + b"\n[cut]\n" + text[-half:]
            log.write(
                f"\n==== {execution.job.name}, process {process.output.stem}\n".encode() + text
            )
