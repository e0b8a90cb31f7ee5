"""The tutorial's path, on an installed thnn: from text to a call, and from a module to a wheel."""

import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from checkouts import ROOT, copy_example, copy_sources, run, workspace

TOOLS = Path(sys.executable).parent
LLM_TEST = ROOT / "examples/downstream/tests/llm_test.py"
ROTATE = """
import llm, numpy as np
print(llm.ops.rotary(np.array([[1.0, 0]]), np.array([[np.pi / 2]])).round().tolist())
"""
LARGER_WHEEL = """
kernel_wheel(
    name = "larger",
    distribution = "LLM.Kernels",
    extensions = [":llm", "//tests:tokens/counting"],
    license_files = ["LICENSE"],
    metadata = {"Summary": "Kernels à la carte", "Classifier": ["Typing :: Typed"]},
    readme = "README.md",
    requires = ["numpy>=2"],
    scripts = {"rotate": "tokens.cli:main"},
    srcs = glob(["src/**"]),
    strip_prefix = "src",
    version = "1.0",
)
"""
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs a CUDA toolkit")


@pytest.fixture(autouse=True)
def outside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{TOOLS}")  # for patchelf


@pytest.fixture
def python(programs, package, tmp_path):
    """Runs code on the installed thnn, with more packages in a folder that is not beside it."""

    def call(code, *wheels, **options):
        for wheel in wheels:
            run(programs / "pip", "install", "--no-deps", "--target", tmp_path / "site", wheel)
        env = os.environ | {"THNN_CACHE": str(tmp_path / "cache"), "PYTHONPATH": "site"}
        return run(programs / "python", "-c", code, env=env, **options)

    return call


def blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_readmes_kernel_compiles_and_runs(python):
    assert python(blocks("README.md")[0]).strip() == "[ 0.  4. 18.]"


@needs_nvcc
def test_cuda_columns_need_only_nvcc(python):
    code = blocks("README.md")[0].replace("source)", 'source, cuda_types=["CudaHalf", "Cuda"])')
    output = python(code + "print(my.CudaHalfscaled_square)")
    assert "[ 0.  4. 18.]\n<function my.CudaHalfscaled_square>" in output
    # Only a GPU's compiler minds this.
    wrong = code.replace("{ out[i] =", "{ throw 1; out[i] =")
    assert "BuildError: <source>:" in python(wrong, succeeds=False)


def example_with_a_larger_wheel(folder):
    copy_example(folder)
    (folder / "src/tokens").mkdir(parents=True)
    (folder / "src/tokens/cli.py").write_text("def main():\n" + ROTATE.replace("\n", "\n    "))
    (folder / "src/tokens/__init__.py").touch()
    (folder / "LICENSE").write_text("Yours.")
    (folder / "README.md").write_text("# Déjà vu")
    with (folder / "BUILD.bazel").open("a") as file:
        file.write(LARGER_WHEEL)
    tests = folder / "tests/BUILD.bazel"
    tests.write_text(
        tests.read_text().replace("    header =", '    visibility = ["//:__pkg__"],\n    header =')
    )
    return folder


def build_wheel(module, target, folder):
    module.bazel("build", target)
    (built,) = (module.folder / "bazel-bin").glob("*.whl")
    return Path(shutil.copy(built, folder))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    with workspace(example_with_a_larger_wheel(tmp_path_factory.mktemp("example"))) as module:
        yield module


@pytest.fixture(scope="module")
def shipped(example, tmp_path_factory):
    return build_wheel(example, "//:larger", tmp_path_factory.mktemp("shipped"))


def test_the_wheel_describes_itself(shipped):
    assert shipped.name == f"llm_kernels-1.0-cp311-abi3-linux_{os.uname().machine}.whl"
    with zipfile.ZipFile(shipped) as archive:
        names = set(archive.namelist())
        metadata = archive.read("llm_kernels-1.0.dist-info/METADATA").decode()
    assert {"llm/__init__.pyi", "llm/py.typed", "tokens/counting/counting.abi3.so"} <= names
    assert "llm_kernels-1.0.dist-info/licenses/LICENSE" in names
    assert not [name for name in names if "libTH" in name or "libhwy" in name]
    assert re.findall("Requires-Dist: (.*)", metadata) == ["thnn>=0.2.0", "numpy>=2"]
    assert "Summary: Kernels à la carte\n" in metadata
    assert metadata.endswith("text/markdown\n\n# Déjà vu")


def test_another_checkout_with_no_cache_gives_the_same_bytes(shipped, tmp_path):
    with workspace(example_with_a_larger_wheel(tmp_path / "twin"), "--disk_cache=") as twin:
        assert build_wheel(twin, "//:larger", tmp_path).read_bytes() == shipped.read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"numpy>=2"', '"numpy>>2"', "'numpy>>2' is invalid"),
        ('"Summary"', '"Sumary"', "sumary"),
        ("à la", "\\nName:", "Summary must be one line"),
        ('"src",\n    version = "1.0"', '"src",\n    version = "v1"', "version 'v1' as '1'"),
        ('strip_prefix = "src"', 'strip_prefix = "lib"', "lies outside lib/"),
    ],
)
def test_a_wrong_attribute_is_named(example, old, new, words):
    with example.edited("BUILD.bazel", lambda text: text.replace(old, new)):
        assert words in example.bazel("build", "//:larger", succeeds=False)


