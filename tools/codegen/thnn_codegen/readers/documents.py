"""The way in: a file or its text becomes a Document."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace

from thnn_codegen import limits
from thnn_codegen.aten.keys import AtenDeclaration, AtenOption
from thnn_codegen.errors import CodegenError, Diagnostics
from thnn_codegen.model import Document, Passthrough
from thnn_codegen.readers import source, yaml_nodes
from thnn_codegen.readers.arrow_block import is_arrow, read_arrow_block
from thnn_codegen.readers.blocks import Header, Splitter
from thnn_codegen.readers.guards import Guards
from thnn_codegen.readers.header import parse_header
from thnn_codegen.readers.header_blocks import emit_cwrap
from thnn_codegen.readers.prototypes import Prototypes
from thnn_codegen.readers.yaml_block import read_yaml_block
from thnn_codegen.settings import Settings


def is_header(path: str) -> bool:
    return path.lower().endswith((".h", ".hh", ".hpp", ".cuh"))


def read_file(
    path: str | os.PathLike[str],
    settings: Settings | None = None,
    diagnostics: Diagnostics | None = None,
) -> Document:
    return read_text(source.load(path), os.fspath(path), settings, diagnostics)


def read_text(
    text: str, path: str, settings: Settings | None = None, diagnostics: Diagnostics | None = None
) -> Document:
    """Reads .cwrap text, or a header by way of its .cwrap text. `path` tells which it is."""
    diagnostics = diagnostics or Diagnostics()
    settings = settings or Settings()
    if is_header(path):
        text = header_to_cwrap(text, path, settings, diagnostics)
    return parse_cwrap(text, path, diagnostics, settings.defines)


def header_to_cwrap(text: str, path: str, settings: Settings, diagnostics: Diagnostics) -> str:
    prototypes = parse_header(text, path, diagnostics, settings.defines, bool(settings.includes))
    return emit_cwrap(prototypes, settings, diagnostics)


def parse_cwrap(
    text: str,
    path: str = "<cwrap>",
    diagnostics: Diagnostics | None = None,
    defines: Mapping[str, str] | None = None,
) -> Document:
    """Reads blocks of either syntax, and the text between them."""
    diagnostics = diagnostics or Diagnostics()
    splitter = Splitter(path, diagnostics)
    items: list[AtenDeclaration | Passthrough] = []
    prototypes = Prototypes()
    nodes = arguments = 0
    for item in splitter.split(text):
        if isinstance(item, Passthrough):
            items.append(item)
            continue
        if isinstance(item, Header):
            if not (found := parse_header(item.text, item.path, diagnostics, defines)):
                raise CodegenError(f"{item.path} has no prototypes", item.position)
            prototypes.add(found)
            continue
        if is_arrow(item):
            declarations = [read_arrow_block(item, diagnostics)]
        else:
            root = yaml_nodes.compose(item, diagnostics)
            nodes += root.size
            limits.YAML_NODES.check(nodes, item.position)
            declarations = read_yaml_block(root, item.position, diagnostics, prototypes)
        for declaration in declarations:
            arguments += sum(1 + len(option.arguments) for option in declaration.options)
            limits.FILE_ARGUMENTS.check(arguments, item.position)
            options = tuple(_guarded(option, splitter.guards) for option in declaration.options)
            items.append(replace(declaration, options=options, guards=splitter.guards.conditions))
    return Document(path, tuple(items))


def _guarded(option: AtenOption, guards: Guards) -> AtenOption:
    verdict, conditions = guards.verdict, guards.conditions
    if option.defined_if:
        verdict &= guards.test(option.defined_if, option.position)
        conditions += (option.defined_if,)
    if not conditions:
        return option
    undecided = conditions if verdict.possible != verdict.certain else ()
    columns = verdict.possible
    if option.guarded_columns is not None:
        columns &= option.guarded_columns
    return replace(option, guarded_columns=columns, undecided=undecided)
