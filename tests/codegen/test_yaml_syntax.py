import pytest
from support import block, declarations, option, refused, warnings

from thnn_codegen.aten.keys import Broadcast, WrapDim
from thnn_codegen.conventions.overloads import exposed
from thnn_codegen.dump import describe
from thnn_codegen.model import CORE_KEYS, Passthrough, ReturnKind, Variant, refuse_other_keys
from thnn_codegen.readers.documents import read_file, read_text


def argument(keys):
    text = f"name: f\narguments: [THTensor* self, THTensor* other, {{arg: long x, {keys}}}]"
    return option(text).arguments[2]


def test_text_passes_through_in_place():
    text = "#if A\n// one\n" + block("name: f") + "#endif\n" + block("name: f") + "last"
    before, first, between, second, after = read_text(text, "x.cwrap").items
    assert (before.text, between.text, after.text) == ("#if A\n// one\n", "#endif\n", "last\n")
    assert (first.guards, second.guards, str(second.position)) == (("A",), (), "x.cwrap:7:1")


def test_crlf_bom_and_blank_lines_change_nothing():
    text = block("name: f\n\ndoc: |\n  é\n  ]]\narguments:\n\n  - real x") + "\n"
    saved = "\ufeff" + text.replace("[[\n", "[[ \n").replace("\n", "\r\n")
    assert declarations(saved) == declarations(text)
    assert declarations(saved)[0].doc == "é\n]]"


def test_every_way_to_write_an_argument():
    read = option(
        """
        name: f
        arguments:
          - THTensor* self
          - THTensor *spaced
          - {arg: long long wide}
          - {type: real, name: value}
          - CONSTANT AS_REAL(1 +  2)
          - argument 0
        """
    )
    assert [(a.type, a.name) for a in read.arguments] == [
        *(("THTensor*", "self"), ("THTensor*", "spaced"), ("long long", "wide")),
        *(("real", "value"), ("CONSTANT", "AS_REAL(1 +  2)"), ("argument", "0")),
    ]


@pytest.mark.parametrize(
    ("keys", "field", "value"),
    [
        ("output: yes", "output", True),
        ("output: False", "output", False),
        ("allocate: True", "positional_output", True),
        ("default: NULL", "default", "NULL"),
        ("default: ~", "default", "NULL"),
        ("default: True", "default", "true"),
        ("default: 'no'", "default", "no"),
        ("default: N", "default", "N"),
        ("default: 1e-5", "default", "1e-5"),
        ("default: {}", "default", "{}"),
        ("default: __last_dim", "default", "__last_dim"),
        ("python_default_init: 0", "python_default_init", "0"),
        ("kwarg_only: true", "kwarg_only", True),
        ("broadcast: other inplace fallback", "broadcast", Broadcast(("other",), True, True)),
        ("broadcast: 'self types:byte'", "broadcast", Broadcast(("self",), types=("Byte",))),
        (
            "broadcast: 'self,other dims:self.dim0,other.dim1'",
            "broadcast",
            Broadcast(("self", "other"), dims=(("self", 0), ("other", 1))),
        ),
        ("wrap_dim: self+1", "wrap_dim", WrapDim("self", 1)),
        ("if_true: U, if_false: L", "if_false", "L"),
        ("long_args: True", "long_args", True),
        ("resize: self", "resize", "self"),
        ("resize: [[self, 0], [other, 1]]", "resize", (("self", 0), ("other", 1))),
        ("resize_scalar: True", "resize_scalar", True),
        ("cpu_zero: True", "cpu_zero", True),
        ("assert_ndim: 2", "assert_ndim", 2),
        ("nullable: True", "nullable", True),
        ("optional: True", "nullable", True),
        ("ignore_check: True", "ignore_check", True),
    ],
)
def test_argument_keys(keys, field, value):
    assert getattr(argument(keys), field) == value


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("variants: function", "variants", (Variant.FUNCTION,)),
        ("with_stateless: True", "variants", (Variant.METHOD, Variant.FUNCTION)),
        ("with_stateless: False", "variants", (Variant.METHOD,)),
        ("only_stateless: True", "variants", (Variant.FUNCTION,)),
        ("types: [float, INTEGRAL]", "types", ("Float", "integral")),
        (
            "backend_types: {CPU: [Int], CUDA: Half}",
            "backend_types",
            (("CPU", "Int"), ("CUDA", "Half")),
        ),
        ("device_guard: False", "auto_gpu", False),
        ("auto_gpu: False", "auto_gpu", False),
        ("scalar_check: False", "scalar_check", False),
        ("scalar_check: self_->dim() == 0", "scalar_check", "self_->dim() == 0"),
        ("before_call:", "before_call", None),
        ("before_call: {CPU: a();}", "before_call_by_backend", (("CPU", "a();"),)),
        ("backend: cunn", "backend", "cunn"),
        *((f"{key}: f($arg0);", key, "f($arg0);") for key in ("before_call", "after_call")),
        *((f"{key}: X", key, "X") for key in ("before_arg_assign", "aten_custom_call")),
        *(
            (f"{key}: X", key, "X")
            for key in ("defined_if", "method_flags", "override_method_flags")
        ),
        *((f"{key}: True", key, True) for key in ("sparse", "with_gil", "zero_dim_tensor_only")),
    ],
)
def test_block_keys(line, field, value):
    assert getattr(option(f"name: f\n{line}"), field) == value


