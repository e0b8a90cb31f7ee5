"""Bazel's own copy of @platforms loads this file."""

def license(name, **_kwargs):
    native.filegroup(name = name)
