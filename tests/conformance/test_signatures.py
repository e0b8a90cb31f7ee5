import numpy as np
import pytest

import thnn
from tests.conformance.cases import SIGNATURES

# A scratch tensor may be marked as state that backward needs, and the reverse of a result.
MARKS_OF_ROLE = {
    "state": {"state"},
    "scalar": {"read"},
    "in": {"read"},
    "out": {"out"},
    "inout": {"accumulate", "modified"},
    "buffer": {"buffer", "out", "read"},
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", SIGNATURES)
def test_a_kernel_has_the_signature_of_the_original(name, dtype):
    parameters = getattr(thnn.type2backend[np.dtype(dtype)], name).parameters
    original = SIGNATURES[name]
    assert [p.name for p in parameters] == [p.name.replace("lambda", "lambda_") for p in original]
    for parameter, expected in zip(parameters, original, strict=True):
        if "Tensor" in expected.type:
            assert parameter.optional == expected.optional, parameter.name
            assert parameter.role in MARKS_OF_ROLE[expected.role], parameter.name
