"""Completes thnn.Tensor. //python:runtime, which is all that an extension needs, goes without."""

from __future__ import annotations

from typing import Any

from thnn import _runtime, _tensor, cuda
from thnn._tensors import protocols
from thnn._tensors.sparse import SparseTensor


def install(namespace: dict[str, Any]) -> None:
    """Puts the tensor methods on Tensor, and the tensor functions into `namespace`."""
    for name, method in vars(_tensor.TensorMethods).items():
        if isinstance(method, _runtime.Method):
            method.set_cuda_loader(lambda: cuda._extension("_tensor_cuda").TensorMethods)
            setattr(_runtime.Tensor, name, method)
    for name, function in vars(_tensor).items():
        if isinstance(function, _runtime.Function):
            function.set_cuda_loader(lambda: cuda._extension("_tensor_cuda"))
            namespace[name] = function
    protocols.install()
    namespace["SparseTensor"] = SparseTensor
