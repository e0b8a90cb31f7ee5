"""What a second checkout, and an edit, have to build."""

import json
import re
import uuid

import pytest
from checkouts import copy_sources, workspace

LIBRARIES = ["third_party/th/libTH.so", "third_party/thnn/THNN.cwrap", "python/thnn/_runtime.so"]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    with workspace(copy_sources(tmp_path_factory.mktemp("first"))) as checkout:
        checkout.bazel("build", "//python:thnn")
        yield checkout


@pytest.fixture
def second(tmp_path):
    with workspace(copy_sources(tmp_path / "somewhere/deeper")) as checkout:
        yield checkout


def spawns(checkout, *arguments):
    """Builds, and returns each command that was needed, whether a cache had its result or not."""
    log = checkout.folder.parent / "spawns.json"
    checkout.bazel("build", f"--execution_log_json_file={log}", *arguments)
    return [json.loads(record) for record in re.split(r"(?<=\n})\s*(?={)", log.read_text())]


def spawns_after_editing(checkout, file):
    checkout.bazel("build", "//python:thnn")  # undoes the edit of the test before
    edit = f"// {uuid.uuid4()}\n"  # one that no earlier run has left in the cache
    with checkout.edited(file, lambda text: text + edit):
        return spawns(checkout, "//python:thnn")


def test_editing_a_layer_recompiles_its_family_alone(first):
    needed = spawns_after_editing(first, "third_party/thnn/pointwise/activation.h")
    compiled = [s["targetLabel"] for s in needed if s["mnemonic"] == "CppCompile"]
    assert compiled == ["//third_party/thnn:thnn.activation"]
    assert {s["mnemonic"] for s in needed} <= {"CppCompile", "CppArchive", "CppLink"}


def test_editing_a_tensor_operation_recompiles_no_layer(first):
    needed = spawns_after_editing(first, "third_party/th/math/fold.h")
    compiled = {s["targetLabel"] for s in needed if s["mnemonic"] == "CppCompile"}
    assert {label.partition(":")[0] for label in compiled} == {"//third_party/th/math"}


@pytest.mark.usefixtures("first")
def test_a_second_checkout_builds_wholly_from_the_cache(second):
    needed = spawns(second, "//python:thnn")
    assert any(s["mnemonic"] == "CppCompile" for s in needed)
    assert [s["targetLabel"] for s in needed if not s.get("cacheHit")] == []


def test_two_checkouts_build_the_same_bytes(first, second):
    first.bazel("build", *LIBRARIES)
    second.bazel("build", "--disk_cache=", *LIBRARIES)
    for name in LIBRARIES:
        built = (second.folder / "bazel-bin" / name).read_bytes()
        assert built == (first.folder / "bazel-bin" / name).read_bytes(), name
        assert str(second.folder).encode() not in built
