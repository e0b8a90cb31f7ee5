"""Index, gather and mask operations, joining, and `tensor[key]`."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import thnn
from tests.tensor.arrays import (
    LAYOUTS,
    NUMBERS,
    ON_CPU,
    REALS,
    assert_same,
    awkward,
    broadcastable,
    drawn,
    each,
    full_shapes,
    generators,
    put,
    raises,
    shapes,
    threads,
)


def places(rng, shape, per_element):
    """An axis, indices with repeats and negatives, and NumPy's key for the same elements."""
    axis = int(rng.integers(len(shape)))
    picked = (*shape[:axis], int(rng.integers(7)), *shape[axis + 1 :])
    index = rng.integers(-shape[axis], shape[axis], picked if per_element else picked[axis])
    key = list(np.indices(picked))
    key[axis] = index if per_element else index[key[axis]]
    return axis, put(index, rng), tuple(key), picked


@each(NUMBERS)
@pytest.mark.parametrize(
    "names", [("index_select", "index_copy_", "index_fill_"), ("gather", "scatter_", "scatter_")]
)
@drawn
@given(full_shapes, generators)
def test_reading_and_overwriting(dtype, names, shape, rng):
    read, copy, fill = names
    a = awkward(rng, shape, dtype)
    axis, index, key, picked = places(rng, shape, read == "gather")
    x, source = put(a, rng), awkward(rng, picked, dtype)
    assert_same(getattr(x, read)(axis, index), a[key])
    a[key] = source
    assert_same(getattr(x, copy)(axis, index, put(source, rng)), a)
    a[key] = 9
    assert_same(getattr(x, fill)(axis, index, 9), a)


@each(NUMBERS)
@pytest.mark.parametrize("name", ["index_add_", "scatter_add_"])
@drawn
@given(full_shapes, generators)
def test_repeated_indices_add_up(dtype, name, shape, rng):
    axis, index, key, picked = places(rng, shape, name == "scatter_add_")
    a, source = (rng.integers(0, 100, size).astype(dtype) for size in (shape, picked))
    x = getattr(put(a, rng), name)(axis, index, put(source, rng))
    np.add.at(a, key, source)
    assert_same(x, a)


def test_wide_rows(rng):
    a, index = rng.integers(0, 9, (2, 30, 600)), rng.integers(0, 30, 100 if ON_CPU else 5)
    with threads(3):
        rows = put(a).index_select(1, put(index))
        assert_same(rows, a[:, index])
        repeats = np.bincount(index, minlength=30)[:, None]
        assert_same(put(a).index_add_(1, put(index), rows), a * (1 + repeats))


@pytest.mark.parametrize("bad", [3, -4, 2**63 - 1, -(2**63)])
def test_an_index_out_of_range_writes_nothing(bad):
    x, index, source = put([1.0, 2.0, 3.0]), put([0, bad]), put([7.0, 8.0])
    calls = [x.index_copy_, x.index_add_, x.scatter_, x.scatter_add_]
    calls += [lambda *args: x.index_fill_(*args[:2], 0), lambda *args: x.gather(*args[:2])]
    for call in calls:
        with raises(IndexError, r"index holds .* at position 1, expected an index in \[-3, 3\)"):
            call(0, index, source)
    assert x.tolist() == [1, 2, 3]


def test_bad_shapes_of_indices():
    x, index = put(np.ones((2, 3))), put([[0, 0]])
    with raises(ValueError, r"index has shape \[1, 2\], expected 0 or 1 dimensions"):
        x.index_select(0, index)
    with raises(ValueError, r"index has shape \[1, 2\], expected \[1, 3\]"):
        x.gather(0, index)
    with raises(ValueError, r"source has shape \[2, 3\], expected \[2, 2\]"):
        x.index_add_(1, index[0], x)
    with raises(IndexError, "index holds 0"):
        x[:0].index_select(0, index[0])


