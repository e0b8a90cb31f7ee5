"""The inputs of attention, which a frozen network arranges as the modules do."""

from __future__ import annotations

import math
from typing import Any

from thnn._runtime import Tensor
from thnn._tensors.interop import is_real
from thnn.nn._arrays import single


def attention_inputs(input: Any) -> list[Any]:
    """The query, the key, the value and any mask."""
    items = input if isinstance(input, list) else [input]
    if not 1 <= len(items) <= 4:
        expected = "x or [query, key, value], and any mask"
        raise TypeError(f"input must be {expected}, not a list of {len(items)}")
    return items[:1] * 2 + items if len(items) < 3 else items


def attention_mask(mask: Any) -> Tensor:
    """That of `Attention`, for that of `MultiheadAttention`. As in PyTorch, they are opposites."""
    tensor = single(mask, "the mask")
    if is_real(tensor.dtype):
        return tensor
    if tensor.dtype != "uint8":  # such as a tokeniser's, whose ones are the keys to see
        raise TypeError(
            f"the mask holds {tensor.dtype}, expected reals, or booleans that are true for the "
            "keys to hide"
        )
    return tensor.eq(0)


def by_heads(x: Tensor, heads: int) -> Tensor:
    """[batch,] length, features as [batch, length, heads, width]."""
    if x.ndim not in (2, 3):
        raise ValueError(f"input has shape {list(x.shape)}, expected [batch,] length, features")
    *batch, length, features = x.shape
    return x.view(math.prod(batch), length, heads, features // heads)
