"""Turns files into text."""

from __future__ import annotations

import os

from thnn_codegen import limits
from thnn_codegen.errors import CodegenError, Position


def load(path: str | os.PathLike[str], asked_at: Position | None = None) -> str:
    name = os.fspath(path)
    try:
        with open(name, "rb") as file:
            data = file.read(limits.FILE_BYTES.most + 1)
    except OSError as error:
        raise CodegenError(f"cannot read {name}: {error.strerror}", asked_at) from None
    limits.FILE_BYTES.check(len(data), Position(name))
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = normalise_newlines(error.object[: error.start].decode())
        message = f"byte {error.object[error.start]:#04x} is not UTF-8; save the file as UTF-8"
        raise CodegenError(message, end_of(before, name)) from None


def normalise_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def clean(text: str, path: str) -> str:
    """Gives text with `\\n` line ends and no byte order mark, or refuses it."""
    limits.FILE_BYTES.check(len(text), Position(path))
    text = normalise_newlines(text.removeprefix("\ufeff"))
    limits.LINES.check(text.count("\n"), Position(path))
    if (nul := text.find("\0")) >= 0:
        raise CodegenError("a NUL byte: this is not UTF-8 text", end_of(text[:nul], path))
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise CodegenError("a lone surrogate", end_of(text[: error.start], path)) from None
    return text


def end_of(text: str, path: str) -> Position:
    return Position(path, text.count("\n") + 1, len(text) - text.rfind("\n"))
