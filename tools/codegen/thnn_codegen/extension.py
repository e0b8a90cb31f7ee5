"""The sources of one Python extension, as thnn.build and CMake compile them."""

from __future__ import annotations

import keyword
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from thnn_codegen.errors import CodegenError, Diagnostics, quote
from thnn_codegen.generate import generate
from thnn_codegen.model.type_table import COLUMNS
from thnn_codegen.settings import PLUGINS, Settings

_NAME = r"[A-Za-z_]\w*"


@dataclass(frozen=True, slots=True)
class Extension:
    """The attributes of `kernel_extension`, with the headers among `srcs` as `templates`."""

    module: str
    header: str
    templates: Sequence[str]
    cuda_templates: Sequence[str]
    types: Sequence[str]
    cuda_types: Sequence[str]
    namespace: str | None = None

    def generate(self, folder: str, diagnostics: Diagnostics) -> dict[str, str]:
        """Maps the path of each file to its text."""
        self._check()
        settings = Settings(
            columns=tuple(dict.fromkeys([*self.types, *self.cuda_types])),
            namespace=self.namespace or self.module.rpartition(".")[2],
            module=self.module,
            plugins=PLUGINS,
        )
        outputs = {
            "python_source": os.path.join(folder, "bindings.cc"),
            "python_loader": os.path.join(folder, "__init__.py"),
            "python_stub": os.path.join(folder, "__init__.pyi"),
        }
        files = generate([self.header], outputs, {}, settings, diagnostics)
        for name, columns, templates in [
            ("entry_points.cc", self.types, self.templates),
            ("entry_points.cu", self.cuda_types, [*self.templates, *self.cuda_templates]),
        ]:
            if columns:
                headers = (*templates, "th/exact_arguments.h")
                own = replace(settings, columns=tuple(columns), template_headers=headers)
                paths: dict[str | None, str] = {None: os.path.join(folder, name)}
                files |= generate([self.header], {}, paths, own, diagnostics)
        return files | {os.path.join(folder, "py.typed"): ""}

    def _check(self) -> None:
        parts = self.module.split(".")
        if not all(re.fullmatch(_NAME, p, re.ASCII) and not keyword.iskeyword(p) for p in parts):
            raise CodegenError(f"{quote(self.module)} cannot be the name of a Python module")
        if self.namespace and not re.fullmatch(rf"{_NAME}(::{_NAME})*", self.namespace, re.ASCII):
            raise CodegenError(f"{quote(self.namespace)} cannot be the name of a namespace")
        if not self.types and not self.cuda_types:
            raise CodegenError("`types` is empty, and so is `cuda_types`")
        if self.cuda_templates and not self.cuda_types:
            raise CodegenError("templates for nvcc need `cuda_types`")
        for what, names, cuda in (
            ("types", self.types, False),
            ("cuda_types", self.cuda_types, True),
        ):
            known = [name for name, column in COLUMNS.items() if column.cuda == cuda]
            for name in names:
                if name not in known:
                    raise CodegenError(f"`{what}` has {name!r}, expected any of {', '.join(known)}")
        for path in [*self.templates, *self.cuda_templates]:
            if path == self.header:
                raise CodegenError(f"{path} is not compiled, so leave it out of the sources")
            if re.search(r'["\n\r]', path):
                raise CodegenError(f"C++ cannot include {path!r}, for its quote or line break")
