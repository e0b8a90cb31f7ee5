"""What the runtime asks of any version of torch. It imports this at the first torch tensor."""

from __future__ import annotations

import sys
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils import dlpack

from thnn._runtime import Tensor

_C: Any = torch._C
_VERSION = tuple(int(part) for part in torch.__version__.split(".")[:2])
_CUSTOM_OP = "or inside a torch.library.custom_op"

# The runtime calls these itself, and runs no Python code for a plain tensor.
is_grad_enabled = torch.is_grad_enabled
to_dlpack = dlpack.to_dlpack  # where __dlpack__ ends, past its refusal of Parameters
storage_of = torch.Tensor.untyped_storage if _VERSION >= (2, 0) else _C._TensorBase._storage
data_ptr = torch.UntypedStorage.data_ptr

# It asks for the `obstacle` only if one of `watchers` gives a true value, the tensor is of neither
# of the `plain_types`, or the `_current_level` in `forward_mode` is not negative.
watchers = (_C._is_tracing, _C._len_torch_dispatch_stack, _C._len_torch_function_stack)
plain_types = (torch.Tensor, torch.nn.Parameter)
forward_mode = vars(forward_ad)


def obstacle(tensor: torch.Tensor) -> str:
    """Why no kernel may use the tensor's memory now, in words that follow its name; or ""."""
    if problem := hidden_meaning(tensor):
        return problem
    if _C._is_tracing() and not _is_traced_as_a_whole():
        return (
            "is being traced by torch.jit.trace, which would record the result as a constant; "
            f"make this call inside a torch.autograd.Function, {_CUSTOM_OP}"
        )
    if _C._len_torch_dispatch_stack() or _is_traced_before_dispatch():
        return (
            "is being watched by a torch dispatch mode, such as that of make_fx or torch.export, "
            f"which cannot see this call; make it outside the mode, {_CUSTOM_OP}"
        )
    return ""


def hidden_meaning(tensor: torch.Tensor) -> str:
    """The obstacles that lie in the tensor itself: it is more than its memory says."""
    if _C._functorch.is_functorch_wrapped_tensor(tensor):
        return (
            "belongs to a torch.func transform, such as vmap, grad or functionalize, and has no "
            "memory of its own; make this call outside the transform"
        )
    if type(tensor) not in plain_types and _C._dispatch_keys(tensor).has(_C.DispatchKey.Python):
        return (
            f"is a {type(tensor).__name__}, whose values come from __torch_dispatch__ and not from "
            f"memory; make this call with a plain tensor, {_CUSTOM_OP}"
        )
    may_be_dual = forward_mode["_current_level"] >= 0 and tensor.layout == torch.strided
    if may_be_dual and forward_ad.unpack_dual(tensor).tangent is not None:
        return (
            "is a dual tensor, and this call would drop its tangent; make it inside a "
            "torch.autograd.Function that has a jvp, or pass a detached tensor"
        )
    return ""


def _is_traced_as_a_whole() -> bool:
    """The tracer records an autograd.Function as one call of Python, which ONNX export inlines."""
    # Only a Function's forward and inference mode turn forward gradients off.
    tangents_flow = _VERSION < (2, 0) or _C._is_fwd_grad_enabled()
    in_function = not tangents_flow and not torch.is_inference_mode_enabled()
    onnx = sys.modules.get("torch.onnx")
    return in_function and not (onnx and onnx.is_in_onnx_export())


def _is_traced_before_dispatch() -> bool:
    """Such modes have a stack of their own, and come with a torch function mode."""
    key = getattr(_C.DispatchKey, "PreDispatch", None)
    return bool(
        key is not None
        and _C._dispatch_tls_is_dispatch_key_included(key)
        and not _C._dispatch_tls_is_dispatch_key_excluded(key)
    )


def _increment_each_version(tensors: tuple[torch.Tensor, ...]) -> None:
    for tensor in tensors:
        if not tensor.is_inference():
            # Any write counts, even of no elements, and views share the count.
            tensor.detach().as_strided((0,), (1,)).zero_()


increment_versions = _C._increment_version if _VERSION >= (2, 5) else _increment_each_version


def current_stream(device: int) -> int:
    """For a torch without DLPack's C exchange API."""
    return int(torch.cuda.current_stream(device).cuda_stream)


def from_tensor(tensor: Tensor) -> torch.Tensor:
    """The same. The call has ordered the streams already."""
    return dlpack.from_dlpack(tensor.__dlpack__(stream=None if tensor.device == "cpu" else -1))