def test_options_inherit_keys_and_replace_them_whole():
    text = """
    name: f
    python_name: g
    types: [Float]
    arguments: [long n]
    options:
      - cname: one
      - {types: [Int], python_name: h, arguments: []}
    """
    first, second = declarations(block(text))[0].options
    assert (first.cname, first.api_name, first.types, len(first.arguments)) == (
        "one",
        "g",
        ("Float",),
        1,
    )
    assert (second.cname, second.api_name, second.types, second.arguments) == (
        "f",
        "h",
        ("Int",),
        (),
    )


def test_return_allows_spaces():
    returns = option("name: f\nreturn: argument 0, 1\narguments: [long a, long b]").returns
    assert (returns.kind, returns.arguments) == (ReturnKind.ARGUMENTS, (0, 1))


def test_a_hand_written_function_may_be_named_through_a_macro():
    assert option("name: THPTensor_(get)<true>\nonly_register: True").api_name == "get"


def test_anchors_and_merges_work_within_a_block():
    text = "name: f\noptions:\n  - &a {cname: one, arguments: [long n]}\n  - {<<: *a, cname: two}"
    first, second = declarations(block(text))[0].options
    assert (second.cname, second.arguments) == ("two", first.arguments)


@pytest.mark.parametrize(
    ("line", "report"),
    [
        ("cname:: g", "3:3: {}: f: unknown key 'cname:'; did you mean 'cname'?"),
        (
            "arguments: [{arg: long n, defualt: 1}]",
            "3:29: {}: f: unknown key 'defualt'; did you mean 'default'?",
        ),
        ("types: [Flaot]", "3:11: {}: f: unknown type 'Flaot'; did you mean 'Float'?"),
        ("backends: [CDUA]", "3:14: {}: f: unknown backend 'CDUA'; did you mean 'CUDA'?"),
        ("name: f", "3:3: {}: the key 'name' is repeated; the last value counts"),
        (
            "arguments: [{arg: long n, wrap_dim: t}]",
            "3:15: {}: f: 'wrap_dim' names t, which is not an argument of this option",
        ),
    ],
)
def test_probable_mistakes_warn_and_fail_when_strict(line, report):
    text = block(f"name: f\n{line}")
    assert warnings(text) == ["x.cwrap:" + report.format("warning")]
    with refused("x.cwrap:" + report.format("error")):
        declarations(text)


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("[[\n  name: f\n", "1:1", "no closing ']]'"),
        ("[[\n  name: f\n[[\n  name: g\n]]\n", "1:1", "no closing ']]'"),
        ("[[\n  name: f\n  ]]\n", "1:1", "line 3 is indented"),
        ("\n]]\n", "2:1", "closes no block"),
        ("[[\n\n]]\n", "1:1", "empty"),
        ("[[\n\tname: f\n]]\n", "2:1", "a tab cannot indent YAML"),
        (block("cname: f"), "1:1", "no 'name'"),
        (block("- name: f"), "2:3", "expected a mapping"),
        (block("name: a b"), "2:9", "the name of a function"),
        (block("name: f\n  cname: g"), "3:10", "invalid YAML"),
        (block("name: !!python/object:os.system f"), "2:9", "not supported"),
        (block("name: &a [*a]"), "2:13", "anchor &a"),
        (block("name: f\x07"), "2:10", "must be escaped"),
        (block("name: f\nsparse: maybe"), "3:11", "f: sparse: expected true or false"),
        (block("name: f\nvariants: [methods]"), "3:14", "did you mean 'method'?"),
        (block("name: f\nreturn: self"), "3:11", "needs an argument named self"),
        (block("name: f\nreturn: argument 1\narguments: [long a]"), "3:11", "no argument 1"),
        (block("name: f\narguments: [argument 0]"), "3:15", "itself a reference"),
        (block("name: f\narguments: [long]"), "3:15", "expected a type and a name"),
        (block("name: f\narguments: [long a, real a]"), "3:23", "both long and real"),
        (block("name: f\narguments: [{name: a}]"), "3:15", "either 'arg', or 'type' and 'name'"),
        (block("name: f\narguments: [{arg: bool a, if_true: 1}]"), "3:15", "needs both"),
        (block("name: f\noptions: [{cname: g}]"), "3:13", "no 'arguments'"),
        (block("name: f\noptions: []"), "3:12", "'options' is empty"),
        (block("name: f\nkernel: f"), "1:1", "needs 'kernel' and 'column'"),
        ("!!inc absent.cwrap\n", "1:1", "there is no file"),
    ],
)
def test_a_bad_file_gets_its_place_and_cause(text, place, cause):
    with refused(f"x.cwrap:{place}: error: ", cause):
        declarations(text)


