"""Blocks that take their calls from the prototypes of a header."""

import pytest
from support import block, declarations, refused

from thnn_codegen.emitters.python import emit_extension, emit_stub
from thnn_codegen.errors import Diagnostics
from thnn_codegen.model import Callee, Return, ReturnKind
from thnn_codegen.readers.documents import read_text
from thnn_codegen.settings import Settings

HEADER = """\
#if !defined(TH_REAL_IS_HALF)
TH_API void THTensor_(scale)(THTensor* result,  // [OUT]
    THTensor* self, real factor);
TH_API accreal THTensor_(totalAll)(THTensor* self);
#endif
#if defined(TH_REAL_IS_FLOAT)
TH_API void THTensor_(total)(THTensor* result,  // [OUT]
    THTensor* self, long dim);
#elif defined(TH_REAL_IS_INT)
TH_API void THTensor_(total)(THIndexTensor* result,  // [OUT]
    THTensor* self, long dim);
#endif
TH_API void THTensor_(split)(THTensor* low,  // [OUT]
    THTensor* high,  // [OUT]
    THTensor* self,
    THTensor* weights);  // [OPTIONAL]
TH_API void THTensor_(resize)(THTensor* self,  // [OUT]
    const THLongStorage* size);
TH_API void THTensor_(clear)(THTensor* self);  // [MODIFIED]
TH_API void THTensor_(check)(THTensor* self);
TH_API long THTensor_(width)(long count);
TH_API long THStorage_(bytes)(THStorage* storage);
TH_API THTensor* THTensor_newCopy(THTensor* self);
"""


@pytest.fixture
def read(tmp_path):
    def read(text, header=HEADER, before="", after="", settings=None):
        (tmp_path / "ops.h").write_text(header)
        text = f"!!prototypes ops.h\n{before}{block(text)}{after}"
        return read_text(text, str(tmp_path / "x.cwrap"), settings, Diagnostics(strict=True))

    return read


@pytest.fixture
def options(read):
    return lambda *args, **kwargs: read(*args, **kwargs).declarations[0].options


def test_the_bindings_are_those_of_the_block_written_out(read):
    shared = "name: scale\nvariants: [method, function]\nwith_in_place: true\n"
    derived = read(shared + "parameters: {factor: {name: by, default: 2, kwarg_only: true}}")
    written = read(
        shared + "return: argument 0\narguments:\n"
        "- {arg: THTensor* result, output: true}\n"
        "- THTensor* self\n"
        "- {arg: real by, default: 2, kwarg_only: true}"
    )
    for emit in (emit_extension, emit_stub):
        assert emit([derived], Settings()) == emit([written], Settings())


@pytest.mark.parametrize(
    ("text", "returns"),
    [
        ("name: totalAll", Return(type="accreal")),
        ("name: split", Return(ReturnKind.ARGUMENTS, arguments=(0, 1))),
        ("name: resize", Return(ReturnKind.ARGUMENTS, arguments=(0,))),
        ("name: clear", Return(ReturnKind.ARGUMENTS, arguments=(0,))),
        ("name: check", Return()),
        ("name: check\nreturn: self", Return(ReturnKind.ARGUMENTS, arguments=(0,))),
        ("name: THTensor_newCopy\nreturn: THByteTensor*", Return(type="THByteTensor*")),
    ],
)
def test_returns(options, text, returns):
    assert [option.returns for option in options(text)] == [returns]


def test_marks_give_outputs_and_nullable_arguments(options):
    (split,), (resize,) = options("name: split"), options("name: resize")
    assert [a.name for a in split.arguments if a.output] == ["low", "high"]
    assert [a.name for a in split.arguments if a.nullable] == ["weights"]
    assert [(a.type, a.output) for a in resize.arguments] == [
        ("THTensor*", False),
        ("THLongStorage*", False),
    ]


def test_the_name_says_what_to_call(options):
    found = options("name: f\ncname: [check, bytes, THTensor_newCopy]")
    assert [option.callee for option in found] == [Callee.TENSOR, Callee.STORAGE, Callee.PLAIN]
    assert {len(option.guarded_columns) for option in found} == {18}


