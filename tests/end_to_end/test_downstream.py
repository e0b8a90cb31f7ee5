"""examples/downstream, as a module of its own."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from checkouts import ROOT, copy_example, copy_sources, run, workspace

# Each prompt's tokens and the 32 that follow, from transformers 5.27.1 on torch 2.13.0 (CPU):
#   model = GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2", dtype=torch.float32)
#   tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
#   model.generate(**tokenizer(prompt, return_tensors="pt"), do_sample=False, max_new_tokens=32)
# The best logit always leads by 0.02 or more, far above float32's rounding.
GREEDY = {
    "In a shocking finding, scientists discovered": """
        818 257 14702 4917 11 5519 5071 326 262 3632 286 257 1862 582 468 587 14294 287 262 3632 286
        257 1862 582 13 198 198 198 198 198 198 198 198 198 198 198 198 198 198""",
    "Zoë's café sold 1,024 crêpes  in 東京, and she'll": """
        57 78 26689 338 40304 2702 352 11 40839 1067 25792 12272 220 287 10545 251 109 12859 105 11
        290 673 1183 307 6301 352 11 40839 1067 25792 12272 220 287 10545 251 109 12859 105 11 290
        673 1183 307 6301 352 11 40839 1067 25792 12272 220 287 10545 251 109""",
}


@pytest.fixture(scope="module")
def downstream(tmp_path_factory):
    # No cache has thnn's kernels as those of another repository, and to optimise them takes long.
    hasty = "--per_file_copt=third_party/thnn/,third_party/th/math/@-O0,-U_FORTIFY_SOURCE"
    with workspace(copy_example(tmp_path_factory.mktemp("downstream")), hasty) as module:
        yield module


def test_its_tests_pass(downstream):
    assert "PASSED" in downstream.bazel("test", "//...")


@pytest.fixture(scope="module")
def generate(downstream):
    """Runs GPT-2 greedily. It downloads the model once, and fails if it cannot."""
    downstream.bazel("build", "//gpt2:generate")

    def call(*arguments, succeeds=True):
        program = downstream.folder / "bazel-bin/gpt2/generate"
        return run(program, "--top-k=1", *arguments, succeeds=succeeds)

    call("", "--tokens=1")
    return call


@pytest.mark.parametrize("prompt", GREEDY, ids=["english", "unicode"])
def test_gpt2_gives_the_greedy_tokens_of_pytorch(generate, prompt):
    assert (
        generate(prompt, "--tokens=32", "--ids").splitlines()[0].split() == GREEDY[prompt].split()
    )


def round_to_bfloat16(source, target):
    """Converts a safetensors file of float32 arrays."""
    with source.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        bits = np.fromfile(file, np.uint32)
    del header["__metadata__"]
    for entry in header.values():
        entry.update(dtype="BF16", data_offsets=[offset // 2 for offset in entry["data_offsets"]])
    text = json.dumps(header).encode()
    with target.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for part in np.array_split(bits, 1000):
            file.write(((part + 0x7FFF + (part >> 16 & 1)) >> 16).astype(np.uint16))


def test_gpt2_runs_in_bfloat16_from_a_bfloat16_file(generate, tmp_path):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    model = cache / "thnn/models/distilbert--distilgpt2"
    for name in ("config.json", "vocab.json", "merges.txt"):
        shutil.copy(model / name, tmp_path)
    weights = tmp_path / "model.safetensors"
    round_to_bfloat16(model / weights.name, weights)

    # Each of these tokens' logits leads by 1 or more, which bfloat16 can tell.
    prompt = "Monday, Tuesday, Wednesday, Thursday, Friday. Monday, Tuesday, Wednesday,"
    arguments = prompt, "--tokens=3", "--dtype=bfloat16", f"--model={tmp_path}"
    assert generate(*arguments).splitlines()[0] == prompt + " Thursday, Friday"

    os.truncate(weights, 100_000)
    assert "is not a safetensors file" in generate(*arguments, succeeds=False)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs a CUDA toolkit")
def test_its_templates_compile_for_cuda_too(downstream):
    # That one test would compile all of thnn's own CUDA kernels a second time.
    assert "PASSED" in downstream.bazel("test", "--config=cuda", "--", "//...", "-//tests:llm_test")
    symbols = run("nm", "--dynamic", "--defined-only", downstream.folder / "bazel-bin/libllm.so")
    assert "LLM_CudaHalfrotary" in symbols
    library = downstream.folder / "bazel-bin/gpt2/libtransformer.so"
    assert "GPT_CudaBFloat16attention" in run("nm", "--dynamic", "--defined-only", library)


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
    for name in ("BUILD.bazel", "CMakeLists.txt", "pyproject.toml", "rotary.h"):
        assert (ROOT / "examples/downstream" / name).read_text() in tutorial
