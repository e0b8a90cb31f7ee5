"""Whatever its arguments, a kernel returns or raises, and writes only where it may."""

import numpy as np
import pytest
from hypothesis import given

import thnn
from tests.trust.calls import FUNCTIONS, invoke, predicted_shapes, results, valid_calls
from tests.trust.fuzzer import ERRORS, examples, recipes
from tests.trust.mutations import MOST_ELEMENTS


def is_small(array):
    return 0 < array.size <= MOST_ELEMENTS


def attempt(call, dtype, random):
    """Makes the call, and checks what it changed. Gives its error, if any."""
    backend, borrowed = thnn.type2backend[np.dtype(dtype)], random.random() < 0.4
    arguments, owners = dict(call.arguments), {}
    for name in [] if borrowed else call.tensors("out", "buffer"):
        if arguments[name].size <= MOST_ELEMENTS:
            owners[id(arguments[name])] = thnn.tensor(arguments[name])
    before = {n: arguments[n].tobytes() for n in call.tensors() if is_small(arguments[n])}
    error = None
    try:
        invoke(backend, call.function, [owners.get(id(v), v) for v in arguments.values()])
    except ERRORS as raised:
        error = raised

    if error is None:
        for name, shape in predicted_shapes(call).items():
            result = owners.get(id(arguments[name]), arguments[name])
            assert result is None or result.shape == shape, name

    # Memory may run out between two steps of a kernel. Any other error comes before all writing.
    may_write = error is None or isinstance(error, MemoryError)
    roles = ["buffer", *["out", "accumulate", "modified"] * may_write]
    writable = [arguments[name] for name in call.tensors(*roles)]
    for name, content in before.items():
        if not any(np.may_share_memory(arguments[name], other) for other in writable):
            assert arguments[name].tobytes() == content, f"{name} changed; the error was {error!r}"
    return error


@pytest.mark.parametrize("function", FUNCTIONS)
@examples
@given(recipe=recipes())
def test_a_spoilt_call_returns_or_raises(fuzzer, function, recipe):
    fuzzer.run(function, recipe, [np.float32, np.float32, np.float32, np.float64], attempt)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_stale_outputs_and_buffers_do_not_matter(function):
    for call in valid_calls()[function]:
        want = results(call, np.float32)
        stale = call.copy(np.float32)
        for name in call.tensors("out", "buffer"):
            old = stale.arguments[name]
            # Some outputs are used only in some modes.
            if name not in want or want[name].tobytes() != old.tobytes():
                shape = want[name].shape if name in want else (3, 50)
                stale.arguments[name] = np.full(
                    shape, np.nan if old.dtype.kind == "f" else -7, old.dtype
                )
        np.testing.assert_equal(results(stale, np.float32), want)


def test_every_function_is_covered():
    assert set(FUNCTIONS) == {name for name in vars(thnn._THNN.ops) if name[0] != "_"}
    assert all(valid_calls().values())
