"""The CUDA handler, on the fake device."""

import ctypes
from pathlib import Path

import jax
import numpy as np
import pytest
from calls import EVERY, calls, expected_of_jax, is_random
from numpy.testing import assert_allclose

import thnn.build
import thnn.jax
from tests.cuda.frameworks import as_tuple, operation
from tests.cuda.python import fake_backend

SOURCE = Path(__file__).with_name("xla_on_fake_device.cc").absolute()
DEVICE, STREAM = 1, 77


@pytest.fixture(scope="module", autouse=True)
def handler(tmp_path_factory):
    address_of = ctypes.pythonapi.PyCapsule_GetPointer
    address_of.restype, address_of.argtypes = ctypes.c_uint64, [ctypes.py_object, ctypes.c_char_p]
    header = tmp_path_factory.mktemp("shim") / "shim.h"
    header.write_text("C_API uint64_t wrap(uint64_t handler);")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("THNN_CACHE", str(header.parent))
        shim = thnn.build.load("shim", header, SOURCE, include_dirs=[jax.ffi.include_dir()])
        address = shim.ops.wrap(address_of(thnn._runtime.xla_handler(True), None))
        jax.ffi.register_ffi_target("fake", jax.ffi.pycapsule(ctypes.c_void_p(address)))
        patch.setattr(thnn.jax._calls, "_TARGET", "fake")
        yield


@pytest.mark.parametrize("name", EVERY)
def test_each_kernel_runs_on_xlas_device_and_stream(name):
    (call,) = calls(name, np.float32, count=1)
    results = expected_of_jax(name, call)
    key = {"key": jax.random.key(0)} if operation(name).generators else {}
    fake_backend.take_log()
    found = as_tuple(jax.block_until_ready(getattr(thnn.jax.ops, name)(**call | key)))
    launches = {tuple(place) for action, *place in fake_backend.take_log() if action == "launch"}
    assert launches <= {(DEVICE, STREAM)}
    assert not fake_backend.take_faults()
    for own, wanted in zip(found, results, strict=True):
        if wanted is not None and not is_random(name, call):
            assert_allclose(own, wanted, rtol=1e-4, atol=1e-4)


def test_a_bad_index_is_raised_by_its_own_call():
    scores, target = np.ones((1, 2), np.float32), np.array([5], np.int32)
    fake_backend.take_log()
    with pytest.raises(Exception, match="target holds 5"):
        loss = thnn.jax.ops.ClassNLLCriterion_updateOutput(scores, target, True, None, -100)
        loss.block_until_ready()
    assert ("launch", DEVICE, STREAM) in fake_backend.take_log()
