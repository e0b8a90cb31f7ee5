"""CUDA targets with this project's flags. Without --config=cuda they are skipped."""

load("@rules_cuda//cuda:defs.bzl", "cuda_library")
load("//tools/cc:flags.bzl", "CXX_STANDARD", "HOST_OPTIONS", "NVCC_OPTIONS")

_IS_ENABLED = Label(":is_enabled")
_INCOMPATIBLE = Label("@platforms//:incompatible")

def if_cuda(then, otherwise = []):
    """Selects `then` under --config=cuda."""
    return select({_IS_ENABLED: then, "//conditions:default": otherwise})

def requires_cuda():
    """The `target_compatible_with` of a target that needs --config=cuda."""
    return if_cuda([], [_INCOMPATIBLE])

def thnn_cuda_library(name, copts = [], host_copts = [], **kwargs):
    """A cuda_library that is linked whole into whatever depends on it."""
    kwargs.setdefault("alwayslink", True)
    kwargs.setdefault("target_compatible_with", requires_cuda())
    cuda_library(
        name = name,
        copts = CXX_STANDARD + NVCC_OPTIONS + copts,
        host_copts = HOST_OPTIONS + host_copts,
        **kwargs
    )
