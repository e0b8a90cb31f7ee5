import ctypes
from pathlib import Path

import pytest

# Its function must be in the process before thnn's libraries look for libTH's.
_library = ctypes.CDLL(str(Path(__file__).with_name("libsplit_loops.so")), ctypes.RTLD_GLOBAL)


@pytest.fixture
def split_loops():
    """Cuts up every loop. Calling it gives how many could be cut, and how many a worker shared."""
    enabled = ctypes.c_bool.in_dll(_library, "split_loops")
    counters = [
        ctypes.c_int64.in_dll(_library, f"{kind}_loops") for kind in ("divisible", "shared")
    ]
    for counter in counters:
        counter.value = 0
    enabled.value = True
    yield lambda: [counter.value for counter in counters]
    enabled.value = False
