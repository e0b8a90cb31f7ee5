import pytest
from support import declarations, refused, warnings

from thnn_codegen.errors import Diagnostics
from thnn_codegen.model import Role
from thnn_codegen.readers.header import parse_header
from thnn_codegen.settings import Settings

RIPPLE = """\
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THNN.h"
#else

// Not about the function.

// [FAMILY waves]
// Makes ripples, naïvely.
//
// [ELEMENTWISE]
TH_API void THNN_(Ripple_updateOutput)(
    THNNState *state, THTensor *input,
    THTensor *output,     // [OUT] resized by the kernel
    THTensor *mask,       // [OPTIONAL] if damped
    accreal gain, bool damped);
#endif
"""


def parse(text):
    return parse_header(text, "x.h", Diagnostics(strict=True))


def parameters(text):
    (prototype,) = parse(f"TH_API void THNN_(f)({text}\n);")
    return prototype.arguments


def names(text, *columns, **settings):
    read = declarations(text, "x.h", Settings(columns=columns or None, **settings))
    return [declaration.name for declaration in read]


def test_a_prototype_is_read_whole():
    (prototype,) = parse(RIPPLE)
    assert (prototype.name, prototype.family) == ("Ripple_updateOutput", "waves")
    assert (prototype.doc, prototype.elementwise) == ("Makes ripples, naïvely.", True)
    assert (str(prototype.position), prototype.guards) == ("x.h:11:1", ())
    assert [(a.type, a.name, a.role, a.nullable, a.doc) for a in prototype.arguments] == [
        ("THNNState*", "state", Role.STATE, False, ""),
        ("THTensor*", "input", Role.READ, False, ""),
        ("THTensor*", "output", Role.OUT, False, "resized by the kernel"),
        ("THTensor*", "mask", Role.READ, True, "if damped"),
        ("accreal", "gain", Role.READ, False, ""),
        ("bool", "damped", Role.READ, False, ""),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        RIPPLE.replace("\n", "\r\n"),
        RIPPLE.replace("\n", "\r"),
        "\ufeff" + RIPPLE,
        RIPPLE.replace("    ", "\t"),
        RIPPLE.replace("    T", "\u00a0\u00a0T"),
        RIPPLE.replace("\n", "  \n"),
        RIPPLE.rstrip(),
    ],
)
def test_an_ordinary_file_reads_like_a_clean_one(saved):
    assert declarations(saved, "x.h") == declarations(RIPPLE, "x.h")


@pytest.mark.parametrize(
    ("text", "c_type", "name"),
    [
        ("THTensor *x", "THTensor*", "x"),
        ("THTensor* x", "THTensor*", "x"),
        ("THTensor * x", "THTensor*", "x"),
        ("THTensor **x", "THTensor**", "x"),
        ("unsigned long long x", "unsigned long long", "x"),
        ("int64_t const *x", "const int64_t*", "x"),
        ("const struct THTensor *const x", "const struct THTensor* const", "x"),
        ("real *__restrict x", "real*", "x"),
        ("long size[4]", "long*", "size"),
        ("int x __attribute__((unused))", "int", "x"),
        ("void (*visit)(int, real *)", "void(*)(int, real*)", "visit"),
        ("c10::optional<at::Generator> gen", "c10::optional<at::Generator>", "gen"),
        ("const std::pair<int, int> &p", "const std::pair<int, int>&", "p"),
        ("int class", "int", "class"),
        ("const THTensor*", "const THTensor*", "arg0"),
        ("unsigned int", "unsigned int", "arg0"),
    ],
)
def test_spellings_of_a_parameter(text, c_type, name):
    assert [(a.type, a.name) for a in parameters(text)] == [(c_type, name)]


def test_line_breaks_carry_no_meaning():
    (prototype,) = parse("THC_API\nconst real\n*\nTHNN_\n(f)(THCState *state, int\nn) ;")
    assert prototype.return_type == "const real*"
    assert [argument.name for argument in prototype.arguments] == ["state", "n"]


