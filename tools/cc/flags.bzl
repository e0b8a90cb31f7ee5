"""The flags of every build of kernels. Bazel loads them, thnn.build runs this file as Python, and
CMake gets a translation."""

CXX_STANDARD = ["-std=c++17"]

HOST_OPTIONS = [
    "-fvisibility=hidden",
    "-fvisibility-inlines-hidden",
    # Nothing reads errno, and setting it keeps sqrt and its like from being inlined.
    "-fno-math-errno",
]

NVCC_OPTIONS = [
    "--extended-lambda",
    "--expt-relaxed-constexpr",
    # Otherwise a call of host code from a functor is dropped, with only a warning.
    "--Werror=cross-execution-space-call",
]

# A shared library with these uses its own definitions, whatever else the process has loaded. The
# path of self_contained.lds completes the last one.
SELF_CONTAINED = ["-Wl,-Bsymbolic", "-Wl,--version-script="]

# An installed thnn has Highway's headers, and not its library.
INSTALLED_DEFINES = ["HWY_HEADER_ONLY"]
