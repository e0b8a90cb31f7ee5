import pytest

import thnn
from tests.cuda.python import fake_backend


@pytest.fixture(autouse=True)
def obey_the_rules_of_a_gpu():
    yield
    for device in range(2):
        with thnn.cuda.device(device):
            thnn.cuda.empty_cache()
    assert fake_backend.take_faults() == []
