"""Gradient clipping, with PyTorch's rules."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from thnn._runtime import Tensor
from thnn.nn._arrays import widened
from thnn.nn._calls import Call
from thnn.nn._containers import Container
from thnn.nn._module import Module


def clip_grad_norm(
    modules: Module | Iterable[Module],
    max_norm: float,
    norm_type: float | str = 2,
    error_if_nonfinite: bool = False,
) -> float:
    """Scales the gradients together, so that their norm as one vector is at most `max_norm`.

    Returns the norm that they had. One that is not finite spoils them, unless it is an error.
    """
    norm_type = float(norm_type)  # PyTorch takes "inf"
    if not (max_norm >= 0 and norm_type > 0):
        raise ValueError(
            "clip_grad_norm: max_norm must be at least 0 and norm_type positive, but they are "
            f"{max_norm} and {norm_type}"
        )
    with _gradients_of(modules, "clip_grad_norm") as gradients:
        norms = [widened(gradient).norm(norm_type) for gradient in gradients]
        total = float(np.linalg.norm([0.0, *norms], norm_type))
        if error_if_nonfinite and not math.isfinite(total):
            raise RuntimeError(f"clip_grad_norm: the norm of the gradients is {total}")
        factor = float(max_norm) / (total + 1e-6)
        if not factor >= 1 and max_norm != math.inf:
            _change(gradients, lambda gradient: gradient.mul_(factor))
    return total


def clip_grad_value(modules: Module | Iterable[Module], clip_value: float) -> None:
    """Clamps each element of the gradients to the range from `-clip_value` to `clip_value`."""
    if not clip_value >= 0:
        raise ValueError(f"clip_grad_value: clip_value must be at least 0, but is {clip_value}")
    with _gradients_of(modules, "clip_grad_value") as gradients:
        _change(gradients, lambda gradient: gradient.clamp_(-clip_value, clip_value))


@contextlib.contextmanager
def _gradients_of(modules: Module | Iterable[Module], caller: str) -> Iterator[list[Tensor]]:
    """Each once, however many layers share it, while no other thread writes them."""
    is_several = isinstance(modules, Iterable) and not isinstance(modules, Module)
    roots: list[Any] = list(modules) if is_several else [modules]  # type: ignore[arg-type]
    call = Call()
    for root in roots:
        if not isinstance(root, Module):
            raise TypeError(f"{caller} takes a module or several, not {type(root).__name__}")
    try:
        call.begin(Container(*roots) if is_several else modules, True)
        pairs = (pair for root in roots for pair in root.named_parameters().values())
        yield list({id(gradient): gradient for _, gradient in pairs}.values())
    finally:
        call.end()


def _change(gradients: list[Tensor], in_place: Callable[[Tensor], Tensor]) -> None:
    for gradient in gradients:
        if (changed := in_place(widened(gradient))) is not gradient:
            gradient.copy_(changed)
