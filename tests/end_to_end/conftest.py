"""One wheel of thnn, installed with its checkout gone. $THNN_TEST_PYTHON names another Python."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from checkouts import copy_sources, run


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """The bin folder of a new virtual environment."""
    folder = tmp_path_factory.mktemp("venv")
    run(os.environ.get("THNN_TEST_PYTHON", sys.executable), "-m", "venv", folder)
    return folder / "bin"


@pytest.fixture(scope="session")
def wheel(tmp_path_factory, programs):
    checkout = copy_sources(tmp_path_factory.mktemp("checkout"))
    folder = tmp_path_factory.mktemp("wheel")
    run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", folder, checkout)
    shutil.rmtree(checkout)
    (path,) = folder.iterdir()
    return path


@pytest.fixture(scope="session")
def package(programs, wheel):
    run(programs / "pip", "install", wheel, "auditwheel", "mypy")
    return Path(run(programs / "python", "-I", "-c", "import thnn; print(*thnn.__path__)").strip())
