from pathlib import Path

import pytest
from samples import HEADER, inline, source

import thnn.build
from thnn.build import BuildError


def failure(*arguments, **options):
    with pytest.raises(BuildError) as caught:
        inline(*arguments, **options)
    return caught.value


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("y.data()", "y.date()", 6, "has no member named 'date'"),
        ("x.data();", "x.data()", 6, "expected ',' or ';'"),
        ("th/kernel.h", "th/absent.h", 1, "th/absent.h: No such file"),
        # These two are found in thnn's headers, and in the generated code.
        ("(int64_t i) {", "(int64_t i, int j) {", 7, "no match for call"),
        ("th::Sized<T> y)", "th::Sized<T> y, int more)", 4, "void shift(Exec& exec, th::In<T> x,"),
    ],
)
def test_a_compile_error_points_at_the_authors_line(old, new, line, words):
    error = failure(source().replace(old, new))
    assert (error.filename, error.lineno) == ("<source>", line)
    assert str(error).startswith(f"<source>:{line}:")
    assert words in str(error)


def test_a_missing_brace_is_the_authors_though_it_shows_later():
    error = failure(source().replace("}\n}\n", ""), copts=["-fdiagnostics-color=always"])
    assert error.filename == "<source>"


def test_an_absent_template_starts_with_what_to_write():
    assert str(failure("namespace my {}")).startswith("write in namespace my: template <class T")


def test_a_link_error_has_only_the_error():
    assert "crti.o" not in str(failure(libraries=["absent"]))


def test_a_warning_is_the_callers():
    with pytest.warns(UserWarning, match="<source>:1:.*take care") as caught:
        thnn.build.load_inline("my", HEADER, source(before="#warning take care\n"))
    assert caught[0].filename == __file__


def test_a_bad_header_points_at_its_line():
    error = failure(header=HEADER.replace("[OUT]", "[OUTT]"))
    assert (error.filename, error.lineno) == ("<header>", 3)


def test_an_error_in_an_included_file_names_that_file(tmp_path):
    Path("my.h").write_text(HEADER)
    Path("shift.h").write_text(source(before='#include "step.h"\n'))
    Path("step.h").write_text("\nint step = ;\n")
    with pytest.raises(BuildError) as caught:
        thnn.build.load("my", "my.h", "shift.h")
    assert (caught.value.filename, caught.value.lineno) == (str(tmp_path / "step.h"), 2)


def test_a_failure_leaves_only_a_lock(cache):
    failure("nonsense")
    assert [path.name for path in cache.glob("*/*/*")] == ["lock"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"text": source().partition(" {\n  const")[0] + ";}"}, "undefined symbol"),
        ({"types": ["float32"]}, "`types` has 'float32', expected any of Byte"),
        ({"types": ["Cuda"]}, "`types` has 'Cuda'"),
        ({"types": []}, "`types` is empty"),
        ({"namespace": "a;b"}, "'a;b' cannot be the name of a namespace"),
        ({"libraries": ["absent"]}, "cannot find -labsent"),
        ({"copts": ["--no-such-option"]}, "--no-such-option"),
        ({"header": "// nothing"}, "<header>: error: no declarations"),
    ],
)
def test_other_failures_name_their_cause(options, words):
    assert words in str(failure(**options))


@pytest.mark.parametrize("name", ["", "a-b", "../a", "class", "é"])
def test_a_name_must_be_a_modules(name):
    with pytest.raises(BuildError, match="cannot be the name of a Python module"):
        thnn.build.load_inline(name, HEADER, source())


def test_a_missing_compiler_says_what_to_install(monkeypatch):
    monkeypatch.setenv("CUDA_PATH", "absent")
    assert "absent/bin/nvcc: install a CUDA toolkit" in str(failure(cuda_types=["Cuda"]))
    monkeypatch.setenv("CXX", "absent++")
    assert "cannot find absent++: install g++" in str(failure())


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"type": ["Float"]}, TypeError, "there is no option 'type'"),
        ({"types": "Float"}, TypeError, "types must be a list"),
        ({"copts": [3]}, TypeError, "copts must be a list of"),
        ({"header": Path("my.h")}, TypeError, "header must be text"),
        ({"cuda_source": "x"}, ValueError, "cuda_source needs cuda_types"),
    ],
)
def test_wrong_arguments_are_named(options, kind, words):
    with pytest.raises(kind, match=words):
        inline(**options)


def test_files_must_exist_and_have_a_known_kind():
    with pytest.raises(FileNotFoundError, match=r"absent\.h"):
        thnn.build.load("my", "absent.h")
    with pytest.raises(ValueError, match=r"k\.rs must end in one of"):
        thnn.build.load("my", "my.h", "k.rs")
