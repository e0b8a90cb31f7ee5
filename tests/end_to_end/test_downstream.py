"""examples/downstream, as a module of its own."""

import shutil

import pytest
from checkouts import ROOT, copy_sources, run, workspace


@pytest.fixture(scope="module")
def downstream(tmp_path_factory):
    folder = copy_sources(tmp_path_factory.mktemp("downstream"), "examples/downstream")
    for name in ("MODULE.bazel", "WORKSPACE"):
        (folder / name).write_text((folder / name).read_text().replace("../..", str(ROOT)))
    with workspace(folder) as module:
        yield module


def test_its_tests_pass(downstream):
    assert "PASSED" in downstream.bazel("test", "//...")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs a CUDA toolkit")
def test_its_templates_compile_for_cuda_too(downstream):
    assert "PASSED" in downstream.bazel("test", "--config=cuda", "//...")
    symbols = run("nm", "--dynamic", "--defined-only", downstream.folder / "bazel-bin/libllm.so")
    assert "LLM_CudaHalfrotary" in symbols


def test_another_module_with_the_same_names_runs_its_own_code(downstream, tmp_path):
    def replace(file, old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    # The twin differs only in its epsilon, and its test in the values that follow from that.
    twin = copy_sources(tmp_path, "examples/downstream")
    replace(twin / "rms_norm.h", "+ epsilon", "+ epsilon + 48")
    replace(twin / "tests/c_test.c", "{0.75f, -1.5f}", "{0.375f, -0.75f}")
    replace(twin / "tests/c_test.c", "int main(", "int check_twin(")
    (twin / "tests/BUILD.bazel").write_text(
        'cc_library(name = "check", srcs = ["c_test.c"], deps = ["//:llm_c"],'
        ' visibility = ["//visibility:public"])'
    )

    def link_the_twin(text):
        return text.replace('["//:llm_c"]', '["//:llm_c", "@twin//tests:check"]')

    def call_the_twin(text):
        return "int check_twin(void);\n" + text.replace("return !ok", "return !ok || check_twin()")

    repository = f'local_repository(name = "twin", path = "{twin}")\n'
    with (
        downstream.edited("WORKSPACE", lambda text: text + repository),
        downstream.edited("tests/BUILD.bazel", link_the_twin),
        downstream.edited("tests/c_test.c", call_the_twin),
    ):
        assert "PASSED" in downstream.bazel("test", "//tests:c_test")


@pytest.mark.parametrize(
    ("file", "old", "new", "kernel"),
    [
        ("rotary.h", "void rotary(", "void misspelt(", "rotary"),
        ("rotary.h", "th::In<T> angles", "th::InOut<T> angles", "rotary"),
        ("rms_norm.h", "double epsilon", "int epsilon", "rms_norm"),
        ("rms_norm.h", "double epsilon", "double epsilon, bool extra", "rms_norm"),
    ],
)
def test_a_wrong_definition_fails_the_build_by_name(downstream, file, old, new, kernel):
    with downstream.edited(file, lambda text: text.replace(old, new)):
        output = downstream.bazel("build", "//:llm", succeeds=False)
    assert "error" in output
    assert f"llm::{kernel}<" in output


def test_a_template_with_no_body_fails_the_link_by_name(downstream):
    def without_body(text):
        return text[: text.index(" {\n  using Real")] + ";\n}\n"

    with downstream.edited("rotary.h", without_body):
        output = downstream.bazel("build", "//:llm", succeeds=False)
    assert "undefined reference" in output
    assert "llm::rotary<" in output


def test_the_tutorial_quotes_it():
    tutorial = (ROOT / "docs/tutorial.md").read_text()
    for name in ("BUILD.bazel", "rotary.h"):
        assert (ROOT / "examples/downstream" / name).read_text() in tutorial
