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

def _sources_of_families(name, families, **kwargs):
    """Maps each source that `families` lists to a new library of those families' headers."""
    headers = {}
    for family, files in families.items():
        for source in [file for file in files if _is_source(file)]:
            # A Highway source includes itself, once for each instruction set.
            headers.setdefault(source, [source]).append(family + ".h")
            headers[source] += [file for file in files if not _is_source(file)]
    libraries = {source: "%s.%s.headers" % (name, source) for source in headers}
    for source, library in libraries.items():
        cc_library(name = library, hdrs = depset(headers[source]).to_list(), **kwargs)
    return libraries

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
        srcs = [],
        linked_as = None,
        **kwargs):
    """Generates the entry points of a header and links them into a shared library.

    Each family is the target `<name>.<family>`, so an edit recompiles that family alone.
    `<name>.all_objects` is the library's code, for linking into something else.

    Args:
      name: the cc_library that offers `c_header` and links the library dynamically.
      library: the shared library's file, such as "libTHNN.so", or None for the objects alone. The
        .cwrap text of `hdrs` is the file of the same stem, "THNN.cwrap".
      hdrs: the generic headers. With none, `codegen` names .cwrap files as `srcs`.
      families: the names of all the families in `hdrs`, or None for one translation unit.
      templates: a library of all the templates, as a full label or ":name". Beside it,
        `<templates>.<family>` has those of each family, as kernel_templates declares them.
      c_header: where to write the concrete C prototypes.
      cuda: whether nvcc compiles the entry points and `srcs`.
      sources: a dict like that of kernel_templates. Each source in it is compiled once, with the
        headers of the families that list it.
      contents: more thnn_cc_library targets to link into the library.
      deps: the executor, and whatever else the entry points and `sources` need. Users of the
        library get these too, so they must be headers or shared libraries.
      copts: more compiler options.
      strip_include_prefix: as in cc_library, for `c_header` and the headers of `sources`.
      codegen: more attributes for cwrap_codegen, such as `columns` or `executor`.
      srcs: more sources, which can include all the templates.
      linked_as: as in thnn_shared_library.
      **kwargs: attributes common to all rules, such as `visibility`.
    """
    if cuda:
        kwargs["target_compatible_with"] = kwargs.get("target_compatible_with", []) + requires_cuda()
    objects = []

    def compile(part, files, headers, nvcc = cuda):
        objects.append("%s.%s" % (name, part))
        rule = thnn_cuda_library if nvcc else thnn_cc_library
        rule(name = objects[-1], srcs = files, copts = copts, deps = deps + [headers], **kwargs)

    def entry_points(part, headers, more = []):
        file = "%s.entry_points/%s.%s" % (name, part, "cu" if cuda else "cc")
        compile(part, [file] + more, headers)
        return file

    if families == None:
        outputs = {"entry_points": entry_points("kernels", templates, srcs)}
    else:
        outputs = {"family_entry_points": [entry_points(f, "%s.%s" % (templates, f)) for f in families]}
        if srcs:
            compile("srcs", srcs, templates)
    if hdrs and library:
        outputs["cwrap_out"] = library.removeprefix("lib").removesuffix(".so") + ".cwrap"
    cwrap_codegen(name = name + ".codegen", hdrs = hdrs, c_header = c_header, **(outputs | codegen | kwargs))

    listed = _sources_of_families(name, sources, strip_include_prefix = strip_include_prefix, **kwargs)
    for source, headers in listed.items():
        compile(source, [source], headers, nvcc = source.endswith(".cu"))
    cc_library(name = name + ".all_objects", deps = objects + contents, **kwargs)
    if not library:
        return

    cc_library(
        name = name + ".header",
        hdrs = [c_header] if c_header else [],
        strip_include_prefix = strip_include_prefix,
        **kwargs
    )
    thnn_shared_library(
        name = name,
        library = library,
        contents = [name + ".all_objects"],
        linked_as = linked_as,
        deps = deps + [name + ".header"],
        **kwargs
    )
