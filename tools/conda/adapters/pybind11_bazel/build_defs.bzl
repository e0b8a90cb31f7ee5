"""pybind11_bazel on cc_binary."""

load("@rules_cc//cc:defs.bzl", "cc_binary")

def pybind_extension(name, copts = [], linkopts = [], deps = [], **kwargs):
    """Builds `name`.so."""
    cc_binary(
        name = name + ".so",
        copts = copts + ["-fexceptions", "-fvisibility=hidden"],
        linkopts = linkopts + ["-Wl,-Bsymbolic"],
        linkshared = True,
        deps = deps + ["@pybind11"],
        **kwargs
    )
