import pytest

from tests.conformance.cases import CASES, HostMemory
from tests.conformance.rounding import SIXTEEN_BITS, replay_beside_float32


@pytest.mark.parametrize("dtype", SIXTEEN_BITS)
@pytest.mark.parametrize("case", CASES)
def test_a_recorded_case_is_float32_rounded_once(case, dtype):
    replay_beside_float32(case, dtype, HostMemory())
