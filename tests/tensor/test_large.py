"""Sizes at which the CPU packs, tiles and takes vectors. Whole numbers keep the results exact."""

import itertools
import math
from operator import methodcaller

import numpy as np
import pytest

import thnn
from tests.tensor.arrays import (
    LAYOUTS,
    NUMBERS,
    REALS,
    assert_close,
    assert_same,
    cpu_only,
    each,
    edges,
    exact,
    put,
    threads,
    vector_targets,
)

pytestmark = cpu_only


@pytest.fixture
def own_product():
    thnn.set_blas_library("")
    yield
    thnn._blas.use_packaged_blas()


@each(REALS)
@pytest.mark.usefixtures("own_product")
@pytest.mark.parametrize(
    ("n", "k", "m"),
    [
        (1, 700, 1),
        (3, 531, 77),
        (90, 37, 4),
        (5, 1, 300),
        (55, 600, 67),
        (13, 40, 2100),
        (530, 9, 530),
        (2, 33000, 6),
    ],
)
def test_products_in_every_layout(dtype, n, k, m, rng):
    a, b, c = (rng.integers(-1, 2, shape).astype(float) for shape in [(n, k), (k, m), (n, m)])
    product, total = (a @ b).astype(dtype), (2 * c - a @ b).astype(dtype)
    for layouts in itertools.product(LAYOUTS[:3], repeat=3):
        x, y, z = (
            put(v.astype(dtype), layout=own) for v, own in zip((a, b, c), layouts, strict=True)
        )
        for _ in vector_targets():
            assert_same(z.addmm(x, y, beta=2, alpha=-1), total)
        with threads(3):
            assert_same(thnn.mm(x, y, out=z.fill_(np.nan)), product)


def test_a_named_library_takes_the_products(own_product, rng):
    a = rng.integers(-9, 9, (40, 40)).astype(float)
    thnn.set_blas_library("absent.so")
    with pytest.raises(RuntimeError, match=r"cannot load the CBLAS library: absent\.so"):
        put(a) @ put(a)
    thnn.set_blas_library(thnn._blas.packaged_blas())
    assert_same(put(a) @ put(a, layout="transposed"), a @ a)


def permuted(array, order):
    return thnn.from_dlpack(array.transpose(order).copy().transpose(np.argsort(order)))


@each(NUMBERS)
@pytest.mark.parametrize("shape", [(3, 37, 70), (130, 2, 33), (40, 41, 3), (7, 300, 70)])
def test_operands_that_lie_across_each_other(dtype, shape, rng):
    a, b = rng.integers(0, 9, (2, *shape)).astype(dtype)
    total, less, flipped, product = a + b, a < b[:1], a[:, ::-1].astype(float), a * b
    for first, second in itertools.product(itertools.permutations(range(3)), repeat=2):
        x, y = permuted(a, first), permuted(b, second)
        assert_same(x + y, total)
        assert_same(x < y[:1], less)
        assert_same(x.flip(1).double(), flipped)
        assert_same(thnn.mul(x, y, out=y), product)
        assert_same(y.copy_(x), a)
        assert_same(y.copy_(x[:, :1]), np.broadcast_to(a[:, :1], shape))


@each(["float32", "float64"])
@pytest.mark.parametrize("shape", [(3, 1111), (70, 45), (2, 40000)])
def test_extremes_of_long_lines(dtype, shape, rng):
    a = rng.integers(-99, 99, shape).astype(dtype)
    spoilt = np.where(rng.random(shape) < 0.01, rng.choice([np.nan, np.inf, -np.inf], shape), a)
    for _ in vector_targets():
        for array, axis, name in itertools.product(
            [a, spoilt, a * 0 - np.inf], [0, 1], ["max", "min"]
        ):
            values, indices = getattr(put(array), name)(axis)
            assert_same(values, getattr(array, name)(axis))
            assert_same(indices, getattr(array, "arg" + name)(axis))


@each(["float32", "float64"])
def test_remainders_are_exact_beside_a_multiple(dtype, rng):
    b = rng.normal(0, 9, 9999).astype(dtype)
    a = b * rng.integers(-9999, 9999, 9999).astype(dtype)
    for _ in vector_targets():
        for near in a, np.nextafter(a, a * 2), np.nextafter(a, a * 0), a * 1e9:
            for name in "fmod", "remainder":
                found, wanted = (getattr(library, name)(near, b) for library in (thnn, np))
                assert found.tobytes() == wanted.tobytes()


@each(["float32", "float64"])
def test_angles_keep_their_digits_near_a_zero(dtype):
    x = (np.arange(-20000, 20000) * (np.pi / 2)).astype(dtype)
    for _ in vector_targets():
        for name, ulps in ("sin", 2), ("cos", 2), ("tan", 4):
            assert_close(getattr(put(x), name)(), getattr(np, name)(exact(x)), ulps)
        peaks = np.array([0, np.pi / 2, np.pi], dtype)
        assert thnn.cos(peaks)[::2].tolist() == [1, -1] and thnn.sin(peaks)[1] == 1
        near = peaks[:, None] + np.logspace(-12, -2, 999, dtype=dtype)
        assert abs(thnn.sin(near)).max() == abs(thnn.cos(near)).max() == 1


