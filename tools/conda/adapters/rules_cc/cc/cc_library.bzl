"""The cc_library rule."""

load(":defs.bzl", _cc_library = "cc_library")

cc_library = _cc_library
