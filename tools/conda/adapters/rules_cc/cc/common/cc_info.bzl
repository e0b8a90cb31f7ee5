"""The CcInfo provider."""

load(":builtin.bzl", "BuiltinCcInfo")

CcInfo = BuiltinCcInfo
