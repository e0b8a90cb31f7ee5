import pytest
from support import block, declarations, option, refused, warnings

from thnn_codegen.conventions.overloads import exposed
from thnn_codegen.dump import describe
from thnn_codegen.model import Callee, Return, ReturnKind


def forms(text):
    found = exposed(declarations(block(text)))
    return {entry.variant.value: [describe(o) for o in entry.overloads] for entry in found}


def test_an_allocating_form_beats_an_in_place_one():
    text = """
    blur
    blurAll -> accreal
      - self

    blur -> self OPTIONAL_SELF
      - self
      - THTensor source
      - CONSTANT 3
    """
    assert forms(text) == {
        "method": ["() -> blurAll(self)", "(THTensor* source) -> blur(self, source, 3)"],
        "function": [
            "(THTensor* source) -> blur(new self, source, 3)",
            "(THTensor* self, THTensor* source) -> blur(self, source, 3)",
        ],
    }


@pytest.mark.parametrize(
    ("flag", "variant"), [("STATEFUL_ONLY", "method"), ("STATELESS_ONLY", "function")]
)
def test_a_flag_picks_one_variant(flag, variant):
    assert list(forms(f"f {flag}\nf -> long\n  - self")) == [variant]


def test_identifiers_are_read_whole():
    read = option("scale_\nlog1p_2 -> int64_t\n  - self")
    assert (read.api_name, read.cname, read.returns.type) == ("scale_", "log1p_2", "int64_t")


def test_a_repeated_name_is_supplied_once():
    assert forms("f\nf -> self\n- self\n- real x\n- self\n- real x")["function"] == [
        "(THTensor* self, real x) -> f(self, x, self, x)"
    ]


@pytest.mark.parametrize(
    ("kind", "second"), [("Index", "THLongTensor* _indices"), ("Value", "THTensor* _second")]
)
def test_a_pair_with_self_has_two_function_forms(kind, second):
    name = second.split()[1]
    assert forms(f"f\nf -> new Self{kind}Pair\n- THTensor a") == {
        "method": [f"(THTensor* a) -> f(self, new {name}, a)"],
        "function": [
            f"(THTensor* self, THTensor* a) -> f(self, new {name}, a)",
            f"(THTensor* self, {second}, THTensor* a) -> f(self, {name}, a)",
        ],
    }


@pytest.mark.parametrize(
    ("kind", "added"),
    [
        ("THTensor", ["THTensor*"]),
        ("THByteTensor", ["THByteTensor*"]),
        ("THLongTensor", ["THLongTensor*"]),
        ("ValueIndexPair", ["THTensor*", "THLongTensor*"]),
        ("ValueValuePair", ["THTensor*", "THTensor*"]),
    ],
)
def test_new_results_lead_the_call(kind, added):
    read = option(f"f\nf -> new {kind}\n- self")
    assert [a.type for a in read.arguments if a.output] == added
    assert read.returns.arguments == tuple(range(len(added)))


def test_other_kinds_and_callees():
    assert option("f\nf -> THLongStorage").returns == Return(type="THLongStorage*")
    assert option("f\nf -> long STORAGE_CALL").callee is Callee.STORAGE
    assert option("f\nf -> real PLAIN_CALL").callee is Callee.PLAIN
    code = "{expr}; return a->b /* OPTIONAL_SELF */"
    assert option(f"f\nf -> CUSTOM {code}").returns == Return(ReturnKind.CUSTOM, code=code)


def test_an_expression_counts_added_results():
    text = "f STATEFUL_ONLY\nf -> new ValueIndexPair\n- self\n- EXPRESSION size({2}, 0) - int{}"
    assert forms(text)["method"] == [
        "() -> f(new _values, new _indices, self, size(self, 0) - int{})"
    ]


def test_optional_arguments_expand_present_before_absent():
    text = "f STATEFUL_ONLY\nf -> self\n- self\n- real a OPTIONAL 1 + 1\n- real b OPTIONAL 3"
    assert forms(text)["method"] == [
        "() -> f(self, 1 + 1, 3)",
        "(real a) -> f(self, a, 3)",
        "(real a, real b) -> f(self, a, b)",
    ]


