"""Importing this makes thnn use the CUDA backend over the fake device table."""

import contextlib
import ctypes
from pathlib import Path

import thnn

thnn.__path__.insert(0, str(Path(__file__).with_name("extensions")))

# The extension depends on the fake libTHC.so, so its handle finds that library's symbols too.
_library = ctypes.CDLL(thnn._THCUNN.__file__)
_library.THCFake_takeLog.restype = ctypes.c_char_p
_library.THCFake_takeFaults.restype = ctypes.c_char_p
_library.THCFake_allocationCount.restype = ctypes.c_int64
_library.THCFake_hasContext.restype = ctypes.c_bool
_library.THCFake_setCapturedStream.argtypes = [ctypes.c_void_p, ctypes.c_bool]
_library.THCFake_useNewest.argtypes = [ctypes.c_void_p]

allocation_count = _library.THCFake_allocationCount
finish_all_work = _library.THCFake_finishAllWork
has_context = _library.THCFake_hasContext
use_newest_allocation = _library.THCFake_useNewest


@contextlib.contextmanager
def capturing(stream, blocking=False):
    """The default stream waits for a blocking one, and so cannot be used meanwhile."""
    _library.THCFake_setCapturedStream(stream, blocking)
    try:
        yield
    finally:
        _library.THCFake_setCapturedStream(None, False)


def take_faults():
    return _library.THCFake_takeFaults().decode().splitlines()


def take_log():
    """(action, device, stream[, the stream waited for]) for everything since the last call."""
    lines = (line.split() for line in _library.THCFake_takeLog().decode().splitlines())
    return [(action, *map(int, numbers)) for action, *numbers in lines]
