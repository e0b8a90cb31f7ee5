"""These tests run on the fake device if $THNN_TEST_FAKE_DEVICE is set, and else on a GPU."""

import importlib
import os

import pytest

import thnn

# The target says which device it means, so that a broken fake one cannot pass for a missing GPU.
if "THNN_TEST_FAKE_DEVICE" in os.environ:
    importlib.import_module("tests.cuda.python.fake_backend")
    thnn.cuda.current_device()  # raises if there is none


@pytest.fixture
def device():
    if not thnn.cuda.is_available():
        pytest.skip("no CUDA device")
