import inspect

import jax
import jax.numpy as jnp
import numpy as np
import odd
import pytest
from jax.sharding import PartitionSpec as P
from numpy.testing import assert_allclose, assert_array_equal

import thnn.build
import thnn.jax
from thnn.jax import ops

mine = thnn.jax.bind(odd)


def random(*shape):
    return jnp.asarray(np.random.default_rng(len(shape)).normal(size=shape), jnp.float32)


def close(found, wanted):
    for own, other in zip(jax.tree.leaves(found), jax.tree.leaves(wanted), strict=True):
        assert_allclose(own, other, rtol=1e-5, atol=1e-5)


def test_it_is_one_custom_call_with_no_callback():
    text = jax.jit(ops.Tanh_updateOutput).lower(random(3)).as_text()
    assert text.count("custom_call") == text.count("custom_call @thnn") == 1


def test_bfloat16():
    x = random(2, 3).astype(jnp.bfloat16)
    assert_array_equal(mine.scale(x, x[0]), x * x[0])


def test_every_kind_of_parameter_and_result():
    x = jnp.array([1.0, -1])
    rows = [x, 2 * x, 4 * x]
    close(
        (mine.merge(rows, [0, 2]), mine.merge(rows, (1, 2), odd.Mode.Mean, sign="-")),
        (5 * x, -3 * x),
    )
    number, signs, large = mine.inspect(x, -7)
    assert (number.item(), signs.tolist(), large.tolist()) == (-7, [True, False], [-7])
    assert (signs.dtype, large.dtype) == (bool, jnp.int32)
    with pytest.raises(Exception, match="large holds 1099511627776, which needs 64 bits"):
        jax.block_until_ready(mine.inspect(x, 2**40))
    with jax.enable_x64():
        assert mine.inspect(x, 2**40)[0] == 2**40


def test_a_donated_cache_is_updated_where_it_lies():
    cache = jnp.zeros((4, 3))
    assert mine.append(cache, jnp.ones(3), jnp.int32(1)).sum() == 3
    assert cache.sum() == 0
    cache = jax.jit(jnp.negative)(cache)
    address = cache.unsafe_buffer_pointer()
    updated = jax.jit(mine.append, donate_argnums=0)(cache, jnp.ones(3), jnp.int32(1))
    assert (updated.unsafe_buffer_pointer(), updated[1].tolist()) == (address, [1, 1, 1])


def test_scan_carries_statistics_and_gives_gradients():
    def own(x, weight, mean, variance):
        return ops.BatchNormalization_updateOutput(x, weight, None, mean, variance, True, 0.1, 1e-5)

    def plain(x, weight, mean, variance):
        statistics = 0.9 * mean + 0.1 * x.mean(0), 0.9 * variance + 0.1 * x.var(0, ddof=1)
        return (x - x.mean(0)) / jnp.sqrt(x.var(0) + 1e-5) * weight, *statistics

    def loss(weight, batches, layer):
        def step(state, x):
            y, *state = layer(x * weight, weight, *state)
            return state, jnp.sin(y).sum()

        state, losses = jax.lax.scan(step, [jnp.zeros(3), jnp.ones(3)], batches)
        return losses.sum(), state

    train = jax.jit(jax.value_and_grad(loss, has_aux=True), static_argnums=2)
    found, wanted = (train(jnp.arange(1.0, 4), random(4, 5, 3), layer) for layer in (own, plain))
    close(found, wanted)


def test_vmap_folds_only_what_is_marked_and_shared():
    x, weights = random(4, 5, 3), random(5, 3)

    def calls():
        return odd.ops.take_count(np.ones(1))

    calls()
    close(jax.vmap(jax.vmap(mine.scale, (0, None)), (1, None), 1)(x, weights[0]), x * weights[0])
    assert calls() == 1
    close(jax.vmap(mine.scale, (1, 0), 1)(x, weights), x * weights)
    assert calls() == 5
    close(jax.vmap(mine.center)(x), x - x.mean(1, keepdims=True))
    assert jax.vmap(mine.center)(x[:0]).shape == (0, 5, 3)
    close(jax.vmap(lambda row: mine.merge([row, weights[0]], [0, 1]))(x[0]), x[0] + weights[0])
    per_sample = jax.vmap(jax.grad(lambda w, sample: mine.scale(sample, w).sum()), (None, 0))
    close(per_sample(weights[0], x), x.sum(1))
    close(
        jax.grad(lambda w: jax.vmap(mine.scale, (0, None))(x, w).sum())(weights[0]), x.sum((0, 1))
    )
    close(
        jax.vmap(mine.append, (None, None, 0))(jnp.zeros((2, 1)), jnp.ones(1), jnp.arange(2))[
            ..., 0
        ],
        jnp.eye(2),
    )


