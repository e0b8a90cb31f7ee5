"""Operators, conversions, repr and pickling, and a program that uses the API as a whole."""

import copy
import operator
import pickle

import numpy as np
import pytest

import thnn
from tests.tensor.arrays import (
    DEVICE,
    NUMBERS,
    assert_same,
    awkward,
    cpu_only,
    each,
    get,
    put,
    raises,
)

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]


@each(["int32", "float32"])
def test_binary_operators_agree_with_numpy(dtype):
    a, b = np.array([[1, 2, 4], [8, 4, 2]], dtype), np.array([2, 1, 4], dtype)
    bitwise = ["and", "or", "xor"] if dtype == "int32" else []
    for name in ARITHMETIC + COMPARISONS + bitwise:
        apply = getattr(operator, f"__{name}__")
        for left, right in [(a, b), (a, 2), (2, a), (a.dtype.type(2), a)]:
            expected = apply(left, right)
            result = apply(*(put(x) if isinstance(x, np.ndarray) else x for x in (left, right)))
            assert_same(result, expected)
        if name in ARITHMETIC + bitwise and (name, dtype) != ("truediv", "int32"):
            x = put(a)
            assert getattr(operator, f"__i{name}__")(x, put(b)) is x
            assert_same(x, apply(a, b))


def test_unary_operators():
    x = put([-1, 2])
    assert [(-x).tolist(), abs(x).tolist(), (+x).tolist()] == [[1, -2], [1, 2], [-1, 2]]
    assert (~x).tolist() == [0, -3]
    assert (~(x > 0)).tolist() == [1, 0]


def test_foreign_operands():
    class Foreign:
        def __radd__(self, other):
            return "mine"

    x = put([1, 2])
    assert x + Foreign() == "mine"
    assert operator.eq(x, None) is False and operator.ne(x, "text") is True
    with raises(TypeError, "unsupported operand"):
        x - "text"
    with raises(TypeError, "DoubleTensor"):
        x + put([0.5, 1])
    with raises(TypeError, "use //= or div_"):
        x /= 2


def test_conversions():
    x = put([[1, 2], [3, 4]])
    assert len(x) == 2 and [row.tolist() for row in x] == [[1, 2], [3, 4]]
    assert 3 in x and 5 not in x
    assert (int(put(2.7)), float(put([2])), "abc"[x[0, 0]]) == (2, 2.0, "b")
    assert put([3]) and not put(0.0)
    assert f"{put(0.256):.2f}" == "0.26"
    assert {x: 1, x.clone(): 2}[x] == 1
    with raises(ValueError, r"use any\(\) or all\(\)"):
        bool(x)
    for call in (len, iter, lambda scalar: "abc"[scalar]):
        with raises(TypeError, "0-dim"):
            call(put(1.0))


@cpu_only
def test_repr():
    matrix = thnn.FloatTensor([[1, 2.5], [np.nan, -4]])
    assert repr(matrix) == "thnn.FloatTensor([[ 1. ,  2.5],\n                  [ nan, -4. ]])"
    assert str(put(3)) == f"{put(3)}" == "thnn.LongTensor(3)"
    assert repr(thnn.HalfTensor()) == "thnn.HalfTensor([])"
    assert repr(thnn.IntTensor(0, 3)) == "thnn.IntTensor([], shape=(0, 3))"
    huge = put([1]).expand(10**12)
    assert repr(huge) == "thnn.LongTensor([1, 1, 1, ..., 1, 1, 1], shape=(1000000000000,))"


@each(NUMBERS)
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_pickles_and_copies_own_their_values(dtype, shape, rng):
    a = awkward(rng, shape, dtype)
    x = put(a, layout="gaps")
    protocols = range(pickle.HIGHEST_PROTOCOL + 1)
    twins = [copy.copy(x), copy.deepcopy(x), *(pickle.loads(pickle.dumps(x, p)) for p in protocols)]
    x.zero_()
    for twin in twins:
        assert type(twin) is type(x) and twin.resizable
        assert_same(twin, a)


class Parameter(thnn.FloatTensor):
    pass


@cpu_only
def test_a_subclass_pickles_with_its_attributes():
    weight = Parameter([1, 2])
    weight.name = "weight"
    twin = pickle.loads(pickle.dumps(weight))
    assert (type(twin), twin.name, twin.tolist()) == (Parameter, "weight", [1, 2])


def test_adam_fits_a_line_from_shuffled_batches():
    generator = thnn.Generator(0)
    inputs = thnn.randn(64, 3, generator=generator, device=DEVICE)
    targets = inputs @ put(np.float32([1, -2, 0.5]))
    weight, mean, square = (thnn.zeros(3, device=DEVICE) for _ in range(3))
    step = 0
    for _ in range(40):
        for batch in thnn.randperm(64, generator=generator, device=DEVICE).view(4, 16):
            step += 1
            gradient = inputs[batch].T @ (inputs[batch] @ weight - targets[batch]) / 16
            mean.lerp_(gradient, 0.1)
            square.mul_(0.999).addcmul_(gradient, gradient, value=0.001)
            scale = (square / (1 - 0.999**step)).sqrt_().add_(1e-8)
            weight.addcdiv_(mean, scale, value=-0.1 / (1 - 0.9**step))
    np.testing.assert_allclose(get(weight), [1, -2, 0.5], atol=0.01)
