"""Every kernel without the state: it dispatches on its tensors and allocates its results."""

from __future__ import annotations

from thnn import _THNN
from thnn._backends import import_cuda_kernels as _import_cuda_kernels


def _export() -> None:
    for name in vars(_THNN.ops):
        if not name.startswith("__"):
            op = globals()[name] = getattr(_THNN.ops, name)
            op.set_cuda_loader(lambda: _import_cuda_kernels().ops)


_export()
