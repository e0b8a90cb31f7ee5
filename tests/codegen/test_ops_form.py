"""Who supplies each parameter of a kernel in its `ops` form, and what comes back."""

import pytest
from support import block

from thnn_codegen.conventions import kernels, ops
from thnn_codegen.emitters import lua, python
from thnn_codegen.errors import CodegenError
from thnn_codegen.model import Meaning
from thnn_codegen.readers.documents import read_text
from thnn_codegen.settings import Settings

EVERY_KIND = """TH_API void A_(f)(
    THNNState *state,
    THTensor *input,      // [MODIFIED if flag]
    THTensor *bias,       // [OPTIONAL]
    THTensor *y,          // [OUT]
    THTensor *gradInput,  // [ACCUMULATE]
    THTensor *total,      // [ACCUMULATE] [RESULT]
    THTensor *noise,      // [MODIFIED] [SAVED]
    THTensor *work,       // [BUFFER]
    bool flag, bool other, THGenerator *generator);"""


def arguments(text):
    return next(kernels.instances([read_text(text, "x.h")], "this test")).arguments


def test_marks_decide_the_form():
    found = {p.argument.name: p for p in ops.parameters(arguments(EVERY_KIND))}
    assert {name: p.supply for name, p in found.items()} == {
        "state": "Hidden",
        "input": "Required",
        "bias": "Default",
        "y": "NewResult",
        "gradInput": "ZeroResult",
        "total": "OwnResult",
        "noise": "Required",
        "work": "Scratch",
        "flag": "Default",
        "other": "Required",
        "generator": "Default",
    }
    assert [name for name, p in found.items() if p.returned] == ["y", "gradInput", "total", "noise"]
    assert found["gradInput"].partner == 1


def test_an_optional_tensor_can_be_made_required():
    assert ops.parameters(arguments(EVERY_KIND), nullable=False)[2].supply is ops.Supply.REQUIRED


def test_three_names_imply_marks():
    text = """TH_API void A_(f)(THTensor *input, bool inplace,
        THTensor *gradInput, THTensor *output, THTensor *weight);  // [ACCUMULATE]"""
    _, inplace, gradient, output, weight = arguments(text)
    assert inplace.meaning is Meaning.INPLACE
    assert (gradient.result, gradient.gradient_of) == (True, ("input",))
    assert (output.result, weight.result) == (True, False)


@pytest.mark.parametrize("emit", [lua.emit_module, python.emit_extension])
@pytest.mark.parametrize("line", ["keeps_masks: true", "types: [Double]", "with_gil: true"])
def test_a_kernel_is_only_its_call_and_its_marks(emit, line):
    document = read_text(block(f"name: f\nkernel: f\ncolumn: Float\n{line}"), "x.cwrap")
    with pytest.raises(CodegenError, match=f"cannot honour the key '{line.partition(':')[0]}'"):
        emit([document], Settings())
