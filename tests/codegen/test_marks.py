"""A mark, or a near miss of one, is honoured or reported. Prose stays prose."""

import random
import re

import pytest
from support import declarations, refused, warnings

from thnn_codegen.errors import CodegenError, Diagnostics
from thnn_codegen.model import Role
from thnn_codegen.readers.header import parse_header
from thnn_codegen.readers.marks import RULES, Place

PROTOTYPE = "TH_API void A_(f)(THTensor *x);"
TEXTS = {
    "MODIFIED": " if flag",
    "SHAPE": " rows, 2 * rows",
    "FAMILY": " waves",
    "GRADIENT": " of y",
    "EQUALS": " y",
    "BACKWARD": " of g",
    "FORMULA": " h(n) = n",
}
MARKS = {word: f"[{word}{TEXTS.get(word, '')}]" for word in RULES}
FORWARD = "\nTH_API void A_(g)(THTensor *x, THTensor *y); // [MODIFIED]"
BACKWARD = "/* [BACKWARD of g] */ THTensor *dx /* [OUT] [GRADIENT of x] */"
# What stands around the marks that need more than a tensor to carry them.
AROUND = {
    **dict.fromkeys(["INPLACE", "TRAINING", "SCALE"], ("TH_API void A_(f)(\nbool x); ", "")),
    "DERIVED": ("TH_API void A_(f)(\nint x, ", "\nTHTensor *y /* [SHAPE x] */);"),
    "RESULT": ("TH_API void A_(f)(\n/* [MODIFIED] */ THTensor *x); ", ""),
    **dict.fromkeys(
        ["GRADIENT", "EQUALS"], ("TH_API void A_(f)(\nTHTensor *x, ", f"\n{BACKWARD});{FORWARD}")
    ),
    "BACKWARD": ("\n", f"\nTH_API void A_(f)(THTensor *x); // [OUT] [GRADIENT of x]{FORWARD}"),
    "INDEPENDENT": ("\n", "\nTH_API void A_(f)(THTensor *x); // [SHAPE ...]"),
    "FORMULA": ("\n", "\n\nTH_API void A_(f)(THTensor *x); // [SHAPE h(2)]"),
}
STYLES = {
    "slashes": ("// ", "\n{indent}// ", ""),
    "unaligned": ("/// ", "\n/// ", ""),
    "block": ("/* ", "\n{indent}   ", " */"),
    "starred": ("/** ", "\n{indent} * ", "\n{indent} */"),
    "blocks": ("/* ", " */\n{indent}/* ", " */"),
}


def parse(text):
    return parse_header(text, "x.h", Diagnostics(strict=True))[0]


def header(text, place=Place.PARAMETER, style="slashes", around=None):
    """A header with one comment, which starts on line 2."""
    before, after = (
        around
        or {
            Place.PARAMETER: ("TH_API void A_(f)(\nTHTensor *x, ", "\nbool flag);"),
            Place.FUNCTION: ("\n", f"\n{PROTOTYPE}"),
            Place.HEADER: ("\n", f"\n\n{PROTOTYPE}"),
        }[place]
    )
    opener, line_break, closer = STYLES[style]
    indent = " " * len(before.rpartition("\n")[2])
    comment = opener + text.replace("\n", line_break) + closer
    return before + comment.replace("{indent}", indent) + after


def meaning(prototype):
    x = prototype.arguments[0]
    of_parameter = (x.role, x.modified_if, x.nullable, x.saved, x.shape)
    return (prototype.family, prototype.elementwise, *of_parameter)


def outcome(text):
    """All that the marks say, or the error."""
    try:
        prototype = parse(text)
    except CodegenError as error:
        return str(error)
    x = prototype.arguments[0]
    linked = prototype.backward_of, prototype.formulas, x.gradient_of, x.origin
    return (
        *meaning(prototype),
        *linked,
        x.result,
        x.meaning,
        x.strided,
        x.derived,
        prototype.widened,
        prototype.autocast,
        prototype.independent,
    )


PROSE = {"STRIDE", "STRIDES", "STRIDEH", "STRIDEW", "STRIDET", "STRIDE0"}  # close to STRIDED


def slips(word, letters):
    for at in range(len(word)):
        yield word[:at] + word[at + 1 :]
        yield word[:at] + word[at] + word[at:]
        yield word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
        for letter in letters:
            yield word[:at] + letter + word[at + 1 :]
            yield word[:at] + letter + word[at:]


