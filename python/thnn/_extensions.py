"""Loads the package's generated extensions."""

from __future__ import annotations

import importlib
from types import ModuleType


def import_if_built(name: str) -> ModuleType | None:
    """Imports thnn.<name>. Only its absence gives None; a module that fails to load raises."""
    try:
        return importlib.import_module(f"thnn.{name}")
    except ModuleNotFoundError as error:
        if error.name != f"thnn.{name}":
            raise
        return None