def test_what_is_not_a_prototype_is_skipped():
    text = """
    #define DECLARE(x) \\
        TH_API void THNN_(macro)(int x);
    #ifdef __cplusplus
    extern "C" {
    #endif
    /* TH_API void THNN_(commented)(int x); */
    #if 0
    TH_API void THNN_(dead)(it's (
    #endif
    typedef struct THThing { int a; struct { char b; } c; } THThing;
    static inline int helper(int x) { if (x) { return '}'; } return ";"[0]; }
    TH_API int THNN_(counter);
    TH_API void (*THHandler)(const char *);
    #define
    DECLARE(y)
    typedef int lacks_its_semicolon
    TH_API void THNN_(kept)(void);
    #ifdef __cplusplus
    }
    #endif
    """
    assert [(p.name, p.arguments) for p in parse(text)] == [("kept", ())]


def test_a_comment_belongs_to_every_parameter_on_its_line():
    weight, count, bias, other = parameters(
        "THTensor *weight, int count, THTensor *bias, // maybe [OPTIONAL] absent\nTHTensor *other"
    )
    assert [a.nullable for a in (weight, count, bias, other)] == [True, False, True, False]
    assert (weight.doc, count.doc, other.doc) == ("maybe absent", "maybe absent", "")


def test_comments_after_the_semicolon_inline_and_continued():
    first, second = parse(
        "TH_API void THNN_(f)(/* [OUT] */ THTensor *a, THTensor *b,\n"
        "    THTensor *c);  // [BUFFER] one\n"
        "                   // two\n"
        "TH_API void THNN_(g)(THTensor *a);\n"
    )
    assert [a.role for a in first.arguments] == [Role.OUT, Role.READ, Role.BUFFER]
    assert (first.arguments[2].doc, second.doc) == ("one two", "")


def test_a_block_comment_documents_too():
    (prototype,) = parse("/**\n * One.\n *\n * Two.\n */\nTH_API void THNN_(f)();")
    assert prototype.doc == "One.\n\nTwo."


def test_every_mark():
    a, b, c, d, _ = parameters(
        "THTensor *a, // [MODIFIED if flag] [SHAPE ...,  n] of shape [N, C]\n"
        "THTensor *b, // [ACCUMULATE]\n"
        "THTensor *c, // [OUT] [SAVED] [SHAPE n / 2]\n"
        "THTensor *d, // [BUFFER, OPTIONAL]\n"
        "bool flag"
    )
    assert (a.role, a.modified_if, a.shape) == (Role.MODIFIED, "flag", ("...", "n"))
    assert (a.doc, b.role) == ("of shape [N, C]", Role.ACCUMULATE)
    assert (c.role, c.saved, c.shape) == (Role.OUT, True, ("n / 2",))
    assert (d.role, d.nullable) == (Role.BUFFER, True)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("Float", "THFloatTensor* float double THLongTensor* THIntTensor*"),
        ("Double", "THDoubleTensor* double double THLongTensor* THIntTensor*"),
        ("CudaHalf", "THCudaHalfTensor* half float THCudaLongTensor* THCudaIntTensor*"),
        ("Cuda", "THCudaTensor* float float THCudaLongTensor* THCudaIntTensor*"),
        ("CudaDouble", "THCudaDoubleTensor* double double THCudaLongTensor* THCudaIntTensor*"),
        ("Byte", "THByteTensor* uint8_t int64_t THLongTensor* THIntTensor*"),
    ],
)
def test_the_type_table(column, expected):
    text = """TH_API void THNN_(f)(THCState *state, THCTensor *a, real b, accreal c,
        THIndexTensor *d, THIntegerTensor *e, THIndex_t f, THInteger_t g, surreal h);"""
    (declaration,) = declarations(text, "x.h", Settings(columns=(column,)))
    types = [argument.type for argument in declaration.options[0].arguments]
    assert types == ["void*", *expected.split(), "long", "int", "surreal"]


