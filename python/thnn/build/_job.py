"""One call of `load` or `load_inline`: generates, compiles and imports."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TypedDict

from thnn import _extensions
from thnn.build import _cache
from thnn.build._compiler import SHARE, Compiler
from thnn.build._errors import Authors, BuildError

File = str | os.PathLike[str]
_HEADERS = (".h", ".hpp", ".cuh")
_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".cu")


class Options(TypedDict, total=False):
    """The keywords of `load` and `load_inline`."""

    types: Sequence[str]
    cuda_types: Sequence[str]
    namespace: str
    include_dirs: Sequence[File]
    libraries: Sequence[File]
    library_dirs: Sequence[File]
    copts: Sequence[str]
    cuda_copts: Sequence[str]
    linkopts: Sequence[str]
    cuda_arch: str
    verbose: bool


@dataclass
class Job:
    name: str
    header: Path
    sources: list[Path]
    cuda_sources: list[Path]
    texts: Mapping[Path, str]  # of the relative paths, which exist only during a build
    options: Options

    @classmethod
    def of_texts(cls, name: str, header: str, source: str, cuda: str, options: Options) -> Job:
        first, second, third = (Path(f"{n}.inline.h") for n in ("header", "source", "cuda_source"))
        texts = {first: header, second: source, third: cuda}
        return cls(name, first, [second] if source else [], [third] if cuda else [], texts, options)

    @classmethod
    def of_files(
        cls,
        name: str,
        header: File,
        sources: Iterable[File],
        cuda: Iterable[File],
        options: Options,
    ) -> Job:
        return cls(name, Path(header).absolute(), _absolute(sources), _absolute(cuda), {}, options)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise TypeError(f"name must be a string, but is {self.name!r}")
        for key, value in self.options.items():
            if key not in Options.__optional_keys__:
                known = ", ".join(sorted(Options.__optional_keys__))
                raise TypeError(f"there is no option {key!r}, only {known}")
            if key in ("namespace", "cuda_arch"):
                if not isinstance(value, str):
                    raise TypeError(f"{key} must be a string, but is {value!r}")
            elif key != "verbose" and not _is_list(value):
                raise TypeError(f"{key} must be a list of strings or paths, but is {value!r}")
        for file in self.sources + self.cuda_sources:
            if file.suffix not in _HEADERS + _SOURCES:
                raise ValueError(f"{file} must end in one of {', '.join(_HEADERS + _SOURCES)}")

        options = self.options
        self.types = list(options.get("types", ["Float", "Double"]))
        self.cuda_types = list(options.get("cuda_types", []))
        if self.cuda_sources and not self.cuda_types:
            raise ValueError("cuda_source needs cuda_types")
        libraries = [os.fspath(library) for library in options.get("libraries", [])]
        self.compiler = Compiler(
            include_dirs=_absolute(options.get("include_dirs", [])),
            library_dirs=_absolute(options.get("library_dirs", [])),
            libraries=[Path(name).absolute() if "/" in name else name for name in libraries],
            copts=list(options.get("copts", [])),
            cuda_copts=list(options.get("cuda_copts", [])),
            linkopts=list(options.get("linkopts", [])),
            cuda_arch=options.get("cuda_arch", "sm_80") if self.cuda_types else None,
            verbose=options.get("verbose", False),
        )
        self.files = [] if self.texts else [self.header, *self.sources, *self.cuda_sources]
        self.folders = _absolute([f.parent for f in self.files] + self.compiler.include_dirs)

    def load(self) -> ModuleType:
        key = (
            (self.name, self.types, self.cuda_types, self.options.get("namespace")),
            (self.header, self.sources, self.cuda_sources),
            (self.texts, [file.read_bytes() for file in self.files]),
            self.compiler.identity(),
        )
        binary = _cache.get(key, self.folders, self._build)
        if self.cuda_types and not _extensions.offer_cuda_backend():
            _load_cuda_backend(self.compiler)
        return _import(self.name, binary)

    def _build(self, output: Path) -> list[Path]:
        # Not at the top, since these take longer to import than a cached extension does.
        import thnn_codegen
        from thnn_codegen.errors import Diagnostics
        from thnn_codegen.extension import Extension
        from thnn_codegen.outputs import write_all

        work = output.parent
        sources, cuda_sources = ([work / f for f in s] for s in (self.sources, self.cuda_sources))
        labels = {work / file: f"<{file.name.partition('.')[0]}>" for file in self.texts}
        authors = Authors(self.folders, labels)
        extension = Extension(
            self.name,
            str(work / self.header),
            [str(file) for file in sources if file.suffix in _HEADERS],
            [str(file) for file in cuda_sources if file.suffix in _HEADERS],
            self.types,
            self.cuda_types,
            self.options.get("namespace"),
        )
        diagnostics = Diagnostics(strict=True)
        try:
            write_all({str(work / file): text for file, text in self.texts.items()})
            generated = extension.generate(str(work), diagnostics)
            write_all(generated)
        except thnn_codegen.CodegenError as error:
            raise authors.blame(str(error)) from None
        authors.warn("\n".join(diagnostics.warnings))

        def is_compiled(file: Path) -> bool:
            # Only kernels include a text. Without them, it defines plain functions.
            unused = file in labels and not any(str(file) in text for text in generated.values())
            return unused or file.suffix in _SOURCES

        host = [file for file in [*map(Path, generated), *sources] if is_compiled(file)]
        device = [file for file in cuda_sources if is_compiled(file)]
        read = self.compiler.build(output, host, device, authors)
        generator = Path(thnn_codegen.__path__[0]).rglob("*")
        return [*read, *self.files, *(f for f in generator if f.suffix in (".py", ".j2", ".h"))]


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(v, str | os.PathLike) for v in value)


def _absolute(files: Iterable[File]) -> list[Path]:
    return list(dict.fromkeys(Path(file).absolute() for file in files))


@functools.cache
def _import(name: str, binary: Path) -> ModuleType:
    try:
        return _extensions.load_binary(name, str(binary))
    except ImportError as error:
        reason = str(error).removeprefix(f"{binary}: ")
        if "undefined symbol" in reason:
            reason += (
                '. Does a template lack its body, a function `extern "C"`, or `libraries` one?'
            )
        raise BuildError(f"{name} was compiled, but does not load: {reason}") from None


def _load_cuda_backend(like: Compiler) -> None:
    """Builds libTHC.so, with its streams and memory pool, for a thnn that came without it."""
    compiler = Compiler(library="libTHC.so", cuda_arch=like.cuda_arch, verbose=like.verbose)
    sources = sorted((SHARE / "thcunn").iterdir())
    binary = _cache.get(
        compiler.identity(), [], lambda output: compiler.build(output, sources, [], Authors([], {}))
    )
    _extensions.offer("libTH.so")
    ctypes.CDLL(str(binary), os.RTLD_GLOBAL)
