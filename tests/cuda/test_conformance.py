import numpy as np
import pytest

import thnn
from tests.conformance.cases import CASES, replay
from tests.conformance.rounding import replay_beside_float32

BACKENDS = {
    "float16": "THNNCudaHalfBackend",
    "float32": "THNNCudaBackend",
    "float64": "THNNCudaDoubleBackend",
}


class DeviceMemory:
    def owning(self, array):
        return thnn.tensor(array).cuda()

    def strided(self, array):
        return self.owning(np.stack([array, np.full_like(array, 99)], -1))[..., 0]

    def read(self, tensor):
        return np.asarray(tensor.cpu())

    def synchronize(self):
        thnn.cuda.synchronize()


@pytest.mark.parametrize(
    ("dtype", "strided"), [*((dtype, False) for dtype in BACKENDS), ("float32", True)]
)
@pytest.mark.parametrize("case", CASES)
def test_recorded_case(device, case, dtype, strided):
    replay(case, thnn.type2backend[BACKENDS[dtype]], dtype, DeviceMemory(), strided)


@pytest.mark.parametrize("case", CASES)
def test_bfloat16_agrees_with_float32(device, case):
    # A convolution's unfolded gradient is stored in 16 bits, so its terms are each rounded.
    slack = 2**-7 if "Convolution" in case else 1e-6
    replay_beside_float32(case, "bfloat16", DeviceMemory(), slack)