@pytest.mark.parametrize(
    ("name", "columns", "symbols"),
    [
        ("THNN_(Tanh_f)", None, ["THNN_FloatTanh_f", "THNN_DoubleTanh_f"]),
        ("THNN_Tanh_f", None, ["THNN_FloatTanh_f", "THNN_DoubleTanh_f"]),
        ("THNN_CudaLogSoftMax_f", None, ["THNN_CudaLogSoftMax_f"]),
        ("THTensor_(add)", ("Float", "Cuda"), ["THFloatTensor_add", "THCudaTensor_add"]),
        ("THCTensor_(add)", ("CudaHalf",), ["THCudaHalfTensor_add"]),
        ("THZTensor_(add)", ("Double",), ["THZDoubleTensor_add"]),
        ("THBlas_(dot)", ("Int",), ["THIntBlas_dot"]),
        ("my_(norm)", ("Long",), ["my_Longnorm"]),
    ],
)
def test_symbols(name, columns, symbols):
    read = declarations(f"MY_API int {name}(THTensor *x);", "x.h", Settings(columns=columns))
    assert [declaration.options[0].cname for declaration in read] == symbols


def test_a_written_out_name_loses_exactly_its_prefix():
    cuda, plain = parse("TH_API void THNN_CudaHalfTanh_f(); TH_API void THNN_Tanh_f();")
    assert (cuda.name, cuda.columns, plain.name) == ("Tanh_f", {"CudaHalf"}, "Tanh_f")


def test_a_symbol_pattern_overrides_the_macro():
    settings = Settings(columns=("Float",), symbol="k_{name}_{column}")
    (declaration,) = declarations("TH_API void A_(f)();", "x.h", settings)
    assert declaration.options[0].cname == "k_f_Float"


def test_a_cuda_header_gets_the_cuda_columns():
    assert names("THC_API void THNN_(f)(THCState *s);") == ["CudaHalff", "Cudaf", "CudaDoublef"]


def test_guards_nest_and_limit_the_columns():
    text = """
    #ifndef MY_HEADER_H
    #define MY_HEADER_H
    #define IS_REAL (defined(TH_REAL_IS_FLOAT) || defined TH_REAL_IS_DOUBLE)
    #if !defined(TH_REAL_IS_LONG)  /* most */
    TH_API void THNN_(A)();
    #  if IS_REAL && \\
          2 + 3 * 4 == 14
    TH_API void THNN_(B)();
    #  elif defined(THC_REAL_IS_HALF)
    TH_API void THNN_(C)();
    #  else
    TH_API void THNN_(D)();
    #  endif
    #else
    TH_API int THNN_(A)();
    #endif
    #endif
    """
    assert names(text, "Long", "Half", "Float", "CudaHalf") == [
        *("HalfA", "FloatA", "CudaHalfA", "FloatB", "CudaHalfC", "HalfD", "LongA"),
    ]
    assert warnings(text, "x.h") == []


def test_an_unknown_macro_is_undefined_but_never_silently():
    text = "#if LEVEL > 1\nTH_API void THNN_(A)();\n#endif\n"
    assert (names(text), names(text, "Float", defines={"LEVEL": "2"})) == ([], ["FloatA"])
    (warning,) = warnings(text, "x.h")
    assert warning.startswith("x.h:2:1: warning: A: its guards depend on LEVEL")


