"""These tests run on the fake device if it is among their dependencies, and else on a GPU."""

import importlib
import importlib.util

import pytest

import thnn

FAKE_BACKEND = "tests.cuda.python.fake_backend"
if importlib.util.find_spec("tests.cuda.python") and importlib.util.find_spec(FAKE_BACKEND):
    importlib.import_module(FAKE_BACKEND)


@pytest.fixture
def device():
    if not thnn.cuda.is_available():
        pytest.skip("no CUDA device")
