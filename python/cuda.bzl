"""The CUDA extensions of the thnn package, for the real backend and for the tests' fake one."""

load("@rules_python//python:defs.bzl", "py_library")
load("//third_party/th:columns.bzl", "CUDA_COLUMNS")
load("//tools/codegen:defs.bzl", "cwrap_codegen", "py_extension")

_ABI = Label("//python:abi")

def cuda_extensions(name, folder, kernels, cwrap, math = None, math_header = None, **kwargs):
    """Builds thnn._THCUNN and thnn._tensor_cuda into `folder`, and a py_library of both.

    Args:
      name: the py_library.
      folder: where the modules go, within this package.
      kernels: the kernel_library of THCUNN.h.
      cwrap: its .cwrap text.
      math: the kernel_library of the tensor operations in the CUDA columns, if there is one.
      math_header: its C header, as it is included.
      **kwargs: attributes common to all rules, such as `testonly`.
    """
    cwrap_codegen(
        name = name + ".kernel_bindings",
        srcs = [cwrap],
        module = "thnn._THCUNN",
        python_source = name + ".kernels.cc",
        python_stub = folder + "/_THCUNN.pyi",
        **kwargs
    )
    modules = [folder + "/_THCUNN"]
    py_extension(
        name = modules[0],
        srcs = [name + ".kernels.cc"],
        data = [folder + "/_THCUNN.pyi"],
        deps = [_ABI, kernels],
        **kwargs
    )
    if math:
        cwrap_codegen(
            name = name + ".tensor_bindings",
            srcs = [Label("//third_party/th/math:Tensor.cwrap")],
            columns = CUDA_COLUMNS,
            data = [Label("//third_party/th/math:declarations")],
            includes = [math_header],
            module = "thnn._tensor_cuda",
            python_source = name + ".tensor.cc",
            **kwargs
        )
        modules.append(folder + "/_tensor_cuda")
        py_extension(
            name = modules[1],
            srcs = [name + ".tensor.cc"],
            copts = ["-O1"],
            deps = [_ABI, math, Label("//third_party/th/math")],
            **kwargs
        )
    py_library(name = name, deps = modules, **kwargs)
