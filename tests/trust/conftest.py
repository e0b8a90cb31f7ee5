import os
import resource
from pathlib import Path

import pytest

from tests.layers.checks import threads
from tests.trust.calls import valid_calls
from tests.trust.fuzzer import Fuzzer


@pytest.fixture
def pool_of_three():
    with threads(3):
        yield


@pytest.fixture(scope="module")
def fuzzer(tmp_path_factory):
    """Runs under a cap on memory, since a valid call can ask for all there is."""
    valid_calls()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    folder = os.environ.get("TEST_UNDECLARED_OUTPUTS_DIR") or tmp_path_factory.mktemp("fuzz")
    # Few threads, since each takes address space for its stack and its heap.
    with open(Path(folder, "last_call.txt"), "wb", buffering=0) as last_call, threads(2):
        fuzzer = Fuzzer(last_call)
        resource.setrlimit(resource.RLIMIT_AS, (mapped + (2 << 30), limits[1]))
        yield fuzzer
        resource.setrlimit(resource.RLIMIT_AS, limits)
    print(f"\n{fuzzer.outcomes.total()} calls: {dict(fuzzer.outcomes.most_common())}")
