"""Names and text that mean something else in a generated language."""

import ast
import re

import pytest

from thnn_codegen.cli import main


def kernel(name, parameters="THTensor *x"):
    return f"TH_API void MY_({name})({parameters});\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command on a header, and gives its errors, or else the text of the file `out`."""
    monkeypatch.chdir(tmp_path)

    def run(header, *options, command=("generate", "k.h", "--template-header=t.h")):
        (tmp_path / "k.h").write_text(header)
        if main([*command, *options]):
            return capsys.readouterr().err
        return (tmp_path / "out").read_text()

    return run


@pytest.mark.parametrize("output", ["c-header", "cpp-header", "entry-points"])
def test_a_reserved_member_gains_an_underscore(run, output):
    header = "enum Mode { keep, new, unix };" + kernel("f", "THTensor *x, int new, Mode m = new")
    text = run(header, f"--{output}=out")
    assert "{ keep = 0, new_ = 1, unix_ = 2 }" in text
    assert "int new__," in text
    assert ("Mode m = new_)" in text) == (output == "cpp-header")


def test_an_included_enum_keeps_its_members(run):
    header = "enum Mode { I };" + kernel("f", "THTensor *x, Mode m = I")
    assert "m = Mode::I)" in run(header, "--cpp-header=out", "--include=mode.h")


@pytest.mark.parametrize(
    ("enum", "members", "name", "message"),
    [
        ("operator", "A", "f", "C++ cannot have an enum named operator"),
        ("M", "new, new_", "f", "the enum M already uses the name new_"),
        ("M", "new_", "new", "the enum M already uses the name new_"),
        ("M", "new", "new_", "the enum M already uses the name new_"),
    ],
)
def test_an_enum_that_cannot_be_spelled_is_refused(run, enum, members, name, message):
    header = f"typedef enum {{ {members} }} {enum};\n" + kernel(name, f"{enum} m")
    assert re.match(f"k.h:2:.*{re.escape(message)}", run(header, "--c-header=out"))


@pytest.mark.parametrize("module", ["register", "package.new"])
def test_a_module_with_a_reserved_name_needs_a_namespace(run, module):
    command = ("extension", module, "k.h", ".", "--templates=t.h", "--types=Float")
    assert "set `namespace`" in run(kernel("f"), command=command)
    assert main([*command, "--namespace=mine"]) == 0


@pytest.mark.parametrize(
    "options",
    [
        ("--entry-points=out", "--namespace=register"),
        ("--cpp-header=out", "--cpp-namespace=register::api"),
    ],
)
def test_a_keyword_is_no_namespace(run, options):
    assert "C++ reserves register" in run(kernel("f"), *options)


@pytest.mark.parametrize("name", ["complex", "concept", "linux"])
def test_a_namespace_may_be_any_name_of_standard_cpp17(run, name):
    assert f"{name}::f<float>" in run(kernel("f"), "--entry-points=out", f"--namespace={name}")


@pytest.mark.parametrize(
    ("word", "clashing", "other"),
    [
        ("new", "entry-points", "lua-module"),
        ("end", "lua-module", "entry-points"),
        ("lambda", "python-source", "entry-points"),
    ],
)
def test_kernels_that_one_language_spells_alike_are_refused_there(run, word, clashing, other):
    header = kernel(word) + kernel(f"{word}_")
    message = f"k.h:2:.*{word} .*k.h:1.* both be named {word}_"
    assert re.match(message, run(header, f"--{clashing}=out"))
    assert f"MY_Float{word}_" in run(header, f"--{other}=out")


def test_no_kernel_hides_a_type_of_the_stub(run):
    header = "".join(map(kernel, ["tuple", "int", "float", "bool"]))
    for result in ("int", "float", "bool"):
        header += f"TH_API {result} MY_(to_{result})(THTensor *x,\nTHTensor *y); // [OUT]\n"
    stub = ast.parse(run(header, "--python-stub=out", "--python-option=stub=ops"))
    read = {n.id for n in ast.walk(stub) if type(n) is ast.Name and type(n.ctx) is ast.Load}
    assert not read & {"tuple", "int", "float", "bool"}


def test_a_parameter_may_have_the_name_of_the_stubs_receiver(run):
    stub = run(kernel("f", "THTensor *x, int __self, int __self_"), "--python-stub=out")
    compile(stub, "k.pyi", "exec")
    assert "__self: _t.Integer" in stub


def test_the_cpp_source_must_be_able_to_include_its_header(run, capsys):
    with pytest.raises(SystemExit):
        run(kernel("f"), '--cpp-header=a"b.h', "--cpp-source=out")
    assert "is not the path of a header" in capsys.readouterr().err


def test_the_reference_shows_a_string_default_as_it_is(run):
    page = run(kernel("f", 'const char *s = "`x`  <b>|"'), "--reference=out")
    assert r'| default ``"`x`  <b>\|"`` |' in page


def test_each_kernel_has_its_own_anchor(run):
    page = run(kernel("abs") + kernel("Abs") + kernel("ops"), "--reference=out", "--title=Ops")
    assert "[`abs`](#abs), [`Abs`](#abs-1), [`ops`](#ops-1)" in page
