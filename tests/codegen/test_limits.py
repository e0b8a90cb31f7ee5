"""Hostile and damaged input gets the generator's own error, in bounded work."""

import contextlib
import cProfile
import pstats
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import block, declarations, refused

from thnn_codegen import limits
from thnn_codegen.aten import passes
from thnn_codegen.conventions import overloads
from thnn_codegen.emitters import cpp, lua, reference
from thnn_codegen.emitters.c import entry_points
from thnn_codegen.errors import CodegenError
from thnn_codegen.readers.documents import read_file, read_text
from thnn_codegen.settings import Settings

SAMPLE = (Path(__file__).parent / "sample/SAMPLE.h").read_text()


def numbered(pattern, count):
    return "".join(pattern.replace("@", str(i)).replace("$", str(i + 1)) for i in range(count))


def defaults(count):
    return block("name: f\narguments:\n" + numbered("  - {arg: long a@, default: 0}\n", count))


LAUGHS = "name: f\ndoc: &a0 [x, x]\n" + numbered("k$: &a$ [*a@, *a@, *a@]\n", 40)
DOUBLING = "#define A0 1\n" + numbered("#define A$ A@ + A@\n", 28) + "#if A28\n#endif\n"
WIDE = "name: f\narguments:\n" + numbered("  - long a@\n", 128) + "options:\n" + "  - {}\n" * 256

TOO_MUCH = {
    "lines": ("x.h", "\n" * 500_001, limits.LINES),
    "tokens": ("x.h", "a," * 250_001, limits.HEADER_TOKENS),
    "braces": ("x.h", "{" * 10_000, limits.NESTING),
    "conditionals": ("x.h", "#if 1\n" * 10_000, limits.NESTING),
    "branches": ("x.h", "#if 0\n" + "#elif 0\n" * 10_000, limits.BRANCHES),
    "brackets": ("x.h", "#if " + "(" * 200, limits.NESTING),
    "long condition": ("x.h", "#if " + "1+" * 10_000, limits.EXPRESSION_TOKENS),
    "macro cycle": ("x.h", "#define A B\n#define B A\n#if A\n#endif", limits.NESTING),
    "macro doubling": ("x.h", DOUBLING, limits.CONDITION_STEPS),
    "long name": ("x.h", f"TH_API void A_({'f' * 10_000})();", limits.NAME_LENGTH),
    "parameters": ("x.h", f"TH_API void A_(f)({'int,' * 128} int);", limits.ARGUMENTS),
    "YAML nesting": ("x.cwrap", block("name: " + "[" * 100_000), limits.NESTING),
    "alias expansion": ("x.cwrap", block(LAUGHS), limits.YAML_BLOCK_NODES),
    "aliases": ("x.cwrap", block("name: &a f\ntypes: [" + "*a," * 300 + "]"), limits.YAML_ALIASES),
    "options": ("x.cwrap", block("f\n" + "f -> long\n" * 257), limits.OPTIONS),
    "inherited arguments": ("x.cwrap", block(WIDE) * 7, limits.FILE_ARGUMENTS),
    "blocks": ("x.cwrap", block("f\nf -> long") * 20_001, limits.BLOCKS),
    "shared comment": (
        "x.h",
        f"TH_API void A_(f)({'int,' * 99} int); //" + "a" * 50_000,
        limits.DOCUMENTATION,
    ),
    "brackets in comments": ("x.h", "//" + "[1 " * 500_001, limits.BRACKETS),
    "comments": ("x.h", "/**/" * 300, limits.LINE_COMMENTS),
    "long alias": (
        "x.cwrap",
        block(f"name: &a {'f' * 10_000}\ntypes: [{'*a,' * 200}]"),
        limits.YAML_BLOCK_NODES,
    ),
    "expression": (
        "x.cwrap",
        block(f"f\nf -> long\n- long {'a' * 99}\n- EXPRESSION {'{0}' * 99}"),
        limits.ARROW_LINE,
    ),
    "defaults of many blocks": ("x.cwrap", defaults(10) * 100, limits.OVERLOAD_VALUES),
    "one name": ("x.cwrap", block("name: f") * 1_025, limits.OVERLOADS),
    "defaults": ("x.cwrap", defaults(100), limits.OVERLOADS),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_past_a_limit(case):
    path, text, limit = TOO_MUCH[case]
    with refused(path, f"the limit of {limit.most:,} {limit.what} is exceeded"):
        overloads.exposed(read_text(text, path).declarations)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.h").open("wb") as file:
        file.truncate(2**36)
    with refused("huge.h: error: the limit of 16,777,216 bytes"):
        read_file(tmp_path / "huge.h")


@pytest.mark.parametrize(
    ("fan_out", "depth", "what"), [(1, 20, "nested includes"), (9, 9, "includes in a file")]
)
def test_includes_are_bounded(tmp_path, fan_out, depth, what):
    for level in range(depth):
        (tmp_path / f"{level}.cwrap").write_text(f"!!inc {level + 1}.cwrap\n" * fan_out)
    (tmp_path / f"{depth}.cwrap").write_text("")
    with refused(what):
        read_file(tmp_path / "0.cwrap")


def test_the_limits_are_documented():
    page = Path("docs/formats.md").read_text()
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            assert f"| {limit.what} | {limit.most:,} |" in page


def run_everything(text, path):
    documents = [read_text(text, path)]
    passes.preprocess(documents[0].declarations)
    overloads.exposed(documents[0].declarations)
    options = Settings(template_headers=("kernels.h",))
    entry_points.emit_entry_points(documents, {None: "x.cc"}, options)
    for emit in (
        entry_points.emit_c_header,
        cpp.emit_source,
        lua.emit_module,
        reference.emit_reference,
    ):
        emit(documents, options)


def test_work_and_memory_grow_linearly():
    def measure(copies):
        text = "".join(SAMPLE.replace("SAMPLE_(", f"SAMPLE_(k{i}") for i in range(copies))
        assert len(declarations(text, "x.h")) == 10 * copies
        with cProfile.Profile() as profile:
            run_everything(text, "x.h")
        tracemalloc.start()
        run_everything(text, "x.h")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return pstats.Stats(profile).total_calls, peak

    run_everything(SAMPLE, "x.h")  # compiles the templates
    for small, large in zip(measure(2), measure(20), strict=True):
        assert large <= 12 * small


SEEDS = [
    ("x.h", SAMPLE),
    ("x.cwrap", block("f\nf -> new SelfIndexPair\n- real a OPTIONAL 1\n- EXPRESSION {2}")),
    ("x.cwrap", "#if A\n" + defaults(2) + "#endif\n"),
    ("x.cwrap", (Path(__file__).parent / "golden/tiny.cwrap").read_text()),
]
PIECES = st.sampled_from([*"()[]{}<>,;:*&#!\"'\\\n\t-", "", "self", "/*", "]]", "0", "void"])


@settings(max_examples=200)
@given(st.sampled_from(SEEDS), st.data())
def test_damaged_input_raises_nothing_but_the_generators_error(seed, data):
    path, text = seed
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(text)))
        piece = data.draw(PIECES | st.text(max_size=2))
        text = text[:start] + piece + text[start + data.draw(st.integers(0, 8)) :]
    with contextlib.suppress(CodegenError):
        run_everything(text, path)
