"""Writes the Markdown reference page of a header's kernels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from thnn_codegen.conventions import kernels
from thnn_codegen.conventions.kernels import Instance
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.templating import render
from thnn_codegen.model import Argument, Document
from thnn_codegen.model.wording import uses
from thnn_codegen.settings import Settings


def emit_reference(documents: Sequence[Document], settings: Settings) -> str:
    families: dict[str, dict[str, list[Instance]]] = {}
    for name, group in kernels.by_name(documents, "the reference page emitter").items():
        families.setdefault(group[0].kernel.family, {})[name] = group
    # As on GitHub, an anchor is its heading in lower case, with a number if it is not the first.
    anchors, seen = {}, Counter([settings.title.lower()])
    for name in (name for groups in families.values() for name in groups):
        anchor = name.lower()
        anchors[name] = f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1
    return render(
        "reference/reference.md.j2",
        title=settings.title,
        families=families,
        anchors=anchors,
        uses=_uses_cell,
    )


def _uses_cell(argument: Argument) -> str:
    return ", ".join(
        f"default {escaping.markdown_code_cell(use.removeprefix('default '))}"
        if use.startswith('default "')
        else escaping.markdown_cell(use)
        for use in uses(argument)
    )
