"""Activations in the layout of third_party/thnn/blocked, and the memory that they share."""

from __future__ import annotations

from typing import Any, NamedTuple

from thnn import _blocked
from thnn._runtime import FloatTensor, Tensor
from thnn.nn._arrays import Value, single

LANES = 16


class Blocks(NamedTuple):
    """Stands for [batch,] planes, H, W at ranks 4 and 3, and for [batch,] planes at 2 and 1."""

    tensor: Any  # [batch, blocks, H, W, lanes]
    planes: int
    rank: int

    @property
    def shape(self) -> tuple[int, ...]:
        batch, _, *area, _ = self.tensor.shape
        return (batch, self.planes, *area)[self.rank % 2 : 4 if self.rank > 2 else 2]


class Rows(NamedTuple):
    """A plain tensor in memory that the pool has lent."""

    tensor: Any
    memory: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return self.tensor.shape  # type: ignore[no-any-return]


def as_blocks(value: Value, ranks: tuple[int, ...], planes: int, name: str) -> Blocks:
    """Checks a value. A plain tensor is viewed as blocks of one plane."""
    if type(value) is Blocks and value.planes == planes and value.rank in ranks:
        return value
    value = value.tensor if type(value) is Rows else value
    shape = (value if type(value) is Blocks else single(value, name)).shape
    rank = len(shape)
    if rank not in ranks or shape[1 - rank % 2] != planes:
        kinds = ("", "[{}]", "[batch, {}]", "[{}, H, W]", "[batch, {}, H, W]")
        expected = " or ".join(kinds[rank].format(planes) for rank in ranks)
        raise ValueError(f"{name} has shape {list(shape)}, expected {expected}")
    return Blocks(value.reshape(((1,) * (rank % 2) + shape + (1, 1, 1))[:5]), planes, rank)


def in_lanes(value: Blocks) -> Tensor:
    """Its tensor, with blocks of LANES planes."""
    if value.tensor.shape[4] == LANES:
        return value.tensor  # type: ignore[no-any-return]
    return _blocked.ops.to_blocks(value.tensor.select(4, 0))  # type: ignore[no-any-return]


def plain(value: Value) -> Value:
    """What any module takes. It shares no memory with the pool."""
    if type(value) is not Blocks:
        return value.tensor.clone() if type(value) is Rows else value
    return _blocked.ops.to_planes(value.tensor, value.planes).view(value.shape)


def readable(value: Value) -> Value:
    """The same without a copy, for a step whose result is no view of it."""
    return value.tensor if type(value) is Rows else plain(value)


class Pool:
    """Lends a thread's tensors in the same order at each call, so that they keep their sizes."""

    def __init__(self, tensors: list[Tensor]) -> None:
        self._all, self._free, self._lent = tensors, tensors[::-1], set[int]()

    def take(self) -> Any:
        if not self._free:
            self._free.append(FloatTensor())
            self._all.append(self._free[0])
        tensor = self._free.pop()
        self._lent.add(id(tensor))
        return tensor

    def give_back(self, value: Value) -> None:
        if type(value) is Rows:
            self._free.append(value.memory)
        elif type(value) is Blocks and id(value.tensor) in self._lent:
            self._free.append(value.tensor)
