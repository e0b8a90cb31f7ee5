"""Reads Torch7's files, with their networks as `thnn.nn` modules."""

from __future__ import annotations

import numbers
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from thnn.nn._base import Component
from thnn.t7._converter import Converter, Recipe, Saved, UnknownClass
from thnn.t7._namesakes import NAMESAKES
from thnn.t7._reader import read
from thnn.t7._stand_ins import STAND_INS
from thnn.t7._values import Budget, FormatError, Function, Object, OverBudget, Table

__all__ = ["FormatError", "Function", "Object", "Saved", "Table", "load", "load_arrays"]

# Only what is listed is known, since a namesake from another package may compute something else.
_RECIPES: dict[str, Recipe] = {**NAMESAKES, **STAND_INS}
_BASE_BYTES, _BYTES_PER_BYTE = 256 << 20, 16


def load(
    path: str | os.PathLike[str],
    *,
    classes: Mapping[str, Recipe | str] | None = None,
    raw: bool = False,
    max_bytes: int | None = None,
) -> Any:
    """What a file from `torch.save` holds. Tensors become NumPy arrays, and modules thnn's.

    Args:
        path: a file in the binary or the text format
        classes: for a class's name, a function of its `Saved` fields, a module's class, or the
            name of a known class that it behaves as
        raw: leaves every instance of a class as an `Object`
        max_bytes: the cap on memory, by default 256 MiB plus 16 times the file's size

    Raises:
        FormatError: for a bad file, with the offset, or with a list of all unknown classes
    """
    if not isinstance(classes, Mapping | None):
        raise TypeError(f"load: classes must map names to converters, but is {classes!r}")
    recipes = dict(_RECIPES)
    for name, recipe in (classes or {}).items():
        if isinstance(recipe, Component):
            raise TypeError(f"load: classes has an instance for {name}: pass what makes one")
        if not (recipe in _RECIPES if isinstance(recipe, str) else callable(recipe)):
            raise TypeError(f"load: classes has {recipe!r} for {name}: no function or known class")
        recipes[name] = _RECIPES[recipe] if isinstance(recipe, str) else recipe
    with _reading(path, max_bytes) as (value, objects, budget):
        if raw:
            return value
        converter = Converter(recipes, budget, classes or ())
        try:
            return converter.value(value, converter.network)
        except UnknownClass:
            unknown = sorted({x.class_name for x in objects} - recipes.keys())
            raise FormatError(
                f"unknown classes: {', '.join(unknown)}. Pass converters for them in `classes`, or "
                "get the data alone with raw=True or load_arrays"
            ) from None


def load_arrays(
    path: str | os.PathLike[str], *, max_bytes: int | None = None
) -> dict[str, NDArray[Any]]:
    """The file's tensors that have elements, by their shortest paths, like "modules.0.weight"."""
    with _reading(path, max_bytes) as (root, _, budget):
        arrays, seen = {}, set()
        # Each value, with its key and the entry of what holds it.
        queue: list[Any] = [(root, None, None)]
        for entry in queue:  # which grows
            value = entry[0].fields if isinstance(entry[0], Object) else entry[0]
            if isinstance(value, np.ndarray) and value.size:
                name = _path_of(entry, budget)
                while name in arrays:
                    name += "'"
                    budget.spend(len(name))
                arrays[name] = value
            elif isinstance(value, Table | list) and id(value) not in seen:
                seen.add(id(value))
                items = value.items() if isinstance(value, Table) else enumerate(value)
                queue += [(item, key, entry) for key, item in items]
        return arrays


def _path_of(entry: Any, budget: Budget) -> str:
    words = []
    while entry[2] is not None:
        _, key, entry = entry
        words.append(str(key) if isinstance(key, str | int | float) else "?")
        budget.spend(16 + len(words[-1]))
    return ".".join(reversed(words))


@contextmanager
def _reading(
    path: str | os.PathLike[str], max_bytes: int | None
) -> Iterator[tuple[Any, list[Object], Budget]]:
    if not isinstance(max_bytes, numbers.Real | None):
        raise TypeError(f"max_bytes must be a number, but is {max_bytes!r}")
    with open(os.fspath(path), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        budget = Budget(_BASE_BYTES + _BYTES_PER_BYTE * size if max_bytes is None else max_bytes)
        try:
            yield *read(_contents(file, size, budget), budget), budget
        except (FormatError, OverBudget) as error:
            raise FormatError(f"{file.name}: {error}") from error.__cause__


def _contents(file: BinaryIO, size: int, budget: Budget) -> bytes:
    """A pipe has no size, so it comes in blocks."""
    budget.spend(size)
    blocks = [file.read(size)] if size else []
    while block := file.read(1 << 20):
        budget.spend(2 * len(block))
        blocks.append(block)
    return b"".join(blocks)
