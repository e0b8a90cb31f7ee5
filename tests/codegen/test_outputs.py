"""The command line, and what it writes.

After a deliberate change of output, rewrite the files in golden/ with
`./bazelw run //tests/codegen:outputs_test -- --update-golden`.
"""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import block, declarations

from thnn_codegen.cli import main
from thnn_codegen.emitters import escaping

HERE = Path(__file__).absolute().parent
GOLDEN = {
    "--cwrap-out": "tiny.cwrap",
    "--entry-points": "entry_points.cc.golden",
    "--c-header": "c_header.h.golden",
    "--cpp-header": "api.h.golden",
    "--cpp-source": "api.cc.golden",
    "--lua-module": "module.lua.golden",
    "--reference": "reference.md.golden",
}
TWO_FAMILIES = (
    "// [FAMILY a]\nTH_API void A_(f)(int x);\n// [FAMILY b]\nTH_API void A_(g)(int x);\n"
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fails(capsys):
    def run(*arguments, status=1):
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        try:
            assert main(arguments) == status
        except SystemExit as stop:
            assert stop.code == status
        assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before
        printed = capsys.readouterr()
        assert printed.out == ""
        return printed.err

    return run


def all_outputs(folder):
    return [f"{flag}={folder}/{name}" for flag, name in GOLDEN.items()]


@pytest.mark.parametrize("name", GOLDEN.values())
def test_golden_file(name, request):
    header = str(HERE / "golden/tiny.h")
    assert (
        main(["generate", header, "--columns=Float,CudaHalf", "--strict", *all_outputs(".")]) == 0
    )
    if request.config.getoption("--update-golden"):
        workspace = os.environ["BUILD_WORKSPACE_DIRECTORY"]
        shutil.copyfile(name, Path(workspace, "tests/codegen/golden", name))
    assert Path(name).read_text() == (HERE / "golden" / name).read_text()


def test_bytes_depend_on_neither_the_folder_nor_the_hash_seed():
    results = []
    for seed in ("1", "2"):
        Path(seed).mkdir()
        header = shutil.copy(HERE / "sample/SAMPLE.h", Path(seed).absolute())
        command = [sys.executable, "-m", "thnn_codegen", "generate", header, *all_outputs(seed)]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run(command, env=environment, check=True)
        results.append([Path(seed, name).read_bytes() for name in GOLDEN.values()])
    assert results[0] == results[1]


def test_the_cwrap_text_carries_everything():
    header = str(HERE / "sample/SAMPLE.h")
    assert main(["generate", header, *all_outputs("direct")]) == 0
    assert main(["generate", "direct/tiny.cwrap", *all_outputs("staged")[1:]]) == 0
    for name in list(GOLDEN.values())[1:]:
        assert Path("staged", name).read_text() == Path("direct", name).read_text()


def test_editing_one_family_leaves_the_other_file_alone():
    def generated(text):
        Path("x.h").write_text(text)
        assert main(["generate", "x.h", "--entry-points=a=a.cc", "--entry-points=b=b.cu"]) == 0
        return Path("a.cc").read_text(), Path("b.cu").read_text()

    before = generated(TWO_FAMILIES)
    after = generated("\n\n" + TWO_FAMILIES.replace("(f)(int x", "(f)(long x"))
    assert (before[0] != after[0], before[1] == after[1]) == (True, True)
    assert '#include "thnn/b.h"' in after[1]


def test_entry_point_options():
    Path("x.h").write_text(TWO_FAMILIES)
    options = "--namespace=my::k --include-prefix=lib --executor=my::Exec --executor-header=exec.h"
    assert (
        main(["generate", "x.h", "--entry-points=all.cc", "--columns=Int", *options.split()]) == 0
    )
    text = Path("all.cc").read_text()
    for piece in (
        '"exec.h"',
        '"lib/a.h"',
        '"lib/b.h"',
        "th::run<my::Exec>",
        "my::k::g<int32_t>(exec, x)",
    ):
        assert piece in text


def test_a_failure_writes_nothing(fails):
    Path("x.h").write_text(TWO_FAMILIES)
    Path("old.cwrap").write_text("kept")
    common = ("generate", "x.h", "--cwrap-out=old.cwrap", "--entry-points=a=a.cc")
    assert fails(*common) == (
        "x.h:4:1: error: Floatg: no file is named for the entry points of the family b\n"
    )
    assert "cannot write x.h/b.cc" in fails(*common, "--entry-points=x.h/b.cc")
    assert "is a directory" in fails(*common, "--entry-points=.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "at least one output"),
        ("--c-header=x.h", "is also an input"),
        ("--c-header=y.h --reference=./y.h", "is also another output"),
        ("--c-header=y.h --columns=CudaFloat", "did you mean 'Cuda'?"),
        ("--c-header=y.h --columns=", "at least one column"),
        ("--c-header=y.h --plugins=AutoGpu", "did you mean 'AutoGPU'?"),
        ("--c-header=y.h --namespace=a;b", "not a C++ name"),
        ("--c-header=y.h --symbol=fixed", "holds {name}"),
        ("--cpp-source=y.cc", "needs --cpp-header or --cpp-include"),
    ],
)
def test_a_bad_command_line(fails, arguments, cause):
    Path("x.h").write_text(TWO_FAMILIES)
    assert cause in fails("generate", "x.h", *arguments.split(), status=2)


