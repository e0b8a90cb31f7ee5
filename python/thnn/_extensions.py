"""Loads generated extensions: the package's own, and those that were built apart from it."""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import os
import re
import sys
from types import ModuleType

from thnn._version import __version__


def import_if_built(name: str) -> ModuleType | None:
    """Imports thnn.<name>. Only its absence gives None; a module that fails to load raises."""
    try:
        return importlib.import_module(f"thnn.{name}")
    except ModuleNotFoundError as error:
        if error.name != f"thnn.{name}":
            raise
        return None


def offer(library: str) -> bool:
    """Lets what loads from now on use a library's symbols. False if the library is not loaded."""
    try:
        ctypes.CDLL(library, os.RTLD_NOLOAD | os.RTLD_GLOBAL)
    except OSError:
        return False
    return True


def offer_cuda_backend() -> bool:
    import_if_built("_THCUNN")
    return offer("libTHC.so")


def load_binary(name: str, path: str) -> ModuleType:
    """Loads an extension that names none of thnn's libraries.

    It can lie anywhere, and no tool that repairs wheels can give it a second libTH.so.
    """
    offer("libTH.so")
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def import_shipped(name: str, binary: str, *, built_with: str, cuda: bool, **later: object) -> None:
    """Replaces the package being imported with the extension inside it.

    Every shipped `__init__.py` calls this, so it never moves. A newer one may pass more.
    """
    if _release(built_with) > _release(__version__):
        raise ImportError(
            f"{name} was built with thnn {built_with}, but {__version__} is installed; "
            f"upgrade thnn to {built_with} or later",
            name=name,
        )
    if cuda and not offer_cuda_backend():
        raise ImportError(
            f"{name} has CUDA kernels, but this thnn has no CUDA backend; "
            "install one that was built with --config=cuda",
            name=name,
        )
    package = sys.modules[name]
    sys.modules[name] = load_binary(name, os.path.join(package.__path__[0], binary))
    # The package's folder has the stub, and any submodules.
    vars(sys.modules[name]).update(__file__=package.__file__, __path__=package.__path__)


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
