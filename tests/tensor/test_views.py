"""Shapes, views, copies and casts."""

import gc

import numpy as np
import pytest
from hypothesis import given, settings

import thnn
from tests.tensor.arrays import (
    CASTS,
    INTEGERS,
    NUMBERS,
    assert_same,
    awkward,
    cpu_only,
    drawn,
    each,
    full_shapes,
    generators,
    get,
    ordinary,
    put,
    raises,
    shapes,
)


def views(rng, a):
    """Pairs of a call on a tensor and the same view of an array."""
    axis, other = (int(value) for value in rng.integers(-a.ndim, a.ndim, 2))
    size = a.shape[axis]
    order = rng.permutation(a.ndim).tolist()
    index, window = int(rng.integers(-size, size)), int(rng.integers(1, size + 1))

    def along(array, key):
        return array[(slice(None),) * (axis % a.ndim) + (key, ...)]

    sliding = np.lib.stride_tricks.sliding_window_view
    return [
        (lambda x: x.permute(*order), lambda a: a.transpose(order)),
        (lambda x: thnn.transpose(x, axis, other), lambda a: a.swapaxes(axis, other)),
        (lambda x: x.squeeze(), np.squeeze),
        (lambda x: x.unsqueeze(axis), lambda a: np.expand_dims(a, axis)),
        (lambda x: x.unsqueeze(axis).squeeze(axis), lambda a: a),
        (lambda x: x.select(axis, index), lambda a: along(a, index)),
        (lambda x: x.narrow(axis, -window, window), lambda a: along(a, slice(-window, None))),
        (lambda x: x.flip(axis), lambda a: np.flip(a, axis)),
        (lambda x: x.expand(2, *[-1] * a.ndim), lambda a: np.broadcast_to(a, (2, *a.shape))),
        (
            lambda x: x.unfold(axis, window, 2),
            lambda a: along(sliding(a, window, axis), slice(None, None, 2)),
        ),
    ]


@each(["uint8", "float16", "float64"])
@drawn
@given(full_shapes, generators)
def test_views_follow_their_source(dtype, shape, rng):
    before, after = ordinary(rng, shape, dtype), ordinary(rng, shape, dtype)
    for make, reference in views(rng, before):
        x = put(before, rng)
        view = make(x)
        assert_same(view, reference(before))
        x.copy_(put(after))
        del x
        assert_same(view, reference(after))


@cpu_only
@settings(max_examples=200)
@given(shapes, generators)
def test_view_succeeds_exactly_where_numpy_needs_no_copy(shape, rng):
    x = put(ordinary(rng, shape, "int32"), rng)
    a = x.numpy()
    target, left = [], a.size
    while left > 1:
        target.append(int(rng.choice([n for n in range(1, left + 1) if left % n == 0])))
        left //= target[-1]
    target = target[:15] if a.size else [0, 3]
    assert_same(x.reshape(target), a.reshape(target))
    if a.size == 0 or np.shares_memory(a.reshape(target), a):
        assert_same(x.view(target), a.reshape(target))
        assert not x.reshape(target).resizable
    else:
        with raises(ValueError, "allow no view"):
            x.view(target)


def test_shapes():
    x = put(np.arange(24).reshape(2, 3, 4))
    assert (x.dim(), x.numel(), x.size(-1), x.stride(0)) == (3, 24, 4, 12)
    assert x.view(-1, 6).shape == x.view((4, -1)).shape == thnn.reshape(x, 4, 6).shape == (4, 6)
    assert (x.flatten().shape, x.flatten(1).shape, put(1).flatten().shape) == ((24,), (2, 12), (1,))
    assert x.is_contiguous() and not x.T.is_contiguous() and x.T.contiguous().is_contiguous()
    assert_same(x.T.contiguous(), get(x).T)
    assert x.narrow(1, 3, 0).shape == (2, 0, 4)


