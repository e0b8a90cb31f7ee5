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
