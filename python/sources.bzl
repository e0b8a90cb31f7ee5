"""Puts the package's Python files beside its extensions, which makes bazel-bin/python importable."""

def _built_sources_impl(ctx):
    links = []
    for source in ctx.files.srcs:
        links.append(ctx.actions.declare_file(source.owner.name))
        ctx.actions.symlink(output = links[-1], target_file = source)
    return [DefaultInfo(files = depset(links))]

built_sources = rule(
    implementation = _built_sources_impl,
    doc = "Links source files of this package to the same paths in bazel-bin.",
    attrs = {"srcs": attr.label_list(allow_files = [".py"])},
)
