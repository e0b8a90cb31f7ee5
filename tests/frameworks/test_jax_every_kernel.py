import jax
import jax.numpy as jnp
import numpy as np
import pytest
from calls import DIFFERENTIABLE, EVERY, calls, expected_of_jax, is_random
from jax.test_util import check_grads
from numpy.testing import assert_allclose, assert_array_equal

import thnn.jax
from tests.cuda.frameworks import as_tuple, operation


def function(name, call, keys):
    """Of the arrays with those names."""
    key = {"key": jax.random.key(0)} if operation(name).generators else {}

    def apply(*arrays):
        return as_tuple(
            getattr(thnn.jax.ops, name)(**call | key | dict(zip(keys, arrays, strict=True)))
        )

    return apply


@pytest.mark.parametrize("name", EVERY)
def test_values_and_state_are_the_kernels_without_x64(name):
    for call in calls(name, np.float32):
        results = expected_of_jax(name, call)
        found = function(name, call, [])()
        for own, wanted in zip(found, results, strict=True):
            if not is_random(name, call):
                assert_array_equal(own, wanted)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradients_alone_and_under_vmap(name):
    (call,) = calls(name, count=1)
    keys = [key for key in operation(name).form.inputs if call.get(key) is not None]
    places = [i for i, key in enumerate(operation(name).results) if key in operation(name).varying]

    def loss(*arrays):
        results = function(name, call, keys)(*arrays)
        return sum(jnp.sin(results[place]).sum() for place in places)

    # NumPy does the arithmetic around the calls, since JAX would compile it for each shape.
    with jax.enable_x64():
        inputs = [call[key] for key in keys]
        check_grads(jax.jit(loss), inputs, order=1, modes=["rev"], eps=1e-7, atol=1e-4, rtol=1e-4)
        gradient = jax.jit(jax.value_and_grad(loss, range(len(keys))))
        firsts = [inputs[0] * (1 - i / 99) for i in range(3)]
        mapped = jax.vmap(lambda first: gradient(first, *inputs[1:]), -1)(np.stack(firsts, -1))
        for i, first in enumerate(firsts):
            for own, wanted in zip(
                *map(jax.tree.leaves, [mapped, gradient(first, *inputs[1:])]), strict=True
            ):
                assert_allclose(np.asarray(own)[i], wanted, rtol=1e-10, atol=1e-12)