def damaged(word, rng):
    text = MARKS[word]
    harms = rng.sample(["spelling", "case", "brackets", "wrap"], rng.randint(1, 4))
    written = word
    if "spelling" in harms:
        written = rng.choice(sorted({*slips(word, "AEKSZ")} - PROSE))
    # `[cut]` is prose: three letters cannot lose both their spelling and their case.
    if "case" in harms and (written == word or len(word) > 3):
        written = "".join(rng.choice([c, c.lower()]) for c in written)
    text = text.replace(word, written)
    if "brackets" in harms:
        forms = [text[:-1], text[1:], f"({text[1:]}", f"{text[:-1]})", f"[{text}]"]
        if written == word:
            forms += [f"{a}{text[1:-1]}{b}" for a, b in ("()", "{}", "<>", "\uff3b\uff3d")]
            forms += [text[:end] for end in range(2, len(text)) if text[1:end] not in PROSE]
        text = rng.choice(forms)
    if "wrap" in harms:
        gaps = [gap.start() for gap in re.finditer(r"(?<=\[)|(?= )|(?=\])", text)] or [len(text)]
        at = rng.choice(gaps)
        text = f"{text[:at]}\n{text[at:].lstrip()}"
    return text


@pytest.mark.parametrize("word", RULES)
def test_a_damaged_mark_is_honoured_or_reported(word):
    place, around = RULES[word].place, AROUND.get(word)
    intended = outcome(header(MARKS[word], place, around=around))
    assert isinstance(intended, tuple)
    assert intended != outcome(header("", place, around=around))

    rng, texts = random.Random(word), set()
    while len(texts) < 300:
        prose = rng.choice(["", "the mask ", "x[i] of [N, C] ", "`a` "])
        texts.add(header(prose + damaged(word, rng), place, rng.choice(sorted(STYLES)), around))
    for text in sorted(texts):
        found = outcome(text)
        assert found == intended or re.match(r"x\.h:[23]:\d+: error: ", str(found)), text


@pytest.mark.parametrize("word", RULES)
def test_every_slip_of_one_letter_is_reported(word):
    for written in set(slips(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0")) - {word} - PROSE:
        with refused("x.h:2:4: error: ", "is no mark; did you mean ["):
            parse(header(MARKS[word].replace(word, written), Place.HEADER))


@pytest.mark.parametrize("style", STYLES)
def test_a_mark_wraps(style):
    (x, _) = parse(header("[SHAPE rows,\nrows +\n1]", style=style)).arguments
    assert (x.shape, x.doc) == (("rows", "rows + 1"), "")
    assert parse(header("[FAMILY\nwaves]", Place.HEADER, style)).family == "waves"


def test_prose_around_a_wrapped_mark_is_kept():
    (x, _) = parse(header("one [SHAPE a,\nb] two [OPTIONAL]")).arguments
    assert (x.shape, x.nullable, x.doc) == (("a", "b"), True, "one two")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[shape n]", "'[shape n]' is no mark; did you mean [SHAPE] or [SHAPE a, b]?"),
        ("[Shape n] [OUT]", "did you mean [SHAPE"),
        ("[SHAPE n", "'[SHAPE n' has no closing ']'"),
        ("[SHAPE rows, [n + 1] / 2]", "within a mark, brackets are round"),
        ("[SHAPE, n]", "did you mean [SHAPE"),
        ("[SHAPE: n]", "cannot read the axis"),
        ("[SHAPE n, OPTIONAL]", "OPTIONAL would name an axis; did you mean [OPTIONAL]?"),
        ("[OUT, OPTINAL]", "is no mark"),
        ("[out, optional]", "is no mark"),
        ("[IN/OUT]", "did you mean [OUT]?"),
        ("[OUTPUT]", "did you mean [OUT]?"),
        ("[ACCUM]", "did you mean [ACCUMULATE]?"),
        ("[OPTI\nONAL]", "did you mean [OPTIONAL]?"),
        ("[element-wise]", "did you mean [ELEMENTWISE]?"),
        ("[ELEMENTWISE if flag]", "write [ELEMENTWISE]"),
        ("[MODIFIED if flag] [MODIFIED]", "two [MODIFIED] marks"),
        ("[SAVED][out]", "did you mean [OUT]?"),
        ("OUT resized", "did you mean [OUT]?"),
        ("in [0, 1) OPTINAL]", "did you mean [OPTIONAL]?"),
        ("the mask (OPTIONAL)", "did you mean [OPTIONAL]?"),
        ("[family x]", "did you mean [FAMILY name]?"),
        ("[FAMILY]", "write [FAMILY name]"),
    ],
)
def test_a_near_miss_is_reported(text, cause):
    with refused("x.h:2:", cause):
        parse(header(text))


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (f"// [ELEMENTWISE]\n\n{PROTOTYPE}", "1:4"),
        (f"// [ELEMENTWISE]\n#if 1\n{PROTOTYPE}\n#endif", "1:4"),
        (f"#if 1  // [ELEMENTWISE]\n{PROTOTYPE}\n#endif", "1:11"),
        (f"/* [ELEMENTWISE] */ {PROTOTYPE}", "1:4"),
        (f"/**\n * Text.\n * x is [OPTIONAL]\n */\n{PROTOTYPE}", "3:9"),
        (f"// [FAMILY a] [ELEMENTWISE]\n{PROTOTYPE}", "1:15"),
        (f"// Text. [FAMILY a]\n{PROTOTYPE}", "1:10"),
        (f"// [FAMILY a]\n// [FAMILY b]\n{PROTOTYPE}", "1:4"),
        (f"// [ELEMENTWISE]\nstatic inline void g(THTensor *x) {{}}\n{PROTOTYPE}", "1:4"),
        (f"typedef void G(THTensor *x);  // [OUT]\n{PROTOTYPE}", "1:34"),
        (f"{PROTOTYPE}\n// [OUT]", "2:4"),
        (f"{PROTOTYPE}\n// [FAMILY a]", "2:4"),
        (f"[ELEMENTWISE]\n{PROTOTYPE}", "1:1"),
        (f"{PROTOTYPE}\n{PROTOTYPE}  // [OUT]", "2:1"),
        ("TH_API void A_(f)(THTensor *x [OUT]);", "1:31"),
        ("TH_API void A_(f)(THTensor *x [[OUT]]);", "1:32"),
        ("TH_API /* [OUT] */ void A_(f)(THTensor *x);", "1:11"),
        ("TH_API void A_(f)(THTensor *x,\n// [OUT]\nTHTensor *y);", "2:4"),
        ("TH_API void A_(f)(\n/* a */ THTensor *x,\n// [OUT]\nTHTensor *y);", "3:4"),
        ("TH_API void A_(f)(THTensor *x\n);  // [OUT]", "2:8"),
        ("TH_API void A_(f)(THTensor *x) /* [OUT] */;", "1:35"),
        ("TH_API void A_(f)(int n);  // [OPTIONAL]", "1:31"),
        ("TH_API void A_(f)(THTensor *x, // [SHAPE a,\nTHTensor *y);  // b\n", "1:35"),
        ("TH_API void A_(f)(double eps = M_PI);", "1:26"),
        ("TH_API void A_(f)(THTensor *x = y);", "1:29"),
        ("TH_API void A_(f)(int n = {1});", "1:27"),
    ],
)
def test_what_has_no_effect_is_reported(text, place):
    with refused(f"x.h:{place}: error: "):
        declarations(text, "x.h")
    assert warnings(text, "x.h")[0].startswith(f"x.h:{place}: warning: ")


