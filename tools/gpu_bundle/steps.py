"""What a bundle runs."""

import os
from typing import NamedTuple


class Job(NamedTuple):
    name: str
    arguments: list[str]  # pytest's if it has workers, and otherwise Python's
    workers: int = 0  # processes that share its tests
    wrapper: tuple[str, ...] = ()  # the command that runs Python
    needs: str = ""  # a module that the bundle does not carry


class Step(NamedTuple):
    share: int  # of the time, beside the steps that are still to come
    jobs: list[Job]  # which run together


_CORES = min(len(os.sched_getaffinity(0)), 12)
_INTEROP, _TORCH, _JAX = (f"tests/cuda/test_{name}.py" for name in ("interop", "torch", "jax"))
_PRIMITIVES = "tests/executors/test_primitives.py"
_OWN = ["tests/cuda", *(f"--ignore={file}" for file in (_INTEROP, _TORCH, _JAX))]
_MANY_BLOCKS = [f"tests/cuda/test_{n}.py" for n in ("against_cpu", "networks", "tensor_operations")]


def _sanitized(tool: str, *files: str) -> Job:
    wrapper = ["compute-sanitizer", "--tool", tool, "--error-exitcode=1", "--report-api-errors=no"]
    wrapper.append("--max-connections=64")  # the default is fewer ports than there are processes
    if tool != "memcheck":  # cuBLAS's races and barriers are not ours, but what it is passed is
        wrapper += ["--kernel-name", "kns=thc"]
    in_some_types = ["-k", "float32 or CudaHalf or (modern and cuda_half)"]
    arguments = [*files, *_MANY_BLOCKS, _PRIMITIVES, *in_some_types]
    return Job(tool, arguments, max(1, _CORES // 3), tuple(wrapper))


# What a step leaves of its time goes to the later ones, so the longest come last.
STEPS = {
    "machine": Step(3, [Job("machine", ["-m", "gpu_bundle.machine"])]),
    # Alone on the device, since these tests race one stream against another.
    "interop": Step(6, [Job("interop", [_INTEROP], 1)]),
    "torch": Step(7, [Job("torch", [_TORCH], _CORES, needs="torch")]),
    "jax": Step(6, [Job("jax", [_JAX], _CORES, needs="jax")]),
    "tests": Step(11, [Job("tests", [*_OWN, "tests/tensor", _PRIMITIVES], _CORES)]),
    "benchmark": Step(10, [Job("benchmark", ["-m", "benchmarks.gpu.compare"], needs="torch")]),
    "sanitizer": Step(
        5,
        [
            _sanitized("memcheck", "tests/cuda/test_conformance.py"),
            _sanitized("racecheck"),
            _sanitized("synccheck"),
        ],
    ),
}
