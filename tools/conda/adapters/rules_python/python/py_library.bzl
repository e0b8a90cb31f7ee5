"""The py_library rule."""

load(":defs.bzl", _py_library = "py_library")

py_library = _py_library
