"""type2backend, load_backend, and what importing thnn does."""

import copy
import importlib.util
import inspect
import pickle
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import probe
import pytest

import thnn
from tests.python.support import floats, values
from thnn._backends import Backends


@pytest.mark.parametrize(
    "key",
    ["torch.FloatTensor", thnn.FloatTensor, thnn.FloatTensor().type(), np.float32, np.dtype("f4")],
)
def test_every_key_finds_the_one_backend(key):
    assert key in thnn.type2backend
    assert thnn.type2backend[key] is thnn.type2backend["THNNFloatBackend"]
    assert thnn.type2backend[key] is not thnn.type2backend[np.float64]


@pytest.mark.parametrize(
    "key", ["torch.LongTensor", thnn.IntTensor, np.int16, np.dtype(">f4"), None, [], 3, floats(1)]
)
def test_other_keys_are_refused(key):
    assert key not in thnn.type2backend
    with pytest.raises(KeyError, match="no backend for"):
        thnn.type2backend[key]


def test_the_torch_calling_convention():
    backend = thnn.type2backend[thnn.DoubleTensor]
    input = thnn.DoubleTensor([-1, 2])
    output = input.new()
    backend.Threshold_updateOutput(backend.library_state, input, output, 0, 0, False)
    assert values(output) == [0, 2]
    assert isinstance(backend, thnn.THNNBackendBase)
    assert backend.library_state == 0


@pytest.mark.parametrize(
    "key", [np.ndarray, np.matrix, thnn.Tensor, "torch.Tensor", "THNNAnyBackend"]
)
def test_a_class_of_every_element_type_finds_the_backend_that_dispatches(key):
    backend = thnn.type2backend[key]
    assert key in thnn.type2backend
    assert backend is thnn.type2backend.THNNAnyBackend
    assert backend.methods.keys() == thnn.type2backend[np.float32].methods.keys()
    for dtype in (np.float32, np.float64):
        output = thnn.tensor([], dtype)
        input = np.array([-1, 2], dtype)
        assert backend.Abs_updateOutput(backend.library_state, input, output=output) is None
        assert values(output) == [1, 2]


def test_the_backend_that_dispatches_takes_the_arguments_of_a_column():
    kernel = thnn.type2backend[np.ndarray].Abs_updateOutput
    assert inspect.signature(kernel) == inspect.signature(thnn._THNN.FloatAbs_updateOutput)
    assert pickle.loads(pickle.dumps(kernel)) is kernel
    with pytest.raises(TypeError, match="Abs_updateOutput: output is missing"):
        kernel(0, floats(1))
    with pytest.raises(TypeError, match="output must be float32 tensor, not float64"):
        kernel(0, floats(1), np.ones(1))
    with pytest.raises(TypeError, match=r"input must be .*, float64 or bfloat16 tensor, not int64"):
        kernel(0, np.ones(1, np.int64), floats(1))


def test_an_unknown_kernel_is_an_attribute_error():
    with pytest.raises(AttributeError, match="THNNFloatBackend has no kernel Nonsense"):
        _ = thnn.type2backend[np.float32].Nonsense


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
@pytest.mark.parametrize("key", [np.float32, np.ndarray])
def test_a_backend_is_its_own_copy(clone, key):
    backend = thnn.type2backend[key]
    assert clone(backend) is backend


def test_threads_that_race_get_one_backend():
    backends, barrier = Backends(), threading.Barrier(8)

    def load(_):
        barrier.wait()
        return backends[np.float32]

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(load, range(8)))) == 1


def test_load_backend_skips_what_the_library_lacks():
    class Mixin:
        library_state = 7

    functions = [types.SimpleNamespace(name="EchoInt"), "Absent"]
    backend = thnn.load_backend("Double", probe, functions, (Mixin,))
    assert (backend.EchoInt(3), backend.library_state) == (3, 7)
    with pytest.raises(AttributeError, match="THNNDoubleBackend has no kernel Absent"):
        _ = backend.Absent
    backend.register_method("Absent", len)
    assert backend.Absent is len


@pytest.mark.skipif(importlib.util.find_spec("thnn._THCUNN") is not None, reason="a CUDA build")
def test_a_cuda_backend_says_why_it_is_missing():
    with pytest.raises(RuntimeError, match="built without --config=cuda"):
        thnn.type2backend["torch.cuda.FloatTensor"]


def test_importing_loads_neither_torch_nor_blas_nor_the_kernels_nor_the_modules():
    program = """
import sys, thnn
assert not {"torch", "scipy_openblas32", "thnn._THNN", "thnn.nn", "thnn.torch"} & set(sys.modules)
assert "scipy_openblas32" not in open("/proc/self/maps").read()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
