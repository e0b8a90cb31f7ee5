"""Modules for the layers of THNN.h that need no class of their own."""

from __future__ import annotations

import thnn
from thnn._signatures import marks
from thnn.nn._criteria import Criterion
from thnn.nn._kernel_caller import FORWARD, form_of
from thnn.nn._layer import Layer


def layer_names() -> list[str]:
    """Those of the forward kernels that have a gradient."""
    forward = {name: op for name, op in vars(thnn.ops).items() if name.endswith(FORWARD)}
    return [name.removesuffix(FORWARD) for name, op in forward.items() if "backward" in marks(op)]


def module_class(name: str) -> type:
    kernel = getattr(thnn.ops, name + FORWARD)
    base = Criterion if form_of(kernel).is_loss else Layer
    return type(name, (base,), {"kernel": kernel, "__module__": "thnn.nn"})
