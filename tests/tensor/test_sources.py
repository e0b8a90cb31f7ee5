"""What tensors are made from: one rule for casts, and no array whose meaning would be lost."""

import array
import collections
import fractions
import math

import numpy as np
import pytest

import thnn
from tests.tensor.arrays import (
    CASTS,
    DEVICE,
    INTEGERS,
    NUMBERS,
    assert_same,
    cpu_only,
    each,
    edges,
    put,
    raises,
)


def by_the_rule(values, dtype):
    if dtype not in INTEGERS:
        return values.astype(dtype)
    saturated = [
        0 if math.isnan(value) else int(min(max(value, -(2**63)), 2**63 - 1))
        for value in values.tolist()
    ]
    return np.array(saturated, np.int64).astype(dtype)


class Wrapper:
    def __init__(self, values):
        self.values = values

    def __getitem__(self, key):
        return self.values[key]

    def __array__(self, dtype=None, copy=None):
        return np.asanyarray(self.values, dtype)


def assigned(like, key, value):
    like[key] = value
    return like


@each(NUMBERS)
@pytest.mark.parametrize("source", NUMBERS)
def test_every_way_casts_an_array_alike(source, dtype):
    values = np.append(edges(source), np.array([2**40 + 5, 300, -(2**31) - 9]).astype(source))
    expected = by_the_rule(values, dtype)

    def blank():
        return thnn.zeros(len(values), dtype=dtype, device=DEVICE)

    assert_same(getattr(put(values), CASTS[dtype])(), expected)
    assert_same(blank().copy_(values), expected)
    swapped = values.astype(values.dtype.newbyteorder())
    for data in (values, swapped, put(values), Wrapper(values), memoryview(values)):
        assert_same(blank().new(data), expected)
        assert_same(assigned(blank(), slice(None), data), expected)
        assert_same(assigned(blank(), np.arange(len(values)), data), expected)
        assert_same(put(thnn.tensor(data, dtype).cpu()), expected)
    assert_same(blank().new([values, swapped]), [expected, expected])


def test_the_rule_on_nan_and_a_large_value():
    values = np.array([np.nan, 2**40 + 5])
    assert thnn.IntTensor(values).tolist() == put(values).int().tolist() == [0, 5]
    assert thnn.IntTensor(array.array("d", values)).tolist() == [0, 5]
    assert thnn.IntTensor(np.uint64([2**64 - 1, 2**40 + 5])).tolist() == [-1, 5]


@each(["uint8", "int32"])
@pytest.mark.parametrize(
    "number", [math.nan, 2**40, 1e30, np.float32("nan"), np.float32(1e30), np.int64(2**40)]
)
def test_a_number_is_never_wrapped(number, dtype):
    x = thnn.zeros(1, dtype=dtype, device=DEVICE)
    for call in (
        lambda: thnn.tensor(number, dtype),
        lambda: x.new([number]),
        lambda: x.new([np.zeros(()), number]),
        lambda: x.new([np.array(number)]),
        lambda: x.new(np.array([number], object)),
        lambda: x.new(np.array([number], np.longdouble)),
        lambda: x.fill_(number),
        lambda: assigned(x, 0, number),
        lambda: assigned(x, slice(None), [number]),
    ):
        with pytest.raises((OverflowError, ValueError, TypeError), match=r"NaN|int"):
            call()
    assert x.tolist() == [0]


def test_none_is_no_number():
    with pytest.raises(TypeError, match="data holds None"):
        thnn.FloatTensor([1, None])


def test_numbers_that_fit_are_cast_exactly():
    numbers = [-1.5, 2**62 + 1, np.float32(2.5), fractions.Fraction(7, 2), np.True_]
    assert thnn.LongTensor(numbers).tolist() == [-1, 2**62 + 1, 2, 3, 1]
    assert thnn.FloatTensor(collections.deque([range(2), (2, "2.5")])).tolist() == [
        [0, 1],
        [2, 2.5],
    ]


