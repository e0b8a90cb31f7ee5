"""Bazel's own Java rules load this file."""

def bzl_library(name, **_kwargs):
    native.filegroup(name = name)
