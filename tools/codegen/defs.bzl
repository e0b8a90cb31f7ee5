"""The public rules. docs/rules.md describes them."""

load("//tools/codegen/private:cwrap_codegen.bzl", _cwrap_codegen = "cwrap_codegen")
load("//tools/codegen/private:kernel_extension.bzl", _kernel_extension = "kernel_extension")
load(
    "//tools/codegen/private:kernel_library.bzl",
    _kernel_library = "kernel_library",
    _kernel_templates = "kernel_templates",
)
load("//tools/codegen/private:kernel_wheel.bzl", _kernel_wheel = "kernel_wheel")
load("//tools/codegen/private:py_extension.bzl", _py_extension = "py_extension")

cwrap_codegen = _cwrap_codegen
kernel_extension = _kernel_extension
kernel_library = _kernel_library
kernel_templates = _kernel_templates
kernel_wheel = _kernel_wheel
py_extension = _py_extension