def test_a_call_without_placeholders_keeps_its_macro(read):
    source = emit_extension([read("name: width\nvariants: [function]")], Settings())
    assert "THTensor_(width)(count)" in source


def test_each_prototype_of_a_name_is_an_option_for_its_columns(options):
    found = options("name: sums\noptions:\n- api_name: total")
    assert [(o.arguments[0].type, o.guarded_columns) for o in found] == [
        ("THTensor*", {"Float", "Cuda"}),
        ("THIndexTensor*", {"Int", "CudaInt"}),
    ]


def test_a_guard_around_the_block_narrows_the_columns(options):
    found = options("name: total", before="#ifdef THC_GENERIC_FILE\n", after="#endif\n")
    assert [option.guarded_columns for option in found] == [{"Cuda"}, {"CudaInt"}]


def test_parameters_apply_to_the_options_that_have_them(options):
    whole, *along = options("name: f\ncname: [totalAll, total]\nparameters: {dim: {constant: -1}}")
    assert [a.name for a in whole.arguments] == ["self"]
    assert [(o.arguments[2].type, o.arguments[2].name) for o in along] == [("CONSTANT", "-1")] * 2


def test_written_arguments_need_no_prototype(options):
    found = options("name: f\ncname: [one, two]\narguments: []")
    assert [(o.cname, o.arguments) for o in found] == [("one", ()), ("two", ())]


def test_definitions_settle_the_guards_of_the_header(options):
    header = "#if FAST\nTH_API void THTensor_(f)(THTensor* self);\n#endif\n"
    assert options("name: f", header, settings=Settings(defines={"FAST": "1"}))
    with refused("x.cwrap:2:1", "ops.h:2:1", "depends on FAST"):
        options("name: f", header)
    with refused("x.cwrap:2:1", "the guards of f allow no column"):
        options("name: f", header, settings=Settings(defines={"FAST": "0"}))


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("name: f\ncname: [check, scael]", ("x.cwrap:4:18", "'scael'; did you mean 'scale'?")),
        ("name: f\ncname: []", ("x.cwrap:4:10", "expected the name of a function")),
        ("name: scale\nparameters: {by: {default: 2}}", ("x.cwrap:4:16", "a parameter 'by'")),
        ("name: f\nparameters: {n: {}}\narguments: [long n]", ("x.cwrap:4:16", "parameter 'n'")),
        ("name: scale\nparameters: {factor: 2}", ("x.cwrap:4:24", "expected a mapping")),
        ("name: scale\nparameters: {factor: {type: int}}", ("unknown key 'type'",)),
        ("name: scale\nparameters: {factor: {constant: 1, default: 2}}", ("no other key",)),
        ("name: scale\nparameters: {factor: {name: self}}", ("self is both THTensor* and real",)),
        ("name: f\nkernel: f\ncolumn: Float\ncname: [a, b]\narguments: []", ("one 'cname'",)),
    ],
)
def test_faults_of_a_block(read, text, pieces):
    with refused(*pieces):
        read(text)


@pytest.mark.parametrize(
    ("header", "pieces"),
    [
        ("TH_API int THTensor_(f)(int n);\n" * 2, ("x.cwrap:2:1", "ops.h:1:1", "ops.h:2:1")),
        ("TH_API int MY_(f)(int n);", ("x.cwrap:2:1", "MY_(...), which a block cannot call")),
        ("#ifdef TH_REAL_IS_INT\nTH_API int f(int n);\n#endif", ("cannot have a guard",)),
        ("TH_API int THTensor_(f)(int n)", ("ops.h:1:", "expected ';'")),
        ("typedef int n;", ("x.cwrap:1:1", "ops.h has no prototypes")),
    ],
)
def test_faults_of_a_header(read, header, pieces):
    with refused(*pieces):
        read("name: f", header)


def test_the_header_must_exist(tmp_path):
    with refused("x.cwrap:1:1", "!!prototypes needs the path of a file"):
        declarations("!!prototypes\n")
    with refused("x.cwrap:1:1", "there is no file"):
        declarations("!!prototypes none.h\n", str(tmp_path / "x.cwrap"))
