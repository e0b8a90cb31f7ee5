import numpy as np
import pytest

import thnn
from tests.conformance.cases import CASES, replay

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
