load("@rules_cc//cc:defs.bzl", "cc_library")
load("@rules_python//python:defs.bzl", "py_library")

package(default_visibility = ["//visibility:public"])

py_library(
    name = "torch",
    data = [
        "site-packages",
        "versions.txt",
    ],
    imports = ["site-packages"],
)

# The folder holds them all.
[alias(
    name = name,
    actual = ":torch",
) for name in ("jax", "tvm_ffi")]

# The whole package as files, for a benchmark that runs the compiler itself.
filegroup(
    name = "nanobind_files",
    srcs = glob([
        "nanobind-source/ext/**/*.h",
        "nanobind-source/include/**",
        "nanobind-source/src/**",
    ]),
)

cc_library(
    name = "nanobind",
    srcs = ["nanobind-source/src/nb_combined.cpp"],
    copts = [
        "-fno-strict-aliasing",
        "-fvisibility=hidden",
    ],
    defines = ["NB_COMPACT_ASSERTIONS"],
    includes = [
        "nanobind-source/ext/robin_map/include",
        "nanobind-source/include",
    ],
    linkstatic = True,
    textual_hdrs = [":nanobind_files"],
    deps = ["@rules_python//python/cc:current_py_cc_headers"],
)
