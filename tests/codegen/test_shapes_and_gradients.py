"""What shape marks, formulas and gradient marks mean, and what is refused."""

import json

import pytest
from support import declarations, refused

from thnn_codegen.emitters.c.entry_points import emit_entry_points
from thnn_codegen.emitters.python.descriptors import bind_all
from thnn_codegen.errors import Diagnostics
from thnn_codegen.model import Meaning, shapes
from thnn_codegen.model.expressions import spell
from thnn_codegen.readers.documents import read_text
from thnn_codegen.readers.header import parse_header
from thnn_codegen.settings import Settings

SLIDE = "// [FORMULA slide(n, k, d) = (n - k) / d + 1 where n >= k, d > 0]\n\n"
POOL = f"""{SLIDE}TH_API void A_(pool)(
    THTensor *x,       // [SHAPE batch?, n] frames
    THTensor *y,       // [OUT] [SHAPE batch?, slide(n, k, d)]
    THTensor *chosen,  // [OUT] [SAVED] [SHAPE like y]
    THTensor *work,    // [BUFFER]
    int k, int d,      // in frames
    bool train);       // [TRAINING]
"""


def parse(text):
    return {p.name: p for p in parse_header(text, "x.h", Diagnostics(strict=True))}


def kernel(*parameters, above=""):
    return above + "TH_API void A_(f)(\n" + "\n".join(parameters) + "\nint k, bool flag);"


def plan(text):
    prototype = parse(text)["f"]
    return shapes.plan(prototype.arguments, prototype.formulas)


def backward(*parameters):
    text = kernel(*parameters, above=f"{POOL}\n// [BACKWARD of pool]\n")
    return {a.name: a for a in parse(text.replace("bool flag", "bool train"))["f"].arguments}


def test_a_formula_is_written_out_with_its_simplest_requirements_first():
    above = SLIDE + "// [FORMULA twice(n, k) = slide(slide(n, k, k), 2, 1) where k != 7]\n\n"
    text = kernel(
        "THTensor *x, // [SHAPE m]", "THTensor *y, // [OUT] [SHAPE twice(m, k)]", above=above
    )
    (form,) = plan(text).outputs[0].forms
    assert spell(form.axes[0].value) == "((m - k) / k + 1 - 2) / 1 + 1"
    required = [spell(comparison) for comparison in form.requirements]
    assert required == ["1 > 0", "k != 7", "k > 0", "m >= k", "(m - k) / k + 1 >= 2"]


def test_a_block_carries_only_the_formulas_that_it_uses():
    text = "// [FORMULA unused(n) = n]\n\n" + POOL
    assert declarations(text, "x.h")[0].kernel.formulas == (SLIDE[12:-3],)


@pytest.mark.parametrize("name", ["elements", "like", "at", "or", "else", "min"])
def test_a_keyword_can_still_name_an_axis(name):
    text = kernel(f"THTensor *x, // [SHAPE {name}]", f"THTensor *y, // [SHAPE 2, 2 * {name}]")
    assert plan(text).names == (name,)


def test_a_condition_may_bind_names_for_its_own_branch():
    x = "THTensor *x, // [SHAPE m, n if flag else n]"
    assert plan(kernel(x, "THTensor *y, // [OUT] [SHAPE m if flag else n]")).names == ("m", "n")
    with refused("'m' is neither"):
        plan(kernel(x, "THTensor *y, // [OUT] [SHAPE n if flag else m]"))


@pytest.mark.parametrize(
    ("mark", "cause"),
    [
        ("[SHAPE like z]", "z is neither another required input"),
        ("[SHAPE like y]", "y is neither another required input"),
        ("[SHAPE a, b or c, d?]", "must differ in rank"),
        ("[OUT] [SHAPE n or n, n]", "a result has one shape"),
        ("[SHAPE k?]", "must be a bare name"),
        ("[SHAPE ..., m at place]", "'place' is no integer parameter"),
        ("[SHAPE m at k]", "cannot read the axis"),
        ("[SHAPE ?]", "the whole mark of a result"),
        ("[OUT] [SHAPE ? if flag]", "the whole mark of a result"),
        ("[SHAPE m if m]", "'m' is neither"),
        ("[SHAPE m elements]", "'m' is neither"),
        ("[SHAPE n if slide(n, 1, 1)]", "a condition cannot use a formula that has requirements"),
        ("[SHAPE slide(n, k)]", "slide takes 3 arguments, not 2"),
        ("[SHAPE glide(n)]", "no [FORMULA] defines glide"),
        ("[RESULT]", "needs [MODIFIED] or [ACCUMULATE]"),
        ("[GRADIENT of x]", "need a [BACKWARD of ...]"),
        ("[SCALE]", "it needs a number"),
    ],
)
def test_a_bad_mark_is_refused(mark, cause):
    with refused("x.h:5:", cause):
        parse(kernel("THTensor *x, // [SHAPE n]", f"THTensor *y, // {mark}", above=SLIDE))


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("half = 2", "a name and its parameters"),
        ("f(n, n) = n", "a name and its parameters"),
        ("f(n) = m", "'m' is not one of its parameters"),
        ("f(n) = f(n)", "no [FORMULA] defines f"),
        ("f(n) = n where n", "'n' is no comparison"),
        ("f(n) = n where", "unexpected 'where'"),
        ("f(n) = n where 0 < n < 2", "'<' is not one of"),
        ("slide(n) = n", "slide is already defined"),
        ("f(n)", "it ends too soon"),
    ],
)
def test_a_bad_formula_is_refused(formula, cause):
    with refused("x.h:3:4:", cause):
        parse(f"{SLIDE}// [FORMULA {formula}]\n")


