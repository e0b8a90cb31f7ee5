"""Each primitive against NumPy, on whichever executors the module `primitives` was built for."""

import itertools

import numpy as np
import primitives
import pytest

import thnn

DTYPES = {
    "Float": np.float32,
    "Double": np.float64,
    "CudaHalf": np.float16,
    "Cuda": np.float32,
    "CudaDouble": np.float64,
}
rng = np.random.default_rng(0)


class Column:
    def __init__(self, name):
        self.name, self.dtype = name, DTYPES[name]

    def __getattr__(self, kernel):
        return getattr(primitives, self.name + kernel)

    def put(self, values=(), dtype=None):
        tensor = thnn.tensor(np.asarray(values, dtype or self.dtype))
        return tensor.cuda() if self.name.startswith("Cuda") else tensor


def get(tensor):
    return np.asarray(tensor.cpu())


def small_integers(*shape):
    """Exact in every type, and so are their short sums."""
    return rng.integers(-4, 5, shape)


@pytest.fixture(params=[name for name in DTYPES if hasattr(primitives, name + "grid")])
def column(request):
    if request.param.startswith("Cuda") and not thnn.cuda.is_available():
        pytest.skip("no CUDA device")
    thnn.set_num_threads(3)
    return Column(request.param)


@pytest.mark.parametrize("shape", [(1, 1, 1), (7, 9, 11), (3, 0, 2), (0, 2, 2), (13, 1, 1)])
def test_a_grid_visits_every_point(column, shape):
    output = column.put()
    column.grid(output, *shape)
    i, j, k = np.indices(shape)
    np.testing.assert_array_equal(get(output), 100 * i + 10 * j + k)


@pytest.mark.parametrize("shape", [(1, 1), (1, 1027), (5, 16), (9, 7), (3, 40001), (0, 3), (3, 0)])
@pytest.mark.parametrize("misalignment", [0, 1])
def test_rows_are_mapped_at_any_width_and_alignment(column, shape, misalignment):
    a, b, output = small_integers(*shape), small_integers(*shape), column.put()
    shifted = column.put(np.append([0] * misalignment, a))[misalignment:].view(*shape)
    column.mapRows(shifted, column.put(b), output)
    np.testing.assert_array_equal(get(output), a * b + np.arange(shape[0])[:, None])


@pytest.mark.parametrize("shape", [(1, 0), (0, 4), (300, 1), (70, 13), (3, 1024), (2, 140001)])
def test_rows_are_summed_at_any_width(column, shape):
    values, vectorised, general = small_integers(*shape), column.put(), column.put()
    column.sumRows(column.put(values), vectorised, general)
    np.testing.assert_array_equal(get(vectorised), values.sum(1).astype(column.dtype))
    np.testing.assert_array_equal(get(general), values.sum(1).astype(column.dtype))


def test_a_long_sum_keeps_its_accuracy(column):
    values = np.full((1, 500_000), 0.1, column.dtype)
    vectorised, general = column.put(), column.put()
    column.sumRows(column.put(values), vectorised, general)
    tolerance = {np.float16: 1e-3, np.float32: 1e-6, np.float64: 1e-12}[column.dtype]
    for total in (vectorised, general):
        np.testing.assert_allclose(get(total), values.sum(1, np.float64), tolerance)


def test_scattered_terms_add_up_past_the_precision_of_half(column):
    indices = rng.integers(0, 2, (3, 6000))
    sums = column.put(np.ones((3, 4)))
    column.scatter(column.put(np.ones((3, 6000))), column.put(indices, np.int64), sums)
    expected = 1 + np.stack([np.bincount(row, minlength=4) for row in indices])
    np.testing.assert_array_equal(get(sums), expected.astype(column.dtype))


@pytest.mark.parametrize("strided", [False, True])
def test_a_failed_check_names_the_first_bad_value_and_writes_nothing(column, strided):
    indices = np.zeros((2, 20000), np.int64)
    indices[1, 7], indices[1, 19000] = 9, -1
    sums = column.put(np.ones((4, 2))).t() if strided else column.put(np.ones((2, 4)))
    message = r"scatter: indices holds 9 at position 20007, expected a column in \[0, 4\)"
    with pytest.raises(IndexError, match=message):
        column.scatter(column.put(np.ones(indices.shape)), column.put(indices, np.int64), sums)
        get(sums)
    np.testing.assert_array_equal(get(sums), np.ones((2, 4)))


@pytest.mark.parametrize("length", [0, 1, 2, 3, 8, 37, 1000])
@pytest.mark.parametrize("descending", [False, True])
def test_sorting_is_stable_and_nan_is_largest(column, length, descending):
    values = np.where(rng.random((3, length)) < 0.1, np.nan, small_integers(3, length))
    keys, order = column.put(values), column.put(dtype=np.int64)
    column.sortRows(keys, order, descending)
    ranks = np.nan_to_num(values, nan=99)
    expected = np.argsort(-ranks if descending else ranks, kind="stable")
    np.testing.assert_array_equal(get(order), expected)
    np.testing.assert_array_equal(get(keys), np.take_along_axis(values, expected, 1))


@pytest.mark.parametrize("count", [0, 1, 255, 256, 257, 70000])
def test_a_scan_gives_the_sums_before_each_term(column, count):
    terms, sums = small_integers(count), column.put(dtype=np.int64)
    column.scan(column.put(terms, np.int64), sums)
    np.testing.assert_array_equal(get(sums), np.append(0, terms.cumsum()))


@pytest.mark.parametrize("transposed", range(8))
def test_products_take_every_layout(column, transposed):
    def stored(values, bit):
        return values.swapaxes(1, 2) if transposed & bit else values

    sizes = [*itertools.product([1, 5], [1, 3], [0, 1, 4]), (70, 50, 90)]
    for (m, n, k), (alpha, beta) in itertools.product(sizes, [(1, 0), (-2, 0.5)]):
        a, b, c = small_integers(2, m, k), small_integers(2, k, n), small_integers(2, m, n)
        result = column.put(stored(c if beta else np.full(c.shape, np.nan), 1))
        operands = column.put(stored(a, 2)), column.put(stored(b, 4))
        column.gemm(result, *operands, transposed, alpha, beta)
        np.testing.assert_array_equal(stored(get(result), 1), alpha * a @ b + beta * c)


def test_a_product_scaled_by_zero_keeps_its_nan(column):
    result = column.put([[[1, 1]]])
    column.gemm(result, column.put([[[1]]]), column.put([[[np.nan, 3]]]), 0, 0, 1)
    np.testing.assert_array_equal(get(result), [[[np.nan, 1]]])


def test_random_bits_are_philox(column):
    words = column.put(dtype=np.int64)
    column.randomBits(words, 0, 0)
    # The known answer that Philox's authors publish for a zero counter and key.
    assert get(words).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


def test_a_value_can_be_read_back(column):
    assert column.readFirst(column.put([2.5, 1])) == 2.5
