"""Masks are bytes to thnn and booleans to everything else, for as long as that is true."""

import copy
import operator
import pickle

import numpy as np
import pytest

import thnn
from tests.tensor.arrays import DEVICE, assert_same, cpu_only, get, put, raises

VALUES = np.array([[10, 20, 30], [40, 5, 60]])
LARGE, EVEN = VALUES > 25, VALUES % 20 == 0


@pytest.fixture
def large():
    return put(VALUES) > 25


@pytest.fixture
def even():
    return put(VALUES) % 20 == 0


class Foreign:
    """An array of a library that has no from_dlpack."""

    def __init__(self, array):
        self.__array = array

    def __dlpack__(self, **keywords):
        return self.__array.__dlpack__(**keywords)


@cpu_only
@pytest.mark.parametrize("kind", [np.asarray, thnn.tensor, Foreign])
@pytest.mark.parametrize("values", [VALUES, VALUES[:0], VALUES.astype(np.uint8)])
def test_predicates_index_numpy_as_masks(kind, values):
    for name in ("lt", "le", "gt", "ge", "eq", "ne"):
        expected = getattr(operator, name)(values, 30)
        for other in (30, kind(np.full_like(values, 30))):
            mask = getattr(thnn, name)(kind(values), other)
            assert values[mask].tolist() == values[expected].tolist()
            np.testing.assert_array_equal(np.from_dlpack(mask), expected, strict=True)
            np.testing.assert_array_equal(np.asarray(~mask), ~expected, strict=True)
    for name in ("any", "all"):
        result = np.asarray(getattr(thnn, name)(kind(values), 1))
        np.testing.assert_array_equal(result, getattr(values, name)(1), strict=True)


def test_a_mask_is_still_a_byte_tensor(large, even):
    assert large.type().endswith(".ByteTensor") and large.dtype == np.uint8 and large.is_mask
    assert large.sum() == 3 and large.sum(1).tolist() == [1, 2]
    counts = LARGE.astype(np.uint8)
    assert_same(large + even, counts + EVEN)
    assert_same(large - even, counts - EVEN)
    assert_same(large * 200, counts * 200)
    assert_same(large * 1, counts)
    assert_same(large * put(counts + 1), counts * 2)
    assert_same(large | 2, counts | 2)
    assert_same(large ^ put(counts), counts * 0)
    assert_same(thnn.where(even, large, put(counts + 1)), np.where(EVEN, counts, counts + 1))
    for plain in (large.byte(), type(large)(large).cpu(), thnn.tensor(large, "uint8")):
        assert not plain.is_mask and plain.cpu().numpy().dtype == np.uint8


def test_torch7s_ways_to_invert_and_to_fill_keep_a_mask(large):
    assert_same(1 - large, ~LARGE)
    assert_same(2 - large, 2 - LARGE.astype(np.uint8))
    large[0] = [1, 0, 1]
    assert_same(large[0], [True, False, True])
    large[0] = [2, 0, 1]
    assert_same(large[0], np.uint8([2, 0, 1]))


def test_an_element_of_a_mask_is_no_position(large):
    with pytest.raises(TypeError, match="stand for an index"):
        operator.index(large[0, 2])


KEEPERS = {
    "logic": lambda m, n, lib: ~(m & n) | (m ^ n),
    "product": lambda m, n, lib: m * n,
    "extremes": lambda m, n, lib: lib.maximum(m, lib.minimum(m, n)),
    "where": lambda m, n, lib: lib.where(m, n, m),
    "like": lambda m, n, lib: lib.zeros_like(m) | lib.ones_like(n),
    "views": lambda m, n, lib: m.T[::-1, None][1:],
    "empty view": lambda m, n, lib: m[:0].T,
    "rows": lambda m, n, lib: m[[1, 0, 1]],
    "points": lambda m, n, lib: m[[1, 0], [0, 1]],
    "masked": lambda m, n, lib: m[n],
    "joined": lambda m, n, lib: lib.stack([m, n]),
    "reshape": lambda m, n, lib: m.T.reshape(2, 3).T.flatten(),
    "copies": lambda m, n, lib: copy.deepcopy(copy.copy(m.T)),
    "pickle": lambda m, n, lib: pickle.loads(pickle.dumps(m)),
    "empty pickle": lambda m, n, lib: pickle.loads(pickle.dumps(m[:0])),
}


@pytest.mark.parametrize("name", KEEPERS)
def test_masks_stay_masks(name, large, even):
    assert_same(KEEPERS[name](large, even, thnn), KEEPERS[name](LARGE, EVEN, np))


def test_copies_and_orderings_of_masks(large):
    for twin in (large.clone(), large.T.contiguous().T, large.new(large), thnn.tensor(large)):
        assert_same(twin, LARGE)
    assert_same(put(LARGE), LARGE)
    assert_same(large.max(0)[0], LARGE.max(0))
    assert_same(large.sort()[0], np.sort(LARGE))
    assert_same(thnn.cat([large, large]), np.concatenate([LARGE, LARGE]))
    assert not thnn.cat([large, large.byte()]).is_mask
    assert_same(large.gather(0, put([[1, 0, 0]])), [[True, False, True]])
    assert_same(large.masked_fill(large, 0), np.zeros((2, 3), bool))
    assert thnn.tensor([True, False]).is_mask
    assert large.tolist()[0][2] is True


