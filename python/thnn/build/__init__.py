"""Compiles kernels and loads them, with only a C++ compiler."""

from __future__ import annotations

import os
from collections.abc import Sequence
from types import ModuleType
from typing import Unpack

from thnn.build._errors import BuildError
from thnn.build._job import File, Job, Options

__all__ = ["BuildError", "Options", "load", "load_inline"]


def load_inline(
    name: str, header: str, source: str = "", *, cuda_source: str = "", **options: Unpack[Options]
) -> ModuleType:
    """Compiles the text of a header and of its templates, and returns the module.

    The templates are in the namespace `name`. Only nvcc sees `cuda_source`.
    """
    texts = {"header": header, "source": source, "cuda_source": cuda_source}
    for argument, text in texts.items():
        if not isinstance(text, str):
            raise TypeError(f"{argument} must be text, not {type(text).__name__}")
    return Job.of_texts(name, header, source, cuda_source, options).load()


def load(
    name: str,
    header: File,
    source: File | Sequence[File] = (),
    *,
    cuda_source: File | Sequence[File] = (),
    **options: Unpack[Options],
) -> ModuleType:
    """The same for files, which are the `header`, `srcs` and `cuda_srcs` of `kernel_extension`."""

    def listed(files: File | Sequence[File]) -> Sequence[File]:
        return [files] if isinstance(files, str | os.PathLike) else files

    return Job.of_files(name, header, listed(source), listed(cuda_source), options).load()