@pytest.mark.parametrize("kind", ["complex64", "datetime64[s]", "timedelta64[s]", "f4,f4"])
def test_elements_that_are_no_real_numbers_are_refused(kind):
    values = np.zeros(2, kind)
    for data in (values, [values], list(values)):
        with raises(TypeError, "data holds .* whose meaning would be lost in float32"):
            thnn.FloatTensor(data)


def test_a_list_that_holds_itself_is_refused():
    loop = []
    loop += [loop, loop]
    with raises(ValueError, "data is nested more than 64 deep"):
        thnn.tensor(loop)


class Metres(np.ndarray):
    def __array_ufunc__(self, *args, **kwargs):
        return NotImplemented


WAYS_IN = {
    "function": thnn.mean,
    "operand": lambda a: thnn.add(np.zeros(3), a),
    "number": lambda a: thnn.zeros(3).fill_(a[:1].reshape(())),
    "out": lambda a: thnn.neg(np.zeros(3), out=a),
    "joined": lambda a: thnn.cat([np.zeros(3), a]),
    "operator": lambda a: thnn.DoubleTensor(3) * a,
    "comparison": lambda a: thnn.DoubleTensor(3) == a,
    "quotient": lambda a: thnn.IntTensor(3) / a,
    "kernel": lambda a: thnn._THNN.DoubleAbs_updateOutput(0, a, np.zeros(3)),
    "op": lambda a: thnn.ops.Abs_updateOutput(a),
    "network": lambda a: thnn.nn.Tanh().forward(a),
    "target": lambda a: thnn.nn.MSECriterion().forward(np.zeros(3), a),
    "listed target": lambda a: thnn.nn.MSECriterion().forward(np.zeros((1, 3)), [a]),
    "table": lambda a: thnn.nn.SpatialConvolutionMap([a[:2]], 1, 1),
    "tensor": thnn.tensor,
    "cast": thnn.IntTensor,
    "other type": lambda a: thnn.FloatTensor(a.astype(np.uint16)),
    "view": thnn.from_dlpack,
    "in a list": lambda a: thnn.tensor([[np.zeros(3)], (a,)]),
    "in a deque": lambda a: thnn.FloatTensor(collections.deque([a])),
    "behind __array__": lambda a: thnn.tensor(Wrapper(a)),
    "copy": lambda a: thnn.zeros(3).copy_(a),
    "assignment": lambda a: assigned(thnn.zeros(3), slice(None), a),
    "assigned list": lambda a: assigned(thnn.zeros(1, 3), [0], [a]),
    "index": lambda a: thnn.zeros(3)[a.astype(int)],
    "listed index": lambda a: thnn.zeros(3)[[a.astype(int)]],
    "mask": lambda a: thnn.zeros(3)[a.astype(bool)],
    "sparse": lambda a: thnn.SparseTensor([[0, 1, 2]], a, [3]),
}


@cpu_only
@pytest.mark.parametrize("way", WAYS_IN)
def test_an_array_that_means_more_than_its_elements_is_refused(way):
    with raises(TypeError, r"is a masked array, .* filled\(value\)"):
        WAYS_IN[way](np.ma.array([1.0, 2, 0], mask=[0, 0, 1]))
    with raises(TypeError, r"is a Metres, .* numpy.asarray\(\)"):
        WAYS_IN[way](np.zeros(3).view(Metres))


def test_the_masked_constant_is_refused():
    with raises(TypeError, "data has an item that is a masked array"):
        thnn.tensor([1.0, np.ma.masked])


def test_other_subclasses_are_plain_arrays(tmp_path):
    mapped = np.memmap(tmp_path / "values", np.float32, "w+", shape=3)
    assert thnn.sum(thnn.add(mapped, 2, out=mapped)) == thnn.tensor([mapped]).sum() == 6