def test_long_args_are_tried_last():
    text = """
    f STATEFUL_ONLY
    many -> self LONG_ARGS
      - self
      - CONSTANT _long_args
    two -> self
      - self
      - long a
      - long b
    """
    assert forms(text)["method"] == [
        "(long a, long b) -> two(self, a, b)",
        "(THLongStorage* ..._long_args) -> many(self, _long_args)",
    ]


def test_one_name_may_have_a_type_for_each_option():
    assert forms("f STATEFUL_ONLY\na -> bool\n- real x\nb -> bool\n- THTensor x")["method"] == [
        "(real x) -> a(x)",
        "(THTensor* x) -> b(x)",
    ]


def test_one_name_may_recur_under_different_guards():
    text = (
        "#ifdef THC_GENERIC_FILE\n#define CUDA_FLOAT defined(THC_REAL_IS_FLOAT)\n"
        "#else\n#define CUDA_FLOAT false\n#endif\n"
        "#if defined(TH_REAL_IS_FLOAT) || CUDA_FLOAT\n"
        + block("f STATEFUL_ONLY\nfabs -> real")
        + "#elif defined(TH_REAL_IS_INT) && defined(FAST)\n"
        + block("f STATEFUL_ONLY\nabs -> real")
        + "#endif\n"
    )
    ((first, second),) = (entry.overloads for entry in exposed(declarations(text)))
    assert (first.pairs, first.option.undecided) == ((("CPU", "Float"), ("CUDA", "Float")), ())
    assert second.pairs == (("CPU", "Int"),)
    assert "defined(FAST)" in second.option.undecided[0]


def test_an_unguarded_block_exists_for_every_column():
    (entry,) = exposed(declarations(block("f STATEFUL_ONLY\nf -> long")))
    assert len(entry.overloads[0].pairs) == 18


def test_comments_under_the_name_document_the_block():
    (declaration,) = declarations(block("f\n# One.\n// Two.\nf -> long\n# Not this."))
    assert declaration.doc == "One.\nTwo."


def test_an_unknown_flag_is_reported():
    assert warnings(block("f\nf -> self OPTIONAL_SLEF\n- self")) == [
        "x.cwrap:3:3: warning: f: unknown flag 'OPTIONAL_SLEF'; did you mean 'OPTIONAL_SELF'?"
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("f", 2, "expected a 'cname -> kind' line"),
        ("f -> self", 2, "a block starts with its name"),
        ("f STATEFUL_ONLY STATELESS_ONLY\nf -> long", 2, "exclude each other"),
        ("f\n- self", 3, "needs a 'cname -> kind' line above"),
        ("f\nf => self", 3, "expected 'cname -> kind'"),
        ("f\nf -> lonng", 3, "unknown return kind 'lonng'; did you mean 'long'?"),
        ("f\nf -> new Pair", 3, "unknown result 'Pair'"),
        ("f\nf -> self", 3, "needs the argument self"),
        ("f\nf -> CUSTOM return 0", 3, "holds {expr}"),
        ("f\nf -> long OPTIONAL_SELF\n- self", 3, "OPTIONAL_SELF needs '-> self'"),
        ("f\nf -> long LONG_ARGS\n- self", 3, "LONG_ARGS needs"),
        ("f\nf -> long\n- THTensr a", 4, "did you mean 'THTensor'?"),
        ("f\nf -> long\n- long", 4, "expected 'self', 'type name'"),
        ("f\nf -> long\n- long a OPTIONAL", 4, "expected 'self', 'type name'"),
        ("f\nf -> long\n- long a\n- real a", 5, "a is both long and real"),
        ("f\nf -> long\n- EXPRESSION {1}", 4, "there is no argument 1"),
    ],
)
def test_a_bad_block_gets_its_line_and_cause(text, line, cause):
    with refused(f"x.cwrap:{line}:3: error: ", cause):
        declarations(block(text))
