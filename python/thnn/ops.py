"""Every kernel without the state: it dispatches on its tensors and allocates its results."""

from __future__ import annotations

from thnn._backends import dispatching_kernels as _dispatching_kernels

globals().update(_dispatching_kernels("ops"))
