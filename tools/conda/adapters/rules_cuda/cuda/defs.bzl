"""rules_cuda on the nvcc of the local toolkit."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@rules_cc//cc:defs.bzl", "cc_library")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load(":flags.bzl", "FlagInfo")

def _gencode(archs):
    """Turns rules_cuda's syntax, such as "sm_80;compute_90:sm_90,compute_90", into nvcc's."""
    options = []
    for spec in [spec for spec in archs.split(";") if spec]:
        virtual, _, codes = spec.rpartition(":")
        for code in codes.split(","):
            arch = virtual or code.replace("sm_", "compute_")
            options.append("-gencode=arch=%s,code=%s" % (arch, code))
    return options

def _cuda_objects_impl(ctx):
    context = ctx.attr.headers[CcInfo].compilation_context
    toolchain = find_cpp_toolchain(ctx)
    args = ctx.actions.args().add("-ccbin", toolchain.compiler_executable).add("-x", "cu")
    args.add_all(_gencode(ctx.attr._archs[FlagInfo].value))
    args.add_all(["-O2", "-DNDEBUG"] if ctx.var["COMPILATION_MODE"] == "opt" else ["-g"])
    args.add_all(context.defines, format_each = "-D%s")
    args.add_all(context.quote_includes, format_each = "-I%s")
    args.add_all(context.includes, format_each = "-I%s")
    args.add_all(context.system_includes, before_each = "-isystem")
    args.add_all(["-fPIC"] + ctx.attr.host_copts, before_each = "-Xcompiler")
    args.add_all(ctx.attr.copts)

    objects = []
    for source in ctx.files.srcs:
        output = ctx.actions.declare_file("_objs/%s/%s.pic.o" % (ctx.label.name, source.short_path))
        objects.append(output)

        # Otherwise nvcc's process id, a random number and the sandbox's path end up in symbol names.
        repeatable = [
            "--objdir-as-tempdir",
            "--frandom-seed=" + output.short_path,
            "-Xcudafe=--orig_src_path_name=" + source.short_path,
            "-Xcicc=--orig_src_path_name," + source.short_path,
        ]
        ctx.actions.run(
            executable = ctx.file._nvcc,
            arguments = [args] + repeatable + ["-c", source.path, "-o", output.path],
            inputs = depset([source], transitive = [context.headers, toolchain.all_files]),
            outputs = [output],
            mnemonic = "CudaCompile",
            progress_message = "Compiling " + source.short_path,
            use_default_shell_env = True,
        )
    return [DefaultInfo(files = depset(objects))]

_cuda_objects = rule(
    implementation = _cuda_objects_impl,
    attrs = {
        "copts": attr.string_list(),
        "headers": attr.label(providers = [CcInfo]),
        "host_copts": attr.string_list(),
        "srcs": attr.label_list(allow_files = [".cc", ".cpp", ".cu"]),
        "_archs": attr.label(default = ":archs"),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_nvcc": attr.label(allow_single_file = True, default = "@cuda//:nvcc"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)

def cuda_library(
        name,
        srcs = [],
        hdrs = [],
        deps = [],
        copts = [],
        host_copts = [],
        defines = [],
        includes = [],
        host_linkopts = [],
        alwayslink = False,
        **kwargs):
    """Compiles `srcs` with nvcc into a library that cc_* rules can depend on."""
    cc_library(
        name = name + ".headers",
        hdrs = hdrs,
        defines = defines,
        includes = includes,
        deps = deps + [Label(":runtime")],
        **kwargs
    )
    _cuda_objects(
        name = name + ".objects",
        srcs = srcs,
        copts = copts,
        headers = name + ".headers",
        host_copts = host_copts,
        **kwargs
    )
    cc_library(
        name = name,
        srcs = [name + ".objects"],
        linkopts = host_linkopts,
        linkstatic = True,
        deps = [name + ".headers"],
        alwayslink = alwayslink,
        **kwargs
    )
