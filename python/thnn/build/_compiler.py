"""Runs the C++ compiler and nvcc with the flags that Bazel uses."""

from __future__ import annotations

import functools
import itertools
import os
import re
import runpy
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from thnn.build._errors import Authors, BuildError
from thnn.build._processes import Command, run_all

_INCLUDE = Path(__file__).parents[1] / "include"
SHARE = Path(__file__).parents[1] / "share"
# What the compilers read besides their arguments.
_ENVIRONMENT = re.compile(
    r"CPATH|\w+_INCLUDE_PATH|LIBRARY_PATH|LD_RUN_PATH|COMPILER_PATH|(NVCC|GCC)_\w+"
)

# A line of the linker's --trace.
_TRACED = re.compile(r"^((?:(?!: ).)+\.(?:a|o|so[.\d]*))(?:\(.*\))?$\n?", re.MULTILINE)


@dataclass
class Compiler:
    include_dirs: list[Path] = field(default_factory=list)
    library_dirs: list[Path] = field(default_factory=list)
    libraries: list[Path | str] = field(default_factory=list)
    copts: list[str] = field(default_factory=list)
    cuda_copts: list[str] = field(default_factory=list)
    linkopts: list[str] = field(default_factory=list)
    cuda_arch: str | None = None  # None without CUDA
    library: str | None = None  # the name of a library to build, in place of an extension
    verbose: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        if not _INCLUDE.is_dir():
            raise BuildError(f"{_INCLUDE} is missing: install thnn, or depend on //python:thnn")
        program, *options = shlex.split(os.environ.get("CXX", "")) or ["c++"]
        self._cxx = [_find(program, "install g++, or name a C++ compiler in $CXX"), *options]
        if self.cuda_arch:
            toolkit = os.environ.get("CUDA_PATH")
            advice = "install a CUDA toolkit and put it on the PATH, or name it in $CUDA_PATH"
            self._nvcc = _find(f"{toolkit}/bin/nvcc" if toolkit else "nvcc", advice)

    def identity(self) -> object:
        """All that decides the result, apart from the files that are read."""
        programs = [self._cxx, *([[self._nvcc]] if self.cuda_arch else [])]
        versions = [(p, run_all([[*p, "--version"]]), os.stat(p[0]).st_mtime_ns) for p in programs]
        environment = sorted(item for item in os.environ.items() if _ENVIRONMENT.fullmatch(item[0]))
        # A home folder may be shared by machines with different processors.
        machine = os.uname().nodename if "native" in repr((self, self._cxx)) else os.uname().machine
        flags = (SHARE / "flags.bzl").read_text()
        return self, _INCLUDE, flags, versions, environment, machine

    def build(
        self, output: Path, host: Sequence[Path], device: Sequence[Path], authors: Authors
    ) -> list[Path]:
        """Compiles and links, and returns the files that count. nvcc takes every .cu file."""
        objects = {file: output.parent / f"{i}.o" for i, file in enumerate([*host, *device])}
        commands: list[Command] = []
        for file, target in objects.items():
            on_device = file in device or file.suffix == ".cu"
            command = self._for_device(file, output) if on_device else self._for_host(file)
            commands.append(
                [*command, "-MD", "-MF", target.with_suffix(".d"), "-c", file, "-o", target]
            )
        link: Command = [*self._cxx, *objects.values(), *self._for_link(), "-o", output]
        if self.verbose:
            print(*(shlex.join(map(str, c)) for c in [*commands, link]), sep="\n", file=sys.stderr)
        try:
            authors.warn("".join(run_all(commands)))
            (linked,) = run_all([link])
        except BuildError as error:
            raise authors.blame(_TRACED.sub("", str(error))) from None
        rules = [os.fsdecode(file.with_suffix(".d").read_bytes()) for file in objects.values()]
        read = [file for rule in rules for file in _prerequisites(rule)]
        # A shared library is read anew by each process.
        read += [file for file in _TRACED.findall(linked) if file.endswith((".a", ".o"))]
        options = [*self._cxx, *self.copts, *self.cuda_copts, *self.linkopts]
        read += [option[1:] for option in map(str, options) if option.startswith("@")]
        sought = itertools.product(self.library_dirs, self.libraries, ("a", "so"))
        absent = [folder / f"lib{name}.{suffix}" for folder, name, suffix in sought]
        return [*map(Path, read), *(file for file in absent if not file.exists())]

    @functools.cached_property
    def _flags(self) -> dict[str, list[str]]:
        return runpy.run_path(str(SHARE / "flags.bzl"))

    def _common(self) -> list[str]:
        defines = [f"-D{name}" for name in ["NDEBUG", *self._flags["INSTALLED_DEFINES"]]]
        return ["-O2", *defines, *(f"-I{folder}" for folder in [*self.include_dirs, _INCLUDE])]

    def _for_host(self, file: Path) -> list[str]:
        own = ["-xc++", *self._flags["CXX_STANDARD"], *self._flags["HOST_OPTIONS"]]
        return [
            *self._cxx,
            *(["-xc"] if file.suffix == ".c" else own),
            "-fPIC",
            *self._common(),
            *self.copts,
        ]

    def _for_device(self, file: Path, output: Path) -> list[str]:
        if not self.cuda_arch:
            raise BuildError(f"{file} needs cuda_types")
        for path in [file, output, _INCLUDE, *self.include_dirs]:
            # nvcc splits its options at commas, and hands them to a shell.
            if found := re.search(r"""[,$`"'\\]""", str(path)):
                raise BuildError(f"nvcc cannot take the path {path}, for its {found[0]}")
        flags = self._flags
        return [
            self._nvcc,
            *(["-ccbin", self._cxx[0]] if len(self._cxx) == 1 else []),
            *["-x", "cu", f"-arch={self.cuda_arch}"],
            *flags["CXX_STANDARD"],
            *flags["NVCC_OPTIONS"],
            *(f"-Xcompiler={option}" for option in ["-fPIC", *flags["HOST_OPTIONS"]]),
            *self._common(),
            *self.cuda_copts,
        ]

    def _for_link(self) -> list[str]:
        if self.library:
            options = [f"-Wl,-soname,{self.library}"]
        else:
            *options, script = self._flags["SELF_CONTAINED"]
            options += ["-Xlinker", script.removeprefix("-Wl,") + str(SHARE / "self_contained.lds")]
        files = [library for library in self.libraries if isinstance(library, Path)]
        for folder in [*self.library_dirs, *(file.parent for file in files)]:
            options += [f"-L{folder}", "-Xlinker", f"-rpath={folder}"]
        options += [str(name) if name in files else f"-l{name}" for name in self.libraries]
        if self.cuda_arch:
            (settings,) = run_all([[self._nvcc, "--dryrun", "-c", "any.cu"]])
            options += re.findall(r'"(-L[^"]+)"', settings)
            options += ["-lcudart_static", "-ldl", "-lpthread", "-lrt"]
        return ["-shared", "-Wl,--trace", *options, *self.linkopts]


def _find(program: str, advice: str) -> str:
    if found := shutil.which(program):
        return os.path.abspath(found)
    raise BuildError(f"cannot find {program}: {advice}")


def _prerequisites(rule: str) -> list[str]:
    """The files of a Make rule, as compilers write one."""
    words = re.findall(r"(?:\\[ \t#]|\S)+", rule.replace("\\\n", " ").partition(": ")[2])
    return [re.sub(r"\\([ \t#])", r"\1", word).replace("$$", "$") for word in words]
