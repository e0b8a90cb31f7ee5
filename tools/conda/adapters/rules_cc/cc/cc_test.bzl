"""The cc_test rule."""

load(":defs.bzl", _cc_test = "cc_test")

cc_test = _cc_test
