"""Lists where each built file goes in the wheel."""

def _runtime_files(target, root):
    """Maps the target's own files under `root`, and every shared library that it links."""
    files = {}
    for file in target[DefaultInfo].default_runfiles.files.to_list():
        if file.short_path.startswith("_solib_"):
            files["thnn/lib/" + file.basename] = file
        elif file.short_path.startswith(root + "/"):
            files[file.short_path.removeprefix(root + "/")] = file
    return files

def _wheel_manifest_impl(ctx):
    files = {}
    for target, root in ctx.attr.packages.items():
        files |= _runtime_files(target, root)
    for path in ctx.attr.exclude:
        files.pop(path)

    manifest = ctx.actions.declare_file(ctx.label.name + ".json")
    ctx.actions.write(manifest, json.encode_indent({path: files[path].path for path in files}))
    return [DefaultInfo(files = depset([manifest] + files.values()))]

wheel_manifest = rule(
    implementation = _wheel_manifest_impl,
    doc = "Builds the files, and writes JSON from each one's installed path to its built path.",
    attrs = {
        "exclude": attr.string_list(doc = "Installed paths to leave out."),
        "packages": attr.label_keyed_string_dict(doc = "py_library targets to their import root."),
    },
)