def every_layout(array):
    """Tensors with the array's values: its axes in each order, with and without gaps."""
    for order in itertools.permutations(range(array.ndim)):
        yield permuted(array, order)
        yield permuted(np.concatenate([array, array], -1), order)[..., : array.shape[-1]]


@each(["float32", "float64", "float16", "int32"])
@pytest.mark.parametrize("shape", [(5, 37, 300), (2, 3, 17000), (16, 1, 9)])
def test_no_reduction_depends_on_strides_or_threads(dtype, shape, rng):
    a = (rng.normal(size=shape) * 10.0 ** rng.integers(-2, 2, shape)).astype(dtype)
    names = ["sum", "prod", "argmax", "any", "all", "cumsum"]
    calls = [methodcaller(name, axis) for name in names for axis in range(3)]
    calls += [lambda x, axis=axis: x.min(axis, keepdim=True)[0] for axis in range(3)]
    calls += map(methodcaller, ["sum", "max", "argmin", "all"])
    if dtype in REALS:
        calls += [methodcaller(name, axis) for name in ["mean", "std"] for axis in range(3)]
        calls += [methodcaller("norm", p, axis) for p in [1, 2] for axis in range(3)]
    for _ in vector_targets():
        with threads(1):
            wanted = [np.asarray(call(put(a))) for call in calls]
        with threads(3):
            for x, (call, want) in itertools.product(
                every_layout(a), zip(calls, wanted, strict=True)
            ):
                assert np.asarray(call(x)).tobytes() == want.tobytes(), (call, x.stride(0))
    for axis in range(3):
        np.testing.assert_allclose(put(a).sum(axis), exact(a).sum(axis), 1e-3, 1e-3)
        assert_same(put(a).argmax(axis), a.argmax(axis))


def test_reductions_of_windows_that_overlap(rng):
    memory = rng.integers(-9, 9, 99).astype(float)
    a = np.lib.stride_tricks.as_strided(memory, (2, 2, 3, 20), (48, 24, 32, 8), writeable=False)
    for axis in range(4):
        assert_same(thnn.sum(a, axis), a.sum(axis))


def test_the_first_zero_is_the_largest_in_any_layout():
    for x in every_layout(np.array([[-1, -0.0], [0, -1]])):
        assert np.signbit(x.max())


def test_equal_compares_elements_and_not_memory(rng):
    a = rng.integers(0, 9, (4, 4, 4))
    for x, y in itertools.product(every_layout(a), repeat=2):
        assert x.equal(y) and not x.equal(y.transpose(0, 1))


@pytest.mark.parametrize("source", [*NUMBERS, "bfloat16"])
def test_casts_of_many_are_those_of_one(source, rng):
    """A stride of two takes the scalar loop."""
    halfway = 1 + np.arange(1, 64, 2) * 2.0**-11
    reals = [rng.normal(size=999) * 10.0 ** rng.integers(-45, 45, 999), rng.normal(0, 99, 999)]
    reals += [np.nextafter(halfway, side) for side in (0, halfway, 2)] + [edges("float64")]
    values = thnn.tensor(thnn.tensor(np.concatenate(reals)[:2100]), source)
    apart = thnn.stack([values, values], 1)[:, 0]
    for _ in vector_targets():
        for dtype in [*NUMBERS, "bfloat16"]:
            wanted = thnn.zeros(2100, dtype=dtype).copy_(apart).double()
            assert_same(thnn.zeros(2100, dtype=dtype).copy_(values).double(), np.asarray(wanted))
            crossed = thnn.zeros(35, 60, dtype=dtype).copy_(values.view(60, 35).T)
            assert_same(crossed.T.reshape(-1).double(), np.asarray(wanted))


@each(NUMBERS)
def test_long_lines_sort_stably(dtype, rng):
    awkward = rng.choice(edges(dtype), 70000)
    close = (1 + rng.integers(0, 999, 70000) * 2.0**-52).astype(dtype)
    for a in awkward, np.where(rng.random(70000) < 0.9, close, awkward):
        ranks = np.unique(a, return_inverse=True)[1]
        for descending in (way for _ in vector_targets() for way in [False, True]):
            order = np.argsort(-ranks if descending else ranks, kind="stable")
            with threads(3):
                values, indices = put(a).sort(0, descending)
            assert_same(indices, order)
            assert values.numpy().tobytes() == a[order].tobytes()
            assert_same(put(a).topk(50, 0, descending)[1], order[:50])


@each(["float32", "float64"])
def test_fitted_functions_are_accurate_throughout(dtype):
    sines, x = (np.linspace(-end, end, 200001).astype(dtype) for end in (1, 7))
    asin, erf = np.arcsin(exact(sines)), np.vectorize(math.erf)(x.astype(float))
    for _ in vector_targets():
        assert_close(put(sines).asin(), asin, 2)
        assert_close(put(x).erf(), erf, 2)
        assert abs(put(x).erf()).max() == 1


def test_the_sum_of_a_row_does_not_depend_on_its_batch(rng):
    a = rng.normal(size=(20, 5000)).astype("float32")
    assert [thnn.sum(row[None], 1)[0] for row in a] == list(thnn.sum(a, 1))
