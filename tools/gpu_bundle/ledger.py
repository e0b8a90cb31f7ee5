"""What became of each test. Processes share it, and it outlives any that crash."""

import fcntl
import json
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    test: str
    outcome: str  # "passed", "failed", "skipped" or "unfinished"
    reason: str


class Ledger:
    """A file that only grows. Each line is an entry, or the number of tests that there are."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b", buffering=0)
        self._offset = self._expected = 0
        self._entries: dict[str, Entry] = {}

    def expect(self, count: int) -> None:
        self._append(count)

    def claim(self, test: str) -> bool:
        """Whether the test is this process's to run. Only one is ever told so."""
        fcntl.flock(self._file, fcntl.LOCK_EX)
        try:
            self._catch_up()
            if is_free := test not in self._entries:
                self.record(test, "unfinished", "it crashed, hung or was stopped")
            return is_free
        finally:
            fcntl.flock(self._file, fcntl.LOCK_UN)

    def record(self, test: str, outcome: str, reason: str) -> None:
        self._append(Entry(test, outcome, " ".join(reason.split())[:200]))

    def entries(self) -> list[Entry]:
        self._catch_up()
        return sorted(self._entries.values())

    def waiting(self) -> int:
        """The number of tests that have no entry."""
        self._catch_up()
        return max(0, self._expected - len(self._entries))

    def _append(self, line: int | Entry) -> None:
        self._file.write(f"{json.dumps(line)}\n".encode())

    def _catch_up(self) -> None:
        self._file.seek(self._offset)
        *lines, _unfinished = self._file.read().split(b"\n")
        self._offset += sum(len(line) + 1 for line in lines)
        for line in map(json.loads, lines):
            if isinstance(line, int):
                self._expected = max(self._expected, line)
            else:
                self._entries[line[0]] = Entry(*line)
