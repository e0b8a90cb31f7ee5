"""Defaults, enums, lists and plain functions in a header. //tests/parameters calls them."""

import math
import subprocess

import pytest

from tests.codegen.support import declarations, refused, warnings
from thnn_codegen.emitters import cpp, python
from thnn_codegen.emitters.c.entry_points import emit_c_header, emit_entry_points
from thnn_codegen.model import Role, literals
from thnn_codegen.readers.documents import read_text
from thnn_codegen.settings import Settings


def arguments(text, **settings):
    return declarations(text, "k.h", Settings(**settings))[0].options[0].arguments


def kernel(parameters):
    return f"TH_API void K_(f)({parameters}\n);"


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("double eps = 1e-5", 1e-5),
        ("float a = - .5F", -0.5),
        ("accreal a = 2", 2.0),
        ("real a = -INFINITY", -math.inf),
        ("int a = 010", 8),
        ("uint64_t a = 0xFFFFFFFFFFFFFFFFull", 2**64 - 1),
        ("bool a = false", False),
        (r'const char *a = "]]\n, ) // \x41\101 é"', "]]\n, ) // AA é"),
        ('const char *const a = ""', ""),
        ("const char *a = NULL", None),
    ],
)
def test_defaults_pass_through_the_blocks(parameter, value):
    (argument,) = arguments(kernel(parameter))
    found = literals.default_of(argument)
    assert (found, type(found), argument.nullable) == (value, type(value), value is None)


@pytest.mark.parametrize(
    ("parameter", "wanted"),
    [
        ("double a = M_PI", "a number"),
        ("double a = 1 2", "a number"),
        ("float a = 1e39", "a number that fits float"),
        ("int a = 0.5", "an integer"),
        ("uint8_t a = -1", "an integer that fits uint8_t"),
        ("bool a = 2", "true or false"),
        (r'const char* a = "\0"', "a string"),
        (r'const char* a = "\xff"', "a string in UTF-8"),
        ("THTensor* a = b", "NULL"),
        ("Mode a = Other", "a member of Mode"),
    ],
)
def test_a_default_that_cannot_be_honoured_is_reported_and_left_out(parameter, wanted):
    text = "typedef enum { A } Mode;\n" + kernel(parameter)
    with refused("k.h:2:", f"f: the default of a must be {wanted}"):
        arguments(text)
    assert "left out" in warnings(text, "k.h")[0]


def test_a_default_must_suit_each_column():
    with refused("k.h:1:24", "f: the default of a must be an integer that fits int64_t"):
        arguments(kernel("real a = 0.5"), columns=("Float", "Long"))


@pytest.mark.parametrize(
    ("definition", "spelling"),
    [
        ("typedef enum { A = -1, B, C = (B | 2) << 1, } Mode;", "Mode"),
        ("typedef enum Tag {\n A = ~0, // one\n B = 0, C = 0x4 } Mode;", "const enum Tag"),
        ("enum { Z = 4 }; enum Mode { A = -1, B, C = Z };", "enum Mode"),
        ("enum Mode : int { A = -1, B, C = 'E' - 'A' };", "Mode"),
        (r"enum class Mode : std::int32_t { A = -1, B, C = '\t' - 5 };", "Mode"),
        ("enum Mode { A = -1, B, C = 4 }; typedef enum Mode Alias;", "Alias"),
    ],
)
def test_enums(definition, spelling):
    (argument,) = arguments(definition + kernel(f"{spelling} m = C"))
    assert (argument.enum.name, argument.enum.members) == ("Mode", (("A", -1), ("B", 0), ("C", 4)))
    assert (argument.type, literals.default_of(argument)) == ("int", 4)


@pytest.mark.parametrize(
    "body", ["A = X", "A = 1 << 31", "A, A", "A B", "", "A,\n#if X\nB\n#endif\n"]
)
def test_an_enum_that_cannot_be_read_stays_an_unknown_type(body):
    definition = f"typedef enum {{ {body} }} Mode;"
    assert warnings(definition + kernel("int m"), "k.h") == []
    assert "the enum of m cannot be read" in warnings(definition + kernel("Mode m"), "k.h")[0]
    assert arguments(definition + kernel("Mode m"))[0].type == "Mode"