@each(NUMBERS)
@drawn
@given(broadcastable(2), generators)
def test_masked_select_and_nonzero(dtype, shapes, rng):
    a, mask = awkward(rng, shapes[0], dtype), rng.integers(0, 3, shapes[1], np.uint8)
    wide, wide_mask = np.broadcast_arrays(a, mask)
    assert_same(put(a, rng).masked_select(put(mask, rng)), wide[wide_mask != 0])
    assert_same(put(a, rng).nonzero(), np.argwhere(a))


@each(NUMBERS)
@drawn
@given(shapes, generators)
def test_cat_and_stack(dtype, shape, rng):
    axis = int(rng.integers(len(shape) + 1))
    same = [awkward(rng, shape, dtype) for _ in range(3)]
    assert_same(thnn.stack([put(a, rng) for a in same], axis), np.stack(same, axis))
    pieces = [awkward(rng, (*shape[:axis], n, *shape[axis:]), dtype) for n in (2, 0, 1)]
    assert_same(thnn.cat([put(a, rng) for a in pieces], axis), np.concatenate(pieces, axis))


def test_a_batch_of_many_samples():
    a = np.arange(600).reshape(300, 2)
    assert_same(thnn.stack(list(put(a))), a)


def test_bad_pieces():
    x = put(np.ones((2, 3)))
    with raises(
        ValueError, r"tensors\[1\] has shape \[3, 2\], but tensors\[0\] has shape \[2, 3\]"
    ):
        thnn.cat([x, x.t()])
    with raises(ValueError, r"tensors\[2\] has shape \[1, 3\]"):
        thnn.stack([x, x, x[:1]])
    with raises(ValueError, r"tensors\[1\] has shape \[3\]"):
        thnn.cat([x, x[0]], 1)
    with raises(TypeError, "FloatTensor"):
        thnn.cat([x, x.float()])
    with raises(ValueError, "no axis"):
        thnn.cat([x[0, 0]])
    with raises((ValueError, TypeError), "tensors"):
        thnn.cat([])


def check_key(a, key, tensor_key, rng):
    x = put(a, rng)
    assert_same(x[tensor_key], a[key])
    for value in (
        -1,
        rng.integers(-99, 0, np.shape(a[key])),
        rng.integers(9, size=a[key].shape[1:]),
    ):
        x[tensor_key] = value if np.isscalar(value) else put(value, rng)
        a[key] = value
        assert_same(x, a)


@settings(max_examples=100 if ON_CPU else 20)
@given(shapes, generators, st.data())
def test_keys_of_integers_and_slices(shape, rng, data):
    key = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    check_key(np.asarray(rng.integers(0, 99, shape)), key, key, rng)


@settings(max_examples=200 if ON_CPU else 30)
@given(full_shapes, generators)
def test_keys_with_arrays(shape, rng):
    key, axis, has_mask = [], 0, False
    while axis < len(shape):
        size = shape[axis]
        choices = [slice(None, None, -2), None, int(rng.integers(-size, size))]
        choices += [rng.integers(-size, size, picked) for picked in [(1,), (2, 1), ()]]
        if not has_mask:
            choices.append(rng.random(shape[axis : axis + rng.integers(1, 3)]) < 0.6)
        key.append(choices[rng.integers(len(choices))])
        is_mask = getattr(key[-1], "dtype", None) == np.bool_
        has_mask |= is_mask
        axis += key[-1].ndim if is_mask else key[-1] is not None
    tensor_key = [put(k) if isinstance(k, np.ndarray) and rng.integers(2) else k for k in key]
    check_key(rng.integers(0, 99, shape), tuple(key), tuple(tensor_key), rng)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_long_masks(layout, rng):
    """Rows that end inside a word of flags, over several chunks, with full and empty stretches."""
    shape = (131, 203) if ON_CPU else (5, 67)
    a = rng.integers(1, 99, shape)
    mask = rng.choice(np.uint8([0, 0, 0, 1, 127, 128, 255]), shape)
    mask[:2], mask[3:50] = 1, 0
    with threads(3):
        for flags in (put(mask), put(mask, layout=layout)):
            assert_same(put(a, layout=layout).masked_select(flags), a[mask != 0])
            assert_same(put(a, layout=layout).masked_fill_(flags, 0), a * (mask == 0))
            assert_same(flags.nonzero(), np.argwhere(mask))


