"""Matrix products. Small whole numbers make every type's result exact."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import thnn
from tests.tensor.arrays import (
    INTEGERS,
    LAYOUTS,
    NUMBERS,
    assert_close,
    assert_same,
    awkward,
    cpu_only,
    drawn,
    each,
    generators,
    ordinary,
    put,
    raises,
    threads,
)

sizes = st.integers(0, 5)


def factors(rng, dtype, *shapes):
    if dtype in INTEGERS:
        return [awkward(rng, shape, dtype) for shape in shapes]
    return [rng.integers(-4, 5, shape).astype(dtype) for shape in shapes]


@each(NUMBERS)
@drawn
@given(sizes, sizes, sizes, sizes, generators)
def test_named_products(dtype, batch, n, k, m, rng):
    for name, adding, reference, left, right in [
        ("mm", "addmm", np.matmul, (n, k), (k, m)),
        ("mv", "addmv", np.matmul, (n, k), (k,)),
        ("bmm", "baddbmm", np.matmul, (batch, n, k), (batch, k, m)),
        ("ger", "addr", np.outer, (n,), (m,)),
    ]:
        a, b = factors(rng, dtype, left, right)
        x, y, product = put(a, rng), put(b, rng), reference(a, b)
        assert_same(getattr(x, name)(y), product)
        assert_same(getattr(thnn, name)(x, y, out=put(np.ones_like(product), rng)), product)
        c, row = factors(rng, dtype, product.shape, product.shape[-1:])
        assert_same(getattr(put(row, rng), adding)(x, y), row + product)
        result = getattr(put(c, rng), adding + "_")(x, y, beta=2, alpha=3)
        assert_same(result, 2 * c + 3 * product)
    a, b = factors(rng, dtype, (k,), (k,))
    wide = "int64" if dtype in INTEGERS else "float64"
    assert put(a, rng).dot(put(b, rng)) == a.astype(wide) @ b.astype(wide)


@each(NUMBERS)
@drawn
@given(
    hnp.mutually_broadcastable_shapes(signature=np.matmul.signature, max_dims=3, max_side=4),
    generators,
)
def test_matmul_broadcasts_batches(dtype, shapes, rng):
    a, b = factors(rng, dtype, *shapes.input_shapes)
    assert_same(put(a, rng) @ put(b, rng), a @ b)


def test_batches_in_every_layout(rng):
    for left, right in [((2, 3, 4, 5), (5, 2)), ((2, 1, 4, 5), (3, 5, 2)), ((5,), (2, 3, 5, 1))]:
        a, b = factors(rng, "float32", left, right)
        for layout in LAYOUTS:
            assert_same(put(a, layout=layout) @ put(b, layout=layout), a @ b)
    a, b = factors(rng, "float32", (3, 4, 6), (3, 4, 6))
    assert_same(put(a)[..., :4] @ put(b)[0, :, 1:], a[..., :4] @ b[0, :, 1:])
    assert_same(put(a) @ put(b).transpose(1, 2), a @ b.swapaxes(1, 2))
    assert_same(put(a)[0, :1].expand(3, 6) @ put(b)[0].t(), a[0, [0, 0, 0]] @ b[0].T)


@cpu_only
@each(["float32", "float64"])
def test_a_large_product(dtype, rng):
    a, b = ordinary(rng, (130, 90), dtype), ordinary(rng, (70, 90), dtype)
    with threads(3):
        product = put(a).mm(put(b).t())
    assert_close(product, a.astype(np.longdouble) @ b.T, 8, abs(a) @ abs(b.T))


def test_beta_0_ignores_nan_and_a_product_keeps_it():
    nan, one = put([[np.nan]]), put([[1.0]])
    assert nan.addmm(one, one, beta=0).tolist() == [[1]]
    assert_same(one.addmm(nan, one.mul(0)), [[np.nan]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.mm(x), r"self has shape \[2, 3\] and mat2 has shape \[2, 3\], which cannot"),
        (lambda x: x.mm(x[0]), "mat2 has shape .* expected 2 dimensions"),
        (lambda x: x.mv(x[:, 0]), "cannot be multiplied"),
        (lambda x: x[None].bmm(x.t().expand(2, 3, 2)), "cannot be multiplied"),
        (lambda x: x.expand(3, 2, 3) @ x.t().expand(2, 3, 2), "cannot be multiplied"),
        (lambda x: x @ x[0, 0], "at least 1 dimension"),
        (lambda x: x.addmm_(x, x.t()), r"does not broadcast to \[2, 2\]"),
        (lambda x: x[0].dot(x[:, 0]), r"other has shape \[2\]"),
    ],
)
def test_bad_shapes(call, message):
    x = put(np.ones((2, 3)))
    with raises(ValueError, message):
        call(x)
    assert_same(x, np.ones((2, 3)))
