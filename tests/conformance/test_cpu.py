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
    backend = thnn.type2backend[np.dtype(dtype)]
    if not hasattr(backend, CASES[case]["calls"][0]["fn"]):
        pytest.skip("not implemented")
    replay(case, backend, dtype, strided=strided)
