"""What the Python emitter refuses, and that its output is stable."""

import ast

import pytest

from thnn_codegen.emitters.python import emit_extension, emit_stub
from thnn_codegen.errors import CodegenError
from thnn_codegen.readers.documents import read_text
from thnn_codegen.settings import Settings

HEADER = """
TH_API void THNN_(A)(THNNState *state, THTensor *input, int size);
TH_API void THNN_(B)(THNNState *state, THTensor *other, int count);
"""


def block(*lines):
    return "\n".join(["[[", "  name: f", *(f"  {line}" for line in lines), "]]", ""])


def emit(text, path="x.cwrap", **settings):
    return emit_extension([read_text(text, path)], Settings(**settings))


def with_self(*arguments):
    return f"arguments: [{', '.join(['THTensor* self', *arguments])}]"


@pytest.mark.parametrize(
    "line",
    [
        "aten_sparse: true",
        "aten_custom_call: f()",
        "backend: nn",
        "mode: NN",
        "cpu_bool: true",
        "cuda_bool: true",
        "only_register: true",
        "method_flags: METH_O",
        "override_method_flags: METH_O",
    ],
)
def test_a_key_that_cannot_be_honoured_is_an_error(line):
    key = line.partition(":")[0]
    with pytest.raises(CodegenError, match=f"cannot honour the key '{key}'"):
        emit(block(line, with_self()))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([with_self("FILE* file")], "file has the type 'FILE\\*'"),
        ([with_self(), "return: char*"], "returns the type 'char\\*'"),
        ([with_self("CONSTANT 1"), "return: argument 1"], "returns a constant"),
        ([with_self(), "backends: [SparseCPU]"], "no backend SparseCPU"),
        ([with_self(), "scalar_check: true"], "scalar_check needs a tensor result"),
        ([with_self(), "before_call: f($arg3);"], "\\$arg3 names no argument"),
        ([with_self("THTensor* x"), "zero_dim_tensor_only: true"], "zero_dim_tensor_only needs"),
        ([with_self("{arg: long n, output: true}")], "the result n is no tensor"),
        ([with_self("{arg: long n, long_args: true}")], "no list of integers"),
        ([with_self("{arg: real d, wrap_dim: self}")], "d has wrap_dim, but is no integer"),
        ([with_self("long n", "{arg: long d, wrap_dim: n}")], "refers to n, which is no tensor"),
        ([with_self("long n", "{arg: THTensor* x, broadcast: n}")], "refers to n"),
        ([with_self("{arg: long n, assert_ndim: 1}")], "refers to n"),
        ([with_self("{arg: long n, if_true: 1, if_false: 2}")], "on a bool"),
        ([with_self("{arg: bool b, if_true: U, if_false: L, default: X}")], "neither if_true"),
    ],
)
def test_a_block_that_makes_no_sense_is_an_error_with_its_place(lines, message):
    with pytest.raises(CodegenError, match=message) as raised:
        emit(block(*lines))
    assert raised.value.position.file == "x.cwrap"


@pytest.mark.parametrize(
    ("prototype", "message"),
    [
        ("void THNN_(A)(char *text)", "'text' has the type"),
        ("THTensor *THNN_(A)(THTensor *input)", "must return void, a number or a bool"),
        (f"void THNN_(A)({', '.join(f'int p{i}' for i in range(65))})", "more than 64"),
    ],
)
def test_a_kernel_that_python_cannot_call_is_an_error(prototype, message):
    with pytest.raises(CodegenError, match=message):
        emit(f"TH_API {prototype};", "x.h")


@pytest.mark.parametrize("settings", [{"module": "a-b"}, {"python_options": {"stub": "x"}}])
def test_bad_settings(settings):
    with pytest.raises(CodegenError):
        emit(HEADER, "x.h", **settings)


def test_kernels_of_one_signature_share_a_thunk_and_need_no_python_headers():
    source = emit(HEADER, "x.h")
    assert source.count("(Symbol symbol,") == 1
    assert "Python.h" not in source


def test_an_input_with_no_functions_gives_an_empty_module():
    assert "nullptr, 0," in emit("")
    ast.parse(emit_stub([read_text("", "x.cwrap")], Settings()))


def test_stubs():
    text = block(
        "variants: [function]",
        "return: argument 0",
        "arguments: [{arg: THTensor* r, output: true}, THTensor* self, {arg: real in, default: 2}]",
    )
    stub = emit_stub([read_text(HEADER, "x.h"), read_text(text, "x.cwrap")], Settings())
    ast.parse(stub)
    assert "def FloatA(state: _t.Integer, input: _t.Array, size: _t.Integer) -> None" in stub
    assert "    def __call__(__self, /, input: _Array, size: _t.Integer) -> None" in stub
    assert "    A: _Op_A" in stub
    assert "def f(self: _Array, in_: _t.Real = 2, *, out: _Array | None = None) -> _Array" in stub
