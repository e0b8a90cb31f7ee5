"""The values of the element-wise operations, against NumPy."""

import math

import numpy as np
import pytest
from hypothesis import given

import thnn
from tests.tensor.arrays import (
    INTEGERS,
    NUMBERS,
    REALS,
    assert_close,
    assert_same,
    awkward,
    broadcastable,
    drawn,
    each,
    edges,
    exact,
    generators,
    get,
    ordinary,
    put,
    raises,
    vector_targets,
)


def divide(a, b):
    if a.dtype.kind == "f":
        return a / b
    return (a - np.fmod(a, b)) // b


def mask(compare):
    return lambda a, b: np.asarray(compare(a, b))


def in_float(function):
    """Half computes in float and rounds once."""
    return lambda a, b: (
        function(a.astype("f"), b.astype("f")).astype("e") if a.dtype == "e" else function(a, b)
    )


DIVISIONS = {
    "div": divide,
    "floor_divide": in_float(np.floor_divide),
    "remainder": in_float(np.remainder),
    "fmod": np.fmod,
}
COMPARISONS = {
    "lt": mask(np.less),
    "le": mask(np.less_equal),
    "gt": mask(np.greater),
    "ge": mask(np.greater_equal),
    "eq": mask(np.equal),
    "ne": mask(np.not_equal),
}
BITWISE = {name: getattr(np, name) for name in ("bitwise_and", "bitwise_or", "bitwise_xor")}
EXACT = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    **DIVISIONS,
    **COMPARISONS,
}


def binary_operations(dtype):
    return EXACT | (BITWISE | {"pow": np.power} if dtype in INTEGERS else {})


def allowed(name, b):
    """Replaces the second operands that an integer operation refuses."""
    if b.dtype.kind == "f":
        return b
    refused = b == 0 if name in DIVISIONS else b < 0 if name == "pow" else False
    return np.where(refused, b.dtype.type(3), b)


@each(NUMBERS)
def test_every_pair_of_edge_values(dtype):
    a = edges(dtype)[:, None]
    for _ in vector_targets():
        for name, reference in binary_operations(dtype).items():
            b = allowed(name, edges(dtype))
            assert_same(getattr(put(a), name)(put(b)), reference(a, b))


@each(NUMBERS)
@drawn
@given(broadcastable(2), generators)
def test_every_form_of_the_binary_operations(dtype, shapes, rng):
    a = awkward(rng, shapes[0], dtype)
    for name, reference in binary_operations(dtype).items():
        b = allowed(name, awkward(rng, shapes[1], dtype))
        expected = reference(a, b)
        x, y = put(a, rng), put(b, rng)
        assert_same(getattr(x, name)(y), expected)
        out = put(np.zeros_like(expected), rng)
        assert getattr(thnn, name)(x, y, out=out) is out
        assert_same(out, expected)
        number = allowed(name, awkward(rng, (), dtype))
        assert_same(getattr(thnn, name)(x, number.item()), reference(a, number))
        if name not in COMPARISONS:
            target = put(np.broadcast_to(a, np.shape(expected)), rng)
            assert getattr(target, name + "_")(y) is target
            assert_same(target, expected)
            assert_same(getattr(put(a, rng), name + "_")(number.item()), reference(a, number))
        assert_same(x, a)


@each(NUMBERS)
def test_a_number_may_come_first(dtype):
    for name in {"sub", "div", "floor_divide", "remainder", "pow"} & set(binary_operations(dtype)):
        b = allowed(name, edges(dtype))
        expected = binary_operations(dtype)[name](np.array(7, dtype), b)
        assert_same(getattr(thnn, name)(7, put(b)), expected)


@each(INTEGERS[1:])
def test_the_lowest_integer_over_minus_one_wraps(dtype):
    lowest = np.array([np.iinfo(dtype).min], dtype)
    for divisor in (-1, put(np.array([-1], dtype))):
        assert_same(put(lowest).div(divisor), lowest)
        assert_same(put(lowest).floor_divide(divisor), lowest)
        assert put(lowest).remainder(divisor).tolist() == put(lowest).fmod(divisor).tolist() == [0]


def test_integer_divisions_round_as_named():
    x = put([-7, 7])
    assert (x.div(2).tolist(), x.fmod(2).tolist()) == ([-3, 3], [-1, 1])
    assert (x.floor_divide(2).tolist(), x.remainder(2).tolist()) == ([-4, 3], [1, 1])


@each(INTEGERS)
def test_integer_division_by_zero_raises_and_writes_nothing(dtype):
    x = put(np.array([4, 5, 6], dtype))
    zero_last = put(np.array([2, 1, 0], dtype))
    for name in DIVISIONS:
        with raises(ValueError, "other holds 0 at position 2, expected a divisor other than 0"):
            getattr(x, name + "_")(zero_last)
        with raises(ValueError, "other is 0"):
            getattr(x, name + "_")(0)
    with raises(ValueError, "self holds 0 at position 2"):
        thnn.div(1, zero_last, out=x)
    assert x.tolist() == [4, 5, 6]


def test_a_negative_integer_exponent_raises():
    with raises(ValueError, "exponent is -1"):
        put([2]).pow(-1)
    with raises(ValueError, "exponent holds -3 at position 1"):
        put([2, 2]).pow(put([1, -3]))


