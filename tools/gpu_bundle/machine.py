"""Describes the machine, and tries the least that every other step relies on."""

import contextlib
import importlib
import importlib.metadata
import os
import platform
import shutil
import subprocess
import sys

import numpy as np

import thnn

PACKAGES = ["numpy", "torch", "triton", "jax", "jaxlib", "cupy-cuda13x", "nvidia-cublas"]


def open_device() -> None:
    """Exits with the reason if there is none, since the tests would merely skip."""
    if "THNN_TEST_FAKE_DEVICE" in os.environ:
        importlib.import_module("tests.cuda.python.fake_backend")
    try:
        thnn.cuda.current_device()
    except RuntimeError as error:
        sys.exit(str(error))


def main() -> None:
    print(f"{platform.platform()}, {len(os.sched_getaffinity(0))} cores, Python {sys.version}")
    for name in PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            print(name, importlib.metadata.version(name))
    if shutil.which("nvidia-smi"):
        subprocess.run(["nvidia-smi"])
    open_device()
    print(f"Devices: {thnn.cuda.device_count()}")
    values = np.arange(9, dtype=np.float32).reshape(3, 3)
    x = thnn.tensor(values).cuda()
    np.testing.assert_array_equal(x.cpu(), values)
    print("Copies work")
    np.testing.assert_array_equal((x + x).cpu(), 2 * values)
    print("A launch works")
    np.testing.assert_array_equal((x @ x).cpu(), values @ values)
    print("A matrix product works")


if __name__ == "__main__":
    main()
