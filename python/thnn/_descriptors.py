"""What the runtime holds of a kernel, as plain data."""

from __future__ import annotations

from typing import Any, NamedTuple


class Descriptor(NamedTuple):
    column: str
    name: str  # without the column
    result: str | None  # the type of the number that it returns
    rows: tuple[Any, ...]  # the first fields of each `Parameter`, and its last
    marks: str  # JSON


def descriptor_of(kernel: Any) -> Descriptor:
    column, name, result, rows, marks = kernel._descriptor
    return Descriptor(column, name, None if result == "None" else result, rows, marks)
