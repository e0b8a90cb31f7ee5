"""THNN's kernels, for NumPy arrays, torch tensors and any other DLPack array."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

# First, so that in a conda environment its newer libstdc++ is the one that the process gets.
import numpy as _numpy  # noqa: F401

from thnn import cuda as cuda
from thnn._backends import THNNBackendBase, load_backend, type2backend
from thnn._blas import use_packaged_blas
from thnn._extensions import import_if_built
from thnn._runtime import (
    BFloat16Tensor,
    ByteTensor,
    CharTensor,
    DoubleTensor,
    FloatTensor,
    Generator,
    HalfTensor,
    IntTensor,
    LongTensor,
    ShortTensor,
    Tensor,
    default_generator,
    from_dlpack,
    get_num_threads,
    get_vector_target,
    get_winograd,
    set_blas_library,
    set_num_threads,
    set_vector_target,
    set_winograd,
    vector_targets,
)
from thnn._tensors.interop import tensor
from thnn._version import __version__ as __version__

if TYPE_CHECKING:
    from thnn import build as build
    from thnn import nn as nn
    from thnn import ops as ops
    from thnn._tensor import *  # noqa: F403
    from thnn._tensors.sparse import SparseTensor as SparseTensor

__all__ = [
    "BFloat16Tensor",
    "ByteTensor",
    "CharTensor",
    "DoubleTensor",
    "FloatTensor",
    "Generator",
    "HalfTensor",
    "IntTensor",
    "LongTensor",
    "ShortTensor",
    "THNNBackendBase",
    "Tensor",
    "default_generator",
    "from_dlpack",
    "get_num_threads",
    "get_vector_target",
    "get_winograd",
    "load_backend",
    "set_blas_library",
    "set_num_threads",
    "set_vector_target",
    "set_winograd",
    "tensor",
    "type2backend",
    "vector_targets",
]

use_packaged_blas()
if import_if_built("_tensor"):
    from thnn._tensors import api as _api

    _api.install(globals())


def __getattr__(name: str) -> Any:
    """Imports a submodule at its first use, so that no program pays for those it leaves alone."""
    if name.isidentifier() and not name.startswith("__") and (module := import_if_built(name)):
        return module
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
