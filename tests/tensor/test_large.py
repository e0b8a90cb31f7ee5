"""Sizes at which the CPU packs, tiles and takes vectors. Whole numbers keep the results exact."""

import itertools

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
    product = a @ b
    for layouts in itertools.product(LAYOUTS[:3], repeat=3):
        x, y, z = (
            put(v.astype(dtype), layout=own) for v, own in zip((a, b, c), layouts, strict=True)
        )
        for _ in vector_targets():
            assert_same(z.addmm(x, y, beta=2, alpha=-1), (2 * c - product).astype(dtype))
        with threads(3):
            assert_same(thnn.mm(x, y, out=z.fill_(np.nan)), product.astype(dtype))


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
@pytest.mark.parametrize("shape", [(3, 37, 70), (130, 2, 33), (40, 41, 3)])
def test_operands_that_lie_across_each_other(dtype, shape, rng):
    a, b = rng.integers(0, 9, (2, *shape)).astype(dtype)
    for first, second in itertools.product(itertools.permutations(range(3)), repeat=2):
        x, y = permuted(a, first), permuted(b, second)
        assert_same(x + y, a + b)
        assert_same(x < y[:1], a < b[:1])
        assert_same(x.flip(1).double(), a[:, ::-1].astype(float))
        assert_same(thnn.mul(x, y, out=y), a * b)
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
