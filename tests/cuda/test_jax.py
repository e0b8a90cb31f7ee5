"""The functions of thnn.jax on CUDA arrays."""

import importlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.cuda import frameworks
from tests.cuda.reals import assert_agree, each_real
from tests.trust.calls import FUNCTIONS

jax = pytest.importorskip("jax")
if not (frameworks.ON_CPU or jax.default_backend() == "gpu"):
    pytest.skip("JAX has no CUDA device", allow_module_level=True)
ops, jnp = importlib.import_module("thnn.jax").ops, jax.numpy

DEVICE, CPU = jax.devices()[0], jax.devices("cpu")[0]


def all_results(name, dtype, devices):
    """For each device, what the function returns, and the gradients."""
    function = getattr(ops, name)
    call = frameworks.largest_call(name, function)
    arrays = {
        key: value.astype(dtype) if value.dtype.kind == "f" else value
        for key, value in call.items()
        if isinstance(value, np.ndarray)
    }
    keys, places = frameworks.differentiable(name, call)

    def forward(inputs, others):
        random = {"key": jax.random.key(0)} if frameworks.operation(name).generators else {}
        results = frameworks.as_tuple(function(**call | inputs | others | random))
        return [results[place] for place in places] if keys else [], results

    @jax.jit
    def both_passes(inputs, others):
        varying, backward, results = jax.vjp(lambda x: forward(x, others), inputs, has_aux=True)
        incoming = [(np.arange(y.size) % 3 / 2 + 0.5).reshape(y.shape) for y in varying]
        return results, backward([dy.astype(dtype) for dy in incoming])

    inputs = {key: arrays.pop(key) for key in keys}
    return [jax.tree.leaves(both_passes(*jax.device_put((inputs, arrays), on))) for on in devices]


@each_real
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_and_its_gradient_agree_with_the_cpu(name, dtype):
    with jax.enable_x64(dtype == "float64"):
        found, wanted = all_results(name, dtype, [DEVICE, CPU])
    assert found
    for got, want in zip(found, wanted, strict=True):
        assert got.devices() == {DEVICE}
        assert_agree(got, want, dtype, frameworks.ROUNDINGS)


def block(weight, x):
    heads = ops.Linear_updateOutput(ops.LayerNorm_updateOutput(x), weight).reshape(1, 5, 2, 4)
    y = ops.GELU_updateOutput(ops.Attention_updateOutput(heads, heads, heads, causal=True))
    return y.reshape(x.shape)


def jaxs_block(weight, x):
    heads = (jax.nn.standardize(x, epsilon=1e-5) @ weight.T).reshape(1, 5, 2, 4)
    y = jax.nn.dot_product_attention(heads, heads, heads, is_causal=True)
    return jax.nn.gelu(y, approximate=False).reshape(x.shape)


def test_transformer_blocks_agree_with_jaxs_under_scan_grad_and_vmap():
    rng = np.random.default_rng(0)
    arguments = [np.float32(rng.normal(0, 0.3, shape)) for shape in [(2, 8, 8), (3, 5, 8)]]

    def per_sample(layer, device):
        def loss(weights, x):
            return jax.lax.scan(lambda x, weight: (x + layer(weight, x), None), x, weights)[0].sum()

        function = jax.jit(jax.vmap(jax.value_and_grad(loss), (None, 0)))
        return function(*jax.device_put(arguments, device))

    for got, want in zip(per_sample(block, DEVICE), per_sample(jaxs_block, CPU), strict=True):
        assert_allclose(got, want, rtol=1e-4, atol=1e-4)


def test_a_bad_index_is_raised_by_its_own_call_and_no_other():
    def loss(label):
        target = jnp.array([label])
        return ops.ClassNLLCriterion_updateOutput(jnp.ones((1, 2)), target, True, None, -100)

    with pytest.raises(Exception, match="target holds 5"):
        loss(5).block_until_ready()
    assert loss(1).item() == -1
