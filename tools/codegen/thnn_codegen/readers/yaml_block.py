"""Reads one block of the YAML syntax. Options leave here with defaults and inherited keys."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

from thnn_codegen import limits
from thnn_codegen.aten.keys import EVERY_REAL, AtenArgument, AtenDeclaration, AtenOption
from thnn_codegen.errors import CodegenError, Diagnostics, Position, naming, quote
from thnn_codegen.model import (
    CONSTANT,
    REFERENCE,
    Argument,
    Callee,
    Kernel,
    Return,
    ReturnKind,
    Syntax,
    Variant,
    type_table,
)
from thnn_codegen.readers import prototypes, yaml_keys
from thnn_codegen.readers.in_place import in_place_form
from thnn_codegen.readers.invariants import check_kernel_arguments, check_repeated_names
from thnn_codegen.readers.prototypes import Prototypes
from thnn_codegen.readers.yaml_nodes import Node

Keys = dict[str, Any]

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_TYPE = re.compile(yaml_keys.C_TYPE, re.ASCII)


def read_yaml_block(
    root: Node, position: Position, diagnostics: Diagnostics, declared: Prototypes
) -> list[AtenDeclaration]:
    """The block, and after it its in-place form if it asks for one."""
    if "name" not in root.mapping():
        raise CodegenError("this block has no 'name' key", position)
    name = yaml_keys.function_name(root.mapping()["name"][1])
    with naming(name):
        return _BlockReader(name, diagnostics, declared).declarations(root, position)


class _BlockReader:
    def __init__(self, name: str, diagnostics: Diagnostics, declared: Prototypes):
        self._name = name
        self._diagnostics = diagnostics
        self._declared = declared
        self._unused_parameters: dict[Position, str] = {}
        self._option_keys = yaml_keys.option_keys(diagnostics, name)

    def declarations(self, root: Node, position: Position) -> list[AtenDeclaration]:
        shared = self._keys(root, self._option_keys | yaml_keys.BLOCK_KEYS)
        own = {key: shared.pop(key) for key in yaml_keys.BLOCK_KEYS if key in shared}
        if "options" in own:
            nodes = own["options"].items()
            if not nodes:
                raise CodegenError("'options' is empty", own["options"].position)
            limits.OPTIONS.check(len(nodes), position)
            written = [(shared | self._keys(n, self._option_keys), n.position) for n in nodes]
        else:
            written = [(shared if self._declared else {"arguments": (), **shared}, position)]
        options: list[AtenOption] = []
        for option in (option for keys, at in written for option in self._options(keys, at)):
            options.append(option)
            limits.OPTIONS.check(len(options), position)
        for at, name in self._unused_parameters.items():
            raise CodegenError(f"no prototype here has a parameter {quote(name)}", at)
        declaration = AtenDeclaration(
            self._name, position, Syntax.YAML, tuple(options), shared.get("doc", "")
        )
        if own.keys() - {"options", "with_in_place"}:
            declaration = _as_kernel(declaration, own)
        if own.get("with_in_place"):
            return [declaration, in_place_form(declaration)]
        return [declaration]

    def _keys(self, node: Node, readers: yaml_keys.Readers) -> Keys:
        """Reads one level's keys and settles other spellings, so that options override them."""
        keys = yaml_keys.read_keys(node, readers, self._diagnostics, self._name)
        keys.pop("name", None)
        if "python_name" in keys:
            keys.setdefault("api_name", keys["python_name"])
        if "device_guard" in keys:
            keys["auto_gpu"] = keys.pop("device_guard") and keys.get("auto_gpu", True)
        if "plain_call" in keys:
            keys["callee"] = Callee.PLAIN if keys.pop("plain_call") else Callee.TENSOR
        if "before_call" in keys:
            by_backend = isinstance(keys["before_call"], tuple)
            keys["before_call_by_backend"] = keys["before_call"] if by_backend else ()
            keys["before_call"] = None if by_backend else keys["before_call"]
        both, only = keys.pop("with_stateless", None), keys.pop("only_stateless", None)
        if only:
            keys.setdefault("variants", (Variant.FUNCTION,))
        elif both is not None:
            keys.setdefault("variants", tuple(Variant) if both else (Variant.METHOD,))
        for name, (key, _) in keys.get("parameters", {}).items():
            self._unused_parameters[key.position] = name
        if "arguments" in keys:
            nodes = keys["arguments"].items()
            limits.ARGUMENTS.check(len(nodes), keys["arguments"].position)
            keys["arguments"] = tuple(map(self._argument, nodes))
            self._check_references(keys["arguments"])
        return keys

    def _options(self, keys: Keys, position: Position) -> Iterator[AtenOption]:
        """One for each `cname`, or for each of its prototypes."""
        spelled = "arguments" in keys
        if not spelled and not self._declared:
            raise CodegenError("this option has no 'arguments'; write [] for none", position)
        keys = {"api_name": re.findall(r"\w+", self._name.partition("<")[0])[-1], **keys}
        cnames = keys.pop("cname", {self._name if spelled else keys["api_name"]: position})
        returns, parameters = keys.pop("return", None), keys.pop("parameters", {})
        for cname, at in cnames.items():
            for call in [{}] if spelled else self._calls(cname, at, parameters):
                option = AtenOption(position=position, cname=cname, **call | keys)
                if returns is not None:
                    option = replace(option, returns=_return(returns, option.arguments))
                yield option

    def _calls(self, cname: str, position: Position, parameters: Keys) -> Iterator[Keys]:
        for prototype in self._declared.find(cname, position):
            arguments = tuple(self._parameter(p, parameters) for p in prototype.arguments)
            self._check_references(arguments)
            yield {
                "arguments": arguments,
                "returns": prototypes.return_of(prototype, arguments),
                "callee": prototypes.callee_of(prototype),
                "guarded_columns": prototypes.columns_of(prototype),
                **EVERY_REAL,
                "from_prototype": True,
            }

    def _parameter(self, parameter: Argument, parameters: Keys) -> AtenArgument:
        argument = prototypes.argument_for(parameter)
        if parameter.name not in parameters:
            return argument
        key, node = parameters[parameter.name]
        self._unused_parameters.pop(key.position, None)
        keys = yaml_keys.read_keys(node, yaml_keys.PARAMETER_KEYS, self._diagnostics, self._name)
        if "constant" not in keys:
            return _with_keys(replace(argument, position=key.position), keys)
        if len(keys) > 1:
            raise CodegenError("a constant takes no other key", node.position)
        return AtenArgument(CONSTANT, keys["constant"], key.position)

    def _argument(self, node: Node) -> AtenArgument:
        if isinstance(node.value, str):
            return AtenArgument(*_split_argument(node), node.position)
        keys = yaml_keys.read_keys(node, yaml_keys.ARGUMENT_KEYS, self._diagnostics, self._name)
        spelled = [keys.pop(key, None) for key in ("arg", "type", "name")]
        match spelled:
            case [Node() as both, None, None]:
                c_type, name = _split_argument(both)
            case [None, Node() as left, Node() as right]:
                c_type, name = _checked(left.text().strip(), right.text().strip(), node.position)
            case _:
                message = "an argument needs either 'arg', or 'type' and 'name'"
                raise CodegenError(message, node.position)
        return _with_keys(AtenArgument(c_type, name, node.position), keys)

    def _check_references(self, arguments: Sequence[AtenArgument]) -> None:
        check_repeated_names(arguments)
        names = {argument.name for argument in arguments if not argument.is_literal}
        for argument in arguments:
            if argument.type == REFERENCE:
                index = _index(argument.name, arguments, argument.position)
                if arguments[index].type == REFERENCE:
                    message = f"argument {index} is itself a reference to an argument"
                    raise CodegenError(message, argument.position)
            for key, name in _named_arguments(argument):
                if name not in names:
                    message = f"'{key}' names {name}, which is not an argument of this option"
                    self._diagnostics.suspect(message, argument.position, self._name)