@each(REALS)
def test_pow_and_atan2_of_reals(dtype):
    a, b = edges(dtype)[:, None], edges(dtype)
    assert_close(put(a).pow(put(b)), exact(a) ** exact(b), 4)
    assert_close(put(a).atan2(put(b)), np.arctan2(exact(a), exact(b)), 4)
    assert_close(thnn.pow(2.5, put(b)), 2.5 ** exact(b), 4)
    for exponent in (2, 0.5, -3):
        assert_close(put(b).pow(exponent), exact(b) ** np.full(b.shape, exponent), 4)


@each(NUMBERS)
def test_signs(dtype):
    a = edges(dtype)
    for _ in vector_targets():
        for name, reference in {"abs": np.abs, "neg": np.negative, "sign": np.sign}.items():
            assert_same(getattr(put(a), name)(), reference(a))
            assert_same(getattr(put(a), name + "_")(), reference(a))
        assert list(np.signbit(get(put(a).neg()))[:-1]) == list(np.signbit(-a)[:-1])


# The reference, and the allowed error in units in the last place.
FUNCTIONS = {
    "sqrt": (np.sqrt, 0.5),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 1.5),
    "reciprocal": (lambda x: 1 / x, 0.5),
    "exp": (np.exp, 2),
    "expm1": (np.expm1, 4),
    "log": (np.log, 4),
    "log1p": (np.log1p, 4),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 4),
    "tanh": (np.tanh, 4),
    "sin": (np.sin, 2),
    "cos": (np.cos, 2),
    "tan": (np.tan, 4),
    "asin": (np.arcsin, 2),
    "acos": (np.arccos, 2),
    "atan": (np.arctan, 2),
    "erf": (np.vectorize(math.erf), 2),
    "floor": (np.floor, 0),
    "ceil": (np.ceil, 0),
    "round": (np.rint, 0),
    "trunc": (np.trunc, 0),
}


@each(REALS)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_of_reals(name, dtype, rng):
    reference, ulps = FUNCTIONS[name]
    scales = 10.0 ** rng.integers(-6, 2, 300)
    a = np.concatenate([edges(dtype), (rng.normal(size=300) * scales).astype(dtype)])
    expected = reference(exact(a))
    for _ in vector_targets():
        result = getattr(thnn, name)(put(a))
        assert_close(result, expected, ulps)
        assert_same(getattr(put(a, layout="gaps"), name + "_")(), get(result))


@each(INTEGERS)
@drawn
@given(broadcastable(3), generators)
def test_fused_integer_operations_wrap(dtype, shapes, rng):
    a, b, c = (awkward(rng, shape, dtype) for shape in shapes)
    x, y, z = (put(array, rng) for array in (a, b, c))
    three = np.array(3, dtype)
    assert_same(x.add(y, alpha=3), a + three * b)
    assert_same(x.add(y, alpha=-3), a - three * b)
    assert_same(x.sub(y, alpha=3), a - three * b)
    assert_same(x.sub(2, alpha=3), a - three - three)
    assert_same(x.addcmul(y, z, value=3), a + three * b * c)


@each(REALS)
@drawn
@given(broadcastable(3), generators)
def test_the_steps_of_an_optimiser(dtype, shapes, rng):
    arrays = [ordinary(rng, shape, dtype) for shape in shapes]
    x, y, z = (put(array, rng) for array in arrays)
    a, b, c = map(exact, arrays)
    assert_close(x.add(y, alpha=-0.3), a - 0.3 * b, 3, abs(a))
    assert_close(x.sub(y, alpha=0.3), a - 0.3 * b, 3, abs(a))
    assert_close(x.addcmul(y, z, value=0.3), a + 0.3 * b * c, 4, abs(a))
    assert_close(x.addcdiv(y, z, value=0.3), a + 0.3 * b / c, 4, abs(a))
    for weight in (0.1, 0.9, 1.5):
        assert_close(x.lerp(y, weight), a + weight * (b - a), 3, abs(a) + abs(b))
    start, end = np.broadcast_arrays(*arrays[:2])
    assert_same(x.lerp(y, 0), start)
    assert_same(x.lerp(y, 1), end)


@each(NUMBERS)
def test_clamp(dtype):
    a = edges(dtype)
    assert_same(put(a).clamp(1, 5), np.clip(a, 1, 5))
    assert_same(put(a).clamp_(5, 1), np.clip(a, 5, 1))
    assert_same(put(a).clamp(min=2), np.maximum(a, 2))
    assert_same(put(a).clamp_(max=2), np.minimum(a, 2))


@each(NUMBERS)
@drawn
@given(broadcastable(3), generators)
def test_choices_by_a_mask(dtype, shapes, rng):
    a, b = awkward(rng, shapes[0], dtype), awkward(rng, shapes[1], dtype)
    condition = rng.integers(0, 3, shapes[2], np.uint8)
    chosen = thnn.where(put(condition, rng), put(a, rng), put(b, rng))
    assert_same(chosen, np.where(condition, a, b))
    filled = put(a, rng).masked_fill(put(condition, rng), 5)
    assert_same(filled, np.where(condition, np.array(5, dtype), a))
