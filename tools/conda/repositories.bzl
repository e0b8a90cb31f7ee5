"""Gives the repositories of MODULE.bazel their contents from the environment of ./bazelw."""

load("//tools/deps:extras.bzl", "extras_repository")
load(":cuda.bzl", "cuda_repository")
load(":environment.bzl", "conda_prefix")
load(":pypi.bzl", "pypi_repository")

# Repository name to the paths of the environment that it exposes: a library's own files only.
_ADAPTERS = {
    "bazel_skylib": {},
    "dlpack": {"include/dlpack": "include/dlpack"},
    "highway": {"include/hwy": "include/hwy", "libhwy.so.1": "lib/libhwy.so.1"},
    "luajit": {"bin/luajit": "bin/luajit"},
    "pybind11": {"include/pybind11": "include/pybind11"},
    "pybind11_bazel": {},
    "rules_cc": {},
    "rules_cuda": {},
    "rules_license": {},
    "rules_python": {"bin/python3": "bin/python3", "include": "include/{python}"},
    "zlib": {"libz.so.1": "lib/libz.so.1"},
}

def _adapter_impl(ctx):
    adapters = ctx.path(Label(":BUILD.bazel")).dirname.get_child("adapters")
    for entry in adapters.get_child(ctx.name).readdir():
        ctx.symlink(entry, entry.basename)
    prefix = conda_prefix(ctx)
    python = prefix.get_child("bin/python3").realpath.basename
    for link, target in ctx.attr.links.items():
        ctx.symlink(prefix.get_child(target.format(python = python)), link)

_adapter = repository_rule(
    implementation = _adapter_impl,
    attrs = {"links": attr.string_dict()},
    local = True,
)

def conda_repositories(name = None):
    """Declares every dependency of thnn. Call it from WORKSPACE and build with bazelw.

    Args:
      name: unused.
    """
    for repository, links in _ADAPTERS.items():
        _adapter(name = repository, links = links)
    pypi_repository(name = "pypi", lock = Label("//tools/requirements:runtime.txt"))
    pypi_repository(name = "pypi_dev", lock = Label("//tools/requirements:dev.txt"))
    extras_repository(name = "extras")
    cuda_repository(name = "cuda")
    native.register_toolchains("@rules_python//:toolchain")
