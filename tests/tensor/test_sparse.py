"""The sparse tensor."""

import pickle

import numpy as np
import pytest
from hypothesis import given

import thnn
from tests.tensor.arrays import (
    NUMBERS,
    assert_same,
    cpu_only,
    drawn,
    each,
    full_shapes,
    generators,
    put,
    raises,
)


@each([dtype for dtype in NUMBERS if dtype != "float16"])
@drawn
@given(full_shapes, generators)
def test_entries_add_up(dtype, shape, rng):
    rows, count = rng.integers(1, len(shape) + 1), rng.integers(8)
    indices = np.array([rng.integers(0, size, count) for size in shape[:rows]])
    values = rng.integers(0, 99, (count, *shape[rows:])).astype(dtype)
    sparse = thnn.SparseTensor(put(indices, rng), put(values, rng), shape)
    dense, a = np.zeros(shape, dtype), rng.integers(0, 99, shape).astype(dtype)
    np.add.at(dense, tuple(indices), values)

    x = put(a, rng)
    assert_same(sparse.to_dense(), dense)
    assert_same(thnn.to_dense(sparse, out=put(a, rng)), dense)
    assert_same(x.add(sparse), a + dense)
    assert_same(sparse + x, a + dense)
    assert_same(thnn.add(x, sparse, out=put(a, rng)), a + dense)
    assert_same(x.add_(sparse, alpha=-2), a - 2 * dense)
    assert_same(thnn.SparseTensor.from_dense(put(dense)).to_dense(), dense)


def test_the_result_may_be_part_of_the_sparse_tensor():
    x = put([1, 2, 0])
    assert x.add_(thnn.SparseTensor(x[None], x, [3])).tolist() == [1, 3, 2]
    assert thnn.to_dense(thnn.SparseTensor([[4, 0, 1]], x, [5]), out=x).tolist() == [3, 2, 0, 0, 1]


@pytest.mark.parametrize("bad", [3, -1])
def test_a_coordinate_out_of_range_writes_nothing(bad):
    x = put(np.ones((9, 3)))
    with raises(IndexError, rf"holds {bad} at position 1, expected a coordinate in \[0, 3\)"):
        x.add_(thnn.SparseTensor([[0, 1], [0, bad]], put([1.0, 1.0]), (9, 3)))
    assert_same(x, np.ones((9, 3)))


def test_mismatches():
    values = put([1.0])
    with raises(ValueError, r"values has shape \[1\], expected \[2\]"):
        thnn.SparseTensor([[0, 1]], values, [2])
    with raises(ValueError, "a row for each"):
        thnn.SparseTensor([[0], [0]], values, [2])
    with raises(ValueError, "negative"):
        thnn.SparseTensor([[0]], values, [-2])
    with raises(TypeError, "integers"):
        thnn.SparseTensor([[0.5]], values, [2])
    sparse = thnn.SparseTensor([[0]], values, [2])
    with raises(ValueError, r"self has shape \[3\], but other has shape \[2\]"):
        put(np.ones(3)).add(sparse)
    with raises(TypeError, "sparse float32"):
        put(np.ones(2, "float32")).add(sparse)
    values.resize_(5)
    with raises(ValueError, r"values has shape \[5\], expected \[1\]"):
        sparse.to_dense()


@cpu_only
def test_repr_and_pickling():
    sparse = pickle.loads(pickle.dumps(thnn.SparseTensor([[0, 1], [2, 0]], [1.5, 2], (2, 3))))
    assert (sparse.nnz, sparse.dtype, sparse.device) == (2, np.float64, "cpu")
    assert repr(sparse).splitlines() == [
        "SparseTensor(",
        "    indices=thnn.LongTensor([[0, 1],",
        "                             [2, 0]]),",
        "    values=thnn.DoubleTensor([1.5, 2. ]),",
        "    shape=(2, 3),",
        ")",
    ]
