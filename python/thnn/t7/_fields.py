"""Reads the fields that many of Torch7's classes have."""

from __future__ import annotations

from typing import Any

import numpy as np

from thnn import nn
from thnn.t7._converter import Saved
from thnn.t7._values import described


def from_zero(number: Any, name: str) -> int:
    """An axis or an index. One that counts from the end is the same in both."""
    if type(number) is not int or number == 0:
        raise ValueError(f"{name} is {described(number)}, but must count from 1")
    return number - (number > 0)


def counted(saved: Saved, *names: str) -> Saved:
    present = [name for name in names if name in saved]
    return saved.changed(**{name: from_zero(saved.fields[name], name) for name in present})


def renamed(saved: Saved, **old_names: str) -> Saved:
    return saved.changed(
        **{new: saved.fields[old] for new, old in old_names.items() if old in saved}
    )


def weight_shape(saved: Saved, rank: int = 2) -> tuple[int, ...]:
    shape: tuple[int, ...] = saved.field("weight", np.ndarray).shape
    if len(shape) != rank:
        raise ValueError(f"weight has shape {list(shape)}, expected {rank} dimensions")
    return shape


def sizes_in(saved: Saved, name: str = "size") -> list[int]:
    sizes = saved.array(name)
    if sizes.dtype.kind != "i" or sizes.ndim != 1 or sizes.size > 32:
        raise ValueError(f"{name} holds {sizes.size} of {sizes.dtype}, expected a few integers")
    return list(sizes.tolist())


def members(saved: Saved) -> list[nn.Module]:
    return list(map(saved.module, saved.field("modules", list)))


def held(saved: Saved) -> Any:
    """Of several, the others are its copies."""
    return [*saved.field("modules", list, []), saved.fields.get("module")][0]


def inner_module(saved: Saved) -> nn.Module:
    return saved.module(held(saved))


def untrained(layer: nn.Module) -> nn.Module:
    """Its parameters become state that is not trained."""
    gradients = dict(layer.trained).values()
    layer.stored, layer.trained = tuple(x for x in layer.stored if x not in gradients), ()
    return layer
