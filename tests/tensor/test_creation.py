"""Constant, sequential and random tensors."""

import math

import numpy as np
import pytest

import thnn
from tests.tensor.arrays import (
    DEVICE,
    INTEGERS,
    NUMBERS,
    REALS,
    assert_close,
    assert_same,
    each,
    get,
    put,
    raises,
)

DRAWS = 20_000


def blank(dtype, count=DRAWS):
    return put(np.zeros(count, dtype))


def seeded():
    return thnn.Generator(7)


def assert_follows(sample, cdf):
    """Kolmogorov and Smirnov's test, at a level of about 1e-4."""
    ranks = (np.arange(sample.size) + 0.5) / sample.size
    assert abs(cdf(np.sort(sample).astype(float)) - ranks).max() < 2.2 / math.sqrt(sample.size)


@each(NUMBERS)
def test_constants(dtype):
    kind = {"dtype": dtype, "device": DEVICE}
    assert_same(thnn.zeros(2, 3, **kind), np.zeros((2, 3), dtype))
    assert_same(thnn.ones((), **kind), np.ones((), dtype))
    assert_same(thnn.full((2, 0), 7, **kind), np.full((2, 0), 7, dtype))
    assert_same(thnn.full([3], 7, out=blank(dtype, 1)), np.full(3, 7, dtype))
    x = put(np.full((2, 3), 5, dtype), layout="transposed")
    assert_same(thnn.zeros_like(x), np.zeros((2, 3), dtype))
    assert_same(thnn.ones_like(x), np.ones((2, 3), dtype))


def test_the_default_type_is_float32():
    assert thnn.zeros(1).dtype == thnn.arange(2).dtype == thnn.rand(1).dtype == np.float32
    assert thnn.randperm(2).dtype == np.int64


@each(NUMBERS)
def test_sequences(dtype):
    kind = {"dtype": dtype, "device": DEVICE}
    assert_same(thnn.eye(3, **kind), np.eye(3, dtype=dtype))
    for bounds in [(5,), (0,), (2, 9), (2, 9, 3), (2, 8, 3), (9, 2, -3), (9, 2)]:
        assert_same(thnn.arange(*bounds, **kind), np.arange(*bounds).astype(dtype))


def test_arange_at_the_limits_of_integers():
    low, high = -(2**63), 2**63 - 1
    assert thnn.arange(low, high, high, out=blank("int64")).tolist() == [low, -1, high - 1]
    assert thnn.arange(256, out=blank("uint8")).tolist() == list(range(256))
    with raises(OverflowError, "from 0 to 256 do not fit"):
        thnn.arange(257, out=blank("uint8"))
    with raises(OverflowError, "64 bits"):
        thnn.arange(low, high, out=blank("int64"))