def test_masks_and_bits_written_to_a_mask_keep_it_one(large, even):
    large &= even
    large[0] = even[1]
    large[1, :2] = [False, True]
    large[0, 1] = True
    large[[0], [0]] = large[0, 2:]
    large[[1]] = large[1]
    large[~large] = False
    large ^= 1
    assert_same(large, ~np.array([[True, True, True], [False, True, True]]))
    assert_same(large.zero_(), np.zeros((2, 3), bool))
    assert_same(large.resize_(0).resize_(7), np.zeros(7, bool))


@pytest.mark.parametrize(
    "write",
    [
        lambda m: m.add_(m),
        lambda m: m.mul_(2),
        lambda m: m.fill_(2),
        lambda m: m.bitwise_or_(2),
        lambda m: m[1].add_(1),
        lambda m: m.copy_(put([2.0])),
        lambda m: m.__setitem__(1, 2),
        lambda m: m.__setitem__([1], [2, 2, 2]),
        lambda m: m.masked_fill_(m, 2),
        lambda m: thnn.add(m, m, out=m),
        lambda m: thnn.full((2, 3), 2, out=m),
        lambda m: thnn.from_dlpack(m).add_(1),
    ],
)
def test_other_writes_make_bytes_of_a_mask_and_of_its_views(write, large):
    view = large[1]
    write(large)
    assert get(large).dtype == get(view).dtype == np.uint8
    assert get(view).max() >= 2


def test_the_type_of_a_count_does_not_depend_on_its_values(large):
    large += ~large
    assert_same(large, np.ones((2, 3), np.uint8))


def test_a_refused_write_leaves_a_mask(large):
    with raises(ValueError, "broadcast"):
        large.add_(put(np.ones(5, np.uint8)))
    assert_same(large, LARGE)


def test_out_becomes_a_mask_unless_it_is_part_of_other_bytes():
    out = thnn.zeros(0, dtype="uint8", device=DEVICE)
    assert_same(thnn.gt(put(VALUES[0, :0]), 25, out=out), np.zeros(0, bool))
    assert_same(thnn.gt(put(VALUES), 25, out=out), LARGE)
    counts = put(np.full((2, 3), 7, np.uint8))
    thnn.gt(put(VALUES[0]), 25, out=counts[0])
    assert_same(counts, np.uint8([[0, 0, 1], [7, 7, 7]]))


@cpu_only
@pytest.mark.parametrize("size", [3, 100])
def test_bytes_written_through_an_export_are_seen(size):
    mask = thnn.ones(size) > 0
    np.asarray(mask, np.uint8)[size // 2] = 2
    for view in (mask, mask.flip(0), mask.clone(), mask.expand(10**12, size)):
        assert not view.is_mask and view.numpy().dtype == np.uint8
    assert np.from_dlpack(mask).dtype == np.uint8
    with raises(ValueError, "out holds booleans"):
        thnn.bitwise_or(mask, mask, out=np.zeros(size, bool))


@cpu_only
def test_numpy_booleans_stay_booleans():
    for mask in (LARGE, LARGE[:0]):
        for result, expected in [
            (thnn.t(mask), mask.T),
            (thnn.flatten(mask.T), mask.T.flatten()),
            (thnn.clone(mask), mask),
            (thnn.bitwise_xor(mask, mask), mask ^ mask),
            (thnn.from_dlpack(mask).numpy(), mask),
            (thnn.from_dlpack(Foreign(mask)).numpy(), mask),
        ]:
            np.testing.assert_array_equal(result, expected, strict=True)
    np.testing.assert_array_equal(thnn.add(LARGE, LARGE), np.uint8(LARGE) * 2, strict=True)


@cpu_only
@pytest.mark.parametrize("kind", [np.asarray, Foreign])
def test_a_boolean_array_takes_masks_and_nothing_else(kind):
    array = np.full((3, 2), 9, np.uint8).view(bool).T
    out = kind(array)
    assert thnn.gt(VALUES, 25, out=out) is out
    thnn.bitwise_or(out, EVEN, out=out)
    assert array.view(np.uint8).tolist() == (LARGE | EVEN).tolist()
    with raises(ValueError, "out holds booleans, .* pass a uint8 array"):
        thnn.add(LARGE, EVEN, out=out)
    array.flags.writeable = False
    with raises(ValueError, "out is read-only"):
        thnn.gt(VALUES, 25, out=out)
    assert thnn.gt(VALUES, 25, out=np.zeros((2, 3), np.uint8)).dtype == np.uint8


@cpu_only
def test_a_view_of_a_boolean_array_takes_masks_and_nothing_else():
    mask = thnn.gt(VALUES, 25)
    view = thnn.from_dlpack(mask)
    view[0, 0] = 1
    view[1] &= EVEN[1]
    thnn.t(mask)[2, 0] = False
    np.from_dlpack(view)[1, 1] = True
    assert mask.tolist() == [[True, False, False], [True, True, True]]
    with raises(ValueError, "self holds booleans"):
        view[0].add_(1)
    mask.flags.writeable = False
    assert not thnn.t(mask).flags.writeable


@cpu_only
def test_any_byte_but_0_in_a_boolean_array_counts_as_1():
    pixels = np.uint8([255, 0, 255]).view(bool)
    assert thnn.sum(pixels) == 2
    with raises(ValueError, "read-only"):
        thnn.from_dlpack(pixels).zero_()
    assert thnn.FloatTensor(pixels).tolist() == [1, 0, 1]
    assert thnn.bitwise_xor(pixels, np.ones(3, bool)).tolist() == [False, True, False]


class Selection(thnn.ByteTensor):
    pass


@cpu_only
def test_a_mask_of_a_subclass_pickles():
    twin = pickle.loads(pickle.dumps(thnn.gt(VALUES, 25, out=Selection())))
    assert type(twin) is Selection
    assert_same(twin, LARGE)