def _with_keys(argument: AtenArgument, keys: Keys) -> AtenArgument:
    if keys.pop("allocate", False):
        keys["positional_output"] = not keys.get("output")
        keys["output"] = True
    if keys.pop("optional", False):
        keys["nullable"] = True
    if ("if_true" in keys) != ("if_false" in keys):
        message = f"{argument.name} needs both 'if_true' and 'if_false'"
        raise CodegenError(message, argument.position)
    return replace(argument, **keys)


def _named_arguments(argument: AtenArgument) -> list[tuple[str, str]]:
    named = []
    if argument.broadcast:
        named += [("broadcast", name) for name in argument.broadcast.partners]
        named += [("broadcast", name) for name, _ in argument.broadcast.dims]
    if argument.wrap_dim:
        named.append(("wrap_dim", argument.wrap_dim.tensor))
    if isinstance(argument.resize, str):
        named.append(("resize", argument.resize))
    elif argument.resize:
        named += [("resize", name) for name, _ in argument.resize]
    return named


def _split_argument(node: Node) -> tuple[str, str]:
    text = " ".join(node.text().split())
    c_type, _, name = text.partition(" ")
    if c_type == CONSTANT:
        name = node.text().strip()[len(CONSTANT) :].strip()
    elif c_type != REFERENCE:
        # The name is the last word, so `THTensor *self` and `long long n` read as in C.
        cut = max(text.rfind(" "), text.rfind("*")) + 1
        c_type, name = text[:cut].strip(), text[cut:]
    if not c_type or not name:
        raise CodegenError(f"expected a type and a name, found {quote(text)}", node.position)
    return _checked(c_type, name, node.position)


