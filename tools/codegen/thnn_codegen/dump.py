"""Shows each stage of reading as JSON."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator, Sequence
from typing import Any

from thnn_codegen.aten.keys import AtenDeclaration, AtenOption, with_keys
from thnn_codegen.aten.passes import preprocess
from thnn_codegen.conventions import overloads
from thnn_codegen.conventions.overloads import Origin, Overload
from thnn_codegen.errors import Diagnostics, Position
from thnn_codegen.model import Return, ReturnKind, Syntax, Variant
from thnn_codegen.readers import source
from thnn_codegen.readers.documents import is_header, read_text
from thnn_codegen.readers.header import parse_header
from thnn_codegen.settings import Settings


def dump(path: str, stage: str, settings: Settings, diagnostics: Diagnostics) -> str:
    text = source.load(path)
    entries: list[Any]
    if stage == "parsed" and is_header(path):
        entries = [_plain(p) for p in parse_header(text, path, diagnostics, settings.defines)]
    else:
        declarations = with_keys(read_text(text, path, settings, diagnostics).declarations)
        if stage == "parsed":
            entries = [_plain(declaration) for declaration in declarations]
        elif stage == "expanded":
            entries = expanded(declarations, diagnostics)
        else:
            entries = [
                {
                    "name": e.name,
                    "variant": e.variant,
                    "overloads": list(map(describe, e.overloads)),
                }
                for e in overloads.exposed(declarations)
            ]
    return json.dumps({"declarations": entries}, indent=2) + "\n"


_ALWAYS_SHOWN = frozenset({"arguments", "returns", "variants"})


def _plain(value: Any) -> Any:
    """The model as JSON values, without the fields that hold their defaults."""
    if isinstance(value, Position):
        return f"{value.line}:{value.column}"
    if isinstance(value, Return):
        return _return(value)
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {
            "return" if field.name == "returns" else field.name: _plain(item)
            for field in dataclasses.fields(value)
            if (item := getattr(value, field.name)) != field.default or field.name in _ALWAYS_SHOWN
        }
    return value


def _return(returns: Return) -> dict[str, Any]:
    if returns.kind is ReturnKind.ARGUMENTS:
        return {"kind": "arguments", "arguments": list(returns.arguments)}
    if returns.kind is ReturnKind.CUSTOM:
        return {"kind": "custom", "code": returns.code}
    return {"kind": "type", "type": returns.type}


def expanded(declarations: Sequence[AtenDeclaration], diagnostics: Diagnostics) -> list[Any]:
    """YAML blocks after preprocessing; arrow blocks with an option for each of their forms."""
    overloads.check_expansion(d for d in declarations if d.syntax is Syntax.ARROW)
    entries = []
    for declaration in declarations:
        if declaration.syntax is Syntax.ARROW:
            options = list(_forms(declaration))
        else:
            options = [o for block in preprocess([declaration], diagnostics) for o in block.options]
        if options:
            entries.append({"name": declaration.name, "options": list(map(_expanded, options))})
    return entries


def _forms(declaration: AtenDeclaration) -> Iterator[AtenOption]:
    for variant in Variant:
        for overload in overloads.overloads_of(declaration, variant):
            arguments = tuple(
                dataclasses.replace(
                    value.argument,
                    name=value.text or value.argument.name,
                    allocate=value.origin is Origin.FRESH,
                )
                for value in overload.values
            )
            yield dataclasses.replace(
                overload.option,
                variants=(variant,),
                arguments=arguments,
                backend_type_pairs=overload.pairs,
            )


def _expanded(option: AtenOption) -> dict[str, Any]:
    return {
        "api_name": option.api_name,
        "cname": option.cname,
        "variants": _plain(option.variants),
        "mode": option.mode,
        "return": _return(option.returns),
        "backend_type_pairs": _plain(option.backend_type_pairs),
        "arguments": [
            {"name": a.name, "allocate": a.allocate, "is_nullable": a.is_nullable}
            for a in option.arguments
        ],
        "zero_dim_dispatch_when_scalar": option.zero_dim_dispatch_when_scalar,
        "when_sparse_dispatch": option.when_sparse_dispatch,
    }


def describe(overload: Overload) -> str:
    """The caller's view and the C call, as in `(real by, *, out) -> scale(result, self, by)`."""
    positional: list[str] = []
    keywords: list[str] = []
    for value in overload.parameters:
        dots = "..." if value.origin is Origin.LONG_ARGS else ""
        text = f"{value.argument.type} {dots}{value.argument.name}"
        (keywords if value.keyword_only else positional).append(text)
    if overload.outputs:
        keywords.append("out")

    def spell(value: overloads.Value) -> str:
        if value.same_as is not None:
            same = overload.values[value.same_as]
            return same.text or same.argument.name
        return value.text or ("new " if value.origin is Origin.FRESH else "") + value.argument.name

    parameters = ", ".join(positional + ["*"] * bool(keywords) + keywords)
    return f"({parameters}) -> {overload.option.cname}({', '.join(map(spell, overload.values))})"
