"""Importing this makes thnn use the CUDA backend over the fake device table."""

import ctypes
from pathlib import Path

import thnn

thnn.__path__.insert(0, str(Path(__file__).with_name("extensions")))

# The extension depends on the fake libTHC.so, so its handle finds that library's symbols too.
_library = ctypes.CDLL(thnn._THCUNN.__file__)
_library.THCFake_takeLog.restype = ctypes.c_char_p
_library.THCFake_allocationCount.restype = ctypes.c_int64
_library.THCFake_setCapturedStream.argtypes = [ctypes.c_void_p]

allocation_count = _library.THCFake_allocationCount
set_captured_stream = _library.THCFake_setCapturedStream


def take_log():
    """(action, device, stream[, the stream waited for]) for everything since the last call."""
    lines = (line.split() for line in _library.THCFake_takeLog().decode().splitlines())
    return [(action, *map(int, numbers)) for action, *numbers in lines]
