"""Children of a process whose thread pool is running."""

import multiprocessing
import threading

import numpy as np
import pytest

import thnn
from tests.layers.checks import FLOAT, assert_close_in_norm
from tests.trust.workloads import layers
from thnn import nn

pytestmark = pytest.mark.usefixtures("pool_of_three")


def in_child(method, function, *arguments):
    with multiprocessing.get_context(method).Pool(1) as pool:
        # The limit only turns a deadlock into a failure.
        return pool.apply_async(function, arguments).get(timeout=120)


def test_a_forked_child_computes():
    want = layers(0)
    np.testing.assert_equal(in_child("fork", layers, 0), want)
    np.testing.assert_equal(layers(0), want)


def test_a_child_forked_during_other_threads_calls_computes():
    want, stop = layers(0), threading.Event()

    def keep_busy():
        while not stop.is_set():
            layers(1)

    busy = threading.Thread(target=keep_busy)
    busy.start()
    try:
        for _ in range(10):
            np.testing.assert_equal(in_child("fork", layers, 0), want)
    finally:
        stop.set()
        busy.join()


def absolute(backend, tensor):
    output = thnn.FloatTensor()
    backend.Abs_updateOutput(backend.library_state, tensor, output)
    return output


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_backends_and_tensors_travel_by_pickle(method):
    x = np.linspace(-1, 1, 100_000, dtype=np.float32)
    np.testing.assert_array_equal(in_child(method, absolute, FLOAT, thnn.tensor(x)), abs(x))


def predict(network, x):
    return np.asarray(network.forward(x))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_network_travels_by_pickle(method):
    network = nn.Sequential()
    for module in [nn.SpatialConvolution(3, 8, 3, 3), nn.ReLU(), nn.SpatialMaxPooling(2, 2)]:
        network.add(module)
    x = np.random.default_rng(0).standard_normal((4, 3, 32, 32), np.float32)
    want = predict(network, x).copy()
    assert_close_in_norm(in_child(method, predict, network, x), want)
