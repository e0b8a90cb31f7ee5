"""The installed package, with the checkout gone. $THNN_TEST_PYTHON names another interpreter."""

import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from checkouts import ROOT, run

C_PROGRAM = r"""
#include <stdio.h>
#include "thnn/THNN_api.h"

int main(void) {
  float values[] = {-1, 2};
  const int64_t size[] = {2};
  THTensor* x = THTensor_newFromData(TH_FLOAT, TH_CPU, values, 1, size, NULL);
  THTensor* y = THTensor_new(TH_FLOAT, TH_CPU);
  THNN_FloatThreshold_updateOutput(NULL, x, y, 0, 0, false);
  printf("%g %g\n", ((float*)y->data)[0], ((float*)y->data)[1]);
}
"""

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(thnn REQUIRED)
add_executable(user user.c)
target_link_libraries(user thnn::THNN)
"""

BEYOND_STUBTEST = [
    # They need torch or JAX to import.
    r"thnn\.((torch|jax)(\.\w+)?|_tensors\.torch_support)",
    # stubtest misreads functools.cache, Literal, recursive_repr and dataclass_transform.
    *(
        ".".join([*path.relative_to(ROOT / "python").with_suffix("").parts, name])
        for path in (ROOT / "python/thnn").rglob("*.py")
        if path.parent.name not in ("torch", "jax")
        for name in re.findall(r"^@functools\.cache\ndef (\w+)", path.read_text(), re.MULTILINE)
    ),
    r"thnn\.(_functional\.Kind|nn\._base\.Component\.__repr__)",
    r"thnn\.nn\._kernel_caller\.Declared\.__dataclass_transform__",
    # Only torch calls it.
    r"thnn\._runtime\.(Cuda)?ByteTensor\.__torch_function__",
    # Any attribute goes.
    r"thnn\.nn\._memory\.Memory\.__[gs]etattr__",
    # Derived at run time, so type checkers do not know it.
    r"thnn\.nn\.__all__",
    # A class that is local to a function.
    r"thnn\._signatures\.made@\d+",
]


def test_the_tag_is_the_interpreters(programs, wheel):
    tag = run(programs / "python", "-c", "import sys; print('cp%d%d' % sys.version_info[:2])")
    assert wheel.name.endswith(f"-{tag.strip()}-{tag.strip()}-linux_{os.uname().machine}.whl")


def test_contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert sum(entry.file_size for entry in archive.infolist()) <= 15_000_000
        names = set(archive.namelist())
    assert {"thnn/py.typed", "thnn/_THNN.pyi", "thnn/ops.pyi", "thnn/lib/libTHNN.so"} <= names
    assert not [name for name in names if "openblas" in name]


@pytest.mark.usefixtures("package")
def test_auditwheel_finds_it_self_contained(programs, wheel):
    report = " ".join(run(programs / "auditwheel", "show", wheel).split())
    assert 'consistent with the following platform tag: "manylinux_' in report


def test_it_loads_only_its_own_libraries(programs, package):
    maps = run(
        programs / "python", "-I", "-c", "import thnn.ops; print(open('/proc/self/maps').read())"
    )
    ours = {word for word in maps.split() if Path(word).name.startswith(("libTH", "libhwy"))}
    assert ours
    assert {Path(path).parent for path in ours} == {package / "lib"}


@pytest.mark.usefixtures("package")
def test_the_stubs_match_the_modules(programs, tmp_path):
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\n[mypy-torch.*,jax.*]\nignore_missing_imports = True\n"
    )
    (tmp_path / "allowed").write_text("\n".join(BEYOND_STUBTEST))
    options = ["--mypy-config-file=mypy.ini", "--allowlist=allowed"]
    run(programs / "python", "-m", "mypy.stubtest", *options, "thnn", cwd=tmp_path)


@pytest.mark.usefixtures("package")
def test_the_generator_runs(programs, tmp_path):
    header = tmp_path / "api.h"
    run(
        programs / "thnn-codegen",
        "generate",
        ROOT / "third_party/thnn/THNN.h",
        "--c-header",
        header,
    )
    assert "THNN_DoubleThreshold_updateOutput" in header.read_text()


@pytest.mark.usefixtures("package")
def test_the_digits_example_runs(programs, tmp_path):
    output = run(programs / "python", ROOT / "examples/train_digits.py", cwd=tmp_path)
    assert float(output.split("test accuracy:")[-1]) >= 0.97


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="needs pkg-config")
def test_a_c_program_builds_with_pkg_config(package, tmp_path):
    (tmp_path / "user.c").write_text(C_PROGRAM)
    flags = run("pkg-config", "--cflags", "--libs", package / "lib/pkgconfig/thnn.pc").split()
    run("cc", "user.c", *flags, "-o", "user", cwd=tmp_path)
    assert run(tmp_path / "user") == "0 2\n"


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_a_c_program_builds_with_cmake(package, tmp_path):
    (tmp_path / "user.c").write_text(C_PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(CMAKE_PROJECT)
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={package}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert run(tmp_path / "build/user") == "0 2\n"
