"""Writes the Markdown reference page of a header's kernels."""

from __future__ import annotations

from collections.abc import Sequence

from thnn_codegen.conventions import kernels
from thnn_codegen.conventions.kernels import Instance
from thnn_codegen.emitters.templating import render
from thnn_codegen.model import Document
from thnn_codegen.model.wording import uses
from thnn_codegen.settings import Settings


def emit_reference(documents: Sequence[Document], settings: Settings) -> str:
    families: dict[str, dict[str, list[Instance]]] = {}
    for name, group in kernels.by_name(documents, "the reference page emitter").items():
        families.setdefault(group[0].kernel.family, {})[name] = group
    return render("reference/reference.md.j2", title=settings.title, families=families, uses=uses)
