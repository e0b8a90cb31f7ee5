"""The functions that serve a kernel: one for each element type on each backend."""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any

from thnn import _runtime, cuda
from thnn._extensions import import_if_built
from thnn._tensors.interop import ELEMENT_TYPES

_ELEMENTS = {name: e.name for e in ELEMENT_TYPES for name in (e.column, e.cuda_column)}


def columns_of(kernel: Any) -> list[Any]:
    """Those in the kernel's own module."""
    return _by_name(kernel._module).get(kernel._descriptor[1], [])


def usable_columns(kernel: Any) -> list[Any]:
    """With those of CUDA only if there is a device. thnn's own are in a module apart."""
    if not cuda.is_available():
        return [column for column in columns_of(kernel) if not is_on_cuda(column)]
    apart = kernel._module.__name__ == "thnn._THNN" and import_if_built("_THCUNN")
    return columns_of(kernel) + (_by_name(apart).get(kernel._descriptor[1], []) if apart else [])


def element_of(column: Any) -> str:
    return _ELEMENTS.get(column._descriptor[0], "float64")


def is_on_cuda(column: Any) -> bool:
    return any(column._descriptor[0] == element.cuda_column for element in ELEMENT_TYPES)


@functools.cache
def _by_name(module: ModuleType) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for function in vars(module).values():
        if isinstance(function, _runtime.Kernel):
            found.setdefault(function._descriptor[1], []).append(function)
    return found