def test_the_c_header_leaves_enums_to_included_headers():
    documents = [read_text("typedef enum { A } Mode;" + kernel("Mode m"), "k.h")]
    assert "typedef enum Mode { A = 0 } Mode;" in emit_c_header(documents, Settings())
    assert "typedef" not in emit_c_header(documents, Settings(includes=("mode.h",)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (kernel("struct S s"), "'struct S', which Python has no conversion for; a kernel can take"),
        ("enum ops { A };" + kernel("enum ops m"), "cannot have an enum named ops"),
        ("enum M { _A_ };" + kernel("enum M m"), "cannot have a member named _A_"),
    ],
)
def test_what_python_cannot_take(text, words):
    with refused(words):
        python.emit_extension([read_text(text, "k.h")], Settings())


def test_a_plain_function_has_the_column_of_its_first_real_array():
    text = """C_API int f(const void* raw, // [SHAPE n]
        double* y, // [SHAPE n]
        const char* name, size_t n); // [DERIVED]"""
    (only,) = declarations(text, "k.h", Settings(columns=("Float", "Half")))
    raw, y, name, n = only.options[0].arguments
    assert (only.kernel.column, only.kernel.plain) == ("Double", True)
    assert (raw.type, raw.role, y.role) == ("const THByteTensor*", Role.READ, Role.OUT)
    assert (name.type, n.derived) == ("const char*", "n")
    assert declarations(text, "k.h", Settings(columns=("Cuda",))) == ()
    assert declarations(f"#ifdef TH_NEVER\n{text}\n#endif", "k.h") == ()


def test_another_export_macro_needs_a_shape_mark_to_bind_a_plain_function():
    assert "left out" in warnings("TH_API void f(float* x);", "k.h")[0]
    assert arguments("Z_API void f(float* x /* [SHAPE 3] */);")[0].role is Role.OUT


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ("const float* x /* [OPTIONAL] */", "x is an array with no [SHAPE] mark"),
        ("char* x, int n /* [DERIVED] */", "x is an array with no [SHAPE] mark"),
        ("float** x /* [OUT] */", "a plain function can take numbers"),
        ("const uint32_t* x /* [SHAPE n] */, int n /* [DERIVED] */", "can take numbers"),
        ("size_t* x /* [SHAPE 1] */", "can take numbers"),
        ("bool* x /* [SHAPE 1] */, float* y /* [SHAPE like x] */", "can take numbers"),
        ("float* x /* [SHAPE ?] */", "x needs a known shape"),
        ("float* x /* [SHAPE 1] [STRIDED] */", "x cannot be [STRIDED]"),
        ("const float* x /* [SHAPE 1] [OUT] */", "needs a tensor that is not const"),
        ("int n /* [DERIVED] */", "n cannot be derived: no [SHAPE] of a required input"),
        ("float n /* [DERIVED] */", "it needs an integer"),
        ("int n = 1 /* [DERIVED] */", "it has a default"),
        ("int8_t n /* [EQUALS 300] */", "no integer that fits int8_t"),
        ("float n /* [EQUALS m] */", "m is no constant of its type"),
        ("int n /* [DERIVED] */, const int* x /* [OPTIONAL] [SHAPE n] */", "cannot be derived"),
    ],
)
def test_faults_of_plain_functions(parameters, words):
    with refused("k.h:1:", "f: ", words):
        arguments(f"C_API void f({parameters});")


def test_a_backward_kernel_takes_a_derived_integer_from_its_axis():
    text = """TH_API void K_(f)(THTensor* x /* [SHAPE n] */, THTensor* y /* [OUT] [SHAPE n] */,
        int n /* [DERIVED] */);
    // [BACKWARD of f]
    TH_API void K_(g)(THTensor* dy /* [GRADIENT of y] */, THTensor* dx /* [OUT] [GRADIENT of x] */,
        int n /* [DERIVED] */);"""
    *_, n = declarations(text, "k.h")[-1].options[0].arguments
    assert (n.derived, n.origin) == ("n", "")


