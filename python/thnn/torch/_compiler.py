"""What torch.compile needs besides the operators."""

from __future__ import annotations

import hashlib
from typing import Any

import torch

from thnn._tracing.gradients import Differentiated
from thnn._version import __version__
from thnn.torch._kernels import library_of


def extend_cache_key(operation: Differentiated) -> None:
    """Compiled graphs are kept on disk by operator name, and would outlive an edit of the marks."""
    config: Any = getattr(torch.compiler, "config", None)
    if not hasattr(config, "cache_key_tag"):
        return
    own, _, earlier = config.cache_key_tag.partition("+thnn")
    form = operation.form
    facts: list[Any] = [earlier, __version__, form.marks, operation.names, operation.outputs]
    # A function among the sources prints with its address, so no later process takes its graphs.
    for kernel, _, sources in form.backward:
        facts += [kernel.__name__, [(n, getattr(s.key, "__code__", s)) for n, s in sources.items()]]
    config.cache_key_tag = f"{own}+thnn{hashlib.sha256(repr(facts).encode()).hexdigest()}"


# Inductor 2.13 takes a view's symbolic offset for 0, and would modify other elements. So such a
# view is modified in a copy. Dynamo cannot ask for an offset, but what follows it can.
def _is_shifted(tensor: torch.Tensor) -> bool:
    offset = tensor.storage_offset()
    return not torch.fx.experimental.symbolic_shapes.has_static_value(offset)


def _detach_view(tensor: torch.Tensor) -> Any:
    return torch.ops.thnn._copy(tensor) if _is_shifted(tensor) else tensor


def _update_view(tensor: torch.Tensor, modified: torch.Tensor) -> None:
    if _is_shifted(tensor):
        tensor.copy_(modified)


for _schema, _kernel, _key in [
    ("_copy(Tensor tensor) -> Tensor", torch.clone, "Explicit"),  # a plain clone would be dropped
    ("_detach_view(Tensor(a) tensor) -> Tensor(a)", _detach_view, "Implicit"),
    ("_update_view(Tensor(a!) tensor, Tensor modified) -> ()", _update_view, "Implicit"),
]:
    _name = library_of("thnn").define(_schema)
    library_of("thnn").impl(_name, _kernel, f"Composite{_key}Autograd")
