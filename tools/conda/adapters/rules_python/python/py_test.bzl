"""The py_test rule."""

load(":defs.bzl", _py_test = "py_test")

py_test = _py_test
