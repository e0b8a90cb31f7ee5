"""C headers as text for LuaJIT's `ffi.cdef`, which parses C but has no preprocessor."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

_TOOLCHAIN = "@bazel_tools//tools/cpp:toolchain_type"

def _ffi_declarations_impl(ctx):
    toolchain = ctx.toolchains[_TOOLCHAIN].cc
    context = ctx.attr.library[CcInfo].compilation_context

    # The FFI has these headers' types built in, so empty files stand in for the system's.
    built_in = []
    for name in ["stdbool.h", "stddef.h", "stdint.h"]:
        built_in.append(ctx.actions.declare_file("%s.include/%s" % (ctx.label.name, name)))
        ctx.actions.write(built_in[-1], "")

    args = ctx.actions.args().add(ctx.outputs.out).add(toolchain.compiler_executable)
    args.add_all(["-E", "-P", "-nostdinc", "-I", built_in[0].dirname])
    for folders in [context.includes, context.system_includes, context.external_includes]:
        args.add_all(folders, before_each = "-I")
    args.add_all(ctx.attr.includes + ctx.files.srcs, before_each = "-include")
    ctx.actions.run_shell(
        command = """{ echo 'return [[' && "${@:2}" -x c /dev/null && echo ']]'; } >"$1" """,
        arguments = [args],
        inputs = depset(built_in + ctx.files.srcs, transitive = [context.headers, toolchain.all_files]),
        outputs = [ctx.outputs.out],
        mnemonic = "LuaDeclarations",
        use_default_shell_env = True,
    )

ffi_declarations = rule(
    implementation = _ffi_declarations_impl,
    doc = "A Lua module that returns preprocessed headers.",
    attrs = {
        "includes": attr.string_list(doc = "Headers of `library`, as `#include` names them."),
        "library": attr.label(providers = [CcInfo]),
        "out": attr.output(mandatory = True),
        "srcs": attr.label_list(allow_files = [".h"], doc = "More headers."),
    },
    toolchains = [_TOOLCHAIN],
)
