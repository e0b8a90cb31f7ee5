"""Runs the bundle's steps, each whatever became of the others, and ends with a summary.

The exit status is 0 if all passed, 1 if any failed or ran out of time, and otherwise 3: something
that a step needs is missing.
"""

import argparse
import os
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from gpu_bundle import report
from gpu_bundle.processes import GRACE_SECONDS, Execution, finish
from gpu_bundle.report import Result, Verdict
from gpu_bundle.steps import STEPS

interrupted = threading.Event()


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("run", description=__doc__)
    parser.add_argument("steps", nargs="*", help=f"of {', '.join(STEPS)}; by default all")
    parser.add_argument(
        "--logs", type=Path, default="gpu_logs", help="the folder for logs (%(default)s)"
    )
    parser.add_argument("--seconds", type=int, default=480, help="for all steps (%(default)s)")
    options = parser.parse_args()
    for name in set(options.steps) - set(STEPS):
        parser.error(f"there is no step named {name}; there are {', '.join(STEPS)}")
    options.steps = list(dict.fromkeys(options.steps or STEPS))
    if options.seconds <= 0:
        parser.error("--seconds must be positive")
    try:
        options.logs.mkdir(parents=True, exist_ok=True)
        for name in ["summary", *options.steps]:
            (options.logs / f"{name}.log").write_text("Not reached\n")
    except OSError as error:
        parser.error(f"cannot write logs: {error}")
    return options


def run_step(name: str, seconds: float, log: Path) -> tuple[Verdict, str]:
    start, seconds = time.monotonic(), seconds - GRACE_SECONDS
    executions: list[Execution] = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        if interrupted.is_set() or seconds <= 0:
            result = Result(Verdict.OUT_OF_TIME, Counter(), ["it was never started"])
        else:
            executions += (Execution(j, Path(scratch, j.name), seconds) for j in STEPS[name].jobs)
            finish(executions, lambda: interrupted.is_set() or time.monotonic() > start + seconds)
            result = report.judge(executions)
        taken = time.monotonic() - start
        report.write_log(log, report.summary(name, result, taken, sys.maxsize), executions)
    return result.verdict, report.summary(name, result, taken, 4)


def main() -> int:
    start, options = time.monotonic(), parse()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda *_: interrupted.set())
    deadline = start + options.seconds - 1  # the last step's log takes a moment
    lines, verdicts = [os.environ["THNN_BUNDLE_TITLE"]], []
    for place, name in enumerate(options.steps):
        shares = [STEPS[step].share for step in options.steps[place:]]
        seconds = max(0, deadline - time.monotonic()) * shares[0] / sum(shares)
        print(f"==== {name}, for up to {seconds:.0f} s")
        verdict, text = run_step(name, seconds, options.logs / f"{name}.log")
        verdicts.append(verdict)
        lines.append(text)
        (options.logs / "summary.log").write_text("\n".join([*lines, "Not finished\n"]))

    passed, taken = verdicts.count(Verdict.PASSED), time.monotonic() - start
    lines += ["Interrupted"] * interrupted.is_set()
    lines.append(f"{passed} of {len(verdicts)} steps passed in {taken:.0f} s")
    (options.logs / "summary.log").write_text("\n".join([*lines, ""]))
    print("", *lines, f"The logs are in {options.logs.resolve()}", sep="\n")
    return 0 if passed == len(verdicts) else 1 if max(verdicts) >= Verdict.OUT_OF_TIME else 3


if __name__ == "__main__":
    sys.exit(main())
