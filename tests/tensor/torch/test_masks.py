"""Masks are bool to torch."""

import pytest
import torch

import thnn

VALUES = torch.tensor([[10, 20, 30], [40, 5, 60]])
LARGE = VALUES > 25


def assert_same(result, expected):
    torch.testing.assert_close(result, expected, rtol=0, atol=0)


@pytest.mark.parametrize("values", [VALUES, VALUES[:0]])
def test_comparisons_give_bool(values):
    mask = thnn.gt(values, 25)
    assert_same(mask, values > 25)
    assert_same(thnn.t(mask), mask.T)
    assert_same(thnn.bitwise_xor(mask, mask), mask ^ mask)
    assert_same(thnn.add(mask, mask), mask.byte() * 2)
    assert_same(torch.from_dlpack(~thnn.tensor(mask)), ~mask)
    assert_same(torch.from_dlpack(thnn.from_dlpack(mask)), mask)


@pytest.mark.filterwarnings("ignore:Using a non-tuple sequence")
def test_a_mask_indexes_a_torch_tensor():
    mask, values = thnn.tensor(VALUES) > 25, VALUES.clone()
    assert_same(values[mask], VALUES[LARGE])
    assert_same(values[:, mask[1]], VALUES[:, LARGE[1]])
    values[~mask] = 0
    assert_same(values, VALUES * LARGE)
    assert (LARGE * mask).tolist() == LARGE.tolist()


def test_plain_bytes_fill_a_legacy_torch_tensor():
    assert torch.ByteTensor(thnn.ByteTensor([1, 7])).tolist() == [1, 7]
    assert torch.ByteTensor((thnn.tensor([1, 7]) > 3).byte()).tolist() == [0, 1]


@pytest.mark.parametrize("shape", [(0,), (2, 3)])
def test_out_may_be_bool(shape):
    out = torch.zeros(shape, dtype=torch.bool)
    assert_same(thnn.gt(VALUES, 25, out=out), LARGE)
    with pytest.raises(ValueError, match="out holds booleans"):
        thnn.add(LARGE, LARGE, out=out)
