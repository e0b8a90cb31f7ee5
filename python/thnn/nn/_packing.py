"""A batch of sequences as one matrix, with the rows of each time step together."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

import thnn
from thnn._runtime import Tensor
from thnn.nn._arrays import as_indices, as_tensor, moved

# The first row of a step, and the number of its rows.
Span: TypeAlias = tuple[int, int]


class Packing:
    """With `lengths`, padding gets no rows and the longest sequence comes first.

    So the sequences that are still running at a step are always the first ones.
    """

    def __init__(self, input: Tensor, batch_first: bool, lengths: Tensor | None) -> None:
        self.is_batch, self.shape = input.ndim == 3, input.shape[:-1]
        self._is_swapped = self.is_batch and batch_first
        self.time, self.batch = self._time_first(input).shape[:2]
        self._order = self._rows = None
        counts = [self.batch] * self.time
        if lengths is not None:
            sizes = as_indices(lengths, "lengths").cpu().numpy()
            if sizes.shape != (self.batch,) or sizes.min() < 1 or sizes.max() > self.time:
                raise ValueError(
                    f"lengths must be {self.batch} numbers from 1 to {self.time}, but are {sizes}"
                )
            order = np.argsort(-sizes, kind="stable")
            times, places = np.nonzero(np.arange(self.time)[:, None] < sizes[order])
            counts = np.bincount(times).tolist()
            self._order = moved(as_tensor(order), input)
            self._rows = moved(as_tensor(times * self.batch + order[places]), input)
        starts = np.cumsum([0, *counts[:-1]]).tolist()
        self.spans: list[Span] = list(zip(starts, counts, strict=True))

    def _time_first(self, sequences: Tensor) -> Tensor:
        if not self.is_batch:
            return sequences.unsqueeze(1)
        return sequences.transpose(0, 1) if self._is_swapped else sequences

    def pack(self, sequences: Tensor) -> Tensor:
        rows = self._time_first(sequences).reshape(self.time * self.batch, -1)
        return rows if self._rows is None else thnn.index_select(rows, 0, self._rows)

    def unpack(self, rows: Tensor) -> Tensor:
        """The sequences as they came, with zeros for padding."""
        if self._rows is not None:
            padded = rows.new(self.time * self.batch, rows.shape[1])
            rows = padded.index_copy_(0, self._rows, rows)
        if self._is_swapped:
            return rows.reshape(self.time, self.batch, -1).transpose(0, 1)
        return rows.reshape(*self.shape, -1)

    def sort(self, state: Tensor) -> Tensor:
        """A state as [layers, batch, size], with its sequences in the order of the rows."""
        state = state if self.is_batch else state.unsqueeze(1)
        return state if self._order is None else thnn.index_select(state, 1, self._order)

    def unsort(self, state: Tensor) -> Tensor:
        if self._order is not None:
            state = state.new(*state.shape).index_copy_(1, self._order, state)
        return state if self.is_batch else state.select(1, 0)
