"""Bazel's way in. A script inside the package would put its modules on the import path."""

import runpy

runpy.run_module("thnn_codegen", run_name="__main__")