@pytest.mark.parametrize("check", [True, False])
def test_shard_map_sums_the_gradient_of_a_shared_weight(check):
    mesh = jax.make_mesh((2,), ("rows",), (jax.sharding.AxisType.Auto,))
    x, weight = random(4, 3), random(2, 3)

    def gradients(linear):
        def local(x, w):
            return jax.lax.psum(jnp.sin(linear(x, w)).sum(), "rows")

        loss = jax.shard_map(
            local, mesh=mesh, in_specs=(P("rows"), P()), out_specs=P(), check_vma=check
        )
        return jax.jit(jax.value_and_grad(loss, (0, 1)))(x, weight)

    close(gradients(ops.Linear_updateOutput), gradients(lambda x, w: x @ w.T))


def test_random_kernels_take_a_key():
    x, keys = jnp.ones(99), jax.random.split(jax.random.key(0))
    first, second = jax.vmap(mine.drop, (None, 0))(x, keys)
    assert_array_equal(first, mine.drop(x, key=keys[0]))
    assert_array_equal(second, mine.drop(x, jax.random.key_data(keys[1])))
    assert (first != second).any()
    assert_array_equal(jax.grad(lambda x: mine.drop(x, keys[0]).sum())(x), first)
    assert str(inspect.signature(mine.drop)) == "(x, key)"
    with pytest.raises(TypeError, match="needs a key"):
        mine.drop(x)


def test_a_function_of_doubles_works_without_x64(tmp_path, monkeypatch):
    monkeypatch.setenv("THNN_CACHE", str(tmp_path))
    header = "C_API double first(const double* x);  // [SHAPE 3]"
    source = 'extern "C" double first(const double* x) { return *x; }'
    assert thnn.jax.bind(thnn.build.load_inline("c", header, source)).first(jnp.ones(3)) == 1


def test_a_result_with_no_gradient_may_go_unused():
    assert_array_equal(jax.grad(lambda x: mine.twin(x)[0].sum())(X), X)


def test_saved_indices_pass_as_int32():
    def pooled(x):
        return ops.TemporalMaxPooling_updateOutput(x, 2, 2).sum()

    assert jax.grad(pooled)(jnp.array([[1.0], [2], [4], [3]])).ravel().tolist() == [0, 1, 1, 0]


def test_numbers_that_compare_equal_are_kept_apart():
    x = jnp.zeros(1)
    assert [bool(jnp.signbit(ops.Threshold_updateOutput(x, 1, v))[0]) for v in (0.0, -0.0)] == [
        False,
        True,
    ]


X = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: mine.append(X, X[0], np.int32(2)), Exception, "append: position holds 2"),
        (lambda: mine.scale(X, X[:, 0]), ValueError, "scale: weight has shape"),
        (
            lambda: mine.scale(X, X[0].astype(np.float16)),
            TypeError,
            "weight holds float16, expected float32",
        ),
        (lambda: mine.scale(X, [1, 2, 3]), TypeError, "weight must be an array"),
        (lambda: mine.inspect(X[0], 2**70), OverflowError, "factor"),
        (lambda: mine.inspect(X[0], 0.5), TypeError, "factor"),
        (lambda: jax.jit(mine.inspect)(X[0], 2), TypeError, "factor must be a Python value"),
        (lambda: mine.positives(X), ValueError, "the shape of y depends on the data"),
        (lambda: jax.jacrev(mine.center)(X), ValueError, "x requires grad, but no backward kernel"),
        (lambda: jax.jacfwd(ops.Tanh_updateOutput)(X), TypeError, "forward-mode"),
        (
            lambda: jax.jacrev(jax.jacrev(ops.Tanh_updateOutput))(X),
            NotImplementedError,
            "differentiate twice",
        ),
        (lambda: mine.twin(X, 40), Exception, "bits holds 1099511627776"),
        (lambda: jax.grad(lambda x: sum(mine.twin(x)).sum())(X), ValueError, "gradient of copy"),
        (lambda: mine.absent, AttributeError, "no kernel named 'absent'"),
    ],
)
def test_errors_name_their_cause(call, kind, words):
    with pytest.raises(kind, match=words):
        jax.block_until_ready(call())
