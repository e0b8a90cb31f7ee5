"""Extensions that share every symbol's name, and differ in the number that they return."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/cc:defs.bzl", "thnn_cc_library")
load("//tools/codegen:defs.bzl", "kernel_extension")

def namesake(name, number):
    """Declares the extension `name`, and `<name>.callers`, which calls it from C and C++.

    Args:
      name: the extension.
      number: what each of its kernels returns.
    """
    copts = ["-O0", "-DNUMBER=%d" % number]
    path = native.package_name() + "/" + name

    # A plain cc_library exports all its symbols.
    cc_library(
        name = name + ".dependency",
        srcs = ["//tests/extensions:dependency.cc"],
        copts = copts,
        linkstatic = True,
    )
    kernel_extension(
        name = name,
        srcs = ["//tests/extensions:kernels.h"],
        copts = copts,
        header = "//tests/extensions:prototypes.h",
        imports = [],
        namespace = "same",
        types = ["Int"],
        deps = [name + ".dependency"],
    )
    thnn_cc_library(
        name = name + ".callers",
        srcs = ["//tests/extensions:callers.cc"],
        copts = copts + ["-include", path + "_c.h", "-include", path + "_cc.h"],
        deps = [name + "_c", name + "_cc", "//tests/extensions:calls"],
    )
