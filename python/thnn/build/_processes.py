"""Runs compilers side by side, and leaves none running."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from thnn.build._errors import BuildError

Command = Sequence[str | Path]


def run_all(commands: Sequence[Command]) -> list[str]:
    """What each command printed. The first to fail, or an interruption, stops the others."""
    processes: list[subprocess.Popen[str]] = []
    outputs = []
    cores = len(os.sched_getaffinity(0))
    try:
        for index, command in enumerate(commands):
            processes += map(_start, commands[len(processes) : index + cores])
            output, _ = processes[index].communicate()
            if status := processes[index].returncode:
                raise BuildError(output or f"{command[0]} ended with status {status}")
            outputs.append(output)
    finally:
        for process in processes[len(outputs) :]:
            with process, contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
    return outputs


def _start(command: Command) -> subprocess.Popen[str]:
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="surrogateescape",
        env=os.environ | {"LC_ALL": "C"},  # errors are recognised in English
        process_group=0,  # a compiler starts programs of its own
    )
