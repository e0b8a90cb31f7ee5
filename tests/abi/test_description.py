"""The headers and libraries against recorded/<release>.txt, which has what that release added."""

import os
import shutil
from pathlib import Path

import pytest
from describe import describe

import thnn

INCLUDE = Path(thnn.__path__[0]) / "include"
LIBRARIES = os.environ["LIBRARIES"].split()
RECORDS = {
    path.stem: set(path.read_text().splitlines())
    for path in Path("tests/abi/recorded").glob("*.txt")
}
RECORDED = set().union(*RECORDS.values())


@pytest.fixture(scope="module")
def present(tmp_path_factory):
    return describe(INCLUDE, LIBRARIES, tmp_path_factory.mktemp("probe"))


def test_all_that_is_recorded_still_holds(present):
    lost = sorted(RECORDED - present)
    assert not lost, "extensions that were built before would break:\n" + "\n".join(lost)


def test_every_addition_is_recorded(present):
    added = sorted(present - RECORDED)
    assert not added, "add these to the record of the coming release:\n" + "\n".join(added)


def test_each_release_that_adds_has_versions_of_its_own():
    assert f"TH_ABI_VERSION = {4 + len(RECORDS)} " in (INCLUDE / "th/TH.h").read_text()
    for release, lines in RECORDS.items():
        assert all(f"@THNN_{release}_OR_LATER:" in line for line in lines if line.startswith("lib"))


def test_the_bazel_module_has_the_packages_version():
    assert f'\n    version = "{thnn.__version__}",' in Path("MODULE.bazel").read_text()


@pytest.mark.parametrize(
    ("header", "old", "new", "breaks"),
    [
        ("th/call.h", "uint64_t reserved = 0;", "uint64_t reserved[2] = {};", True),
        ("th/call.h", "uint64_t reserved = 0;", "void* hint = nullptr;", False),
        ("th/call.h", "{ kRead, kOut,", "{ kOut, kRead,", True),
        ("th/call.h", " protected:\n", "  virtual void wait() {}\n protected:\n", True),
        ("th/TH.h", "int64_t THTensor_numel", "int THTensor_numel", True),
        ("th/TH.h", "TH_READ_ONLY = 2", "TH_READ_ONLY = 8", True),
        ("th/matrix.h", "struct Matrix {", "struct Matrix { int first = 0;", True),
        ("python/runtime/overload_abi.h", "struct Axis {", "struct Axis { long first;", True),
        ("th/error.h", "kText, kInteger", "kInteger, kText", True),
        (
            "python/runtime/abi.h",
            "  const char* marks;",
            "  int flags;\n  const char* marks;",
            True,
        ),
        ("python/runtime/abi.h", "  const char* string;", "  const char *string, *more;", False),
    ],
)
def test_it_tells_a_break_from_an_addition(tmp_path, header, old, new, breaks):
    include = shutil.copytree(INCLUDE, tmp_path / "include", copy_function=shutil.copyfile)
    text = (include / header).read_text()
    assert old in text
    (include / header).write_text(text.replace(old, new))
    changed = describe(include, LIBRARIES, tmp_path)
    assert changed != RECORDED
    assert bool(RECORDED - changed) == breaks
