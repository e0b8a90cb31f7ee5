"""One `generate` run: reads the inputs once, and gives the text of every output."""

from __future__ import annotations

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from thnn_codegen.emitters import escaping
from thnn_codegen.errors import CodegenError, Diagnostics, Position
from thnn_codegen.model import Declaration, Document, declarations_of, type_table
from thnn_codegen.readers import source
from thnn_codegen.readers.documents import header_to_cwrap, is_header, parse_cwrap
from thnn_codegen.settings import Settings

# Each is `function(documents, settings) -> str`, imported on demand to keep start-up short.
EMITTERS = {
    "c_header": ("c.entry_points", "emit_c_header"),
    "python_source": ("python", "emit_extension"),
    "python_stub": ("python", "emit_stub"),
    "python_loader": ("python", "emit_loader"),
    "cpp_header": ("cpp", "emit_header"),
    "cpp_source": ("cpp", "emit_source"),
    "lua_module": ("lua", "emit_module"),
    "reference": ("reference", "emit_reference"),
}


def generate(
    inputs: Sequence[str],
    outputs: Mapping[str, str],
    entry_points: Mapping[str | None, str],
    settings: Settings,
    diagnostics: Diagnostics,
) -> dict[str, str]:
    """Maps each output path to its text.

    `outputs` maps "cwrap_out" or a key of EMITTERS to a path. `entry_points` maps a family to a
    path, and None to the path for all other families.
    """
    files = {}
    texts = [_cwrap_text(path, settings, diagnostics) for path in inputs]
    if "cwrap_out" in outputs:
        written = [text for path, text in zip(inputs, texts, strict=True) if is_header(path)]
        if not written:
            raise CodegenError("--cwrap-out needs a header among the inputs")
        files[outputs["cwrap_out"]] = "\n".join(written)
        if len(outputs) == 1 and not entry_points and len(inputs) == 1:
            return files
    documents = [
        _select_columns(parse_cwrap(text, path, diagnostics, settings.defines), settings)
        for path, text in zip(inputs, texts, strict=True)
    ]
    _check_unique(documents)
    for language, is_wanted in {
        "cpp": entry_points,  # the C++ API picks distinct names for itself
        "lua": "lua_module" in outputs,
        "python": outputs.keys() & {"python_source", "python_stub"},
    }.items():
        if is_wanted:
            _check_spellings(documents, language)
    for_kernels = entry_points or outputs.keys() - {"python_source", "python_stub"}
    if for_kernels and not any(d.kernel for d in declarations_of(documents)):
        raise CodegenError("this output needs kernels: give a header, or its .cwrap text")
    if entry_points:
        from thnn_codegen.emitters.c.entry_points import emit_entry_points

        files |= emit_entry_points(documents, entry_points, settings)
    if outputs.keys() & {"cpp_header", "cpp_source"}:
        from thnn_codegen.conventions.kernels import report_disagreements

        report_disagreements(documents, diagnostics)
    for output, (module, function) in EMITTERS.items():
        if output in outputs:
            emit = getattr(importlib.import_module(f"thnn_codegen.emitters.{module}"), function)
            files[outputs[output]] = emit(documents, settings)
    return files


def _cwrap_text(path: str, settings: Settings, diagnostics: Diagnostics) -> str:
    text = source.load(path)
    if is_header(path):
        text = header_to_cwrap(text, path, settings, diagnostics)
        if "\n[[\n" not in text:
            message = "no declarations for these columns; one reads TH_API void MY_(name)(...);"
            raise CodegenError(message, Position(path))
    return text


def _select_columns(document: Document, settings: Settings) -> Document:
    if settings.columns is None:
        return document
    on_cpu = any(not type_table.column_named(name).cuda for name in settings.columns)
    items = (
        item
        for item in document.items
        if not (isinstance(item, Declaration) and item.kernel)
        or item.kernel.column in settings.columns
        or (item.kernel.plain and on_cpu)
    )
    return replace(document, items=tuple(items))


def _check_unique(documents: Sequence[Document]) -> None:
    seen: dict[str, Declaration] = {}
    for declaration in declarations_of(documents):
        if declaration.kernel:
            symbol = declaration.options[0].cname
            if (first := seen.setdefault(symbol, declaration)) is not declaration:
                raise declaration.error(f"{symbol} is already declared at {first.position}")


def _check_spellings(documents: Sequence[Document], language: str) -> None:
    """Refuses kernels like `new` and `new_`. In C++ it is their templates that would be one."""
    seen: dict[str, tuple[str, Position]] = {}
    for declaration in declarations_of(documents):
        if (kernel := declaration.kernel) and not (kernel.plain and language == "cpp"):
            spelled = escaping.identifier(kernel.name, language)
            first, position = seen.setdefault(spelled, (kernel.name, declaration.position))
            if first != kernel.name:
                raise declaration.error(
                    f"it and {first} ({position}) would both be named {spelled}"
                )