def test_an_index_a_source_or_a_mask_may_overlap_the_tensor():
    x = put([1, 2, 0, 3])
    assert x.index_copy_(0, x, put([5, 6, 7, 8])).tolist() == [7, 5, 6, 8]
    assert x.index_add_(0, put([1, 2, 3]), x[:3]).tolist() == [7, 12, 11, 14]
    flags = put(np.uint8([1, 0, 1, 0, 0]))
    flags[1:].masked_fill_(flags[:-1], 9)
    assert flags.tolist() == [1, 9, 1, 9, 0]
    assert flags.masked_fill_(flags, 2).tolist() == [2, 2, 2, 2, 0]


def test_a_view_whose_elements_overlap_is_not_written():
    x = put([1.0, 2.0])
    for key in ([0], ([0], [1]), np.ones((3, 2), bool)):
        with raises(ValueError, "share memory"):
            x.expand(3, 2)[key] = 0
    assert x.tolist() == [1, 2]


@each(REALS)
def test_many_terms_for_one_place_all_count(dtype):
    """Summed in half precision, they would stop at 2048."""
    index, ones = put(np.zeros(2100, np.int64)), put(np.ones(2100, dtype))
    for name in ("index_add_", "scatter_add_"):
        assert getattr(put(np.zeros(2, dtype)), name)(0, index, ones).tolist() == [2100, 0]


@pytest.mark.parametrize("convert", [np.asarray, put, lambda index: (index, ...)])
def test_bytes_that_are_no_mask_warn(convert):
    x, key = put(np.eye(3)), convert(np.uint8([2, 0, 1]))
    with pytest.warns(UserWarning, match="uint8 index is a mask") as caught:
        assert_same(x[key], np.eye(3)[[0, 2]])
        x[key] = 5
        x[0][key] = 6
    assert [warning.filename for warning in caught] == [__file__] * 3
    with warnings.catch_warnings(action="error"):
        assert x[convert(np.uint8([1, 0, 0]))].tolist() == [[6, 5, 6]]


def test_everyday_keys():
    x = put(np.arange(6.0).reshape(2, 3))
    assert x[[1, 0], [0, -1]].tolist() == [3, 2]
    assert x[[True, False]].tolist() == [[0, 1, 2]]
    assert x[[]].shape == (0, 3)
    assert x[np.int32(1), put(2)].item() == x[:: 10**30, 2:].item() + 3 == 5
    assert x[x > 3].tolist() == [4, 5]
    x[x > 3] = 0
    x[0] += 1
    x[1, :2] = [7, True]
    x[...][0, 0] = np.float32(0.5)
    assert x.tolist() == [[0.5, 2, 3], [7, 1, 0]]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (2, "index 2 is outside an axis of size 2"),
        ((0, -(10**30)), "outside an axis of size 3"),
        ((0, 0, 0), "names 3 axes"),
        ((..., ...), "only one"),
        (0.5, "not float"),
        (True, "not bool"),
        ("a", "not str"),
        ([0.5], "not float64"),
        ([2], "index holds 2"),
        (np.array([2**64 - 1], np.uint64), "index holds"),
        (([0], [3]), "index holds 3"),
        (([0, 1], [0, 1, 2]), "do not broadcast"),
        ([True], r"mask has shape \[1\], expected \[2\]"),
    ],
)
def test_bad_keys(key, message):
    x = put(np.ones((2, 3)))
    with raises(IndexError, message):
        x[key]
    if ON_CPU:
        with raises(IndexError, message):
            x[key] = 0
        assert_same(x, np.ones((2, 3)))
