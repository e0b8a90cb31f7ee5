"""Helpers for the tests of the binding runtime."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import probe

import thnn

LARGE = 1 << 16  # elements: enough that a call releases the GIL


def floats(*values):
    return np.array(values, np.float32)


def relu(input, output, inplace=False):
    thnn._THNN.FloatThreshold_updateOutput(0, input, output, 0.0, 0.0, inplace)


def values(array):
    return np.asarray(array).tolist()


class Foreign:
    """An array of a library that offers nothing but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OldForeign(Foreign):
    """The same from before DLPack 1.0."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@contextlib.contextmanager
def summing_in_another_thread(input):
    """Runs the body while a kernel holds `input`. Gives the future of the kernel's sum."""
    signals = np.zeros(2, np.int32)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(probe.FloatSumAfterSignal, input, signals)
        while not signals[0] and not future.done():
            time.sleep(0.001)
        try:
            yield future
        finally:
            signals[1] = 1
