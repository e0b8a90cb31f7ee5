import re
import zlib
from pathlib import Path

import borrowed
import numpy as np
import pytest

RANDOM = np.random.default_rng(0)
sgemv, TRANSPOSE = borrowed.ops.scipy_cblas_sgemv, borrowed.CBLAS_TRANSPOSE


def test_the_readme():
    page = Path("examples/plain_c/README.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})


@pytest.mark.parametrize("name", ["crc32", "adler32"])
@pytest.mark.parametrize("part", [slice(None), slice(None, None, -3), slice(0)])
def test_checksums(name, part):
    data = RANDOM.integers(0, 256, 100_000, np.uint8)[part]
    assert getattr(borrowed.ops, name)(77, data) == getattr(zlib, name)(data.tobytes(), 77)


def test_a_length_that_zlib_cannot_take():
    with pytest.raises(OverflowError, match="crc32: len would be 4294967296"):
        borrowed.ops.crc32(0, np.broadcast_to(np.uint8(0), 2**32))


@pytest.mark.parametrize("trans", TRANSPOSE)
@pytest.mark.parametrize("order", "CF")
def test_sgemv(trans, order):
    a = RANDOM.random((5, 7), np.float32).copy(order)
    matrix = a if trans is TRANSPOSE.CblasNoTrans else a.T
    x = RANDOM.random(matrix.shape[1], np.float32)
    y = np.full(2 * len(matrix), np.nan, np.float32)[::2]
    assert sgemv(trans, 3, a, x, y=y) is y
    np.testing.assert_allclose(y, 3 * matrix @ x, rtol=1e-5)
    assert sgemv.result_shapes(trans, 3, a, x) == (y.shape,)
    with pytest.raises(ValueError, match="x has shape"):
        sgemv(trans, 3, a, x[1:])
    with pytest.raises(ValueError, match="must be positive"):
        sgemv(trans, 3, a[:0, :0], x[:0])
