"""Checks a 16-bit column against float32 on the same values."""

import ml_dtypes
import numpy as np

import thnn
from tests.conformance.cases import CASES, SIGNATURES, start_tensors

SIXTEEN_BITS = ["float16", "bfloat16"]


def assert_rounded_once(got, wide, label="", slack=1e-6):
    """Within one unit in the last place. `slack`, of the largest value, allows for cancellation."""
    got, wide = np.asarray(got.cpu()), np.asarray(wide.cpu())
    assert got.shape == wide.shape, label
    if wide.dtype.kind != "f":
        return np.testing.assert_array_equal(got, wide, label)
    info = ml_dtypes.finfo(got.dtype)
    with np.errstate(over="ignore"):
        want = wide.astype(got.dtype).astype(float)
    largest = np.abs(want[np.isfinite(want)]).max(initial=0)
    floor = max(float(info.smallest_subnormal), slack * largest)
    np.testing.assert_allclose(got.astype(float), want, float(info.eps), floor, err_msg=label)


def _widened(value):
    is_real = isinstance(value, thnn.Tensor) and value.dtype.name in SIXTEEN_BITS
    return value.float() if is_real else value


def call_both(kernel, *arguments, slack=1e-6):
    """Calls a function that takes any type, and compares its results and what it changed."""
    copies = [_widened(argument) for argument in arguments]
    results = []
    for given in copies, arguments:
        thnn.default_generator.manual_seed(0)
        result = kernel(*given)
        results.append([*(result if isinstance(result, tuple) else [result]), *given])
    for position, (wide, got) in enumerate(zip(*results, strict=True)):
        if isinstance(got, thnn.Tensor):
            assert_rounded_once(got, wide, f"{kernel.__name__}, tensor {position}", slack)
    return result


def replay_beside_float32(case_id, dtype, memory, slack=1e-6):
    case = CASES[case_id]
    tensors = start_tensors(case, dtype, memory, strided=False)
    values = {f"@{name}": tensor for name, tensor in tensors.items()} | {"generator": None}
    for call in (call for call in case["calls"] if not call.get("error")):
        state = [0] if SIGNATURES[call["fn"]][0].role == "state" else []
        arguments = (values[v] if isinstance(v, str) else v for v in call["args"].values())
        kernel = getattr(thnn.type2backend[thnn.Tensor], call["fn"])
        call_both(kernel, *state, *arguments, slack=slack)