@pytest.mark.parametrize("offset", [-(2**63), -3, -1, 0, 2, 4, 2**63 - 1])
def test_diagonal(offset):
    a = np.arange(12).reshape(3, 4)
    assert_same(put(a).diagonal(offset), a.diagonal(max(-9, min(offset, 9))))


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda x: x.view(4), ValueError, r"do not make shape \[4\]"),
        (lambda x: x.view(-1, 4), ValueError, "do not make shape"),
        (lambda x: x.view(-1, -1), ValueError, "at most one -1"),
        (lambda x: x.view(-2, -3), ValueError, "no other negative size"),
        (lambda x: x[:0].view(0, -1), ValueError, "undecided"),
        (lambda x: x.view(2**62, 2**62), OverflowError, "64 bits"),
        (lambda x: x.view([1] * 15 + [2, 3]), ValueError, "17"),
        (lambda x: x.view([1] * 14 + [2, 3]).unsqueeze(0), ValueError, "17"),
        (lambda x: x.expand(4, 3), ValueError, r"does not broadcast to \[4, 3\]"),
        (lambda x: x.expand(3), ValueError, "does not broadcast"),
        (lambda x: x.expand(-1, 2, 3), ValueError, "negative"),
        (lambda x: x.permute(0, 0), ValueError, "each of the 2 axes once"),
        (lambda x: x.permute(0, 1, 1), ValueError, "each of the 2 axes once"),
        (lambda x: x.transpose(0, 2), IndexError, "dim is 2"),
        (lambda x: x[0].t(), ValueError, "expected 2 dimensions"),
        (lambda x: x.squeeze(0), ValueError, "expected size 1"),
        (lambda x: x.select(1, -4), IndexError, "index is -4"),
        (lambda x: x[0, 0].size(0), IndexError, "no axes"),
        (lambda x: x.narrow(1, 2, 2), IndexError, "reach outside"),
        (lambda x: x.narrow(1, 0, 3, 2**63 - 1), IndexError, "reach outside"),
        (lambda x: x.narrow(1, 0, 2, -1), IndexError, "reach outside"),
        (lambda x: x.narrow(1, 0, -1), ValueError, "length is -1"),
        (lambda x: x.narrow(1, 0, 1, 0), ValueError, "step is 0"),
        (lambda x: x.unfold(1, 4, 1), ValueError, "size is 4"),
        (lambda x: x.unfold(1, 2, 0), ValueError, "step is 0"),
        (lambda x: x.item(), ValueError, "expected 1 element"),
        (lambda x: x.copy_(x.t()), ValueError, r"source has shape \[3, 2\]"),
        (lambda x: x[0].resize_(4), ValueError, "cannot be resized"),
        (lambda x: x.resize_(-1), ValueError, "negative"),
    ],
)
def test_bad_geometry(call, kind, message):
    x = put(np.ones((2, 3)))
    with raises(kind, message):
        call(x)
    assert_same(x, np.ones((2, 3)))


@each(NUMBERS)
def test_casts_and_copies_between_all_types(dtype, rng):
    for target, method in CASTS.items():
        # NumPy leaves the cast of a real that no integer holds undefined.
        undefined = target in INTEGERS and dtype not in INTEGERS
        a = abs(ordinary(rng, (3, 5), dtype)) if undefined else awkward(rng, (3, 5), dtype)
        assert_same(getattr(put(a, rng), method)(), a.astype(target))
        wide = put(np.zeros((2, 3, 5), target), rng)
        assert_same(wide.copy_(put(a, rng)), np.broadcast_to(a.astype(target), (2, 3, 5)))


def test_reals_beyond_int64_saturate():
    assert put([np.nan, np.inf, -1e300, -2.7]).long().tolist() == [0, 2**63 - 1, -(2**63), -2]


@each(NUMBERS)
def test_storage(dtype):
    x = put(np.array([1, 2], dtype))
    clone = x.clone()
    assert x.fill_(5) is x and (x.tolist(), clone.tolist()) == ([5, 5], [1, 2])
    assert x.resize_(2).tolist() == [5, 5]
    assert_same(x.resize_(2, 2), np.zeros((2, 2), dtype))
    assert clone.zero_().tolist() == [0, 0]
    item = put(np.array([7], dtype)).item()
    assert item == 7 and type(item) is (int if dtype in INTEGERS else float)


@cpu_only
def test_a_view_keeps_a_numpy_array_alive():
    view = thnn.transpose(np.arange(6.0).reshape(2, 3), 0, 1)
    gc.collect()
    assert view.tolist() == [[0, 3], [1, 4], [2, 5]]
