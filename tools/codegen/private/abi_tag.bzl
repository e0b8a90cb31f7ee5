"""Names that tell an extension from every other in a process, whatever its author called it."""

AbiTagInfo = provider(doc = "An extension's identity.", fields = {"tag": "A C identifier."})

def _digest(text):
    """64 bits of FNV-1a. Starlark's own hash is equal for names as close as "ab" and "bC"."""
    digest = 0xcbf29ce484222325
    for character in text.elems():
        digest = (digest ^ hash(character)) * 0x100000001b3 % (1 << 64)
    return "%x" % digest

def _abi_tag_impl(ctx):
    # Every root module has the same labels, so its name counts too.
    return [AbiTagInfo(tag = "x" + _digest(" ".join([ctx.workspace_name, ctx.attr.module, str(ctx.label)])))]

abi_tag = rule(
    implementation = _abi_tag_impl,
    doc = "A tag that depends on this target's module, package and name.",
    attrs = {"module": attr.string(doc = "The Bazel module's name.")},
)

def _tagged_library_impl(ctx):
    library = ctx.file.library
    name = "%s-%s.so" % (library.basename.removesuffix(".so"), ctx.attr.abi_tag[AbiTagInfo].tag)
    link = ctx.actions.declare_file(name, sibling = library)
    ctx.actions.symlink(output = link, target_file = library)
    return [DefaultInfo(files = depset([link]))]

tagged_library = rule(
    implementation = _tagged_library_impl,
    doc = "Gives `libx.so` the second name `libx-<tag>.so`.",
    attrs = {
        "abi_tag": attr.label(providers = [AbiTagInfo]),
        "library": attr.label(allow_single_file = [".so"]),
    },
)
