"""The element types of the layers on a device."""

import ml_dtypes
import numpy as np
import pytest

REALS = ["float16", "bfloat16", "float32", "float64"]
each_real = pytest.mark.parametrize("dtype", REALS)


def assert_agree(got, want, dtype, roundings=1):
    """Allows for that many roundings to `dtype`, and for another order of the arithmetic."""
    got, want = np.asarray(got), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    if want.dtype.name not in REALS:
        return np.testing.assert_array_equal(got, want)
    got, want = got.astype(float), want.astype(float)
    stored = float(ml_dtypes.finfo(dtype).eps)
    computed = min(stored, float(np.finfo(np.float32).eps))
    largest = np.max(abs(want), initial=1, where=np.isfinite(want))
    # All but the last rounding may be of terms that then cancel.
    floor = largest * ((roundings - 1) * stored + 64 * roundings * computed)
    np.testing.assert_allclose(got, want, stored, floor)