@pytest.mark.parametrize("place", [Place.PARAMETER, Place.FUNCTION])
@pytest.mark.parametrize(
    "text",
    [
        *("[N, C]", "[0, 1)", "(0, 1]", "x[i]", "[1]", "[batch,] height", "[C_OUT]", "[nOut]"),
        *("[out, in * kH]", "[batch, out]", "[OUT_H, OUT_W]", "[OT, OH, OW]", "[outputs]"),
        *("[elements]", "[shared]", "x[out] = shape[0]", "x[i][out]", "(optional)", "<optional>"),
        *("@param[out] x", "@param [out] x", "shape (0, 1]", "[batch,\nshape]", "WITHOUT bias"),
        *("OUT OF OR IN CONNECTION", "a BUFFER", "`[OUT]`", "``[shape n``", "`x` is `[OUT]`."),
        *("`[SHAPE a,\nb]`", "`[ELEMENTWISE]`", "`[FAMILY a]`", "```c\n[OUT]\n```"),
        *("[scale, bias]", "[results x n]"),
    ],
)
def test_prose_stays_prose(text, place):
    prototype = parse(header(text, place))
    assert meaning(prototype) == ("", False, Role.READ, "", False, False, None)
    assert (prototype.doc or prototype.arguments[0].doc).split() == text.split()


@pytest.mark.parametrize("text", ["`a' [OUT] `b'", "a ` [OUT] `b`", "`a [OUT]\nor `-1`"])
def test_a_lone_backtick_hides_no_mark(text):
    assert parse(header(text)).arguments[0].role is Role.OUT


def test_a_prototype_that_is_commented_out_takes_its_marks_with_it():
    dead = "TH_API void A_(g)(THTensor *x,  // [OUT]\nTHTensor *y);  // [OPTIONAL]"
    assert parse(f"/*\n{dead}\n*/\n#if 0\n{dead}\n#endif\n{PROTOTYPE}").name == "f"


@pytest.mark.parametrize("comment", ["/**< @ */", "/*!< @ */", "/*! @ */", "///< @", "//!< @"])
def test_doxygens_openers_are_not_text(comment):
    (x,) = parse(f"{PROTOTYPE}  {comment.replace('@', '[OUT] text')}").arguments
    assert (x.role, x.doc) == (Role.OUT, "text")


@pytest.mark.parametrize(
    ("c_type", "mark"), [("THTensr*", "OUT"), ("THTensr*", "SHAPE n"), ("Tensor*", "SAVED")]
)
def test_a_wrong_type_is_named(c_type, mark):
    with refused(f"a has the type '{c_type}'"):
        parse(f"TH_API void A_(f)({c_type} a);  // [{mark}]")
