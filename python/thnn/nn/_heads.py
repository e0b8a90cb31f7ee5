"""The inputs of attention, which a frozen network arranges as the modules do."""

from __future__ import annotations

import math
from typing import Any

from thnn._runtime import Tensor


def attention_inputs(input: Any) -> list[Any]:
    """The query, the key, the value and any mask."""
    items = input if isinstance(input, list) else [input]
    if not 1 <= len(items) <= 4:
        expected = "x or [query, key, value], and any mask"
        raise TypeError(f"input must be {expected}, not a list of {len(items)}")
    return items[:1] * 2 + items if len(items) < 3 else items


def by_heads(x: Tensor, heads: int) -> Tensor:
    """[batch,] length, features as [batch, length, heads, width]."""
    if x.ndim not in (2, 3):
        raise ValueError(f"input has shape {list(x.shape)}, expected [batch,] length, features")
    *batch, length, features = x.shape
    return x.view(math.prod(batch), length, heads, features // heads)
