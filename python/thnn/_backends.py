"""Torch's calling convention: a backend object for each column, and one that picks the column."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from thnn import _runtime, cuda
from thnn._descriptors import descriptor_of
from thnn._tensors.interop import ELEMENT_TYPES, dtype_name


class THNNBackendBase:
    """Offers each kernel of one column under its bare name."""

    def __init__(self) -> None:
        self.methods: dict[str, Callable[..., Any]] = {}

    @property
    def library_state(self) -> int:
        """The first argument of every kernel."""
        return 0

    def register_method(self, name: str, function: Callable[..., Any]) -> None:
        self.methods[name] = function
        # As a plain attribute it is found without a detour through __getattr__.
        vars(self)[name] = function

    def __getattr__(self, name: str) -> Any:
        methods = vars(self).get("methods", {})
        if name in methods:
            return methods[name]
        raise AttributeError(f"{type(self).__name__} has no kernel {name}", name=name, obj=self)

    def __reduce__(self) -> tuple[Callable[[str], THNNBackendBase], tuple[str]]:
        return _backend_named, (type(self).__name__,)

    def __deepcopy__(self, memo: object) -> THNNBackendBase:
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {len(self.methods)} kernels>"


def load_backend(
    column: str,
    library: object,
    functions: Iterable[Any] | None = None,
    mixins: Iterable[type] = (),
) -> THNNBackendBase:
    """Makes the backend THNN<column>Backend from the attributes `<column><name>` of `library`.

    `functions` are names, or objects with a `name`; by default, every kernel of that column. One
    that the library lacks is left out, and asking the backend for it raises AttributeError.
    """
    backend: THNNBackendBase = type(f"THNN{column}Backend", (*mixins, THNNBackendBase), {})()
    if functions is None:
        kernels = [f for f in vars(library).values() if isinstance(f, _runtime.Kernel)]
        functions = [found for found in map(descriptor_of, kernels) if found.column == column]
    for function in functions:
        name = function if isinstance(function, str) else function.name
        kernel = getattr(library, column + name, None)
        if kernel is not None:
            backend.register_method(name, kernel)
    return backend


_REALS = [element for element in ELEMENT_TYPES if element.kind == "f"]
_DTYPES = {real.name: real.column for real in _REALS}
# Each column, and its tensor class within `thnn` or `torch`.
_COLUMNS = {column: f"{column}Tensor" for column in _DTYPES.values()}
_COLUMNS |= {real.cuda_column: f"cuda.{real.column}Tensor" for real in _REALS}
_KEYS = {
    key: column
    for column, tensor in _COLUMNS.items()
    for key in (f"THNN{column}Backend", f"torch.{tensor}", f"thnn.{tensor}")
}

# The class of a torch tensor or a NumPy array says nothing of its column.
_ANY = "Any"
_KEYS |= dict.fromkeys(
    (f"THNN{_ANY}Backend", "torch.Tensor", "thnn.Tensor", "numpy.ndarray", "cupy.ndarray"), _ANY
)


def dispatching_kernels(namespace: str) -> dict[str, Any]:
    """The members of a namespace of _THNN, which take their CUDA columns from that of _THCUNN."""
    holder = getattr(importlib.import_module("thnn._THNN"), namespace)
    kernels = {name: getattr(holder, name) for name in vars(holder) if not name.startswith("__")}
    for kernel in kernels.values():
        kernel.set_cuda_loader(lambda: getattr(cuda._extension("_THCUNN"), namespace))
    return kernels


def _load(column: str) -> THNNBackendBase:
    if column != _ANY:
        on_cuda = column.startswith("Cuda")
        library = cuda._extension("_THCUNN") if on_cuda else importlib.import_module("thnn._THNN")
        return load_backend(column, library)
    backend = load_backend(column, None, ())
    for name, kernel in dispatching_kernels("_backend").items():
        backend.register_method(name, kernel)
    return backend


def _column_of(key: object) -> str | None:
    if isinstance(key, str):
        return _KEYS.get(key) or _DTYPES.get(key)
    if isinstance(key, type):
        for base in key.__mro__:
            if column := _KEYS.get(f"{base.__module__}.{base.__name__}"):
                # A thnn class that gets this far has an element type, which no column takes.
                return None if base is _runtime.Tensor and key is not base else column
    try:
        # NumPy takes None, and anything with a `dtype`, for a dtype. Neither names a device.
        is_dtype = isinstance(key, type) or (key is not None and not hasattr(key, "dtype"))
        return _DTYPES.get(dtype_name(key)) if is_dtype else None
    except (TypeError, ValueError):
        return None


class Backends(Mapping[Any, THNNBackendBase]):
    """Finds a backend by its name, a tensor type's name, a tensor class or a dtype.

    A class that all element types share, such as torch.Tensor, finds THNNAnyBackend, whose kernels
    dispatch on their tensors. Each backend is loaded at its first use.
    """

    def __init__(self) -> None:
        self._loaded: dict[str, THNNBackendBase] = {}

    def __getitem__(self, key: Any) -> THNNBackendBase:
        column = _column_of(key)
        if column is None:
            raise KeyError(f"no backend for {key!r}; there are {', '.join(self)}")
        if column not in self._loaded:
            # Of threads that race, all get the first one's.
            self._loaded.setdefault(column, _load(column))
        return self._loaded[column]

    def __contains__(self, key: object) -> bool:
        return _column_of(key) is not None

    def __iter__(self) -> Iterator[str]:
        return (f"THNN{column}Backend" for column in _COLUMNS)

    def __len__(self) -> int:
        return len(_COLUMNS)

    def __getattr__(self, name: str) -> THNNBackendBase:
        if name not in _KEYS:
            raise AttributeError(f"type2backend has no attribute {name!r}")
        return self[name]


type2backend = Backends()


def _backend_named(name: str) -> THNNBackendBase:
    return type2backend[name]
