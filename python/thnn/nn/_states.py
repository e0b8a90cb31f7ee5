"""Checks a state dict as a whole, before any of it is loaded."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from thnn._runtime import FloatTensor, Tensor
from thnn._tensors.interop import is_real
from thnn._tensors.interop import tensor as copy_as_tensor
from thnn.nn._arrays import from_any


class Loading:
    """Gives out a state's arrays. The end of its block raises one error for all that did not fit.

    Until then, an empty tensor stands for such an array.
    """

    def __init__(self, state: Mapping[str, Any]) -> None:
        if not isinstance(state, Mapping):
            raise TypeError(f"state must map names to arrays, but is a {type(state).__name__}")
        self.state = state
        self.problems: list[str] = []
        self._asked: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *details: object) -> None:
        self.problems += [f"{name} is unexpected" for name in self.state if name not in self._asked]
        if self.problems and raised is None:
            raise ValueError(
                "\n  ".join(["the state does not fit; nothing was loaded:", *self.problems])
            )

    def numbers(self, name: str, shape: tuple[int, ...], flattens: bool = False) -> Tensor:
        """With `flattens`, all axes but the first may come as one."""
        self._asked.add(name)
        if name not in self.state:
            return self._refuse(f"{name} is missing")
        try:
            array = self.state[name]
            source = from_any(array) if isinstance(array, np.ndarray) else copy_as_tensor(array)
        except (TypeError, ValueError, BufferError) as error:
            return self._refuse(f"{name} is not an array of reals ({error})")
        if flattens and source.shape == (shape[0], math.prod(shape[1:])):
            return source.reshape(shape)
        if source.shape != shape:
            return self._refuse(f"{name} has shape {list(source.shape)}, expected {list(shape)}")
        return source

    def reals(self, name: str, shape: tuple[int, ...], flattens: bool = False) -> Tensor:
        source = self.numbers(name, shape, flattens)
        if not is_real(source.dtype):
            return self._refuse(f"{name} holds {source.dtype}, expected reals")
        return source

    def _refuse(self, problem: str) -> Tensor:
        self.problems.append(problem)
        return FloatTensor()
