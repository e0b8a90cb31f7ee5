"""Turns the bytes of a file into tables, arrays and objects, and runs nothing."""

from __future__ import annotations

import math
import re
from collections.abc import Generator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from thnn._runtime import from_dlpack
from thnn.t7._streams import Binary, readings
from thnn.t7._values import Budget, FormatError, Function, Object, Table, described

_NIL, _NUMBER, _STRING, _TABLE, _OBJECT, _BOOLEAN, _UNSHARED_FUNCTION, *_FUNCTIONS = range(9)
_ELEMENTS = {
    "Byte": np.uint8,
    "Char": np.int8,
    "Short": np.int16,
    "Int": np.int32,
    "Long": np.int64,
    "Half": np.float16,
    "Float": np.float32,
    "Double": np.float64,
}
_ELEMENTS |= {f"Cuda{name}": kind for name, kind in _ELEMENTS.items()}
_ELEMENTS |= {"Cuda": np.float32, "Cl": np.float32}
_ARRAY_CLASS = re.compile(rf"torch\.({'|'.join(_ELEMENTS)})(Tensor|Storage)")
# From these versions on, a list of devices comes before the fields.
_DEVICES_FIRST = {"nn.DataParallelTable": 2, "nn.GPU": 0}

# A graph nests a few levels for each of its nodes.
MAX_NESTING = 100_000
MAX_RANK = 32
# Rough costs in Python: of any value with its place in a table, and of one that holds others.
VALUE_BYTES, _HOLDER_BYTES = 64, 256

# Reads one value that holds others. It yields to be sent each of those, so nothing recurses.
_Steps: TypeAlias = Generator[None, Any, Any]


def read(data: bytes, budget: Budget) -> tuple[Any, list[Object]]:
    """The file's value, and all the objects in it."""
    failures, used = [], budget.used
    try:
        streams = readings(data)
    except ValueError as error:
        raise FormatError(f"offset 0: {error}") from None
    for stream in streams:
        budget.used = used
        try:
            return _Reader(stream, budget).whole()
        except ValueError as error:
            failures.append((stream.offset(stream.start), str(error)))
    offset, reason = max(failures, key=lambda failure: failure[0])
    raise FormatError(f"offset {offset}: {reason}")


