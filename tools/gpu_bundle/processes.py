"""Runs a step's processes until they end or their time does."""

import contextlib
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from gpu_bundle.ledger import Ledger
from gpu_bundle.steps import Job

BUNDLE = Path(__file__).parents[2]
GRACE_SECONDS = 2  # for a process to say where it was, and then to die
# A report of compute-sanitizer: what it found, and on the next line where.
_FINDING = re.compile(r"={9} (\S.*)\n={9} +((?:at|and) .*)")


class Process:
    def __init__(self, command: list[str], output: Path, waiting: int) -> None:
        self.output, self.waiting_at_start = output, waiting
        with output.open("wb") as file:
            self.popen = subprocess.Popen(
                command,
                cwd=BUNDLE,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                process_group=0,
            )

    def send(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def ending(self) -> str:
        status = self.popen.returncode
        if status < 0:
            return f"a process was killed by signal {-status} ({signal.strsignal(-status)})"
        last = self._text().strip().rpartition("\n")[2]
        return f"a process exited with status {status}: {last[:300]}"

    def findings(self) -> list[str]:
        """A race fails no test, and a sanitizer that is stopped gives no exit status."""
        return [f"{what[:150]} {where[:150]}" for what, where in _FINDING.findall(self._text())]

    def _text(self) -> str:
        return self.output.read_text("utf-8", "replace")


class Execution:
    """A job's processes. One that dies among its tests is replaced, and the rest go on."""

    def __init__(self, job: Job, folder: Path, seconds: float) -> None:
        folder.mkdir()
        self.job, self.folder, self.ledger = job, folder, Ledger(folder / "ledger")
        self.started: list[Process] = []
        self.running: list[Process] = []
        self.deaths: list[str] = []
        self.missing = _missing(job)
        self.command = [*job.wrapper, sys.executable, "-X", "faulthandler"]
        if job.workers:
            self.command += ["-m", "gpu_bundle.worker", str(folder / "ledger")]
            self.command += ["-o", f"faulthandler_timeout={max(seconds * 2 / 3, 1):.1f}"]
            self.command += ["-o", "faulthandler_exit_on_timeout=true"]
        self.command += job.arguments
        for _ in range(0 if self.missing else job.workers or 1):
            self._start(sys.maxsize)

    def tend(self) -> bool:
        """Whether it is still at work."""
        for process in [each for each in self.running if each.popen.poll() is not None]:
            self.running.remove(process)
            if process.popen.returncode:
                self.deaths.append(process.ending())
                if 0 < (waiting := self.ledger.waiting()) < process.waiting_at_start:
                    self._start(waiting)
        return bool(self.running)

    def _start(self, waiting: int) -> None:
        process = Process(self.command, self.folder / f"{len(self.started)}.output", waiting)
        self.started.append(process)
        self.running.append(process)


def _missing(job: Job) -> str:
    if job.needs and not importlib.util.find_spec(job.needs):
        return f"{job.needs} is not installed"
    if job.wrapper and not shutil.which(job.wrapper[0]):
        return f"{job.wrapper[0]} is not on the PATH"
    return ""


def finish(executions: list[Execution], is_time_up: Callable[[], bool]) -> None:
    """Afterwards, `running` holds the processes that had to be stopped."""
    try:
        while sum(execution.tend() for execution in executions) and not is_time_up():
            time.sleep(0.05)
    finally:
        late = [process for execution in executions for process in execution.running]
        for number in signal.SIGINT, signal.SIGKILL:
            for process in late:
                process.send(number)
            # A process that is stuck in the driver may outlast even SIGKILL.
            end = time.monotonic() + GRACE_SECONDS / 2
            while any(each.popen.poll() is None for each in late) and time.monotonic() < end:
                time.sleep(0.02)
