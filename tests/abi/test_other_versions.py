"""Extensions whose descriptors and loaders come from another thnn than the one that runs them."""

import importlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import thnn
import thnn.testing
from thnn_codegen.cli import main

INCLUDE = Path(thnn.__path__[0]) / "include"
LLM = Path("tests/docs").absolute()
RELEASES = [path.with_suffix("") for path in Path("tests/abi/recorded").glob("*.txt")]
ABI = "python/runtime/abi.h"


def edit(file, old, new):
    text, count = re.subn(old, new, file.read_text())
    assert count
    file.write_text(text)


class Package:
    """The tutorial's kernels as a shipped package, with headers of its own."""

    def __init__(self, folder, entry_points):
        self.folder, self.entry_points = folder / "llm", entry_points
        self.include = shutil.copytree(INCLUDE, folder / "include", copy_function=shutil.copyfile)
        generate(self.folder)

    def load(self):
        command = ["g++", "-std=c++17", "-fPIC", "-shared", f"-I{self.include}", "bindings.cc"]
        subprocess.run(
            [*command, self.entry_points, "-o", "llm.abi3.so"], cwd=self.folder, check=True
        )
        return importlib.import_module("llm")


def generate(folder):
    templates = [str(LLM / "rms_norm.h"), str(LLM / "rotary.h")]
    options = ["--types", "Float", "Double", "--templates", *templates]
    assert main(["extension", "llm", str(LLM / "llm.h"), str(folder), *options]) == 0


def compile_entry_points(folder, include):
    generate(folder)
    command = ["g++", "-std=c++17", "-fPIC", "-fvisibility=hidden", f"-I{include}", "-c"]
    subprocess.run([*command, "entry_points.cc"], cwd=folder, check=True)
    return folder / "entry_points.o"


@pytest.fixture(scope="module")
def entry_points(tmp_path_factory):
    return compile_entry_points(tmp_path_factory.mktemp("entry_points"), INCLUDE)


@pytest.fixture
def package(tmp_path, monkeypatch, entry_points):
    monkeypatch.syspath_prepend(tmp_path)
    yield Package(tmp_path, entry_points)
    sys.modules.pop("llm", None)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_what_a_release_generated_still_loads(package, release):
    shutil.copyfile(release / "bindings.cc.txt", package.folder / "bindings.cc")
    shutil.copyfile(release / "__init__.py.txt", package.folder / "__init__.py")
    llm = package.load()
    thnn.testing.check(llm)
    assert llm.ops.rms_norm.result_shapes(np.ones((2, 3)), np.ones(3), 0) == ((2, 3), (2,))


def test_descriptors_of_another_size_are_read_by_that_size(package):
    for last in ["const char\\* string;", "detail = nullptr;", r"Value\* result\);"]:
        edit(package.include / ABI, last, r"\g<0> long later[3] = {-1, -1, -1};")
    thnn.testing.check(package.load())


def test_what_an_older_descriptor_lacks_is_zero(package):
    # Each parameter is cut short before `detail`, and the next one's name lies where that would.
    edit(package.include / ABI, r"const Detail\* detail = nullptr;", "")
    thnn.testing.check(package.load())


@pytest.mark.parametrize(
    ("version", "advice"), [(4, "before 0.2 .* rebuild it"), (99, "newer thnn .* upgrade thnn")]
)
def test_descriptors_out_of_range_say_what_to_do(package, version, advice):
    edit(package.include / "th/TH.h", r"TH_ABI_VERSION = \d+", f"TH_ABI_VERSION = {version}")
    with pytest.raises(ImportError, match=f"llm was built with a .*{advice}"):
        package.load()


def test_newer_entry_points_refuse_a_call(package, tmp_path):
    newer = shutil.copytree(package.include, tmp_path / "newer")
    edit(newer / "th/TH.h", r"TH_ABI_VERSION = \d+", "TH_ABI_VERSION = 99")
    package.entry_points = compile_entry_points(tmp_path / "objects", newer)
    with pytest.raises(RuntimeError, match=r"rotary: it was built with a newer thnn .* upgrade"):
        package.load().ops.rotary(np.ones((1, 2)), np.ones((1, 1)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('built_with="[^"]*"', 'built_with="0.10.0", new=1', "upgrade thnn to 0.10.0 or later"),
        ("cuda=False", "cuda=True", "llm has CUDA kernels, but this thnn has no CUDA backend"),
        ("import import_shipped", "import absent", r"llm needs thnn \S+ or later; install"),
    ],
)
def test_a_loader_refuses_before_it_touches_the_binary(package, old, new, message):
    edit(package.folder / "__init__.py", old, new)
    with pytest.raises(ImportError, match=message):
        importlib.import_module("llm")
    assert "llm" not in sys.modules