class _Reader:
    def __init__(self, stream: Binary, budget: Budget) -> None:
        self.stream, self.budget = stream, budget
        self.numbered: dict[int, Any] = {}
        self.storages: set[int] = set()
        self.functions: list[Function] = []
        # The tables that cannot become lists: keys, and the fields of objects.
        self.pinned: set[Table] = set()

    def whole(self) -> tuple[Any, list[Object]]:
        stack: list[_Steps] = []
        value = self._begin()
        while isinstance(value, Generator) or stack:
            if isinstance(value, Generator):
                if len(stack) == MAX_NESTING:
                    raise ValueError(f"values are nested more than {MAX_NESTING} deep")
                stack.append(value)
                value = None
            try:
                stack[-1].send(value)
            except StopIteration as finished:
                stack.pop()
                value = finished.value
            else:
                value = self._begin()
        self.stream.expect_end()
        return self._with_lists(value), [x for x in self.numbered.values() if type(x) is Object]

    def _with_lists(self, root: Any) -> Any:
        """This comes last, because a table may hold itself before its keys are all known."""
        tables = {x for x in self.numbered.values() if type(x) is Table}
        lists: dict[Table, list[Any]] = {x: [] for x in tables - self.pinned if _is_list(x)}

        def final(value: Any) -> Any:
            return lists.get(value, value) if type(value) is Table else value

        for table in tables:
            if table in lists:
                lists[table] += (final(table[key + 1]) for key in range(len(table)))
            else:
                table.update([(key, final(value)) for key, value in table.items()])
        for function in self.functions:
            function.upvalues = final(function.upvalues)
        return final(root)

    def _begin(self) -> Any:
        """A value, or the steps that read it."""
        kind = self.stream.integer(most=_FUNCTIONS[-1])
        start = self.stream.start
        self.budget.spend(VALUE_BYTES)
        if kind == _NIL:
            return None
        if kind == _NUMBER:
            number = self.stream.real()
            return int(number) if number.is_integer() and abs(number) <= 2**53 else number
        if kind == _STRING:
            return self._text()
        if kind == _BOOLEAN:
            if (flag := self.stream.integer(most=1)) not in (0, 1):
                raise ValueError(f"a boolean is {flag}")
            return bool(flag)
        if kind == _UNSHARED_FUNCTION:
            return self._function(None)
        if kind not in (_TABLE, _OBJECT, *_FUNCTIONS):
            raise ValueError(f"{kind} is not a type of value")
        number = self.stream.integer(most=len(self.numbered))
        if number in self.numbered:
            if self.numbered[number] is None:
                raise ValueError("a tensor holds itself")
            return self.numbered[number]
        self.budget.spend(_HOLDER_BYTES)
        if kind == _TABLE:
            return self._table(number, self._count(self.stream.integer(), "a table's size"))
        return self._object(number, start) if kind == _OBJECT else self._function(number)

    def _count(self, count: int, name: str) -> int:
        """Each thing that is counted takes at least a byte."""
        if count < 0:
            raise ValueError(f"{name} is {count}")
        self.stream.expect(count)
        return count

    def _bytes(self) -> bytes:
        size = self._count(self.stream.integer(), "a string's length")
        self.budget.spend(2 * size)
        return self.stream.string(size)

    def _text(self) -> str:
        return self._bytes().decode(errors="surrogateescape")

    def _function(self, number: int | None) -> _Steps:
        function = Function(self._bytes())
        self.functions.append(function)
        if number is not None:
            self.numbered[number] = function
        function.upvalues = yield
        return function

    def _table(self, number: int, count: int, has_keys: bool = True) -> _Steps:
        table = self.numbered[number] = Table()
        for index in range(count):
            key = (yield) if has_keys else index + 1
            if isinstance(key, np.ndarray):
                key = from_dlpack(key)  # which hashes by identity, as Torch7's does
            elif isinstance(key, Table):
                self.pinned.add(key)
            if key is None or key in table or (isinstance(key, float) and math.isnan(key)):
                raise ValueError(f"a table's key is {described(key)}, which is invalid or repeated")
            table[key] = yield
        return table

    def _object(self, number: int, start: int) -> _Steps:
        name, version = self._text(), 0
        if match := re.fullmatch(r"V (\d{1,9})", name):  # which the oldest files lack
            name, version = self._text(), int(match[1])
        if not (0 < len(name) <= 200 and name.isprintable()):
            raise ValueError(f"a class's name is {described(name)}")
        if match := _ARRAY_CLASS.fullmatch(name):
            dtype, self.numbered[number] = np.dtype(_ELEMENTS[match[1]]), None
            array = (
                (yield from self._tensor(dtype)) if match[2] == "Tensor" else self._storage(dtype)
            )
            self.numbered[number] = array
            return array
        if name in ("tds.Hash", "tds.Vec"):
            count = self._count(self.stream.long(), "a table's size")
            return (yield from self._table(number, count, name == "tds.Hash"))
        saved = self.numbered[number] = Object(name, version, start)
        if version >= _DEVICES_FIRST.get(name, math.inf):
            yield
        saved.fields = fields = yield
        if not isinstance(fields, Table):
            raise ValueError(f"expected the fields of a {name}, but found {described(fields)}")
        self.pinned.add(fields)
        return saved

    def _storage(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        count = self._count(self.stream.long(), "a storage's size")
        storage = self.stream.array(dtype, count, self.budget)
        self.storages.add(id(storage))
        return storage

    def _tensor(self, dtype: np.dtype[Any]) -> _Steps:
        if not 0 <= (rank := self.stream.integer()) <= MAX_RANK:
            raise ValueError(f"a tensor has {rank} dimensions")
        sizes, strides = ([self.stream.long() for _ in range(rank)] for _ in range(2))
        first = self.stream.long() - 1
        layout = f"a tensor has sizes {sizes}, strides {strides} and offset {first + 1}"
        if min([first, *sizes, *strides]) < 0:
            raise ValueError(layout)
        self.budget.require(math.prod(size or 1 for size in sizes) * dtype.itemsize)
        storage = yield
        is_empty = not (sizes and all(sizes))
        is_storage = id(storage) in self.storages and storage.dtype == dtype
        if not (is_storage or (is_empty and storage is None)):
            raise ValueError(f"expected a storage of {dtype}, but found {described(storage)}")
        if is_empty:
            return np.empty(sizes or [0], dtype)
        strides = [stride * (size > 1) for size, stride in zip(sizes, strides, strict=True)]
        span = 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
        if first + span > len(storage):
            raise ValueError(f"{layout}, but its storage has {len(storage)} elements")
        steps = [stride * dtype.itemsize for stride in strides]
        return np.ndarray(sizes, dtype, storage, first * dtype.itemsize, steps)


def _is_list(table: Table) -> bool:
    return bool(table) and all(type(key) is int and 1 <= key <= len(table) for key in table)