def test_formulas_cannot_grow_without_bound():
    lines = [f"// [FORMULA f{i + 1}(n) = f{i}(f{i}(n))]\n" for i in range(40)]
    with refused("the limit of 256 tokens"):
        parse("// [FORMULA f0(n) = n * n]\n" + "".join(lines))


def test_backward_takes_shapes_comments_and_meanings_from_forward():
    found = backward(
        "THTensor *x,",
        "THTensor *dy, // [GRADIENT of y]",
        "THTensor *kept, // [EQUALS chosen]",
        "THTensor *dx, // [OUT] [GRADIENT of x]",
        "THTensor *work, // [BUFFER]",
        "int d,",
        "int decay, // [EQUALS 0]",
    )
    assert {name: a.shape for name, a in found.items() if a.shape} == {
        "x": ("batch?", "n"),
        "dy": ("like kept",),
        "kept": ("batch?", "slide(n, k, d)"),
        "dx": ("like x",),
    }
    assert (found["x"].doc, found["k"].doc) == ("frames", "in frames")
    assert found["train"].meaning is Meaning.TRAINING
    assert [found[name].origin for name in ("k", "kept", "decay", "work")] == [
        "k",
        "chosen",
        "0",
        "",
    ]


def test_a_number_may_be_an_axis_of_the_forward_kernel():
    found = backward("THTensor *x,", "THTensor *dx, // [OUT] [GRADIENT of x]", "int n,")
    assert found["n"].origin == "n"


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("THTensor *dy,", "pool has no tensor named dy; say what dy is"),
        ("THTensor *work,", "pool has no tensor named work"),
        ("int x,", "pool has no number or axis named x"),
        ("int m, // [EQUALS q]", "pool has no number or axis named q"),
        ("THTensor *dz, // [GRADIENT of z]", "pool has no such tensor"),
        ("THTensor *d2, // [GRADIENT of x]", "that is an input"),
        ("THTensor *dy, // [OUT] [GRADIENT of y]", "that is a result"),
        ("THTensor *dy, // [GRADIENT of y, chosen]", "needs a parameter of its own"),
        ("THTensor *dy, // [GRADIENT of y] [EQUALS x]", "cannot also be marked [EQUALS]"),
        ("THTensor *d2, // [BUFFER] [GRADIENT of x]", "cannot also be marked [BUFFER]"),
    ],
)
def test_a_parameter_that_nothing_supplies_is_refused(parameter, cause):
    with refused("x.h:13:", cause):
        backward(parameter, "THTensor *dx, // [ACCUMULATE] [GRADIENT of x]")


def test_a_bad_link_is_refused():
    with refused("x.h:14:", "d2 is the gradient of x: d1 of f already gets that gradient"):
        backward(*(f"THTensor *{name}, // [OUT] [GRADIENT of x]" for name in ("d1", "d2")))
    other = "TH_API void A_(g)(THTensor *x,\nTHTensor *d1); // [OUT] [GRADIENT of x]"
    with refused("d2 is the gradient of x: d1 of g already gets that gradient"):
        lines = "THTensor *x,", "THTensor *d2, // [OUT] [GRADIENT of x]"
        link = "// [BACKWARD of pool]"
        parse(kernel(*lines, above=f"{POOL}\n{link}\n{other}\n{link}\n"))
    with refused("it writes no gradient"):
        backward("THTensor *x,")
    with refused("declares no pol; did you mean pool?"):
        parse(kernel(above=f"{POOL}\n// [BACKWARD of pol]\n"))
    with refused("f is a backward kernel itself"):
        parse(kernel(above="// [BACKWARD of f]\n"))


def test_like_reaches_through_several_results():
    lines = [f"THTensor *{a}, // [OUT] [SHAPE like {b}]" for a, b in ("wz", "zy")]
    found = plan(kernel(*lines, "THTensor *y, // [OUT] [SHAPE k]"))
    assert [shape.forms[0].text for shape in found.outputs] == ["k", "k", "k"]


@pytest.mark.parametrize(
    ("of_x", "of_y", "cause"),
    [
        ("like y", "?", "the shape of y depends on data"),
        ("like y if flag", "k", "y is a result, so 'like' must be the whole mark"),
    ],
)
def test_like_a_result_is_refused_where_it_cannot_be_checked(of_x, of_y, cause):
    with refused("x.h:2:", cause):
        plan(kernel(f"THTensor *x, // [SHAPE {of_x}]", f"THTensor *y, // [OUT] [SHAPE {of_y}]"))


