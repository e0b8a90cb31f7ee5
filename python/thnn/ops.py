"""Every kernel without the state: it dispatches on its tensors and allocates its results."""

from __future__ import annotations

from thnn import _THNN
from thnn._extensions import import_cuda as _import_cuda


def _export() -> None:
    for name in vars(_THNN.ops):
        if not name.startswith("__"):
            op = globals()[name] = getattr(_THNN.ops, name)
            op.set_cuda_loader(lambda: _import_cuda("_THCUNN").ops)


_export()
