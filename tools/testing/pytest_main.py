"""Runs pytest as a Bazel test, with its filter, shards and XML report."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest


class Shard:
    """A plugin that keeps this shard's share of the tests."""

    def __init__(self, index: int, count: int) -> None:
        self.index = index
        self.count = count

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = items[self.index :: self.count]


class RepeatableHypothesis:
    """A plugin that makes Hypothesis draw the same examples every time, however slow the run."""

    def pytest_configure(self) -> None:
        from hypothesis import HealthCheck, settings

        settings.register_profile(
            "bazel",
            database=None,
            deadline=None,
            derandomize=True,
            suppress_health_check=[HealthCheck.too_slow],
        )
        settings.load_profile("bazel")


def main() -> int:
    sources = [Path(source) for source in os.environ["PYTEST_SOURCES"].split()]
    tests = [str(path) for path in sources if path.match("test_*.py") or path.match("*_test.py")]
    if not tests:
        sys.exit("pytest_test: no file in srcs is named test_*.py or *_test.py")

    # For the interpreters that tests start: not every launcher of rules_python sets it.
    os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    arguments = ["-c", "pyproject.toml", "-p", "no:cacheprovider", *tests, *sys.argv[1:]]
    plugins: list[object] = []
    if report := os.environ.get("XML_OUTPUT_FILE"):
        arguments.append(f"--junitxml={report}")
    if keywords := os.environ.get("TESTBRIDGE_TEST_ONLY"):
        arguments += ["-k", keywords]
    if scratch := os.environ.get("TEST_TMPDIR"):
        arguments.append(f"--basetemp={scratch}/pytest")
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = f"{scratch}/hypothesis"
    if count := os.environ.get("TEST_TOTAL_SHARDS"):
        Path(os.environ["TEST_SHARD_STATUS_FILE"]).touch()
        plugins.append(Shard(int(os.environ["TEST_SHARD_INDEX"]), int(count)))
    if importlib.util.find_spec("hypothesis"):
        plugins.append(RepeatableHypothesis())
    return pytest.main(arguments, plugins)


if __name__ == "__main__":
    sys.exit(main())
