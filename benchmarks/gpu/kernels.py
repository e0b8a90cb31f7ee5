"""The sm_90 kernels in a compiled file, by way of the CUDA toolkit's binary utilities."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.gpu import sass

# As C++ spells it, its name here and its bytes. A kernel has the first type that its name mentions.
_TYPES = [
    ("BFloat16Format", "bfloat16", 2),
    ("Binary16Format", "float16", 2),
    ("float", "float32", 4),
    ("double", "float64", 8),
    ("unsigned char|signed char", "8 bits", 1),
    ("short", "16 bits", 2),
    ("int", "32 bits", 4),
    ("", "64 bits", 8),
]
_FAILURE_FLAG = 4  # bytes, which every kernel may read before its work
_USAGE = re.compile(r"Function (\S+):\s+REG:(\d+) STACK:(\d+)")
_NOISE = re.compile(r", thc::CudaExecutor|(\b(thc?|thnn|std|math)|\(anonymous namespace\))::")
_PARAMETERS = re.compile(r"\([^()]*\)")


@dataclass(frozen=True)
class Kernel:
    name: str  # its block program, with no namespaces or parameter lists
    registers: int
    stack: int  # bytes for each thread, spills included
    code: sass.Code

    @cached_property
    def element(self) -> tuple[str, int]:
        return next(row[1:] for row in _TYPES if re.search(rf"\b({row[0]})\b", self.name))

    @property
    def instructions_per_element(self) -> float:
        path = self.code.main_path
        return path.instructions / max((path.bytes - _FAILURE_FLAG) / self.element[1], 1)


def _run(tool: str, *arguments: str | Path, text: str = "", folder: str | None = None) -> str:
    toolkit = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"), "bin")
    program = shutil.which(tool) or shutil.which(tool, path=toolkit)
    if not program:
        raise SystemExit(
            f"{tool} is neither on the PATH nor in {toolkit}. cuobjdump and nvdisasm come with a "
            "whole CUDA toolkit, or with conda-forge's cuda-cuobjdump, and c++filt with binutils"
        )
    done = subprocess.run(
        [program, *arguments], input=text, cwd=folder, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise SystemExit(f"{tool} failed: {done.stderr.strip()}")
    return done.stdout


def _readable(demangled: str) -> str:
    name = _PARAMETERS.sub("", _NOISE.sub("", demangled)).replace(" >", ">")
    return re.sub(r"^run_program<(.*)>$", r"\1", name)


def _in_cubin(cubin: Path) -> Iterator[Kernel]:
    usage = _USAGE.findall(_run("cuobjdump", "--dump-resource-usage", cubin))
    if not usage:
        return
    listing = _run("nvdisasm", "--print-code", cubin)
    if not re.search(r"\.target\s+sm_90|EF_CUDA_SM90", listing):
        raise SystemExit(f"{cubin} is not compiled for sm_90")
    codes = dict(sass.kernels(listing))
    names = _run(
        "c++filt", "--no-recurse-limit", "--no-params", text="\n".join(u[0] for u in usage)
    )
    for (mangled, registers, stack), name in zip(usage, names.splitlines(), strict=True):
        yield Kernel(_readable(name), int(registers), int(stack), codes[mangled])


def read(file: Path) -> list[Kernel]:
    """Takes a library, an object file or a cubin."""
    if file.suffix == ".cubin":
        return list(_in_cubin(file))
    with tempfile.TemporaryDirectory() as folder:
        _run("cuobjdump", "--extract-elf", "all", file.resolve(), folder=folder)
        cubins = sorted(Path(folder).glob("*.sm_90.cubin"))
        if not cubins:
            raise SystemExit(f"{file} has no sm_90 code: build it with --cuda_archs=sm_90")
        return [kernel for cubin in cubins for kernel in _in_cubin(cubin)]
