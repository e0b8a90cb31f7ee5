"""Fills the wheel with what Bazel builds for the interpreter that is running."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MANIFEST = "tools/packaging/wheel_manifest.json"


class BazelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("thnn has no editable install: use `pip install .`")
        if sys.platform != "linux" or sys.implementation.name != "cpython":
            raise RuntimeError("thnn builds for CPython on Linux only")
        if sysconfig.get_config_var("Py_GIL_DISABLED"):
            raise RuntimeError("thnn does not build for free-threaded Python")

        # An output base of its own leaves a developer's server alone, and nothing behind.
        self.output_base = tempfile.TemporaryDirectory(prefix="thnn-", ignore_cleanup_errors=True)
        options = shlex.split(os.environ.get("THNN_BAZEL_OPTIONS", ""))
        try:
            self.bazel(
                "build",
                "--symlink_prefix=/",
                "--linkopt=-Wl,--strip-all",
                *options,
                "//tools/packaging:wheel_manifest",
            )
        finally:
            self.bazel("shutdown")

        (manifest,) = Path(self.output_base.name).glob(f"execroot/*/bazel-out/*/bin/{MANIFEST}")
        execution_root = next(p for p in manifest.parents if p.parent.name == "execroot")
        for installed, built in json.loads(manifest.read_text()).items():
            build_data["force_include"][str(execution_root / built)] = installed
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.output_base.cleanup()

    def bazel(self, *arguments: str) -> None:
        # pip's isolation of this process must not reach the interpreters that Bazel starts.
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        environment["THNN_PYTHON_VERSION"] = sysconfig.get_python_version()
        command = ["bash", "bazelw", f"--output_base={self.output_base.name}", *arguments]
        subprocess.run(command, cwd=self.root, env=environment, check=True)
