"""Lists where each built file goes in the wheel."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

def _is_ours(ctx, file):
    return file.owner.workspace_name == ctx.label.workspace_name

def _runtime_files(target, root):
    """Maps the target's own files under `root`, and every shared library that it links."""
    files = {}
    for file in target[DefaultInfo].default_runfiles.files.to_list():
        if file.short_path.startswith("_solib_"):
            files["thnn/lib/" + file.basename] = file
        elif file.short_path.startswith(root + "/"):
            files[file.short_path.removeprefix(root + "/")] = file
    return files

def _headers(ctx, target):
    """Maps our headers by the path that includes them."""
    files = {}
    for file in target[CcInfo].compilation_context.headers.to_list():
        _, found, rest = file.path.partition("/_virtual_includes/")
        if found and _is_ours(ctx, file):
            files["thnn/include/" + rest.partition("/")[2]] = file
    return files

def _wheel_manifest_impl(ctx):
    files = {}
    for target, root in ctx.attr.packages.items():
        files |= _runtime_files(target, root)
    for target in ctx.attr.headers:
        files |= _headers(ctx, target)
    for target, folder in ctx.attr.files.items():
        files |= {folder + "/" + file.basename: file for file in target.files.to_list()}

    manifest = ctx.actions.declare_file(ctx.label.name + ".json")
    ctx.actions.write(manifest, json.encode_indent({path: files[path].path for path in files}))
    return [DefaultInfo(files = depset([manifest] + files.values()))]

wheel_manifest = rule(
    implementation = _wheel_manifest_impl,
    doc = "Builds the files, and writes JSON from each one's installed path to its built path.",
    attrs = {
        "files": attr.label_keyed_string_dict(allow_files = True, doc = "Files to their folder."),
        "headers": attr.label_list(providers = [CcInfo], doc = "Libraries for C and C++ users."),
        "packages": attr.label_keyed_string_dict(doc = "py_library targets to their import root."),
    },
)
