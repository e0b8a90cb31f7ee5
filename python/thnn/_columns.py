"""The functions that serve a kernel: one for each element type on each backend."""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any

from thnn import _runtime, cuda
from thnn._descriptors import descriptor_of
from thnn._extensions import import_if_built
from thnn._tensors.interop import ELEMENT_TYPES

_ELEMENTS = {name: e.name for e in ELEMENT_TYPES for name in (e.column, e.cuda_column)}


def columns_of(kernel: Any, module: ModuleType | None = None) -> list[Any]:
    """Those in one module, by default the kernel's own."""
    return _by_name(module or kernel._module).get(descriptor_of(kernel).name, [])


def usable_columns(kernel: Any) -> list[Any]:
    """With those of CUDA only if there is a device. thnn's own are in a module apart."""
    if not cuda.is_available():
        return [column for column in columns_of(kernel) if not is_on_cuda(column)]
    apart = kernel._module.__name__ == "thnn._THNN" and import_if_built("_THCUNN")
    return columns_of(kernel) + (columns_of(kernel, apart) if apart else [])


def element_of(column: Any) -> str:
    return _ELEMENTS[descriptor_of(column).column]


def is_on_cuda(column: Any) -> bool:
    return descriptor_of(column).column in (element.cuda_column for element in ELEMENT_TYPES)


@functools.cache
def _by_name(module: ModuleType) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for function in vars(module).values():
        if isinstance(function, _runtime.Kernel):
            found.setdefault(descriptor_of(function).name, []).append(function)
    return found
