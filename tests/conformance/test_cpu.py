import numpy as np
import pytest

import thnn
from tests.conformance.cases import CASES, replay


@pytest.fixture
def threads(request):
    before = thnn.get_num_threads()
    thnn.set_num_threads(request.param)
    yield
    thnn.set_num_threads(before)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("threads", "strided"),
    [(1, False), (1, True), (3, False)],
    ids=["plain", "strided", "threaded"],
    indirect=["threads"],
)
@pytest.mark.parametrize("case", CASES)
def test_recorded_case(case, dtype, strided, threads):
    replay(case, thnn.type2backend[np.dtype(dtype)], dtype, strided=strided)
