"""C++ targets with this project's flags.

The flags live here, not in .bazelrc, so that they hold when another module builds these targets.
"""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":flags.bzl", "CXX_STANDARD", "HOST_OPTIONS")

COPTS = CXX_STANDARD + HOST_OPTIONS

def thnn_cc_library(name, copts = [], **kwargs):
    """A cc_library that is linked whole into whatever depends on it."""
    kwargs.setdefault("alwayslink", True)
    cc_library(name = name, copts = COPTS + copts, linkstatic = True, **kwargs)

def thnn_cc_binary(name, copts = [], **kwargs):
    cc_binary(name = name, copts = COPTS + copts, **kwargs)

def thnn_cc_test(name, copts = [], **kwargs):
    cc_test(name = name, copts = COPTS + copts, **kwargs)

def thnn_shared_library(name, library, contents, deps = [], linkopts = [], linked_as = None, **kwargs):
    """A shared library with no undefined symbols, and a cc_library that links it dynamically.

    Its run path includes its own folder, which all the libraries share in a wheel.

    Args:
      name: the cc_library to depend on.
      library: the file and its soname, such as "libTH.so"; also a target.
      contents: thnn_cc_library targets whose code goes into the file.
      deps: what users get too: headers, and every shared library that `contents` links. Bazel's
        run paths only reach a library that the program or extension links itself.
      linkopts: more options for linking the file.
      linked_as: a target that gives the file a second name, for users of `name` to link. The file
        then has no soname, so that each program asks the loader for the name that it linked.
      **kwargs: attributes common to all rules, such as `visibility`.
    """
    soname = [] if linked_as else ["-Wl,-soname," + library.rpartition("/")[2]]
    cc_binary(
        name = library,
        linkopts = linkopts + ["-Wl,-z,defs"] + soname + ["-Wl,-rpath,$$ORIGIN"],
        linkshared = True,
        deps = contents + deps,
        **kwargs
    )
    cc_library(name = name, srcs = [linked_as or library], data = [library], deps = deps, **kwargs)
