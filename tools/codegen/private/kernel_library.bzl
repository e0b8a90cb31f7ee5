"""A shared library of kernels, with one translation unit per family."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/cc:defs.bzl", "thnn_cc_library", "thnn_shared_library")
load("//tools/cuda:defs.bzl", "requires_cuda", "thnn_cuda_library")
load(":cwrap_codegen.bzl", "cwrap_codegen")

def _is_source(file):
    return file.endswith((".cc", ".cpp", ".cu"))

def kernel_templates(name, families, deps = [], strip_include_prefix = None, **kwargs):
    """Declares the templates of each family as the header-only library `<name>.<family>`.

    Args:
      name: what kernel_library takes as `templates`; also a library of all the families.
      families: a dict from a family to the files that it needs beside `<family>.h`. The sources
        among them are left to kernel_library.
      deps: what the templates include.
      strip_include_prefix: as in cc_library.
      **kwargs: attributes common to all rules, such as `visibility`.
    """
    for family, files in families.items():
        cc_library(
            name = "%s.%s" % (name, family),
            hdrs = depset([family + ".h"] + [f for f in files if not _is_source(f)]).to_list(),
            strip_include_prefix = strip_include_prefix,
            deps = deps,
            **kwargs
        )
    cc_library(name = name, deps = ["%s.%s" % (name, family) for family in families], **kwargs)

def _headers_of_sources(families):
    """Maps each extra source to the headers that every family that lists it also lists."""
    headers = {}
    for files in families.values():
        for source in [file for file in files if _is_source(file)]:
            headers[source] = [
                file
                for file in headers.get(source, files)
                if file in files and not _is_source(file)
            ]
    return headers

def kernel_library(
        name,
        library,
        hdrs,
        families,
        templates,
        c_header = None,
        cuda = False,
        sources = {},
        contents = [],
        deps = [],
        copts = [],
        strip_include_prefix = None,
        codegen = {},
        **kwargs):
    """Generates the entry points of a header and links them into a shared library.

    Each family is the target `<name>.<family>`, so an edit recompiles that family alone.

    Args:
      name: the cc_library that offers `c_header` and links the library dynamically.
      library: the shared library's file, such as "libTHNN.so". Its .cwrap text is the file of the
        same stem, "THNN.cwrap".
      hdrs: the generic headers.
      families: the names of all the families in `hdrs`.
      templates: a kernel_templates target, as a full label or ":name".
      c_header: where to write the concrete C prototypes.
      cuda: whether nvcc compiles the entry points.
      sources: a dict like that of kernel_templates. Each source in it is compiled once, with the
        headers that all its families list.
      contents: more thnn_cc_library targets to link into the library.
      deps: the executor, and whatever else the entry points and `sources` need. Users of the
        library get these too, so they must be headers or shared libraries.
      copts: more compiler options.
      strip_include_prefix: as in cc_library, for `c_header` and the headers of `sources`.
      codegen: more attributes for cwrap_codegen, such as `columns` or `executor`.
      **kwargs: attributes common to all rules, such as `visibility`.
    """
    if cuda:
        kwargs["target_compatible_with"] = requires_cuda()
    entry_points = {
        family: "%s.entry_points/%s.%s" % (name, family, "cu" if cuda else "cc")
        for family in families
    }
    cwrap_codegen(
        name = name + ".codegen",
        hdrs = hdrs,
        c_header = c_header,
        cwrap_out = library.removeprefix("lib").removesuffix(".so") + ".cwrap",
        family_entry_points = entry_points.values(),
        **(codegen | kwargs)
    )

    contents = list(contents)
    for family, source in entry_points.items():
        contents.append("%s.%s" % (name, family))
        (thnn_cuda_library if cuda else thnn_cc_library)(
            name = contents[-1],
            srcs = [source],
            copts = copts,
            deps = deps + ["%s.%s" % (templates, family)],
            **kwargs
        )
    for source, headers in _headers_of_sources(sources).items():
        contents.append("%s.%s" % (name, source))
        cc_library(
            name = contents[-1] + ".headers",
            # A Highway source includes itself, once for each instruction set.
            hdrs = headers + [source] + [
                family + ".h"
                for family, files in sources.items()
                if source in files and family + ".h" not in headers
            ],
            strip_include_prefix = strip_include_prefix,
            **kwargs
        )
        (thnn_cuda_library if source.endswith(".cu") else thnn_cc_library)(
            name = contents[-1],
            srcs = [source],
            copts = copts,
            deps = deps + [contents[-1] + ".headers"],
            **kwargs
        )

    cc_library(
        name = name + ".header",
        hdrs = [c_header] if c_header else [],
        strip_include_prefix = strip_include_prefix,
        **kwargs
    )
    thnn_shared_library(
        name = name,
        library = library,
        contents = contents,
        deps = deps + [name + ".header"],
        **kwargs
    )
