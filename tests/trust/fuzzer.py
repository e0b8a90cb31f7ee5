"""Spoils valid calls, makes them, and keeps count.

THNN_FUZZ_EXAMPLES sets the number of Hypothesis examples for each function.
"""

import collections
import os
import re
from random import Random

from hypothesis import HealthCheck, note, settings
from hypothesis import strategies as st

from tests.trust.calls import valid_calls
from tests.trust.mutations import MUTATIONS, reshaped

ERRORS = (ValueError, IndexError, TypeError, OverflowError, MemoryError)
WRONG_SHAPE = re.compile(
    r": (\w+) has shape \[[\d, ]*\], (?:expected|but \w+ has shape) \[([\d, ]*)\]"
)

# Complete in itself, since conftest.py imports this before any profile is loaded.
examples = settings(
    max_examples=int(os.environ.get("THNN_FUZZ_EXAMPLES", "8")),
    database=None,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.too_slow],
)


def recipes(mutations=MUTATIONS):
    return st.tuples(st.lists(st.sampled_from(mutations), min_size=1, max_size=4), st.integers())


class Fuzzer:
    def __init__(self, last_call):
        self.last_call = last_call  # a file that tells, after a crash, which call was running
        self.outcomes = collections.Counter()

    def run(self, function, recipe, dtypes, attempt):
        """attempt(call, dtype, random) makes a call, and gives its error or None."""
        mutations, seed = recipe
        random = Random(f"{function} {seed} {[mutation.__name__ for mutation in mutations]}")
        for dtype in dtypes:
            call = random.choice(valid_calls()[function]).copy(dtype)
            for mutation in mutations:
                mutation(call, random)
            # Giving a tensor the shape that an error asks for takes the call to its later checks.
            for _ in range(5):
                self._announce(f"{call}\n")
                error = attempt(call, dtype, random)
                self.outcomes[type(error).__name__ if error else "returned"] += 1
                assert error is None or function in str(error)
                wrong = WRONG_SHAPE.search(str(error))
                if not wrong:
                    break
                shape = [int(size) for size in re.findall(r"\d+", wrong[2])]
                call.arguments[wrong[1]] = reshaped(call.arguments[wrong[1]], shape)

    def _announce(self, description):
        note(description)
        self.last_call.truncate(os.pwrite(self.last_call.fileno(), description.encode(), 0))
