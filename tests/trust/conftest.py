import os
from pathlib import Path

import pytest

import thnn.testing
from tests.layers.checks import threads
from tests.trust.hooks import VALUES


@pytest.fixture
def pool_of_three():
    with threads(3):
        yield


@pytest.fixture
def check(tmp_path):
    """Checks one of THNN's functions, and gives the counts."""
    log = Path(os.environ.get("TEST_UNDECLARED_OUTPUTS_DIR") or tmp_path, "last_call.txt")

    def check(function, examples, **options):
        options["examples"] = int(os.environ.get("THNN_FUZZ_EXAMPLES", examples))
        op = getattr(thnn.ops, function)
        return thnn.testing.check(op, values=VALUES, log=log, **options)[function]

    return check
