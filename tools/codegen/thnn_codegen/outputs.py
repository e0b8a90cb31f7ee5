"""Writes what a run gives: its standard output, or all of its files or none."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from thnn_codegen.errors import CodegenError


def write_stdout(text: str) -> None:
    if sys.stdout is None:
        raise CodegenError("cannot write the standard output: it is closed")
    try:
        print(text, end="", flush=True)
    except OSError as error:
        # Python flushes once more as it exits, and would report that failure too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise CodegenError(f"cannot write the standard output: {error.strerror}") from None


def write_all(files: Mapping[str, str]) -> None:
    """Stages every file beside its target, and renames only when all are complete."""
    staged: dict[Path, Path] = {}
    streams: dict[str, str] = {}
    name = ""
    try:
        for name, text in files.items():
            if os.path.isdir(name):
                raise CodegenError(f"cannot write {name}: it is a directory")
            if os.path.exists(name) and not os.path.isfile(name):
                streams[name] = text  # such as /dev/stdout, which a rename would replace
                continue
            target = Path(os.path.realpath(name))
            target.parent.mkdir(parents=True, exist_ok=True)
            staged[target] = target.with_name(f".{target.name}.{os.getpid()}.tmp")
            staged[target].write_bytes(text.encode())
        for name, text in streams.items():
            Path(name).write_bytes(text.encode())
        for target, temporary in staged.items():
            name = str(target)
            temporary.replace(target)
    except OSError as error:
        raise CodegenError(f"cannot write {name}: {error.strerror}") from None
    finally:
        for temporary in staged.values():
            with contextlib.suppress(OSError):
                temporary.unlink()
