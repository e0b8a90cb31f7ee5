"""The gradient marks that names imply, for headers that have none. No other module reads names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from thnn._signatures import Parameter


def gradient_name(tensor: str) -> str:
    return f"grad{tensor[0].upper()}{tensor[1:]}"


def backward_kernels(layer: str, namespace: Any) -> list[Any]:
    names = f"{layer}_updateGradInput", f"{layer}_accGradParameters"
    return [getattr(namespace, name) for name in names if hasattr(namespace, name)]


def layer_ends(arguments: list[Parameter], results: list[str]) -> tuple[list[Parameter], list[str]]:
    """A layer takes `input` ahead of all else, and gives `output` alone."""
    only = ["output"] if "output" in results else results
    return sorted(arguments, key=lambda p: p.name != "input"), only


def with_meaning(p: Parameter) -> Parameter:
    return p._replace(meaning=p.meaning or "training") if p.name == "train" else p


def with_links(p: Parameter, forward: Mapping[str, Parameter]) -> Parameter:
    """A backward kernel's parameter, as it would be marked for this forward kernel."""
    tensors = [q.name for q in forward.values() if q.type == p.type == "tensor"]
    is_given = p.name in forward and p.role not in ("out", "buffer", "state")
    is_scale = p.name in ("scale", "scale_") and p.type != "tensor"
    return p._replace(
        gradient_of=tuple(x for x in tensors if p.name in (gradient_name(x), f"grad_{x}", f"d{x}")),
        origin=p.name if is_given else None,
        meaning="scale" if is_scale else None,
    )
