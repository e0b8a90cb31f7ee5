"""Small legal calls of every kernel of THNN.h, and what the kernel itself makes of them."""

import copy
import functools

import numpy as np

import thnn
from tests.cuda.frameworks import as_tuple, operation
from tests.trust.hooks import VALUES
from thnn._functional import ops_of
from thnn.testing import legal_calls

EVERY = [op.__name__ for op in ops_of(thnn.ops)]
FORWARD = [name for name in EVERY if "backward_of" not in operation(name).form.marks]
DIFFERENTIABLE = [name for name in FORWARD if operation(name).steps]


@functools.cache
def _calls(name, dtype):
    found = legal_calls(getattr(thnn.ops, name), dtype, values=VALUES, examples=12)
    found = [{key: call[key] for key in operation(name).names if key in call} for call in found]
    arrays = [[v for v in call.values() if isinstance(v, np.ndarray)] for call in found]
    sizes = [
        sum(array.size for array in each) * all(array.size for array in each) for each in arrays
    ]
    # The largest that gradcheck can afford come first.
    ranks = sorted(range(len(found)), key=lambda i: -sizes[i] if sizes[i] <= 400 else sizes[i])
    return [found[i] for i in ranks if sizes[i]]


def calls(name, dtype=np.float64, count=2):
    """Keyword arguments, without generators."""
    chosen = [
        {
            k: v.copy() if isinstance(v, np.ndarray) else v
            for k, v in call.items()
            if k != "generator"
        }
        for call in _calls(name, dtype)[:count]
    ]
    assert chosen
    return chosen


def is_random(name, call):
    return bool(operation(name).generators) and call["train"]


def expected(name, call):
    """The results that are not [SAVED], and every argument as the kernel left it."""
    own = copy.deepcopy(call) | ({"inplace": False} if "inplace" in call else {})
    returned = getattr(thnn.ops, name)(**own)
    form = operation(name).form
    found = dict(zip(form.returned, as_tuple(returned), strict=True))
    return [found[result] for result in form.results], own


def expected_of_jax(name, call):
    """Its arrays never change, so the new state follows the results."""
    results, after = expected(name, call)
    own = operation(name)
    return results + [after.get(key) for key in own.state if key not in own.results]
