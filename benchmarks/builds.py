"""Times the way from source text to a first call, beside tvm-ffi's load_inline."""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np

ROUNDS = 5
HEADER = """
MY_API void MY_(add_one)(
    THTensor* x,   // [SHAPE ...]
    THTensor* y);  // [OUT] [SHAPE ...]
"""
TEMPLATE = """
#include "th/%s.h"
namespace my {
template <class T, class Exec>
void add_one(Exec& exec, th::In<T> x, th::Sized<T> y) {
  const T* from = x.data();
  T* to = y.data();
  %s;
}
}
"""
LOOP = "exec.for_each(x.numel(), 1, [=] TH_LAMBDA(int64_t i) { to[i] = from[i] + 1; })"
VECTORS = "th::map(exec, x.numel(), to, [] TH_LAMBDA(auto v) { return v + 1; }, from)"
PEER = """
void add_one(tvm::ffi::TensorView x, tvm::ffi::TensorView y) {
  const float* from = static_cast<float*>(x.data_ptr());
  for (int64_t i = 0; i < x.size(0); ++i) static_cast<float*>(y.data_ptr())[i] = from[i] + 1;
}
"""
CONTESTANTS = {
    "tvm-ffi": PEER,
    "thnn": TEMPLATE % ("kernel", LOOP),
    "thnn, with th::map": TEMPLATE % ("map", VECTORS),
}


def first_call(name: str) -> float:
    """The clock starts after the library's import, and before its builder's."""
    importlib.import_module("tvm_ffi" if name == "tvm-ffi" else "thnn")
    x, y = np.ones(4, np.float32), np.zeros(4, np.float32)
    start = time.perf_counter()
    if name == "tvm-ffi":
        from tvm_ffi import cpp

        cpp.load_inline("my", cpp_sources=PEER, functions=["add_one"]).add_one(x, y)
    else:
        from thnn import build

        build.load_inline("my", HEADER, CONTESTANTS[name]).Floatadd_one(x, y)
    seconds = time.perf_counter() - start
    assert y.tolist() == [2] * 4
    return seconds


def main() -> None:
    programs = [f"{folder}/bin" for folder in sys.path]  # for ninja
    times: dict[str, list[list[float]]] = {name: [] for name in CONTESTANTS}
    with tempfile.TemporaryDirectory() as compiled:
        # As once installed, the Python modules are compiled already, by a round that is left out.
        common = os.environ | {
            "PATH": os.pathsep.join([*programs, os.environ["PATH"]]),
            "PYTHONPYCACHEPREFIX": compiled,
            "PYTHONDONTWRITEBYTECODE": "",
        }
        for _ in range(ROUNDS + 1):
            for name in CONTESTANTS:
                with tempfile.TemporaryDirectory() as cache:
                    env = common | {"THNN_CACHE": cache, "TVM_FFI_CACHE_DIR": cache}
                    command = [sys.executable, __file__, name]
                    times[name].append(
                        [float(subprocess.check_output(command, env=env)) for _ in range(2)]
                    )
    medians = {
        name: [statistics.median(column) for column in zip(*rounds[1:], strict=True)]
        for name, rounds in times.items()
    }
    print("| | Empty cache, ms | Ratio | Cached, ms | Ratio |\n|---|--:|--:|--:|--:|")
    for name, own in medians.items():
        pairs = zip(own, medians["tvm-ffi"], strict=True)
        print(f"| {name} |", *(f"{t * 1000:,.0f} | {peer / t:.2f} |" for t, peer in pairs))


if __name__ == "__main__":
    print(first_call(sys.argv[1])) if sys.argv[1:] else main()