def _checked(c_type: str, name: str, position: Position) -> tuple[str, str]:
    limits.NAME_LENGTH.check(max(len(c_type), len(name) * (c_type != CONSTANT)), position)
    if not _TYPE.fullmatch(c_type):
        raise CodegenError(f"{quote(c_type)} is not a C type", position)
    if c_type not in (CONSTANT, REFERENCE) and not _NAME.fullmatch(name):
        raise CodegenError(f"{quote(name)} is not a valid name for an argument", position)
    return _spelling(c_type), name


def _spelling(c_type: str) -> str:
    return " ".join(c_type.split()).replace(" *", "*")


def _index(text: str, arguments: Sequence[AtenArgument], position: Position) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise CodegenError(f"expected the index of an argument, found {quote(text)}", position)
    if int(text) >= len(arguments):
        message = f"there is no argument {text}: this option has {len(arguments)}, counted from 0"
        raise CodegenError(message, position)
    return int(text)


def _return(node: Node, arguments: Sequence[AtenArgument]) -> Return:
    text = " ".join(node.text().split())
    first, _, rest = text.partition(" ")
    if first == REFERENCE:
        indexes = tuple(_index(part.strip(), arguments, node.position) for part in rest.split(","))
        return Return(ReturnKind.ARGUMENTS, arguments=indexes)
    if text == "self":
        for index, argument in enumerate(arguments):
            if argument.name == "self" and not argument.is_literal:
                return Return(ReturnKind.ARGUMENTS, arguments=(index,))
        raise CodegenError("'return: self' needs an argument named self", node.position)
    what = "a C type, 'self' or 'argument N' after 'return'"
    return Return(type=_spelling(node.name(yaml_keys.C_TYPE, what)))


def _as_kernel(declaration: AtenDeclaration, keys: Keys) -> AtenDeclaration:
    if "kernel" not in keys or "column" not in keys or "options" in keys:
        raise declaration.error("a kernel's block needs 'kernel' and 'column', and no 'options'")
    option, *others = declaration.options
    if others:
        raise declaration.error("a kernel's block has one 'cname'")
    if option.returns.kind is not ReturnKind.TYPE or any(a.is_literal for a in option.arguments):
        raise declaration.error("a kernel's block holds only C types and names")
    check_kernel_arguments(option.arguments, keys.get("formulas", ()))
    column = type_table.COLUMNS[keys["column"]]
    if position := keys.get("source"):
        # Later errors point at the header, which is what the author edits.
        declaration = replace(declaration, position=position)
        arguments = tuple(replace(argument, position=position) for argument in option.arguments)
        option = replace(option, position=position, arguments=arguments)
    option = replace(
        option,
        returns=replace(option.returns, generic=keys.get("generic_return", "")),
        callee=Callee.PLAIN,
        mode="NN",
        variants=(Variant.FUNCTION,),
        backend_type_pairs=((column.backend, column.element.name),),
        **EVERY_REAL,
    )
    own = {field.name for field in fields(Kernel)} - {"name", "column"}
    marks = {key: keys[key] for key in own & keys.keys()}
    kernel = Kernel(keys["kernel"], column.name, **marks)
    return replace(declaration, options=(option,), kernel=kernel)
