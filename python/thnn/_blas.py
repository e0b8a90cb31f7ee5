"""Gives AVX-512 machines the OpenBLAS that the scipy-openblas32 package ships."""

from __future__ import annotations

import os
from importlib.util import find_spec

from thnn._runtime import get_vector_target, set_blas_library


def packaged_blas() -> str:
    """Its path, or "". Importing its package would load all 25 MB and start its threads."""
    spec = find_spec("scipy_openblas32")
    folders = (spec and spec.submodule_search_locations) or ()
    paths = (os.path.join(folder, "lib", "libscipy_openblas.so") for folder in folders)
    return next(filter(os.path.exists, paths), "")


def use_packaged_blas() -> None:
    # thnn's own product has been measured against it only with AVX2.
    set_blas_library(packaged_blas() if get_vector_target() == "AVX3" else "")