def test_unreadable_and_useless_input(fails):
    assert "cannot read absent.h: No such file" in fails("dump", "absent.h")
    Path("old.h").write_bytes(b"\n// caf\xe9\n")
    assert fails("dump", "old.h").startswith("old.h:2:7: error: byte 0xe9 is not UTF-8")
    Path("empty.h").write_text("int x;\n")
    assert "empty.h: error: no declarations" in fails("generate", "empty.h", "--c-header=y.h")
    Path("methods.cwrap").write_text(block("name: f"))
    assert "needs kernels" in fails("generate", "methods.cwrap", "--lua-module=y.lua")


@pytest.mark.parametrize("target", ["full disk", "closed pipe"])
@pytest.mark.parametrize(
    "command", ["dump x.h", "generate x.h --c-header=/dev/stdout", "--help", "dump --help"]
)
def test_failing_output_is_one_line(command, target):
    Path("x.h").write_text(TWO_FAMILIES)
    if target == "full disk":
        output, cause = os.open("/dev/full", os.O_WRONLY), "No space left on device"
    else:
        (reader, output), cause = os.pipe(), "Broken pipe"
        os.close(reader)
    result = subprocess.run(
        [sys.executable, "-m", "thnn_codegen", *command.split()],
        stdout=output,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
        timeout=120,
    )
    os.close(output)
    assert result.returncode == 1
    assert re.fullmatch(f"thnn-codegen: error: cannot write .*: {cause}\n", result.stderr)


def test_a_key_that_entry_points_cannot_honour_is_an_error(fails):
    Path("x.cwrap").write_text(block("name: f\nkernel: f\ncolumn: Float\nbefore_call: g();"))
    assert "cannot honour the key 'before_call'" in fails(
        "generate", "x.cwrap", "--entry-points=x.cc"
    )


def test_dump_shows_each_stage(capsys, fails):
    def dump(*arguments):
        assert main(["dump", *arguments]) == 0
        return json.loads(capsys.readouterr().out)["declarations"]

    Path("x.h").write_text(TWO_FAMILIES)
    assert [(d["name"], d["arguments"][0]["type"]) for d in dump("x.h")] == [
        ("f", "int"),
        ("g", "int"),
    ]
    Path("x.cwrap").write_text(
        block("name: f\ntypo: 1") + block("g\ng -> self OPTIONAL_SELF\n- self")
    )
    assert [d["syntax"] for d in dump("--stage=parsed", "x.cwrap")] == ["yaml", "arrow"]
    assert [len(d["options"]) for d in dump("--stage=expanded", "x.cwrap")] == [1, 3]
    assert dump("--stage=overloads", "x.cwrap")[0]["overloads"] == ["() -> f()"]
    assert "x.cwrap:3:3: error: f: unknown key 'typo'" in fails("dump", "--strict", "x.cwrap")