def test_unmarked_tensors_are_read_only_unless_marks_are_distrusted():
    text = "TH_API void THNN_(f)(THTensor *a, const THTensor *b, int c);"
    for strict, first in ((True, Role.READ), (False, Role.UNKNOWN)):
        declaration = declarations(text, "x.h", Settings(strict_marks=strict))[0]
        assert [a.role for a in declaration.options[0].arguments] == [first, Role.READ, Role.READ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("TH_API void THNN_(f)(THTensor *x); // [OPTINAL]", "did you mean [OPTIONAL]?"),
        ("TH_API void THNN_(f)(THTensor *x); // [optional]", "did you mean [OPTIONAL]?"),
        ("TH_API void THNN_(f)(int x); // [OUT]", "applies to no parameter"),
        ("void THNN_(f)(int x);", "no export macro"),
        ("TH_API int version(void);", "left out"),
        ("TH_API void TH_CONCAT_2(copy, Real)(int x);", "left out"),
        ("TH_API void THNN_(f)();\nTH_API void THNN_(f)();", "already declared on line 1"),
    ],
)
def test_what_is_passed_over_is_reported(text, expected):
    (warning,) = warnings(text, "x.h")
    assert expected in warning


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("TH_API void THNN_(f)(int a)\nTH_API void THNN_(g)();", "1:27", "f: expected ';'"),
        ("TH_API void THNN_(f)(int a)", "1:27", "expected ';'"),
        ("TH_API void THNN_(f)(int a,\n int b", "1:21", "no closing ')'"),
        ("TH_API void THNN_(f)(int a;", "1:21", "no closing ')'"),
        ("TH_API void THNN_(f)(THTensor *a\n THTensor *b);", "1:32", "is a ',' missing?"),
        ("TH_API void THNN_(f)(int a int b);", "1:26", "is a ',' missing?"),
        ("TH_API void THNN_(f)(int a,);", "1:28", "expected a parameter"),
        ("TH_API void THNN_(f)(int a, int a);", "1:33", "two parameters are named a"),
        ("TH_API THNN_(f)(int a);", "1:8", "return type is missing"),
        ("TH_API void THNN_(f) int a);", "1:22", "expected '('"),
        ("TH_API void THNN_(f)(int größe);", "1:28", "unexpected 'ö'"),
        ("TH_API void THNN_(f)(\n#if A\nint a\n#endif\n);", "2:1", "cannot split a prototype"),
        ("TH_API void THNN_(f)(int);\nTH_API int THNN_(f)();", "2:1", "declared differently"),
        ("\n /* never closed", "2:2", "no closing */"),
        ("struct A {\nTH_API void THNN_(f)();", "1:10", "no closing '}'"),
        ("#if A\n", "1:1", "no #endif"),
        ("#endif", "1:1", "#endif without #if"),
        ("#if A\n#else\n#else\n#endif", "3:1", "#else after #else"),
        ("// [FAMILY a b]", "1:4", "a family needs"),
        ("\x1b[32m// green", "1:1", "control character"),
        ("a\0b", "1:2", "NUL"),
    ],
)
def test_a_bad_header_gets_its_place_and_cause(text, place, cause):
    with refused(f"x.h:{place}: error: ", cause):
        declarations(text, "x.h")


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        ("[OUT] [BUFFER]", "x cannot be both [OUT] and [BUFFER]"),
        ("[MODIFIED if missing]", "no bool or integer parameter"),
        ("[MODIFIED when k]", "write [MODIFIED] or [MODIFIED if flag]"),
        ("[SHAPE n] [SHAPE n]", "two [SHAPE] marks"),
        ("[SHAPE ..., n, ...]", "'...' may occur only once"),
        ("[SHAPE n +]", "cannot read the axis 'n +'"),
        ("[SHAPE n,, k]", "cannot read the axis ''"),
        ("[SHAPE n, n < 2]", "'<' is not one of"),
        ("[SHAPE m + 1]", "'m' is neither an axis of a required input nor an integer parameter"),
        ("[OUT] [SHAPE k, n]", "'n' is neither"),
        ("[OUT] [SHAPE ...]", "'...' is neither"),
        ("[OPTIONAL] [SHAPE n, n + 1]", "'n' is neither"),
    ],
)
def test_bad_marks(marks, cause):
    with refused("x.h:1:", "f: ", cause):
        parameters(f"THTensor *x, // {marks}\nint k")
