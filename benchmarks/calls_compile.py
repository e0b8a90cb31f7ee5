"""Compiles the generated source of thnn._THNN, and the same functions bound with nanobind."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import thnn
from thnn._runtime import Kernel

_C_TYPES = {
    "bool": "bool",
    "uint8": "uint8_t",
    "int32": "int",
    "int64": "int64_t",
    # C++17 has no 16-bit reals, and any two types cost as much to compile.
    "float16": "uint16_t",
    "bfloat16": "int16_t",
    "float32": "float",
    "float64": "double",
    "pointer": "intptr_t",
    "Generator": "void*",
}

# Conversion is left to two functions that are only declared, as ours is left to the runtime.
_PRELUDE = """
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include "th/TH.h"
namespace nb = nanobind;
template <class T> using Array = nb::ndarray<T, nb::device::cpu>;
template <class T> THTensor* lend(const Array<T>& array, THTensor* space);
void check();
"""

# A process's peak memory counts what its parent had at the fork, and this one has torch loaded.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mib: float


def nanobind_source(kernels: Sequence[Kernel]) -> str:
    prototypes, definitions = [], []
    for kernel in kernels:
        c_types, parameters, arguments, keywords = [], [], [], []
        for i, p in enumerate(kernel.parameters):
            c_types.append("THTensor*" if p.dtype else _C_TYPES[p.type])
            parameters.append(
                f"Array<{_C_TYPES[p.dtype]}> a{i}" if p.dtype else f"{c_types[i]} a{i}"
            )
            arguments.append(f"lend(a{i}, space + {i})" if p.dtype else f"a{i}")
            keywords.append(f'nb::arg("{p.name}")' + ".none()" * p.optional)
        prototypes.append(f'extern "C" void THNN_{kernel.__name__}({", ".join(c_types)});')
        body = f"THTensor space[{len(c_types)}]; THNN_{kernel.__name__}({', '.join(arguments)});"
        function = f"[]({', '.join(parameters)}) {{ {body} check(); }}"
        definitions.append(f'  m.def("{kernel.__name__}", {function}, {", ".join(keywords)});')
    return "\n".join([_PRELUDE, *prototypes, "NB_MODULE(peer, m) {", *definitions, "}", ""])


def compile_cost(source: Path, options: Sequence[str], folder: str) -> Cost:
    command = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17", "-fPIC", "-DNDEBUG"]
    command += ["-fvisibility=hidden", "-I.", "-Ithird_party", *options]
    command += ["-c", str(source), "-o", os.path.join(folder, "bindings.o")]
    figures = subprocess.check_output([sys.executable, "-S", "-c", _MEASURE, *command], text=True)
    return Cost(*map(float, figures.split()))


def compare() -> tuple[int, Cost, Cost]:
    """The number of functions, our cost and nanobind's."""
    kernels = [item for item in vars(thnn._THNN).values() if isinstance(item, Kernel)]
    files = map(Path, shlex.split(os.environ["NANOBIND_FILES"]))
    nanobind = next(file for file in files if file.name == "nanobind.h").parents[1]
    peer_options = ["-Os", f"-I{nanobind}", f"-I{sysconfig.get_path('include')}"]
    with tempfile.TemporaryDirectory() as folder:
        peer = Path(folder, "peer.cc")
        peer.write_text(nanobind_source(kernels), encoding="utf-8")
        ours = compile_cost(Path("python/_THNN.cc"), ["-O2"], folder)
        return len(kernels), ours, compile_cost(peer, peer_options, folder)