def test_includes_are_relative_to_the_top_file(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "top.cwrap").write_text("#if A\n!!inc parts/one.cwrap\n#endif\n" + block("name: c"))
    (tmp_path / "parts/one.cwrap").write_text(block("name: a") + "!!inc parts/two.cwrap\n")
    (tmp_path / "parts/two.cwrap").write_text("// text\n" + block("name: b"))
    document = read_file(tmp_path / "top.cwrap")
    assert [(d.name, d.guards) for d in document.declarations] == [
        ("a", ("A",)),
        ("b", ("A",)),
        ("c", ()),
    ]
    assert str(document.declarations[1].position) == f"{tmp_path}/parts/two.cwrap:2:1"
    assert (
        "".join(i.text for i in document.items if isinstance(i, Passthrough))
        == "#if A\n// text\n#endif\n"
    )

    (tmp_path / "parts/two.cwrap").write_text("!!inc top.cwrap\n")
    with refused("two.cwrap:1:1", "includes itself"):
        read_file(tmp_path / "top.cwrap")


def test_a_directive_in_a_comment_is_no_guard():
    (declaration,) = declarations("/* old:\n#if A\n*/\n" + block("name: f"))
    assert declaration.guards == ()


def test_an_emitter_refuses_every_key_that_it_does_not_name():
    (declaration,) = declarations(
        block("name: f\narguments:\n  - {arg: long n, if_true: 1, if_false: 0}")
    )
    refuse_other_keys(declaration, "this emitter", CORE_KEYS | {"if_true", "if_false"})
    with refused("x.cwrap:4:7: error: f: this emitter cannot honour the key 'if_true'"):
        refuse_other_keys(declaration, "this emitter", CORE_KEYS)


OUTPUT = "{arg: THTensor* result, output: true}"


def in_place(arguments, name="scale"):
    keys = "doc: Scales.\nvariants: [function]\nwith_in_place: true\nreturn: argument 0"
    return declarations(block(f"name: {name}\n{keys}\narguments: [{arguments}]"))


def test_the_in_place_form_is_a_method_that_writes_self():
    plain, method = exposed(in_place(f"{OUTPUT}, THTensor* self, real by"))
    assert (plain.name, plain.doc) == ("scale", "Scales.")
    assert (method.name, method.variant) == ("scale_", Variant.METHOD)
    assert method.doc == "The in-place form of scale."
    assert list(map(describe, method.overloads)) == ["(real by) -> scale(self, self, by)"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("THTensor* self", "needs one output"),
        (f"{OUTPUT}, THTensor* other", "needs one output"),
        (f"{OUTPUT}, {{arg: THTensor* more, output: true}}, THTensor* self", "needs one output"),
        (f"{OUTPUT}, THIndexTensor* self", "a self of the same type"),
        ("{arg: THTensor* r, output: true, cpu_zero: true}, THTensor* self", "other keys"),
        (f"{OUTPUT}, THTensor* self, {{arg: THTensor* x, broadcast: self}}", "broadcast self"),
    ],
)
def test_an_in_place_form_that_would_differ_is_refused(arguments, cause):
    with refused("x.cwrap:1:1: error: scale: 'with_in_place'", cause):
        in_place(arguments)


def test_an_in_place_name_has_no_in_place_form():
    with refused("does not end in '_'"):
        in_place(f"{OUTPUT}, THTensor* self", "scale_")
