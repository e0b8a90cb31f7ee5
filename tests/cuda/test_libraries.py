"""What the CUDA build links, and how it behaves on a machine with no driver."""

import ctypes
import subprocess

import numpy as np
import pytest

import thnn

LIBRARY = "third_party/thcunn/libTHCUNN.so"
FUNCTIONS = thnn.type2backend["float32"].methods


@pytest.mark.parametrize("column", ["CudaHalf", "Cuda", "CudaDouble", "CudaBFloat16"])
def test_every_kernel_is_exported_and_bound(column):
    library = ctypes.CDLL(LIBRARY)
    assert [name for name in FUNCTIONS if not hasattr(library, f"THNN_{column}{name}")] == []
    assert [name for name in FUNCTIONS if not hasattr(thnn._THCUNN, column + name)] == []


def test_no_cuda_library_is_needed_to_load():
    needed = subprocess.check_output(["ldd", LIBRARY], text=True)
    assert "libTHC.so" in needed
    for name in ("libcudart", "libcublas", "libcuda.so", "not found"):
        assert name not in needed


@pytest.mark.skipif(thnn.cuda.is_available(), reason="this machine has a GPU")
def test_without_a_driver_the_cpu_works_and_cuda_says_why():
    with pytest.raises(RuntimeError, match="CUDA is not available: CUDA could not start"):
        thnn.type2backend["torch.cuda.FloatTensor"]
    with pytest.raises(RuntimeError, match="CUDA could not start"):
        thnn.FloatTensor().cuda()
    assert thnn.ops.Abs_updateOutput(np.float32([-2])).tolist() == [2]
