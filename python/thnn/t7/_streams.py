"""Numbers and bytes, in Torch7's binary format and in its text format."""

from __future__ import annotations

import codecs
import math
import re
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thnn.t7._values import Budget

_PADDING = re.compile(rb"[\s\0]*")
_WORD = re.compile(rb"\s*(\S{1,400})(?:[ \t]*\n|(?=\s)|\Z)")
# Torch7 writes up to 17 digits, and an exponent only if one digit but 0 comes before the point.
_WHOLE_REAL = re.compile(rb"-?(?:inf|nan|0\.0*[1-9]\d{16}|(?=[\d.]{18}\Z)[1-9]\d+\.\d+)")
_WINDOWS_REAL = re.compile(rb"([-+]?)(?:1\.#(INF)|1\.#(?:IND|[QS]NAN)|nan\(\w*\))0*")


class Binary:
    def __init__(self, data: bytes, long_size: int) -> None:
        self.data, self.long_size = data, long_size
        # Where the next item starts, and where the last one did.
        self.position = self.start = 0

    def offset(self, position: int) -> int:
        return position

    def _advance(self, size: int) -> int:
        self.start = self.position
        self.expect(size)
        self.position += size
        return self.start

    def expect(self, size: int) -> None:
        if size > (left := len(self.data) - self.position):
            raise ValueError(
                f"the file ends early: {size} more bytes are needed, and it has {left}"
            )

    def expect_end(self) -> None:
        self.start = self.position
        if not _PADDING.fullmatch(self.data, self.position):
            raise ValueError(f"{len(self.data) - self.position} bytes follow the end of the value")

    def integer(self, size: int = 4, most: float = math.inf) -> int:
        """`most` is the largest that could end a file here."""
        start = self._advance(size)
        return int.from_bytes(self.data[start : self.position], "little", signed=True)

    def long(self) -> int:
        return self.integer(self.long_size)

    def real(self) -> float:
        return float(struct.unpack_from("<d", self.data, self._advance(8))[0])

    def string(self, size: int) -> bytes:
        return self.data[self._advance(size) : self.position]

    def array(self, dtype: np.dtype[Any], count: int, budget: Budget) -> NDArray[Any]:
        stored = np.dtype(f"<i{self.long_size}") if dtype == np.int64 else dtype.newbyteorder("<")
        start = self._advance(count * stored.itemsize)
        budget.spend(count * dtype.itemsize)
        return np.frombuffer(self.data, stored, count, start).astype(dtype)


class Text(Binary):
    def __init__(self, data: bytes) -> None:
        # Windows writes each line feed as two bytes, even inside a string.
        self.has_returns = data[: data.find(b"\n")].endswith(b"\r")
        super().__init__(data.replace(b"\r\n", b"\n") if self.has_returns else data, 8)
        self.position = len(codecs.BOM_UTF8) * data.startswith(codecs.BOM_UTF8)

    def offset(self, position: int) -> int:
        return position + (self.data.count(b"\n", 0, position) if self.has_returns else 0)

    def _number(
        self, parse: Callable[[bytes], Any], kind: str, is_whole: Callable[[bytes], Any]
    ) -> Any:
        """At the very end, a number must be one that cannot have lost digits."""
        self.start = self.position
        if not (match := _WORD.match(self.data, self.position)):
            raise ValueError(f"expected {kind}: the file may be cut")
        self.start, self.position = match.start(1), match.end()
        try:
            value = parse(match[1])
        except ValueError:
            raise ValueError(f"expected {kind}, but found {match[1][:40]!r}") from None
        if match.end(1) == len(self.data) and not is_whole(match[1]):
            raise ValueError("the last number may be cut. If it is not, add a line break after it")
        return value

    def integer(self, size: int = 4, most: float = math.inf) -> int:
        value: int = self._number(int, "an integer", lambda x: not 0 < abs(10 * int(x)) <= most)
        if not -(1 << 8 * size - 1) <= value < 1 << 8 * size - 1:
            raise ValueError(f"{value} does not fit in {size} bytes")
        return value

    def real(self) -> float:
        return float(self._number(_real, "a number", _WHOLE_REAL.fullmatch))

    def string(self, size: int) -> bytes:
        value = super().string(size)
        self.position += size > 0 and self.data.startswith(b"\n", self.position)
        return value

    def array(self, dtype: np.dtype[Any], count: int, budget: Budget) -> NDArray[Any]:
        self.expect(count * min(dtype.itemsize, 2) - 1)
        budget.spend(count * dtype.itemsize)
        if dtype.itemsize == 1:  # which are written raw
            return np.frombuffer(self.string(count), dtype).copy()
        is_real, size = dtype.kind == "f", dtype.itemsize
        numbers = (self.real() if is_real else self.integer(size) for _ in range(count))
        with np.errstate(over="ignore"):
            return np.fromiter(numbers, dtype, count)


def _real(word: bytes) -> float:
    if special := _WINDOWS_REAL.fullmatch(word):
        word = special[1] + (special[2] or b"nan")
    return float(word)


def readings(data: bytes) -> list[Binary]:
    """The ways to read a file, the likeliest first. Nothing in it says how long a long is."""
    if re.match(rb"(?:\xef\xbb\xbf)?\s*\d[ \t]*\r?\n", data):
        return [Text(data)]
    if not data:
        raise ValueError("the file is empty")
    if data[:1] > b"\x08" or any(data[1:4]):
        raise ValueError(f"this is no Torch7 file, since it starts with {data[:16]!r}")
    return [Binary(data, 8), Binary(data, 4)]