CPU = "// [FAMILY a]\nTH_API void THNN_(f)(THNNState *state,\nTHTensor *x, // [OUT]\nlong k);"
CUDA = CPU.replace("THNNState", "THCState").replace("THTensor", "THCTensor")


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("long k", "long n", "parameter 2 is named k on the CPU and n on CUDA"),
        ("long k", "int k", "k is long on the CPU and int on CUDA"),
        ("long k", "long k, int m", "its parameters number 2 on the CPU and 3 on CUDA"),
        ("[OUT]", "[OUT] [OPTIONAL]", "x is required on the CPU and optional on CUDA"),
        ("[OUT]", "", "x is (output) on the CPU and (only read) on CUDA"),
        ("[OUT]", "[OUT] [SAVED]", "(output, saved for backward) on CUDA"),
        ("[OUT]", "[OUT] [ELEMENTWISE]", "not element-wise on the CPU and element-wise on CUDA"),
        ("FAMILY a", "FAMILY b", "its family is a on the CPU and b on CUDA"),
        ("void", "int", "it returns void on the CPU and int on CUDA"),
    ],
)
def test_prototypes_that_disagree_are_reported(old, new, difference, capsys, fails):
    Path("cpu.h").write_text(CPU)
    command = ["generate", "cpu.h", "cuda.h", "--cpp-header=api.h", "--cpp-source=api.cc"]
    Path("cuda.h").write_text(CUDA)
    assert main([*command, "--strict"]) == 0
    Path("cuda.h").write_text(CUDA.replace(old, new))
    assert difference in fails(*command, "--strict")
    assert main(command) == 0
    assert capsys.readouterr().err.startswith(
        "cuda.h:2:1: warning: f: the CPU prototype (cpu.h:2:1)"
    )
    pairs_by_position = new not in ("long k, int m", "int")
    assert ("THNN_Cudaf" in Path("api.cc").read_text()) == pairs_by_position


def test_the_derived_cuda_header_declares_the_same_kernels():
    headers = [
        HERE.parents[1] / "third_party" / name for name in ("thnn/THNN.h", "thcunn/THCUNN.h")
    ]
    assert main(["generate", "--strict", *map(str, headers), "--cpp-header=api.h"]) == 0
    cpu, cuda = ({d.kernel.name for d in declarations(h.read_text(), "x.h")} for h in headers)
    assert cpu == cuda


@given(st.text(st.characters(exclude_characters="\0\r\n[", exclude_categories=["Cs"])))
def test_any_comment_survives_the_cwrap_text(text):
    text = f"a{text}z"
    header = f"// {text}\nTH_API void A_(f)(int x);  // {text}\n"
    declaration = declarations(header, "x.h")[0]
    assert (declaration.doc, declaration.options[0].arguments[0].doc) == (text, text)


@given(st.text(st.sampled_from("\"'\\?/*\n é😀a0")))
def test_literals_mean_their_text(text):
    # Python's bytes have the same escapes as C, but for the question mark's.
    literal = re.sub(r"\\(.)", lambda m: "?" if m[1] == "?" else m[0], escaping.c_string(text))
    assert ast.literal_eval("b" + literal) == text.encode()
    assert "??" not in escaping.c_string(text)
    lines = [line.rstrip() for line in text.split("\n")]
    assert ast.literal_eval(escaping.python_docstring(text)).split("\n") == lines
    for line in escaping.c_comment(text).split("\n"):
        assert line.startswith("//") and not line.endswith(("\\", "??/"))


def test_markdown_keeps_only_code_spans():
    text = "# a *b* <i> [c](d) x_y _z `e|*`\n- f\n1. g\n    h\n```"
    assert escaping.markdown(text) == (
        "\\# a \\*b\\* \\<i\\> \\[c\\](d) x_y \\_z `e|*`\n\\- f\n1\\. g\nh\n\\`\\`\\`"
    )
    assert escaping.markdown("``a` <b> `") == "\\`\\`a` <b> `"
    assert escaping.markdown_cell("a|b\n`c|d`") == "a\\|b `c\\|d`"


def test_keywords_get_distinct_names():
    assert escaping.identifiers(["lambda", "lambda_", "in", "new"], "python") == [
        *("lambda__", "lambda_", "in_", "new"),
    ]
