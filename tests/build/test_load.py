import inspect
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from samples import HEADER, inline, source, step_of

import thnn.build
import thnn.testing
from thnn import nn

LLM = Path("tests/docs").absolute()
TWICE = """
C_API void twice(
    size_t n,        // [DERIVED]
    const float* x,  // [SHAPE n]
    float* y);       // [OUT] [SHAPE n]
"""
DEFINITION = """#include <stddef.h>
void twice(size_t n, const float* x, float* y) { while (n--) y[n] = 2 * x[n]; }
"""


def test_text_becomes_a_module_with_float_and_double():
    my = thnn.build.load_inline("my", HEADER, source())
    assert my.__name__ == "my"
    assert "my" not in sys.modules
    for dtype in np.float32, np.float64:
        result = my.ops.shift(np.arange(6, dtype=dtype).reshape(2, 3).T)
        assert (result.dtype, result.tolist()) == (dtype, [[1, 4], [2, 5], [3, 6]])
    with pytest.raises(ValueError, match="y has shape"):
        my.Floatshift(np.zeros(2, np.float32), np.zeros(3, np.float32))


def test_the_files_of_a_kernel_extension_load_unchanged_and_train():
    llm = thnn.build.load("llm", LLM / "llm.h", [LLM / "rms_norm.h", str(LLM / "rotary.h")])
    thnn.testing.check(llm)

    class RMSNorm(nn.Layer):
        kernel = llm.ops.rms_norm
        learned = ("weight",)
        epsilon: float = 1e-5

    layer, x = RMSNorm(8), np.ones((2, 8), np.float32)
    assert layer.backward(x, layer.forward(x)).shape == (2, 8)


def test_vector_loops_need_only_highways_headers():
    text = source().replace("th/kernel.h", 'th/kernel.h"\n#include "th/map.h')
    text = text[: text.index("  exec.for_each")]
    text += "th::map(exec, x.numel(), to, [](auto v) { return th::exp(v); }, from); }}"
    # Unoptimised, Highway keeps its assertions.
    my = inline(text, types=["BFloat16"], copts=["-O0", "-UNDEBUG"])
    assert my.ops.shift(np.zeros(99, ml_dtypes.bfloat16)).tolist() == [1] * 99


def test_an_edited_kernel_loads_beside_the_old_one():
    counter = "inline int next() { static int count = %d; return count++; }\n"
    old, new = (inline(source("next()", counter % start)) for start in (10, 20))
    assert [step_of(module) for module in (old, new, old, new)] == [10, 20, 11, 21]


def test_each_of_two_namesakes_keeps_its_own_gradient_and_enums():
    header = (LLM / "llm.h").read_text() + "typedef enum { LOW, HIGH } Mode;\n"
    header += "LLM_API void LLM_(choose)(THTensor* x, Mode mode = HIGH);"
    text = '#include "rotary.h"\n' + (LLM / "rms_norm.h").read_text()
    text += "namespace llm { template <class T, class E> void choose(E&, th::In<T>, Mode) {} }"
    right, wrong = (
        thnn.build.load_inline("llm", header, version, include_dirs=[LLM])
        for version in (text, text.replace("dw[j] = total", "dw[j] = -total"))
    )
    thnn.testing.check(right.ops.rms_norm)
    with pytest.raises(AssertionError, match="grad_weight"):
        thnn.testing.check(wrong)
    assert inspect.signature(right.ops.choose).parameters["mode"].default is right.Mode.HIGH


def test_a_dotted_name_and_a_namespace():
    module = thnn.build.load_inline("a.b", HEADER, source(), namespace="my", types=["Float"])
    assert (module.__name__, step_of(module)) == ("a.b", 1)


def test_plain_functions_from_text_and_from_a_c_file():
    Path("twice.h").write_text(TWICE)
    Path("twice.c").write_text(DEFINITION + "int class;\n")
    for module in [
        thnn.build.load_inline("c", TWICE, DEFINITION.replace("void", 'extern "C" void')),
        thnn.build.load("c", "twice.h", "twice.c"),
    ]:
        assert module.ops.twice(np.ones(2, np.float32)).tolist() == [2, 2]


@pytest.mark.parametrize(
    "options",
    [{"libraries": ["two"], "library_dirs": ["a, b"]}, {"libraries": [Path("a, b/libtwo.so")]}],
)
def test_libraries_are_linked_and_found_again(options):
    Path("a, b").mkdir()
    command = ["cc", "-xc", "-", "-shared", "-fPIC", "-o", "a, b/libtwo.so"]
    subprocess.run(command, input=DEFINITION.encode(), check=True)
    module = thnn.build.load_inline("c", TWICE, **options)
    assert module.ops.twice(np.ones(1, np.float32)).tolist() == [2]


def test_odd_paths_and_windows_files_are_ordinary(monkeypatch):
    folder = Path("é $(touch x) #1: 'a',b")
    folder.mkdir()
    monkeypatch.setenv("THNN_CACHE", str(folder / "cache"))
    for name, text in (
        ("my.h", "// Déplace.\n" + HEADER),
        ("k s.h", source("STEP", '#include "s.h"\n')),
    ):
        (folder / name).write_text(text, "utf-8-sig", newline="\r\n")
    for step in 3, 4:
        (folder / "s.h").write_text(f"#define STEP {step}")
        module = thnn.build.load("my", folder / "my.h", folder / "k s.h", types=["Float"])
        assert step_of(module) == step
    assert "Déplace." in module.ops.shift.__doc__
    assert not Path("x").exists()


def test_verbose_shows_the_commands_and_warnings_are_passed_on(capsys):
    with pytest.warns(UserWarning, match="<source>:1:2: warning: #warning mind"):
        inline(source(before="#warning mind\n"), verbose=True)
    assert "-fvisibility=hidden" in capsys.readouterr().err