@each(REALS)
def test_sequences_at_the_limits_of_reals(dtype):
    kind, info = {"dtype": dtype, "device": DEVICE}, np.finfo(dtype)
    top = 2 ** (info.nmant + 1)  # the last of the consecutive whole numbers
    for bounds in [(top - 4, top, 1), (top, top - 4, -1), (top, top + 8, 2), (-top, -top - 8, -4)]:
        assert thnn.arange(*bounds, **kind).tolist() == list(range(*bounds))
    assert thnn.linspace(top - 2, top, 3, **kind).tolist() == [top - 2, top - 1, top]
    assert thnn.linspace(0.1, 0.1, 3, **kind).numel() == 3
    for call in (
        lambda: thnn.arange(top, top + 2, **kind),
        lambda: thnn.arange(-top, -top - 4, -1, **kind),
        lambda: thnn.arange(top, top + 12, 3, **kind),
        lambda: thnn.arange(top // 2, top // 2 + 2, 0.5, **kind),
        lambda: thnn.linspace(top, top + 2, 3, **kind),
        lambda: thnn.linspace(0, float(info.smallest_subnormal) * 3, 5, **kind),
    ):
        with raises(OverflowError, f"do not fit {dtype}; choose a dtype"):
            call()


def test_sequences_may_round_but_not_overflow():
    assert_close(thnn.arange(0, 1e12, 1e9, device=DEVICE), np.arange(0, 1e12, 1e9), 2)
    assert_close(thnn.arange(0.1, 200000, device=DEVICE), np.arange(0.1, 200000), 2)
    with raises(OverflowError, "do not fit float32"):
        thnn.linspace(0, 1e39, 3, device=DEVICE)


@each(REALS)
@pytest.mark.parametrize("steps", [0, 1, 2, 7, 50])
def test_linspace_hits_both_ends(dtype, steps):
    result, expected = thnn.linspace(0.1, 7, steps, out=blank(dtype, 0)), np.linspace(0.1, 7, steps)
    assert_close(result, expected, 4)
    assert_same(result[:: max(steps - 1, 1)], expected[:: max(steps - 1, 1)].astype(dtype))


@each(REALS)
def test_continuous_distributions(dtype):
    normal_cdf = np.vectorize(lambda x: (1 + math.erf(x / math.sqrt(2))) / 2)
    uniform = get(blank(dtype).uniform_(-2, 3, generator=seeded()))
    assert_follows(uniform, lambda x: (x + 2) / 5)
    assert_follows(get(thnn.rand(DRAWS, generator=seeded(), out=blank(dtype))), lambda x: x)
    normal = get(blank(dtype).normal_(1, 2, generator=seeded()))
    assert_follows(normal, lambda x: normal_cdf((x - 1) / 2))
    assert_follows(get(thnn.randn(DRAWS, generator=seeded(), out=blank(dtype))), normal_cdf)
    assert abs(np.corrcoef(normal[1:], normal[:-1])[0, 1]) < 4 / math.sqrt(DRAWS)


@each(REALS)
def test_uniform_never_rounds_up_to_its_end(dtype):
    high = 1 + 2 * float(np.finfo(dtype).eps)
    sample = get(blank(dtype, 200).uniform_(1, high, generator=seeded()))
    assert sample.min() == 1 and 1 < sample.max() < high


@each(NUMBERS)
def test_discrete_distributions(dtype):
    coins = get(blank(dtype).bernoulli_(0.2, generator=seeded()))
    assert set(coins) == {0, 1} and coins.mean(dtype=float) == pytest.approx(0.2, abs=0.012)
    assert blank(dtype, 99).bernoulli_(1).all() and not blank(dtype, 99).bernoulli_(0).any()
    faces, counts = np.unique(
        get(blank(dtype).random_(1, 7, generator=seeded())), return_counts=True
    )
    assert list(faces) == [1, 2, 3, 4, 5, 6] and abs(counts - DRAWS / 6).max() < 220


@each(INTEGERS)
def test_random_spans_a_whole_type(dtype):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    sample = get(blank(dtype, 2000).random_(low, min(high + 1, 2**63 - 1), generator=seeded()))
    assert_follows(sample, lambda x: (x + 0.5 - low) / (high + 1 - low))


@each(REALS)
def test_bernoulli_of_probabilities(dtype):
    p = put(np.array([0, 0.25, 1], dtype)).expand(DRAWS // 4, 3)
    means = get(p.bernoulli(generator=seeded())).mean(0, dtype=float)
    assert list(means) == [0, pytest.approx(0.25, abs=0.025), 1]
    with raises(ValueError, "self holds nan at position 1, expected a probability"):
        put(np.array([0, np.nan], dtype)).bernoulli()


def test_randperm_gives_every_order_equally_often():
    generator = seeded()
    orders = [
        tuple(thnn.randperm(3, generator=generator, device=DEVICE).tolist()) for _ in range(600)
    ]
    assert len(set(orders)) == 6 and all(60 < orders.count(order) < 140 for order in set(orders))
    assert sorted(thnn.randperm(1000, device=DEVICE).tolist()) == list(range(1000))
    assert thnn.randperm(0, device=DEVICE).shape == (0,)


def test_a_seed_fixes_the_draws_whatever_the_layout_and_the_device():
    expected = thnn.rand(4, 5, generator=seeded()).numpy()
    strided = put(np.zeros((4, 5), "float32"), layout="transposed")
    generator = seeded()
    assert_same(strided[:2].uniform_(generator=generator), expected[:2])
    assert_same(strided[2:].uniform_(generator=generator), expected[2:])
    thnn.default_generator.manual_seed(7)
    assert_same(strided.zero_().uniform_(), expected)
    assert not strided.equal(strided.clone().uniform_(generator=thnn.Generator(8)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, g: x.uniform_(1, 0, generator=g), "low <= high"),
        (lambda x, g: x.uniform_(0, 1e39, generator=g), "finite distance"),
        (lambda x, g: x.uniform_(math.nan, 1, generator=g), "low is nan"),
        (lambda x, g: x.normal_(0, -1, generator=g), "std is -1"),
        (lambda x, g: x.bernoulli_(1.5, generator=g), "p is 1.5"),
        (lambda x, g: x.random_(3, 3, generator=g), "low < high"),
        (lambda x, g: x.random_(0, 2**25, generator=g), "every whole number only"),
        (lambda x, g: x.byte().random_(-1, 2, generator=g), "only from 0 to 255"),
        (lambda x, g: thnn.rand(-1, out=x, generator=g), "negative"),
        (lambda x, g: thnn.randperm(-1, generator=g), "n is -1"),
        (lambda x, g: thnn.eye(-1, out=x), "negative"),
        (lambda x, g: thnn.arange(0, 1, 0, out=x), "step is 0"),
        (lambda x, g: thnn.arange(math.inf, out=x), "finite"),
        (lambda x, g: thnn.linspace(0, 1, -1, out=x), "steps is -1"),
    ],
)
def test_bad_parameters_change_neither_tensor_nor_generator(call, message):
    x, generator = blank("float32", 2), seeded()
    with raises(ValueError, message):
        call(x, generator)
    assert x.tolist() == [0, 0] and generator.get_state() == seeded().get_state()
