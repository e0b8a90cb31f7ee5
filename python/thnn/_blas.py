"""Finds the OpenBLAS that the scipy-openblas32 package ships."""

from __future__ import annotations

import os
from importlib.util import find_spec

from thnn._runtime import set_blas_library


def use_packaged_blas() -> None:
    """Only names the library. Importing its package would load all 25 MB and start its threads."""
    spec = find_spec("scipy_openblas32")
    for package in (spec and spec.submodule_search_locations) or ():
        library = os.path.join(package, "lib", "libscipy_openblas.so")
        if os.path.exists(library):
            set_blas_library(library)
            return