@pytest.mark.parametrize("prose", ["[stride] or [n, strides]", "[STRIDE]", "[Stride]", "[STRIDES]"])
def test_stride_is_prose(prose):
    assert arguments(kernel(f"THTensor* x // {prose}"))[0].strided is False


CHOICE = "#if {}\ntypedef double R;\n#else\ntypedef float R;\n#endif\ntypedef R S;\n"
USE = "C_API void f(const S* x /* [SHAPE 1] */);"


@pytest.mark.parametrize(("value", "meant"), [("1", "const double*"), ("0", "const float*")])
def test_typedefs_follow_the_guards(value, meant):
    assert arguments(CHOICE.format("WIDE") + USE, defines={"WIDE": value})[0].generic == meant


@pytest.mark.parametrize(
    "text",
    [
        CHOICE.format("defined(WIDE)") + USE,
        CHOICE.format("defined(TH_REAL_IS_DOUBLE)") + USE,
        CHOICE.format("WIDE") + "C_API S f(int n /* [EQUALS 1] */);",
        "typedef int S; typedef float S;" + USE,
        "#if X\nenum M { A };\n#else\nenum M { B };\n#endif\n" + kernel("M m"),
        "#if X\nenum { Z };\n#else\nenum { Z = 1 };\n#endif\nenum M { A = Z };" + kernel("M m"),
    ],
)
def test_an_unsettled_type_cannot_be_used(text):
    with refused("f: the meaning of", "settle it with --define"):
        arguments(text)


def test_a_type_is_settled_under_its_own_guard():
    assert arguments(f"#ifndef NO_F\ntypedef float S;\n{USE}\n#endif")[0].generic == "const float*"


@pytest.mark.parametrize(
    ("helper", "cause"),
    [
        ("C_API int helper(void* p);", "p is an array with no [SHAPE]"),
        ("C_API char* helper(void);", "it returns 'char*'"),
        (CHOICE.format("WIDE") + "C_API S helper(void);", "the meaning of 'S'"),
    ],
)
def test_an_unmarked_function_that_cannot_be_bound_is_left_out(helper, cause):
    text = helper + kernel("int n")
    assert {d.kernel.name for d in declarations(text, "k.h")} == {"f"}
    assert f"helper: left out: {cause}" in warnings(text, "k.h")[0]


def test_a_sizing_mark_makes_a_name_with_a_column_plain():
    (marked,) = declarations("C_API int lib_IntSum(const float* x /* [SHAPE 2] */);", "k.h")
    (bare,) = declarations("C_API int lib_IntSum(int n);", "k.h")
    assert (marked.kernel.name, marked.kernel.plain) == ("lib_IntSum", True)
    assert (bare.kernel.name, bare.kernel.plain) == ("Sum", False)


AXIS = "typedef enum { rows, cols } Axis;"


@pytest.mark.parametrize("mark", ["rows, cols", "rows?, n", "n if a else cols", "..., rows at a"])
def test_a_member_cannot_name_an_axis(mark):
    with refused("[SHAPE] of x:", "is an enum's member"):
        arguments(AXIS + kernel(f"THTensor* x /* [SHAPE {mark}] */, Axis a"))


def test_a_parameter_hides_a_member():
    text = AXIS + kernel("THTensor* x /* [SHAPE rows, cols + 1] */, Axis a, int rows")
    assert arguments(text)[0].shape == ("rows", "1 + 1")


def backward(parameter):
    text = f"""TH_API void K_(f)(THTensor* x, TensorList xs, double eps = 1);
    // [BACKWARD of f]
    TH_API void K_(g)(THTensor* dx /* [OUT] [GRADIENT of x] */, {parameter});"""
    return declarations(text, "k.h")[-1].options[0].arguments[-1]


