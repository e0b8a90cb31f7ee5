"""Paths on the command line."""

import os
from pathlib import Path


def user_path(text: str) -> Path:
    """Relative to where the user is, since `bazel run` starts a program somewhere else."""
    return Path(os.environ.get("BUILD_WORKING_DIRECTORY", "")) / Path(text).expanduser()
