"""A stand-in for rules_python's pip hub, over the packages that ./bazelw installed."""

load(":environment.bzl", "conda_prefix")

# A package is one directory input, which spares each sandbox thousands of links. It never changes
# once installed, and its METADATA file puts the version in the action's key.
_PACKAGE = """\
load("@rules_python//python:defs.bzl", "py_library")

package(default_visibility = ["//visibility:public"])

py_library(
    name = "{name}",
    data = ["METADATA", "site-packages"],
    imports = ["site-packages"],
    deps = {deps},
)
"""

# The targets that MODULE.bazel adds to these wheels, and the path that each is made from.
_ADDITIONS = {
    "jaxlib": ("jaxlib/include", """
cc_library(name = "headers", hdrs = ["include/xla/ffi/api/c_api.h"], includes = ["include"])
"""),
    "numpy": ("numpy/_core/include", """
cc_library(name = "headers", hdrs = glob(["include/**/*.h"]), includes = ["include"])
"""),
    "scipy_openblas32": ("scipy_openblas32/lib", """
filegroup(name = "library", srcs = ["lib/libscipy_openblas.so"])
"""),
}

def _normalize(name):
    return name.lower().replace("-", "_").replace(".", "_")

def _requirements(metadata):
    """Returns the names that a METADATA file requires outside its extras."""
    names = []
    for line in metadata.splitlines():
        if line.startswith("Requires-Dist:") and "extra ==" not in line:
            name = line.removeprefix("Requires-Dist:").strip()
            for separator in " ;<>=!~[(".elems():
                name = name.partition(separator)[0]
            names.append(_normalize(name))
    return depset(names).to_list()

def _pypi_repository_impl(ctx):
    lines = [line.partition("#")[0].partition(";")[0].strip() for line in ctx.read(ctx.attr.lock).splitlines()]
    folders = {line: conda_prefix(ctx).get_child("share/pypi", line.replace("==", "-")) for line in lines if line}

    # A pin for another Python has an empty folder.
    pins = {_normalize(line.partition("==")[0]): folder for line, folder in folders.items() if folder.readdir()}
    ctx.file("BUILD.bazel")
    for name, folder in pins.items():
        info = [entry for entry in folder.readdir() if entry.basename.endswith(".dist-info")][0]
        metadata = info.get_child("METADATA")
        ctx.symlink(folder, name + "/site-packages")
        ctx.symlink(metadata, name + "/METADATA")
        deps = ["//" + dep for dep in _requirements(ctx.read(metadata)) if dep in pins]
        build = _PACKAGE.format(name = name, deps = deps)
        if name in _ADDITIONS:
            path, targets = _ADDITIONS[name]
            ctx.symlink(folder.get_child(path), name + "/" + path.rpartition("/")[2])
            build += targets
        ctx.file(name + "/BUILD.bazel", build)

pypi_repository = repository_rule(
    implementation = _pypi_repository_impl,
    doc = "Offers `//<package>` for each `package==version` line of a lock file.",
    attrs = {"lock": attr.label(allow_single_file = True, mandatory = True)},
)
