"""What compiles against an installed thnn: headers, flags, and files for CMake and pkg-config."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//tools/cc:flags.bzl", "CXX_STANDARD", "HOST_OPTIONS", "INSTALLED_DEFINES", "NVCC_OPTIONS", "SELF_CONTAINED")

# Highway's largest headers that th/simd/targets.h leaves unused, and its tools for timing.
_UNUSED = ("arm_sve-", "emu128-", "fast_math-", "loongarch_", "ppc_", "rvv-", "scalar-", "wasm_", "auto_tune.", "profiler.")

def _include_path(ctx, file):
    """How `#include` names a header, or None if the package has no use for it."""
    if file.owner.workspace_name != ctx.label.workspace_name:
        _, found, rest = file.path.rpartition("/hwy/")
        return "hwy/" + rest if found and not file.basename.startswith(_UNUSED) else None
    if file.owner.package == "python/runtime":
        return "python/runtime/" + file.basename
    return file.path.partition("/_virtual_includes/")[2].partition("/")[2]

def _cmake_flags():
    flags = {
        "CXX_STANDARD": CXX_STANDARD,
        "HOST_OPTIONS": HOST_OPTIONS,
        "INSTALLED_DEFINES": INSTALLED_DEFINES,
        "NVCC_OPTIONS": NVCC_OPTIONS,
        "SELF_CONTAINED": SELF_CONTAINED,
    }
    return "".join(['set(_thnn_%s "%s")\n' % (name, ";".join(flags[name])) for name in flags])

def _sdk_impl(ctx):
    sources = {}
    for target in ctx.attr.headers:
        for file in target[CcInfo].compilation_context.headers.to_list():
            path = _include_path(ctx, file)
            if path:
                sources["include/" + path] = file
    for target, folder in ctx.attr.files.items():
        sources |= {folder + "/" + file.basename: file for file in target.files.to_list()}

    files = [ctx.actions.declare_file("thnn/lib/cmake/thnn/thnnFlags.cmake")]
    ctx.actions.write(files[0], _cmake_flags())
    for path, source in sources.items():
        files.append(ctx.actions.declare_file("thnn/" + path))
        ctx.actions.symlink(output = files[-1], target_file = source)
    return [DefaultInfo(files = depset(files))]

sdk = rule(
    implementation = _sdk_impl,
    doc = "Links the files into thnn/, as the wheel has them.",
    attrs = {
        "files": attr.label_keyed_string_dict(allow_files = True, doc = "Files to their folder."),
        "headers": attr.label_list(providers = [CcInfo], doc = "Libraries, for their headers."),
    },
)
