"""Each primitive against NumPy, on whichever executors the module `primitives` was built for."""

import itertools
import math

import ml_dtypes
import numpy as np
import primitives
import pytest

import thnn

DTYPES = {
    "Float": np.float32,
    "Double": np.float64,
    "BFloat16": ml_dtypes.bfloat16,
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

    def rounded(self, values):
        return np.asarray(values).astype(self.dtype).astype(float)


def get(tensor):
    values = np.asarray(tensor.cpu())
    return values.astype(np.float32) if values.dtype == ml_dtypes.bfloat16 else values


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
    np.testing.assert_array_equal(get(output), column.rounded(100 * i + 10 * j + k))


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
    np.testing.assert_array_equal(get(vectorised), column.rounded(values.sum(1)))
    np.testing.assert_array_equal(get(general), column.rounded(values.sum(1)))


def test_a_long_sum_keeps_its_accuracy(column):
    values = np.full((1, 500_000), 0.1, column.dtype)
    vectorised, general = column.put(), column.put()
    column.sumRows(column.put(values), vectorised, general)
    tolerance = {4: 1e-6, 8: 1e-12}.get(values.itemsize, float(ml_dtypes.finfo(column.dtype).eps))
    for total in (vectorised, general):
        np.testing.assert_allclose(get(total), values.astype(float).sum(1), tolerance)


def test_scattered_terms_add_up_past_the_precision_of_half(column):
    indices = rng.integers(0, 2, (3, 6000))
    sums = column.put(np.ones((3, 4)))
    column.scatter(column.put(np.ones((3, 6000))), column.put(indices, np.int64), sums)
    expected = 1 + np.stack([np.bincount(row, minlength=4) for row in indices])
    np.testing.assert_array_equal(get(sums), column.rounded(expected))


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


@pytest.mark.parametrize("k", [0, 1, 7, 200, 300])
@pytest.mark.parametrize("largest", [False, True])
def test_the_top_few_are_those_that_sorting_puts_first(column, k, largest):
    values = np.where(rng.random((3, 300)) < 0.01, np.nan, small_integers(3, 300))
    top, order = column.put(), column.put(dtype=np.int64)
    column.topK(column.put(values), top, order, k, largest)
    ranks = np.nan_to_num(values, nan=99)
    expected = np.argsort(-ranks if largest else ranks, kind="stable")[:, :k]
    np.testing.assert_array_equal(get(order), expected)
    np.testing.assert_array_equal(get(top), np.take_along_axis(values, expected, 1))


def test_signed_bytes_widen_as_they_load(column):
    codes, output, total = np.arange(-128, 127, dtype=np.int8), column.put(), column.put()
    for _ in each_target():
        column.dequantize(
            column.put([0.5] * 255), column.put(codes.view("u1"), "u1"), output, total
        )
        np.testing.assert_array_equal(get(output), codes / 2)
        assert get(total) == -127.5


@pytest.mark.parametrize("name", [n for n in DTYPES if hasattr(primitives, n + "centreRows")])
def test_a_total_is_applied_to_its_own_row(name):
    if not thnn.cuda.is_available():
        pytest.skip("no CUDA device")
    column, values = Column(name), small_integers(3, 37)
    column.centreRows(column.put(values), output := column.put())
    np.testing.assert_array_equal(get(output), values - values.sum(1, keepdims=True))


def each_target():
    for target in reversed(thnn.vector_targets()):
        thnn.set_vector_target(target)
        yield target


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_vector_functions_are_accurate_everywhere(column):
    edges = [0, -0.0, 1, -1, 2, -2.5, 0.5, 1e-30, 39001, -1e20, np.inf, -np.inf, np.nan]
    pairs = np.array(list(itertools.product(edges, edges))).T
    ordinary = [rng.uniform(0, 7, 1024), rng.normal(0, 300, 1024), 10 ** rng.uniform(-4, 4, 1024)]
    x = column.rounded(np.concatenate([*ordinary, pairs[0]]))
    y = column.rounded(np.concatenate([rng.normal(0, 5, 3072), pairs[1]]))
    expected = [list(map(math.erf, x)), np.sin(x), np.cos(x), np.floor(x), np.power(x, y)]
    info, output = ml_dtypes.finfo(column.dtype), column.put()
    ulps = 1 if info.bits == 16 else 4
    for _ in each_target():
        column.functions(column.put(x), column.put(y), output)
        for got, want in zip(get(output), column.rounded(expected), strict=True):
            np.testing.assert_allclose(got, want, ulps * float(info.eps), float(info.tiny))
            assert (np.signbit(got) == np.signbit(want))[want == 0].all()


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
        np.testing.assert_array_equal(
            stored(get(result), 1), column.rounded(alpha * a @ b + beta * c)
        )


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
