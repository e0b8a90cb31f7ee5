"""Loads the package's generated extensions."""

from __future__ import annotations

import importlib
from types import ModuleType
from typing import Any

from thnn import _runtime


def import_if_built(name: str) -> ModuleType | None:
    """Imports thnn.<name>. Only its absence gives None; a module that fails to load raises."""
    try:
        return importlib.import_module(f"thnn.{name}")
    except ModuleNotFoundError as error:
        if error.name != f"thnn.{name}":
            raise
        return None


def import_cuda(name: str) -> ModuleType:
    """Imports a CUDA extension, or raises a RuntimeError that says why CUDA cannot be used."""
    from thnn import cuda

    cuda.current_device()
    module = import_if_built(name)
    if module is None:
        raise RuntimeError(f"CUDA is not available: this thnn was built without thnn.{name}")
    return module


def install_tensor_api(namespace: dict[str, Any]) -> None:
    """Puts the tensor methods on Tensor, and the tensor functions into `namespace`.

    //python:runtime, which is all that a generated extension needs, comes without them.
    """
    api = import_if_built("_tensor")
    if api is None:
        return
    for name, method in vars(api.TensorMethods).items():
        if isinstance(method, _runtime.Method):
            method.set_cuda_loader(lambda: import_cuda("_tensor_cuda").TensorMethods)
            setattr(_runtime.Tensor, name, method)
    for name, function in vars(api).items():
        if isinstance(function, _runtime.Function):
            function.set_cuda_loader(lambda: import_cuda("_tensor_cuda"))
            namespace[name] = function

    # These are written in terms of the methods, so they cannot be imported earlier.
    from thnn import _protocols, _sparse

    _protocols.install()
    namespace["SparseTensor"] = _sparse.SparseTensor
