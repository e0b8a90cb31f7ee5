"""Finished builds, each valid while the files that it read are unchanged.

A key's folder holds <digest>.so, and in <digest>.json the files that the digest covers. Each
appears by a rename, and the digest covers the binary too, so readers need no lock.
"""

from __future__ import annotations

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from thnn._version import __version__
from thnn.build._errors import BuildError

_ATTEMPTS = 4
_SOUGHT = re.compile(rb"""(?:#\s*include\s*"|__has_include\s*\(\s*["<])([^">\n\0]+)""")
_Build = Callable[[Path], Iterable[Path]]


def get(key: object, folders: Sequence[Path], build: _Build) -> Path:
    """The binary for a key, whose repr counts.

    `build` writes the path that it is given, in a folder of its own, and returns the files it read
    or looked for.
    `folders` are where a new header could take the place of one of those.
    """
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    root = Path(os.environ.get("THNN_CACHE") or user_cache / "thnn").expanduser().absolute()
    home = root / "extensions" / _digest(ascii((__version__, key)).encode())
    if found := _find(home):
        return found
    home.mkdir(parents=True, exist_ok=True)
    with open(home / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for abandoned in home.glob("work-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        return _find(home) or _add(home, folders, build)


def _find(home: Path) -> Path | None:
    digest_of = functools.cache(_file_digest)
    for record in home.glob("*.json"):
        binary = record.with_suffix(".so")
        with contextlib.suppress(OSError, ValueError):
            state = [digest_of(file) for file in json.loads(record.read_bytes())]
            if _name(binary, state) == record.stem:
                return binary
    return None


def _add(home: Path, folders: Sequence[Path], build: _Build) -> Path:
    before = None
    for _ in range(_ATTEMPTS):
        with tempfile.TemporaryDirectory("", "work-", home, ignore_cleanup_errors=True) as work:
            started = os.stat(work).st_ctime_ns
            output, record = Path(work, "output.so"), Path(work, "record.json")
            read = list(build(output))
            files = sorted({*map(str, read), *_stand_ins(read, [*folders, Path(work)])})
            files = [file for file in files if os.path.basename(work) not in file]
            state = [_file_digest(file) for file in files]
            edited = [f for f in files if os.path.isfile(f) and os.stat(f).st_ctime_ns > started]
            # The compiler may have seen such a file either way. A clock that runs ahead only
            # makes one look edited, which a second build with equal digests shows.
            if not edited or (files, state) == before:
                binary = home / f"{_name(output, state)}.so"
                record.write_text(json.dumps(files))
                output.replace(binary)
                record.replace(binary.with_suffix(".json"))
                return binary
            before = files, state
    raise BuildError(f"{edited[0]} changed during each of {_ATTEMPTS} builds")


def _stand_ins(read: Sequence[Path], folders: Sequence[Path]) -> set[str]:
    """Where, among the author's files, a search for a header could now end otherwise."""
    names = {"/".join(file.parts[-count:]).lstrip("/") for file in read for count in (1, 2, 3)}
    beside = set()
    for file in read:
        if file.is_file() and any(map(file.is_relative_to, folders)):
            sought = set(map(os.fsdecode, _SOUGHT.findall(file.read_bytes())))
            beside |= {f"{file.parent}/{name}" for name in sought}
            names |= sought
    return beside | {f"{folder}/{name}" for folder in folders for name in names}


def _name(binary: Path, state: Sequence[str]) -> str:
    return _digest(binary.read_bytes() + ",".join(state).encode())


def _file_digest(file: str) -> str:
    return _digest(Path(file).read_bytes()) if os.path.isfile(file) else ""


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
