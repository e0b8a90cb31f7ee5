"""The rule that runs the generator."""

load(":abi_tag.bzl", "AbiTagInfo")

_HEADER_EXTENSIONS = [".h", ".hpp", ".cuh"]

# Each is an attribute that names one output, and a flag of the generator.
_OUTPUTS = {
    "c_header": "The concrete C prototypes.",
    "cpp_header": "The header of the generic C++ API.",
    "cpp_source": "The source of the generic C++ API.",
    "lua_module": "The LuaJIT module.",
    "python_loader": "The `__init__.py` of an extension that is shipped as a package.",
    "python_source": "The C++ source of the Python extension.",
    "python_stub": "The extension's `.pyi`.",
    "reference": "The Markdown reference page.",
}

# Likewise for settings. An empty one leaves the generator's default.
_SETTINGS = {
    "executor": "The executor type that entry points run on.",
    "executor_header": "The header that defines it.",
    "include_prefix": "Entry points include `<include_prefix>/<family>.h`.",
    "module": "The Python module's name, which may be dotted.",
    "namespace": "The namespace of the kernel templates.",
}

def _flag(attribute):
    return "--" + attribute.replace("_", "-")

def _run(ctx, args, inputs, outputs, mnemonic):
    ctx.actions.run(
        executable = ctx.executable._generator,
        arguments = ["generate", "--strict", args],
        inputs = inputs,
        outputs = outputs,
        mnemonic = mnemonic,
        progress_message = "Generating %{output}",
    )

def _header_to_cwrap(ctx):
    cwrap = ctx.outputs.cwrap_out or ctx.actions.declare_file(ctx.label.name + ".cwrap")
    args = ctx.actions.args().add_all(ctx.files.hdrs).add("--cwrap-out", cwrap)
    args.add_joined("--columns", ctx.attr.columns, join_with = ",")
    if ctx.attr.symbol:
        args.add("--symbol", ctx.attr.symbol)
    if not ctx.attr.strict_marks:
        args.add("--no-strict-marks")
    _run(ctx, args, ctx.files.hdrs, [cwrap], "HeaderToCwrap")
    return cwrap

def _family(file):
    return file.basename.partition(".")[0]

def _cwrap_to_code(ctx, cwraps):
    args = ctx.actions.args().add_all(cwraps)
    outputs = []
    for attribute in _OUTPUTS:
        file = getattr(ctx.outputs, attribute)
        if file:
            args.add(_flag(attribute), file)
            outputs.append(file)
    for file in ctx.outputs.family_entry_points:
        args.add("--entry-points", file, format = _family(file) + "=%s")
        outputs.append(file)
    if ctx.outputs.entry_points:
        args.add("--entry-points", ctx.outputs.entry_points)
        outputs.append(ctx.outputs.entry_points)

    for attribute in _SETTINGS:
        if getattr(ctx.attr, attribute):
            args.add(_flag(attribute), getattr(ctx.attr, attribute))
    if ctx.attr.abi_tag:
        args.add("--abi-tag", ctx.attr.abi_tag[AbiTagInfo].tag)
    args.add_joined("--columns", ctx.attr.columns, join_with = ",")
    args.add_joined("--plugins", ctx.attr.plugins, join_with = ",")
    args.add_all(ctx.attr.includes, before_each = "--include")
    args.add_all(ctx.attr.template_headers, before_each = "--template-header")
    args.add_all(ctx.attr.options)
    if outputs:
        _run(ctx, args, cwraps + ctx.files.data, outputs, "CwrapToCode")
    return outputs

def _cwrap_codegen_impl(ctx):
    if not ctx.files.hdrs and not ctx.files.srcs:
        fail("needs a header in `hdrs` or a .cwrap file in `srcs`")
    if ctx.outputs.cwrap_out and not ctx.files.hdrs:
        fail("`cwrap_out` is made from `hdrs`, which is empty")
    generated = [_header_to_cwrap(ctx)] if ctx.files.hdrs else []
    code = _cwrap_to_code(ctx, generated + ctx.files.srcs)
    if not generated and not code:
        fail("names no output; set one of " + ", ".join(["entry_points"] + _OUTPUTS.keys()))

    # The C and C++ files alone are the default, so that the target can stand in a cc_library's srcs.
    sources = [file for file in code if file.extension in ("cc", "cpp", "cu", "h", "hpp")]
    return [
        DefaultInfo(files = depset(sources or generated + code)),
        OutputGroupInfo(cwrap = depset(generated), all = depset(generated + code)),
    ]

cwrap_codegen = rule(
    implementation = _cwrap_codegen_impl,
    doc = "Turns headers into .cwrap text, and .cwrap text into each output that is named.",
    attrs = {
        "abi_tag": attr.label(providers = [AbiTagInfo], doc = "For kernel_extension's own use."),
        "columns": attr.string_list(doc = "Type columns, such as Float or CudaHalf."),
        "cwrap_out": attr.output(doc = "The .cwrap text of `hdrs`; `<name>.cwrap` by default."),
        "data": attr.label_list(allow_files = True, doc = "Files that `!!inc` reads."),
        "entry_points": attr.output(doc = "The C entry points that no family's file takes."),
        "family_entry_points": attr.output_list(
            doc = "The C entry points of each family, in files named `<family>.<extension>`.",
        ),
        "hdrs": attr.label_list(allow_files = _HEADER_EXTENSIONS, doc = "Generic headers."),
        "includes": attr.string_list(doc = "More headers for generated sources to include."),
        "options": attr.string_list(doc = "More arguments for `thnn-codegen generate`."),
        "plugins": attr.string_list(doc = "The parts of the Python emitter to use."),
        "srcs": attr.label_list(allow_files = [".cwrap"], doc = ".cwrap files."),
        "strict_marks": attr.bool(default = True, doc = "Whether unmarked tensors are read-only."),
        "symbol": attr.string(doc = "The C symbols' pattern, such as `MY_{column}{name}`."),
        "template_headers": attr.string_list(doc = "Included instead of each family's header."),
        "_generator": attr.label(
            cfg = "exec",
            default = "//tools/codegen:thnn-codegen",
            executable = True,
        ),
    } | {name: attr.output(doc = doc) for name, doc in _OUTPUTS.items()} | {
        name: attr.string(doc = doc)
        for name, doc in _SETTINGS.items()
    },
)
