import json
from pathlib import Path

import pytest
from support import block, declarations

from thnn_codegen.conventions.overloads import exposed
from thnn_codegen.dump import describe, expanded
from thnn_codegen.errors import Diagnostics
from thnn_codegen.preprocess import preprocess

CASES = json.loads((Path(__file__).parent / "data/preprocess_cases.json").read_text())["cases"]


def options(text, diagnostics=None):
    return [o for d in preprocess(declarations(block(text)), diagnostics) for o in d.options]


def overloads(text, variant="method"):
    (entry,) = (e for e in exposed(declarations(block(text))) if e.variant == variant)
    return entry.overloads


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_recorded_case(case):
    assert expanded(declarations(case["cwrap"]), Diagnostics()) == case["declarations"]


POWER = """
name: pow
variants: {}
options:
  - {{cname: first, arguments: [THTensor* self, real exponent]}}
  - {{cname: second, arguments: [real base, THTensor* self]}}
  - {{cname: third, arguments: [THTensor* self, accreal exponent]}}
"""


def test_an_option_that_only_self_tells_apart_stays_as_a_function():
    diagnostics = Diagnostics(strict=True)
    kept = options(POWER.format("[method, function]"), diagnostics)
    assert [(o.cname, list(o.variants)) for o in kept] == [
        ("first", ["method", "function"]),
        ("second", ["function"]),
    ]
    assert diagnostics.warnings == [
        "x.cwrap:7:7: warning: pow: this option is left out: it repeats the one on line 5"
    ]
    assert [o.cname for o in options(POWER.format("[method]"))] == ["first"]


def test_a_bare_null_default_is_nullable():
    (option,) = options("name: f\narguments: [{arg: THTensor* weights, default: NULL}]")
    assert option.arguments[0].is_nullable


def test_sparse_backends_are_twins_of_the_listed_ones():
    (option,) = options("name: f\naten_sparse: True\nbackends: [CUDA]\ntypes: [Int]")
    assert option.backend_type_pairs == (("CUDA", "Int"), ("SparseCUDA", "Int"))


def test_bool_and_bfloat16_are_opt_in():
    (option,) = options(
        "name: f\ncpu_bool: True\ncuda_bfloat16: True\n"
        "backend_types: {CPU: [Bool, BFloat16], CUDA: [Bool, floating_point]}"
    )
    assert option.backend_type_pairs == (
        ("CPU", "Bool"),
        *(("CUDA", name) for name in ("BFloat16", "Double", "Float", "Half")),
    )


def test_a_mark_names_the_matched_argument_and_the_first_stays():
    marked = options(
        """
        name: clamp
        options:
          - arguments: [{arg: long hidden, ignore_check: True}, real low, THTensor* b]
          - arguments: [THTensor* a, real high]
          - arguments: [THTensor* lows, THTensor* highs]
        """
    )
    assert [o.zero_dim_dispatch_when_scalar for o in marked] == [None, None, "lows"]


def test_sparse_marks_are_sought_in_every_block():
    dense, _ = options(
        """
        name: mix
        options:
          - arguments: [THTensor* self, THTensor* other, {arg: long n, ignore_check: True}]
          - {aten_dense_sparse: True, arguments: [THTensor* self, THSTensor* entries]}
        """
    )
    assert dense.when_sparse_dispatch == "other"


def test_false_flags_are_false():
    text = "name: f\nonly_register: False\narguments: [{arg: THTensor* r, output: False}]"
    assert [(o.api_name, o.arguments[0].allocate) for o in options(text)] == [("f", False)]


def test_colliding_defaults_become_keyword_only():
    text = """
    name: uniform_
    arguments:
      - THTensor* self
      - {arg: real low, default: 0}
      - {arg: real high, default: 1}
    """
    assert [describe(o) for o in overloads(text)] == [
        "() -> uniform_(self, 0, 1)",
        "(real low) -> uniform_(self, low, 1)",
        "(*, real high) -> uniform_(self, 0, high)",
        "(real low, real high) -> uniform_(self, low, high)",
    ]


RESULT = """
name: f
variants: [method, function]
arguments:
  - {{arg: THTensor* result, {}: True}}
  - {{arg: real beta, kwarg_only: True}}
  - THTensor* self
  - argument 0
"""


def test_only_functions_take_out():
    text = RESULT.format("output")
    assert [describe(o) for o in overloads(text)] == [
        "(*, real beta) -> f(new result, beta, self, result)"
    ]
    assert [describe(o) for o in overloads(text, "function")] == [
        "(THTensor* self, *, real beta) -> f(new result, beta, self, result)",
        "(THTensor* self, *, real beta, out) -> f(result, beta, self, result)",
    ]


def test_the_older_spelling_of_a_result_is_positional():
    assert describe(overloads(RESULT.format("allocate"))[1]) == (
        "(THTensor* result, *, real beta) -> f(result, beta, self, result)"
    )


def test_twins_link_the_overloads_that_the_caller_sees():
    found = overloads(
        """
        name: add
        options:
          - {cname: scalar, arguments: [THTensor* self, real value]}
          - {cname: dense, arguments: [THTensor* self, {arg: real by, default: 1}, THTensor* other]}
          - cname: sparse
            aten_dense_sparse: True
            arguments: [THTensor* self, {arg: real by, default: 1}, THSTensor* other]
        """
    )
    short, long = (overload for overload in found if overload.option.cname == "dense")
    assert (short.scalar_twin[0], describe(short.scalar_twin[1])) == (
        2,
        "(real value) -> scalar(self, value)",
    )
    assert long.scalar_twin is None
    # A sparse tensor needs no link: its type picks an overload of its own.
    assert "(THSTensor* other) -> sparse(self, 1, other)" in map(describe, found)


def test_overloads_add_listed_pairs_where_preprocessing_takes_them_instead():
    text = "name: f\nbackends: [CPU]\ntypes: [Int]\nbackend_type_pairs: [[CUDA, Long]]"
    assert options(text)[0].backend_type_pairs == (("CUDA", "Long"),)
    assert overloads(text)[0].pairs == (("CPU", "Int"), ("CUDA", "Long"))


def test_one_signature_may_have_an_overload_for_each_backend():
    text = "name: f\ntypes: [Int]\nbefore_call: {CUDA: wait();}"
    assert [(o.pairs, o.option.before_call) for o in overloads(text)] == [
        ((("CPU", "Int"),), None),
        ((("CUDA", "Int"),), "wait();"),
    ]


def test_defined_if_limits_the_pairs():
    assert overloads("name: f\ndefined_if: defined(TH_REAL_IS_BYTE)")[0].pairs == (("CPU", "Byte"),)