@pytest.mark.parametrize(
    ("parameter", "words"),
    [
        ("double esp = 1", "f has no number or axis named esp"),
        ("int8_t k /* [EQUALS 128] */", "does not fit int8_t"),
        ("size_t k /* [EQUALS -1] */", "does not fit size_t"),
        ("THTensor* d /* [OUT] [GRADIENT of xs] */", "lists have no gradients"),
        ("TensorList d /* [GRADIENT of xs] */", "lists have no gradients"),
    ],
)
def test_faults_of_backward_parameters(parameter, words):
    with refused(words):
        backward(parameter)


def test_a_constant_may_be_negative():
    assert backward("int k /* [EQUALS -1] */").origin == "-1"
    assert arguments("C_API void f(int k /* [EQUALS -1] */);")[0].derived == "-1"


@pytest.mark.parametrize("parameter", ["TensorList m // [OUT]", "IntList m // [MODIFIED]"])
def test_a_written_list_is_an_error_even_when_not_strict(parameter):
    with refused("lists are only read"):
        warnings(kernel(parameter), "k.h")


def entry_points(text, **settings):
    settings = Settings(columns=("Float",), template_headers=("mine.h",), **settings)
    return emit_entry_points([read_text(text, "k.h", settings)], {None: "e.cc"}, settings)["e.cc"]


@pytest.mark.parametrize("other", ["", "#if X\nenum Mode { C };\n#endif\n"])
def test_an_included_enum_passes_through(other):
    text = other + "enum Mode { A = 1, B };" + kernel("THTensor* x, enum Mode m")
    settings = Settings(includes=("mode.h",))
    documents = [read_text(text, "k.h", settings)]
    source = entry_points(text, includes=("mode.h",))
    for output in source, emit_c_header(documents, settings), cpp.emit_header(documents, settings):
        assert "enum Mode m)" in output
        assert "A = 1" not in output
    assert "(slots[0]), m);" in source
    assert "enum Mode);" in cpp.emit_source(documents, settings)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("enum f { A };" + kernel("enum f m"), "the enum f already uses the name f"),
        ("enum M { f };" + kernel("M m"), "the enum M already uses the name f"),
        ("enum class M { A }; enum class N { A };" + kernel("M m, N n"), "M and N both use A"),
    ],
)
def test_enums_share_a_scope_with_the_kernels(text, words):
    with refused(words):
        entry_points(text)


def test_a_result_of_unknown_shape_is_not_planned():
    assert "planned" not in entry_points(kernel("THTensor* y // [OUT] [SHAPE ?]"))


STAND_INS = """
#define TH_API extern "C"
typedef struct THTensor THFloatTensor;
enum { TH_FLOAT };
namespace th {
enum class Role { kRead, kOut };
struct Slot { const char* name; THTensor* tensor; int dtype; Role role; bool optional; };
struct CpuExecutor {};
template <class T> struct In { explicit In(Slot&); };
template <class T> struct Out { explicit Out(Slot&); };
template <int...> struct Items {};
template <class Exec, class Count, class Body> void run(const char*, Slot*, Count, bool, Body) {}
}
"""


def test_the_compiler_quotes_the_template_to_write(tmp_path):
    header = kernel("THTensor* x, THTensor* y /* [OUT] */, real gain, int new")
    settings = Settings(columns=("Float",), namespace="my", template_headers=("mine.h",))
    source = emit_entry_points([read_text(header, "k.h", settings)], {None: "e.cc"}, settings)
    (tmp_path / "e.cc").write_text(source["e.cc"])
    (tmp_path / "th").mkdir()
    (tmp_path / "th/cpu_executor.h").write_text(STAND_INS)
    (tmp_path / "th/entry.h").touch()

    def errors(template):
        (tmp_path / "mine.h").write_text(f"namespace my {{ {template} }}")
        command = ["g++", "-fsyntax-only", "e.cc"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr

    parameters = "Exec& exec, th::In<T> x, th::Out<T> y, T gain, int new_"
    right = f"template <class T, class Exec> void f({parameters})"
    for wrong in "", right.replace("Out", "In") + ";", right.replace(", T gain", "") + ";":
        assert f"write in namespace my: {right}" in errors(wrong)
    assert errors(right + ";") == ""
