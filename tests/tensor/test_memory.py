"""Strides, aliasing, results that are passed in, and the errors that protect them."""

import itertools

import numpy as np
import pytest

import thnn
from tests.tensor.arrays import (
    LAYOUTS,
    ON_CPU,
    assert_same,
    cpu_only,
    each,
    get,
    ordinary,
    put,
    raises,
    threads,
)


@cpu_only
@each(["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize(
    "shape", [(70_001,), (9, 5003), (12_001, 3), (37, 41, 49), (7, 2, 1500, 2)]
)
def test_large_operands_in_every_layout(dtype, shape, rng):
    """These cross the edges of blocks and of the threads' shares, in long rows and in short."""
    a, b = ordinary(rng, shape, dtype), ordinary(rng, shape, dtype)
    with threads(3):
        for first, second in itertools.product(LAYOUTS, repeat=2):
            assert_same(put(a, layout=first).mul_(put(b, layout=second)), a * b)
        for layout in LAYOUTS:
            x = put(a, layout=layout)
            assert_same(x.sub(put(b[:1])), a - b[:1])
            assert_same(x.lt(put(b[..., :1])), a < b[..., :1])
            assert_same(x.add_(3), a + 3)
            assert_same(x.fill_(9), np.full_like(a, 9))


def test_a_strided_result_leaves_its_neighbours_alone():
    whole = put(np.arange(12.0).reshape(3, 4))
    whole[::2, 1::2].neg_()
    assert whole.tolist() == [[0, -1, 2, -3], [4, 5, 6, 7], [8, -9, 10, -11]]


@pytest.mark.parametrize(
    ("target", "source"),
    [
        (np.s_[1:], np.s_[:-1]),
        (np.s_[:-1], np.s_[1:]),
        (np.s_[:], np.s_[::-1]),
        (np.s_[::2], np.s_[1::2]),
        (np.s_[::2], np.s_[::2]),
        (np.s_[:], np.s_[:1]),
        (np.s_[:, 2:], np.s_[:, 3:4]),
    ],
)
def test_a_result_that_overlaps_an_input_sees_the_old_values(target, source, rng):
    a = ordinary(rng, (100 if ON_CPU else 10, 60), "int32")
    x = put(a)
    x[target].add_(x[source])
    a[target] += a[source].copy()
    assert_same(x, a)
    x[target].copy_(x[source])
    a[target] = a[source].copy()
    assert_same(x, a)


def test_operations_that_move_elements_may_write_over_their_input(rng):
    a = rng.permutation(16).reshape(4, 4).astype("float64")
    order = np.array([2, 0, 3, 1])
    calls = [
        (lambda x: x.add_(x.t()), a + a.T),
        (lambda x: thnn.mm(x, x, out=x), a @ a),
        (lambda x: x.addmm_(x, x.t()), a + a @ a.T),
        (lambda x: thnn.cumsum(x.t(), 0, out=x), a.T.cumsum(0)),
        (lambda x: thnn.index_select(x, 0, put(order), out=x), a[order]),
        (lambda x: x.index_copy_(0, put(order), x), a[order.argsort()]),
        (lambda x: thnn.sort(x, out=(x, put(order).new())), np.sort(a)),
        (lambda x: thnn.cat([x[2:], x[:2]], out=x), np.roll(a, 2, 0)),
        (lambda x: thnn.cat([x, x], 1, out=x), np.hstack([a, a])),
    ]
    for call, expected in calls:
        x = put(a)
        call(x)
        assert_same(x, expected)


def test_out_is_resized_and_a_view_of_it_keeps_the_old_values():
    out = put([1.0, 2.0])
    view = out.view(2)
    thnn.neg(put(np.ones((2, 3))), out=out)
    assert_same(out, -np.ones((2, 3)))
    assert view.tolist() == [1, 2]


def test_refused_calls_leave_the_result_alone():
    x = put(np.arange(3.0))
    with raises(ValueError, r"self has shape \[3\] and other has shape \[2\], which do not"):
        x.add_(put(np.ones(2)))
    with raises(ValueError, r"tensor1 has shape \[3\] and tensor2 has shape \[2\]"):
        put([1.0]).addcmul(x, put(np.ones(2)))
    with raises(ValueError, r"has shape \[3\], expected \[2, 3\]"):
        x.add_(put(np.ones((2, 3))))
    with raises(ValueError, "cannot be resized"):
        thnn.neg(x, out=x[:2])
    with raises(ValueError, "share memory"):
        x.expand(2, 3).add_(1)
    with raises(ValueError, "share memory"):
        x.unfold(0, 2, 1).zero_()
    with raises(TypeError, "FloatTensor"):
        x.add_(put(np.ones(3, "float32")))
    with raises(TypeError, "FloatTensor"):
        thnn.neg(x, out=put(np.ones(3, "float32")))
    assert x.tolist() == [0, 1, 2]


def test_numbers_are_never_truncated():
    with raises(TypeError, "float"):
        put([1]).add(0.5)
    with raises(OverflowError, "other"):
        put(np.ones(1, "uint8")).add(256)
    assert put([2**62]).add(1).item() == 2**62 + 1


def test_a_0_dim_tensor_is_a_number_of_any_type():
    x = put(np.array([1, 2], "float32"))
    assert_same(x.mul(put(np.float64(1.5))), np.array([1.5, 3], "float32"))
    assert_same(x.add(put(np.int64(2))), np.array([3, 4], "float32"))
    with raises(TypeError, "DoubleTensor"):
        x.mul(put([1.5]))


def test_sizes_that_overflow_raise():
    one = put([1.0])
    with raises(OverflowError, "64 bits"):
        one.expand(2**40, 1).add(one.expand(1, 2**40))
    with raises(OverflowError, "64 bits"):
        one.expand(2**40, 2**40)


def test_empty_tensors_with_huge_axes_take_no_time():
    x = put(np.zeros((1, 0))).expand(2**40, 0)
    nothing = put(np.zeros(0, "int64"))
    results = [x.exp(), x.cumsum(1), x.sort(1)[0], x.sort(0)[0], x.index_select(1, nothing)]
    results += [x.clone().index_fill_(1, nothing, 1), thnn.cat([x, x], 1), x.mm(x[:0])]
    assert {result.shape for result in results} == {(2**40, 0)}
    assert (x.sum(), x.sum(0).shape, x.nonzero().shape) == (0, (0,), (0, 2))


@cpu_only
def test_numpy_arrays_are_read_and_written_in_place():
    a = np.arange(6.0).reshape(2, 3)
    out = np.zeros((3, 2)).T
    assert thnn.mul(a, a[::-1], out=out) is out
    np.testing.assert_array_equal(out, a * a[::-1])
    assert isinstance(thnn.exp(a), np.ndarray)
    a.flags.writeable = False
    with raises(ValueError, "read-only"):
        thnn.from_dlpack(a).t().fill_(0)


@cpu_only
def test_unaligned_arrays():
    a = np.zeros(8 * 40 + 1, np.uint8)[1:].view(np.float64)
    a[:] = np.arange(40)
    thnn.add(a[::2], a[1::2], out=a[::2])
    np.testing.assert_array_equal(a[::2], 4 * np.arange(20) + 1)
    matrix = a.reshape(5, 8)
    np.testing.assert_array_equal(thnn.mm(matrix, matrix.T), matrix @ matrix.T)


@cpu_only
def test_results_do_not_depend_on_the_thread_count(rng):
    x = put(ordinary(rng, (300, 700), "float32"))
    results = []
    for count in (1, 3):
        with threads(count):
            noise = thnn.randn(50_000, generator=thnn.Generator(1))
            results.append(
                [x.sum(), x.std(), *(get(t).tobytes() for t in (x.sum(0), x.exp(), noise))]
            )
    assert results[0] == results[1]
