import numpy as np
import pytest

# The references overflow and divide by zero on purpose.
np.seterr(all="ignore")


@pytest.fixture
def rng():
    return np.random.default_rng(0)