def test_a_mark_is_planned_once_and_refused_where_each_kernel_has_it():
    good, bad = (kernel(f"THTensor *y, // [OUT] [SHAPE {axis}]") for axis in ("k", "m"))
    assert plan(good) is plan("\n" + good)
    for line in (2, 3):
        with refused(f"x.h:{line}:", "'m' is neither"):
            plan("\n" * (line - 2) + bad)


def test_a_number_of_the_column_is_no_integer_in_any_column():
    text = kernel("THTensor *x, // [SHAPE n]", "real n,")
    (declaration,) = read_text(text, "x.h", Settings(columns=("Int",))).declarations
    assert shapes.plan(declaration.options[0].arguments, ()).names == ("n",)


def test_a_computed_condition_is_checked_for_division_by_zero():
    document = read_text(kernel("THTensor *y, // [OUT] [SHAPE 2 if 1 / k else 3]"), "x.h")
    (text,) = emit_entry_points(
        [document], {None: "x.cc"}, Settings(template_headers=("t.h",))
    ).values()
    value = "(Size(1) / k_)"
    assert text.index(f"sizes.require({value} == {value}") < text.index(f"if ({value}.value)")


def test_an_inherited_shape_follows_renamed_parameters():
    lines = (
        "THTensor *x,",
        "THTensor *dy, // [GRADIENT of y]",
        "THTensor *dx, // [OUT] [GRADIENT of x]",
    )
    assert backward(*lines, "int step, // [EQUALS d]")["dy"].shape == (
        "batch?",
        "slide(n, k, step)",
    )
    with refused("'d' is neither", "[batch?, slide(n, k, d)] is from pool"):
        backward(*lines)


def test_python_finds_an_axis_or_a_parameter_whose_name_is_a_keyword():
    text = """TH_API void A_(f)(int lambda,
        THTensor *x);  // [SHAPE in]
    // [BACKWARD of f]
    TH_API void A_(g)(int in, int lambda,
        THTensor *dx);  // [OUT] [GRADIENT of x]"""
    marks = json.loads(bind_all(declarations(text, "x.h"), Settings())[-1].marks)
    assert [parameter.get("origin") for parameter in marks["parameters"]] == ["in", "lambda_", None]


@pytest.mark.parametrize(
    "comment",
    [
        "// Doubles.\n// [ELEMENTWISE]\n// [FORMULA two(n) = 2 * n]\n// Twice.",
        "// Doubles.\n// [FORMULA two(n) =\n//     2 * n] Twice. [ELEMENTWISE]",
        "/* [FORMULA two(n) = 2 * n]\n   Doubles. Twice. [ELEMENTWISE] */",
    ],
)
def test_a_formula_leaves_the_rest_of_its_comment_to_the_function(comment):
    text = f"""{comment}
TH_API void A_(f)(
    THTensor *x,  // [SHAPE n]
    THTensor *y); // [OUT] [SHAPE two(three(n))] The
                  // [FORMULA three(n) = 3 * n] result.
"""
    declared = declarations(text, "x.h")[0]
    assert declared.doc.split() == ["Doubles.", "Twice."]
    assert declared.kernel.elementwise
    assert declared.options[0].arguments[1].doc == "The result."


@pytest.mark.parametrize(
    ("mark", "x", "y", "stored"),
    [
        ("", "[SHAPE ..., n]", "..., n", None),
        ("[INDEPENDENT]", "[SHAPE ..., n]", "..., n", "..."),
        ("[INDEPENDENT batch]", "[SHAPE batch?, n]", "batch?, n", "batch"),
        ("[INDEPENDENT]", "", "like x", True),
    ],
)
def test_independence_and_autocast_reach_the_descriptors(mark, x, y, stored):
    tensors = f"THTensor *x, // {x}", f"THTensor *y, // [OUT] [SHAPE {y}]"
    text = kernel(*tensors, above=f"// {mark} [AUTOCAST]\n")
    found = json.loads(bind_all(declarations(text, "x.h"), Settings())[0].marks)
    assert (found.get("independent"), found["autocast"]) == (stored, True)


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ("[INDEPENDENT n]", "no input's shape starts with that axis"),
        ("[INDEPENDENT]", "no input's shape starts with ..., and the tensors are not all like"),
        ("[INDEPENDENT batch] [INDEPENDENT n]", "two [INDEPENDENT] marks"),
    ],
)
def test_independence_needs_a_leading_axis(marks, words):
    with refused(words):
        parse(kernel("THTensor *x, // [SHAPE batch?, n]", above=f"// {marks}\n"))


def test_a_backward_kernel_has_the_independence_of_its_forward_kernel():
    with refused("a backward kernel takes that from pool"):
        backward("THTensor *x, /* [INDEPENDENT] */", "THTensor *dx, // [OUT] [GRADIENT of x]")
