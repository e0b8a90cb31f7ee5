"""Python threads that call at once. --config=tsan checks these for data races."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import thnn
from tests.layers.checks import assert_close_in_norm
from tests.trust.calls import FUNCTIONS, results, valid_calls
from tests.trust.workloads import layers
from thnn import ops

THREADS = 8


pytestmark = pytest.mark.usefixtures("pool_of_three")


def in_threads(work):
    start = threading.Barrier(THREADS)

    def run(index):
        start.wait()
        return work(index)

    with ThreadPoolExecutor(THREADS) as executor:
        return list(executor.map(run, range(THREADS)))


def test_large_calls_get_the_results_of_one_thread():
    want = [layers(seed) for seed in range(THREADS)]
    rounds = in_threads(lambda seed: [layers(seed) for _ in range(5)])
    np.testing.assert_equal(rounds, [[result] * 5 for result in want])


def test_every_kernel():
    def run_all(_):
        return [results(function, valid_calls(function)[0]) for function in FUNCTIONS]

    want = run_all(0)
    np.testing.assert_equal(in_threads(run_all), [want] * THREADS)


def test_each_thread_gets_its_own_error():
    x, dy = np.ones((1, 200, 200)), np.ones((1, 200, 200))

    def fail(index):
        indices = np.zeros(x.shape, np.int64)
        indices[0, -1, -1] = -1 - index
        for _ in range(20):
            with pytest.raises(IndexError, match=f"indices holds {-1 - index} at"):
                ops.SpatialMaxPooling_updateGradInput(x, dy, indices, 1, 1, 1, 1, 0, 0, False)
            assert ops.L1Cost_updateOutput(x).item() == x.size

    in_threads(fail)


def test_the_pool_can_be_resized_under_running_calls():
    want = layers(0)

    def work(index):
        for step in range(4):
            if index % 2:
                thnn.set_num_threads(1 + (index + step) % 4)
            for got, expected in zip(layers(0), want, strict=True):
                assert_close_in_norm(got, expected)

    in_threads(work)


def test_a_tensor_can_be_resized_while_others_read_it():
    size = 1 << 16
    shared, done = thnn.tensor(np.ones(size)), threading.Event()

    def work(index):
        # An output in place becomes an alias of the input: it takes a new shape and storage with
        # no element written, so readers must see one whole tensor or another.
        if index == 0:
            try:
                for step in range(2, 200):
                    fresh = thnn.tensor(np.full(size + step, float(step)))
                    ops.Threshold_updateOutput(fresh, 0, 0, True, output=shared)
            finally:
                done.set()
        while not done.is_set():
            seen = np.asarray(ops.Abs_updateOutput(shared, output=thnn.DoubleTensor()))
            assert (seen == max(len(seen) - size, 1)).all()

    in_threads(work)


@pytest.mark.parametrize(
    "key", [lambda r: ([r], slice(1, None)), lambda r: ([[r]], np.arange(1, 2000))]
)
def test_threads_that_write_different_rows_lose_none(key):
    shared = thnn.zeros(400, 2000)

    def write(index):
        for row in range(index, 400, THREADS):
            shared[key(row)] = 1

    in_threads(write)
    assert shared.sum(0).tolist() == [0] + [400] * 1999


def test_threads_that_share_a_generator_draw_different_numbers():
    def draw(generator):
        x = np.full(20_000, -1.0)
        return ops.RReLU_updateOutput(x, 0.1, 0.9, True, False, generator)[0].tobytes()

    alone, shared = thnn.Generator(7), thnn.Generator(7)
    assert set(in_threads(lambda _: draw(shared))) == {draw(alone) for _ in range(THREADS)}
