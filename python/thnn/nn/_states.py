"""Checks a state dict as a whole, before any of it is loaded."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from thnn._runtime import FloatTensor, Tensor
from thnn._tensors.interop import is_real
from thnn._tensors.interop import tensor as copy_as_tensor
from thnn.nn._arrays import from_any

# Gives a key its new name, or None to drop it.
Rule: TypeAlias = Callable[[str], str | None] | Mapping[str, str | None]


class Layout(NamedTuple):
    """A shape in which a stored tensor may come, and what puts its elements in their order here."""

    shape: tuple[int, ...]
    reorder: Callable[[Tensor], Tensor] | None = None


class Unmatched(NamedTuple):
    """The names that a state lacks, and those of its own that nothing asked for."""

    missing_keys: list[str]
    unexpected_keys: list[str]


def _renamed(key: str, rule: Rule | None) -> str | None:
    """In a mapping, the longest of the key's prefixes decides. One may end in its dot."""
    if not isinstance(rule, Mapping):
        return key if rule is None else rule(key)
    parts = key.split(".")
    for end in range(len(parts), -1, -1):
        for prefix in ".".join(parts[:end]), ".".join([*parts[:end], ""]):
            if prefix in rule:
                if not isinstance(start := rule[prefix], str):
                    return start
                return ".".join([start.rstrip("."), *parts[end:]]).lstrip(".")
    return key


class Loading:
    """Gives out a state's arrays. The end of its block raises one error for all that did not fit.

    Until then, an empty tensor stands for such an array. Keys whose last part is in `skipped` are
    dropped before `rename` sees them.
    """

    def __init__(
        self,
        state: Mapping[str, Any],
        *,
        strict: bool = True,
        rename: Rule | None = None,
        skipped: Collection[str] = (),
    ) -> None:
        if not isinstance(state, Mapping):
            raise TypeError(f"state must map names to arrays, but is a {type(state).__name__}")
        if not (rename is None or callable(rename) or isinstance(rename, Mapping)):
            raise TypeError(f"rename must be a function or a mapping, not {type(rename).__name__}")
        self.problems: list[str] = []
        self.unmatched = Unmatched([], [])
        self._strict, self._arrays = strict, state
        self._asked: set[str] = set()
        # The state's key for each name. Its arrays may be read from a file when they are asked for.
        self.keys: dict[str, str] = {}
        for key in map(str, state):
            name = None if key.rpartition(".")[2] in skipped else _renamed(key, rename)
            if not isinstance(name, str | None):
                raise TypeError(f"rename must give a string or None, but gives {name!r} for {key}")
            if name is not None and (first := self.keys.setdefault(name, key)) != key:
                self.problems.append(f"{first} and {key} are both renamed to {name}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *details: object) -> None:
        unexpected = self.unmatched.unexpected_keys
        unexpected += [name for name in self.keys if name not in self._asked]
        if self._strict:
            self.problems += [f"{self._label(name)} is unexpected" for name in unexpected]
        if self.problems and raised is None:
            raise ValueError(
                "\n  ".join(["the state does not fit; nothing was loaded:", *self.problems])
            )

    def numbers(self, name: str, shape: tuple[int, ...], layouts: Sequence[Layout] = ()) -> Tensor:
        """An array of that shape. With `layouts`, it comes in one of those instead."""
        self._asked.add(name)
        if name not in self.keys:
            self.unmatched.missing_keys.append(name)
            return self._refuse(name, "is missing") if self._strict else FloatTensor()
        try:
            array = self._arrays[self.keys[name]]
            array = array.detach() if getattr(array, "requires_grad", False) else array
            source = from_any(array) if isinstance(array, np.ndarray) else copy_as_tensor(array)
        except (TypeError, ValueError, BufferError) as error:
            return self._refuse(name, f"is not an array of reals ({error})")
        layouts = layouts or [Layout(shape)]
        for given, reorder in layouts:
            if source.shape == tuple(given):
                return (reorder(source) if reorder else source).reshape(shape)
        expected = list(layouts[0].shape)
        return self._refuse(name, f"has shape {list(source.shape)}, expected {expected}")

    def reals(self, name: str, shape: tuple[int, ...], layouts: Sequence[Layout] = ()) -> Tensor:
        source = self.numbers(name, shape, layouts)
        if not is_real(source.dtype):
            return self._refuse(name, f"holds {source.dtype}, expected reals")
        return source

    def _label(self, name: str) -> str:
        key = self.keys.get(name, name)
        return name if key == name else f"{name} (from {key})"

    def _refuse(self, name: str, problem: str) -> Tensor:
        self.problems.append(f"{self._label(name)} {problem}")
        return FloatTensor()
