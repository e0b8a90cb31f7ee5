import numpy as np
import pytest

import thnn
from tests.conformance.cases import CASES, replay
from tests.layers.checks import threads

pytestmark = pytest.mark.parametrize("dtype", ["float32", "float64"])


@pytest.mark.parametrize("strided", [False, True], ids=["plain", "strided"])
@pytest.mark.parametrize("case", CASES)
def test_recorded_case(case, dtype, strided):
    with threads(1):
        replay(case, thnn.type2backend[np.dtype(dtype)], dtype, strided=strided)


@pytest.mark.parametrize("layer", sorted({case.split("/")[0] for case in CASES}))
def test_recorded_cases_threaded(layer, dtype, split_loops):
    with threads(3):
        for case in CASES:
            if case.startswith(f"{layer}/"):
                replay(case, thnn.type2backend[np.dtype(dtype)], dtype)
    divisible, shared = split_loops()
    assert shared == divisible > 0
