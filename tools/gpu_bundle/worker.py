"""Runs the tests that no other process has taken: `worker LEDGER PYTEST_ARGUMENT...`.

Failures go to the ledger. The exit status tells only whether this process got to the end.
"""

import os
import sys
import zlib
from pathlib import Path
from typing import Any

import pytest
from pytest_main import RepeatableHypothesis

import thnn
from gpu_bundle.ledger import Ledger
from gpu_bundle.machine import open_device


class Worker:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.uncollected = 0
        self.reports: list[Any] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.uncollected += 1
            self._record(report.nodeid, report)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        # A `skipif` marks a test as not meant for a device. Any other skip is a gap, and counts.
        items[:] = [i for i in items if not any(m.args[0] for m in i.iter_markers("skipif"))]
        # Mixed, so that a step that runs out of time has seen some of everything.
        items.sort(key=lambda item: zlib.crc32(item.nodeid.encode()))

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.ledger.expect(len(session.items) + self.uncollected)
        for item in session.items:
            if not self.ledger.claim(item.nodeid):
                continue
            self.reports.clear()
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            worst = max(self.reports, key=lambda report: (report.failed, report.skipped))
            self._record(item.nodeid, worst)
            if worst.failed:
                _leave_a_lost_device()
        return True

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self) -> None:
        thnn.cuda.synchronize()  # so that a kernel's fault is not blamed on the next test

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)

    def _record(self, test: str, report: Any) -> None:
        reason = ""
        if report.skipped:
            reason = report.longrepr[2].removeprefix("Skipped: ")
        elif report.failed:
            # At once: pytest's own account comes at an end that this process may not reach.
            print(f"\n{report.longreprtext}")
            lines = report.longreprtext.splitlines()
            reason = " ".join(line[1:] for line in lines if line.startswith("E "))
        self.ledger.record(test, report.outcome, reason)


def _leave_a_lost_device() -> None:
    """After a fault such as an illegal address, only a new process can use the device."""
    try:
        thnn.cuda.synchronize()
    except RuntimeError as error:
        print(f"The device is lost: {error}", flush=True)
        os._exit(1)


def main(ledger: str, *arguments: str) -> int:
    open_device()
    options = ["-v", "--no-header", "--no-summary", "--capture=no", "-p", "no:cacheprovider"]
    options += ["-o", "console_output_style=classic"]
    plugins = [Worker(Ledger(Path(ledger))), RepeatableHypothesis()]
    status = pytest.main([*options, *arguments], plugins)
    is_in_ledger = status in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
    return 0 if is_in_ledger else int(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
