"""Emits a Python extension and its stub. The work of a call is left to python/runtime."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from thnn_codegen._version import __version__
from thnn_codegen.conventions.kernels import enums
from thnn_codegen.emitters.python import columns, descriptors, marks, stubs
from thnn_codegen.emitters.python.library import bind_library
from thnn_codegen.emitters.python.signatures import Presentation
from thnn_codegen.emitters.templating import render
from thnn_codegen.errors import CodegenError, quote
from thnn_codegen.model import Document, declarations_of
from thnn_codegen.model.type_table import COLUMNS
from thnn_codegen.settings import Settings

# `--python-option stub=ops` describes a module that re-exports the extension's `ops`.
_STUBS = ("module", "ops")


def emit_extension(documents: Sequence[Document], settings: Settings) -> str:
    _check_settings(settings)
    library = bind_library(documents, settings)
    return render(
        "python/templates/extension.cc.j2",
        settings=settings,
        short_name=settings.module.rpartition(".")[2],
        standalone="StandaloneExtension" in settings.plugins,
        kernels=descriptors.bind_all(declarations_of(documents), settings),
        enums=json.dumps(found) if (found := _enums(documents)) else "",
        library=library,
        functions=[(f, Presentation(f)) for f in library.functions] if library else [],
        parts=columns.parts,
        every_column=list(COLUMNS.values()),
        pool=_pool,
    )


def emit_stub(documents: Sequence[Document], settings: Settings) -> str:
    _check_settings(settings)
    bound = descriptors.bind_all(declarations_of(documents), settings)
    library = bind_library(documents, settings)
    written = [(f.method, Presentation(f).stub) for f in library.functions] if library else []
    return render(
        "python/templates/stub.pyi.j2",
        kind=settings.python_options.get("stub", "module"),
        functions=[stubs.column_stub(kernel) for kernel in bound]
        + [stub for is_method, stub in written if not is_method],
        enums=_enums(documents),
        methods=[stub for is_method, stub in written if is_method],
        ops=[stubs.op_stub(kernel) for kernel in descriptors.first_columns(bound)],
    )


def emit_loader(documents: Sequence[Document], settings: Settings) -> str:
    """The `__init__.py` beside a binary that links none of thnn's libraries."""
    _check_settings(settings)
    kernels = [d.kernel for d in declarations_of(documents) if d.kernel]
    return render(
        "python/templates/loader.py.j2",
        binary=settings.module.rpartition(".")[2] + ".abi3.so",
        version=__version__,
        cuda=any(not kernel.plain and COLUMNS[kernel.column].cuda for kernel in kernels),
    )


def _enums(documents: Sequence[Document]) -> dict[str, dict[str, int]]:
    return dict(map(marks.python_enum, enums(documents)))


def _pool(prefix: str, items: Iterable[Hashable] = ()) -> dict[Hashable, str]:
    """C++ names for distinct things, so that each is defined once. Looking one up adds it."""
    names: dict[Hashable, str] = defaultdict(lambda: f"{prefix}{len(names)}")
    names.update((item, names[item]) for item in items)
    return names


def _check_settings(settings: Settings) -> None:
    if not all(part.isidentifier() and part.isascii() for part in settings.module.split(".")):
        raise CodegenError(f"{quote(settings.module)} cannot be the name of an extension module")
    for key, value in settings.python_options.items():
        if key != "stub" or value not in _STUBS:
            known = " and ".join(f"stub={kind}" for kind in _STUBS)
            raise CodegenError(f"unknown Python option {quote(f'{key}={value}')}; known: {known}")
