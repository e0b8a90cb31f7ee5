"""A Python extension module as a py_library."""

load("@pybind11_bazel//:build_defs.bzl", "pybind_extension")
load("@rules_python//python:defs.bzl", "py_library")
load("//tools/cc:defs.bzl", "COPTS")

# Where libTH.so is once installed: seen from thnn itself, a top-level module, another package.
_INSTALLED_LIBRARIES = ["lib", "thnn/lib", "../thnn/lib"]

def _renamed_impl(ctx):
    ctx.actions.symlink(output = ctx.outputs.out, target_file = ctx.file.src)
    needed = ctx.attr.src[DefaultInfo].default_runfiles.files.to_list()
    files = [ctx.outputs.out] + [file for file in needed if file != ctx.file.src]
    return [DefaultInfo(runfiles = ctx.runfiles(files))]

_renamed = rule(
    implementation = _renamed_impl,
    attrs = {"out": attr.output(), "src": attr.label(allow_single_file = True)},
)

def py_extension(
        name,
        srcs = [],
        deps = [],
        copts = [],
        linkopts = [],
        py_deps = [],
        data = [],
        imports = [],
        **kwargs):
    """Builds `name`.so and a py_library `name` that makes it importable.

    Args:
      name: the module's path within the package, without `.so`, such as "thnn/_THNN".
      srcs: C++ sources. They can include Python.h and pybind11.
      deps: C++ dependencies.
      copts: more compiler options.
      linkopts: more linker options.
      py_deps: Python libraries that the module imports.
      data: files to put beside it, such as its `.pyi`.
      imports: folders to add to the import path, as in py_library.
      **kwargs: attributes common to all rules, such as `visibility`.
    """

    # pybind_extension takes its name for a target of its own, so it builds under another.
    linked = name + ".linked"
    compatible_with = kwargs.pop("target_compatible_with", [])
    tags = kwargs.pop("tags", [])
    pybind_extension(
        name = linked,
        srcs = srcs,
        copts = COPTS + copts,
        linkopts = linkopts + ["-Wl,-rpath,$$ORIGIN/" + path for path in _INSTALLED_LIBRARIES],
        tags = ["manual"],
        testonly = kwargs.get("testonly"),
        visibility = ["//visibility:private"],
        deps = deps,
    )
    kwargs.update(tags = tags, target_compatible_with = compatible_with)
    _renamed(name = name + ".file", src = linked + ".so", out = name + ".so", **kwargs)
    py_library(
        name = name,
        data = [name + ".file"] + data,
        imports = imports,
        deps = py_deps,
        **kwargs
    )
