"""The keys of the YAML syntax, each with the function that reads its value."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from thnn_codegen.aten.keys import Broadcast, WrapDim
from thnn_codegen.errors import CodegenError, Diagnostics, Position, nearest, quote
from thnn_codegen.model import Enum, Meaning, Role, Variant, type_table
from thnn_codegen.readers.invariants import check_family
from thnn_codegen.readers.yaml_nodes import Node

Readers = dict[str, Callable[[Node], Any]]

_NAME = r"[A-Za-z_]\w*"
_NAMES = rf"{_NAME}(?:,{_NAME})*"
C_TYPE = r"[A-Za-z_][\w *&:<>,().]*|\.\.\."


def _match(node: Node, known: Iterable[str]) -> str | None:
    wanted = node.text().lower()
    return next((word for word in known if word.lower() == wanted), None)


def _unknown(node: Node, known: Iterable[str], what: str) -> str:
    return f"unknown {what} {quote(node.text())}; did you mean '{nearest(node.text(), known)}'?"


def _one_of(known: Iterable[str], what: str, node: Node) -> str:
    if (word := _match(node, known)) is None:
        raise CodegenError(_unknown(node, known, what), node.position)
    return word


def _as_is(node: Node) -> Node:
    return node


def function_name(node: Node) -> str:
    """A hand-written function may be named through a macro, as in `THPTensor_(size)`."""
    return node.name(rf"{_NAME}(\({_NAME}\))?(<[\w, ]+>)?", "the name of a function")


def _function_names(node: Node) -> dict[str, Position]:
    nodes = node.value if isinstance(node.value, list) and node.value else [node]
    return {function_name(item): item.position for item in nodes}


def _c_type(node: Node) -> str:
    return node.name(C_TYPE, "a C type")


def _broadcast(node: Node) -> Broadcast:
    partners, *words = re.sub(r" ?([,:]) ?", r"\1", " ".join(node.text().split())).split(" ")
    if not re.fullmatch(_NAMES, partners):
        raise CodegenError("broadcast starts with the names of its partners", node.position)
    dims: list[tuple[str, int]] = []
    types: list[str] = []
    for word in words:
        key, _, values = word.partition(":")
        parts = [node._replace(value=part) for part in values.split(",")]
        if key == "dims":
            matches = [part.matching(rf"({_NAME})\.dim(\d{{1,2}})", "name.dimN") for part in parts]
            dims += [(match[1], int(match[2])) for match in matches]
        elif key == "types":
            types += [_one_of(type_table.ELEMENT_NAMES, "type", part) for part in parts]
        elif word not in ("inplace", "fallback"):
            known = ("inplace", "fallback", "dims:", "types:")
            raise CodegenError(_unknown(node._replace(value=word), known, "word"), node.position)
    return Broadcast(
        tuple(partners.split(",")),
        "inplace" in words,
        "fallback" in words,
        tuple(dims),
        tuple(types),
    )


def _wrap_dim(node: Node) -> WrapDim:
    match = node.matching(rf"({_NAME})(?: *\+ *(\d{{1,2}}))?", "a name, or a name + 1")
    return WrapDim(match[1], int(match[2] or 0))


def _resize(node: Node) -> str | tuple[tuple[str, int], ...]:
    if isinstance(node.value, str):
        return node.identifier()
    pairs = (item.pair("[name, axis]") for item in node.items())
    return tuple((name.identifier(), axis.integer()) for name, axis in pairs)


def _statements(node: Node) -> str | None:
    return node.code() if node.text() else None


def _before_call(node: Node) -> str | tuple[tuple[str, str], ...] | None:
    if not isinstance(node.value, dict):
        return _statements(node)
    entries = node.value.values()
    return tuple((_one_of(("CPU", "CUDA"), "backend", key), code.code()) for key, code in entries)


def _source(node: Node) -> Position:
    match = node.matching(r"(?s)(.+):(\d{1,9}):(\d{1,9})", "file:line:column")
    return Position(match[1], int(match[2]), int(match[3]))


def _texts(node: Node) -> tuple[str, ...]:
    return tuple(item.text() for item in node.items())


def _enum(node: Node) -> Enum:
    items = node.items()
    if len(items) < 2:
        raise CodegenError("expected a name, and then members", node.position)
    members = (item.matching(rf"({_NAME}) = (-?\d{{1,10}})", "NAME = 0") for item in items[1:])
    return Enum(items[0].identifier(), tuple((match[1], int(match[2])) for match in members))


def _flags(*keys: str) -> Readers:
    return dict.fromkeys(keys, Node.boolean)


ARGUMENT_KEYS: Readers = {
    **dict.fromkeys(("arg", "type", "name"), _as_is),
    **_flags("output", "allocate", "kwarg_only", "long_args", "resize_scalar", "cpu_zero"),
    **_flags("nullable", "optional", "ignore_check", "saved", "result", "strided"),
    **dict.fromkeys(("default", "python_default_init", "if_true", "if_false"), Node.code),
    "broadcast": _broadcast,
    "wrap_dim": _wrap_dim,
    "resize": _resize,
    "assert_ndim": Node.integer,
    "doc": Node.text,
    "generic": _c_type,
    "role": lambda node: _one_of(Role, "role", node),
    "modified_if": Node.identifier,
    "shape": _texts,
    "meaning": lambda node: _one_of(Meaning, "meaning", node),
    "gradient_of": lambda node: tuple(item.identifier() for item in node.items()),
    "origin": Node.text,
    "derived": Node.text,
    "enum": _enum,
}

# What a block may add to a parameter of a prototype.
PARAMETER_KEYS: Readers = {
    **{key: read for key, read in ARGUMENT_KEYS.items() if key not in ("arg", "type")},
    "name": Node.identifier,
    "constant": Node.code,
}


def option_keys(diagnostics: Diagnostics, name: str) -> Readers:
    """The keys that a block and its options share."""

    def choices(known: Iterable[str], what: str, nodes: Iterable[Node]) -> tuple[str, ...]:
        """Later files name backends and types that do not exist here; the rest still counts."""
        words: dict[str, None] = {}
        for node in nodes:
            if (word := _match(node, known)) is None:
                diagnostics.suspect(_unknown(node, known, what), node.position, name)
            else:
                words[word] = None
        return tuple(words)

    backends = partial(choices, type_table.BACKENDS, "backend")
    types = partial(choices, (*type_table.ELEMENT_NAMES, *type_table.TYPE_GROUPS), "type")

    def pairs(entries: Iterable[tuple[Node, Node]]) -> tuple[tuple[str, str], ...]:
        return tuple(
            (backend, element)
            for left, right in entries
            for backend in backends([left])
            for element in types(right.items())
        )

    return {
        "name": function_name,
        "cname": _function_names,
        "parameters": Node.mapping,
        **dict.fromkeys(("python_name", "api_name"), Node.identifier),
        **dict.fromkeys(("arguments", "return"), _as_is),
        **_flags("cpu_half", "cpu_bool", "cuda_bool", "cpu_bfloat16", "cuda_bfloat16"),
        **_flags("aten_sparse", "aten_dense_sparse", "sparse", "zero_dim_tensor_only"),
        **_flags("auto_gpu", "device_guard", "with_gil", "only_register", "long_args"),
        **_flags("with_stateless", "only_stateless", "plain_call", "keeps_masks"),
        **dict.fromkeys(("after_call", "before_arg_assign"), _statements),
        "before_call": _before_call,
        **dict.fromkeys(("aten_custom_call", "defined_if"), Node.code),
        **dict.fromkeys(("method_flags", "override_method_flags"), Node.code),
        "variants": lambda node: tuple(
            dict.fromkeys(_one_of(Variant, "variant", item) for item in node.items())
        ),
        "backends": lambda node: backends(node.items()),
        "types": lambda node: types(node.items()),
        "backend_type_pairs": lambda node: pairs(i.pair("[backend, type]") for i in node.items()),
        "backend_types": lambda node: pairs(node.mapping().values()),
        "scalar_check": lambda node: node.boolean() if node.is_boolean() else node.code(),
        "mode": partial(_one_of, ("TH", "NN"), "mode"),
        "backend": partial(_one_of, ("nn", "cunn"), "backend"),
        "doc": lambda node: node.text().strip(),
    }


# What only a block may say: its options and forms, and where a kernel's block came from.
BLOCK_KEYS: Readers = {
    "options": _as_is,
    "with_in_place": Node.boolean,
    "kernel": Node.identifier,
    "column": lambda node: type_table.column_named(node.text(), node.position).name,
    "family": lambda node: check_family(node.text(), node.position),
    "elementwise": Node.boolean,
    "widened": Node.boolean,
    "autocast": Node.boolean,
    "independent": Node.text,
    "plain": Node.boolean,
    "backward_of": Node.identifier,
    "formulas": _texts,
    "generic_return": _c_type,
    "source": _source,
}


def read_keys(node: Node, readers: Readers, diagnostics: Diagnostics, name: str) -> dict[str, Any]:
    values = {}
    for key, (key_node, value) in node.mapping().items():
        if key not in readers:
            diagnostics.suspect(_unknown(key_node, readers, "key"), key_node.position, name)
            continue
        try:
            values[key] = readers[key](value)
        except CodegenError as error:
            prefix = f"{key}: " if error.message.startswith("expected") else ""
            raise CodegenError(prefix + error.message, error.position) from None
    return values