def test_an_extension_that_links_the_layers_is_refused(example):
    def linked(text):
        return text.replace(
            "    header =", '    deps = ["@thnn//third_party/thnn"],\n    header =', 1
        )

    with example.edited("BUILD.bazel", linked):
        assert "a wheel cannot carry" in example.bazel("build", "//:larger", succeeds=False)


def test_type_checkers_find_the_stubs(programs, package, shipped):
    run(programs / "pip", "install", shipped)
    try:
        code = "import llm, tokens.counting as c; llm.ops.rotary(1); c.ops.absent"
        report = run(programs / "mypy", "-c", code, succeeds=False)
        assert 'Missing positional argument "angles"' in report
        assert 'has no attribute "absent"' in report
        assert run(programs / "rotate") == "[[0.0, 1.0]]\n"
    finally:
        run(programs / "pip", "uninstall", "--yes", "llm-kernels")


def repaired(programs, wheel):
    run(programs / "auditwheel", "repair", "--wheel-dir", "repaired", wheel)
    (result,) = Path("repaired").glob(wheel.name.partition("-")[0] + "-*manylinux*.whl")
    with zipfile.ZipFile(result) as archive:
        assert not [name for name in archive.namelist() if ".libs/lib" in name]
    return result.absolute()


def test_auditwheel_adds_no_library(programs, python, shipped):
    assert python(ROTATE, repaired(programs, shipped)) == "[[0.0, 1.0]]\n"


def test_scikit_build_core_makes_such_a_wheel(programs, python, tmp_path):
    run(programs / "pip", "install", "scikit-build-core")
    source = copy_sources(tmp_path / "a source", "examples/downstream")
    run(programs / "pip", "wheel", "--no-build-isolation", "--no-deps", source)
    (wheel,) = tmp_path.glob("llm_kernels-1.0-cp311-abi3-*.whl")
    assert python(ROTATE, repaired(programs, wheel)) == "[[0.0, 1.0]]\n"
    assert {"__init__.pyi", "py.typed"} <= {path.name for path in Path("site/llm").iterdir()}


@needs_nvcc
def test_cmake_builds_cuda_columns_and_follows_edits(package, python, tmp_path):
    source = copy_sources(tmp_path / "source", "examples/downstream")
    (source / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.18)
        project(llm_kernels CXX CUDA)
        find_package(thnn 0.2 REQUIRED)
        thnn_add_extension(llm HEADER llm.h SOURCES rms_norm.h rotary.h)
        thnn_add_extension(on.gpu HEADER llm.h SOURCES rms_norm.h rotary.h NAMESPACE llm
                           TYPES CUDA_TYPES Cuda)"""
    )
    run("cmake", "-S", source, "-B", "site", f"-DCMAKE_PREFIX_PATH={package}")
    assert " -O2 " in run("cmake", "--build", "site", "--parallel", "2", "--verbose")
    assert "on.gpu has CUDA kernels, but this thnn" in python("import on.gpu", succeeds=False)
    assert "LLM_Cudarotary" in run("nm", "--dynamic", "site/on/gpu/gpu.abi3.so")

    (source / "llm.h").write_text((source / "llm.h").read_text().replace("Rotary", "Edited"))
    run("cmake", "--build", "site", "--target", "llm")
    assert "Edited position" in python("import llm; print(llm.ops.rotary.__doc__)")


def from_git(source, python):
    for command in "init", "add .", "-c user.name=test -c user.email=test@localhost commit -m all":
        run("git", *command.split(), cwd=source)
    return f"git+file://{source}"


def from_sdist(source, python):
    run(python, "-m", "pip", "install", "build")
    run(python, "-m", "build", "--sdist", "--outdir", ".", source)
    shutil.rmtree(source)
    return next(Path().glob("thnn-*.tar.gz"))


def through_auditwheel(source, python):
    run(python, "-m", "pip", "install", "auditwheel")
    run(python, "-m", "pip", "wheel", "--no-deps", source)
    return repaired(python.parent, next(Path().glob("thnn-*.whl")))


def from_folder(source, python):
    return source


@pytest.mark.parametrize(
    ("version", "route"),
    [
        ("3.11", None),
        ("3.12", from_git),
        ("3.13", from_sdist),
        ("3.14", through_auditwheel),
        ("3.15", from_folder),
    ],
)
def test_one_wheel_serves_every_python(version, route, wheel, shipped, tmp_path):
    """Each Python also gets thnn by another route."""
    create = 'source "$0" && create_environment "$PWD/python" /dev/null "python=$1" pip'
    run("bash", "-c", create, ROOT / "tools/conda/environment.sh", version)
    python = tmp_path / "python/bin/python"
    thnn = route(copy_sources(tmp_path / "checkout"), python) if route else wheel
    run(python, "-m", "pip", "install", thnn)
    run(python, "-m", "pip", "install", "--no-index", shipped)
    shutil.rmtree(tmp_path / "checkout", ignore_errors=True)

    assert "OK" in run(python, "-I", LLM_TEST, env={"PATH": ""})
    env = {"PATH": os.environ["PATH"], "THNN_CACHE": str(tmp_path / "cache")}
    assert run(python, "-c", blocks("README.md")[0], env=env).strip() == "[ 0.  4. 18.]"
