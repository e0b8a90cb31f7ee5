"""An extension as a package that lies anywhere, and a wheel of such packages."""

load("@rules_cc//cc:defs.bzl", "cc_binary")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//tools/cc:defs.bzl", "COPTS")

# The installed thnn has these, and loads them first.
_PROVIDED = [Label("//third_party/th"), Label("//third_party/thcunn:thc"), Label("@highway//:hwy")]
_MACHINES = {Label("@platforms//cpu:aarch64"): "aarch64", Label("@platforms//cpu:x86_64"): "x86_64"}

_PackageInfo = provider(doc = "A shipped extension.", fields = {"files": "By path in a wheel."})

def _shared_libraries(input):
    return [
        library.dynamic_library
        for library in input.libraries
        if library.dynamic_library and not (library.static_library or library.pic_static_library)
    ]

def _unlinked_impl(ctx):
    info = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    kept = [
        input
        for input in info.linking_context.linker_inputs.to_list()
        if input.owner not in _PROVIDED or not _shared_libraries(input)
    ]
    linking = cc_common.create_linking_context(linker_inputs = depset(kept, order = "topological"))
    return [CcInfo(compilation_context = info.compilation_context, linking_context = linking)]

_unlinked = rule(
    implementation = _unlinked_impl,
    doc = "Its dependencies, without the shared libraries that thnn provides.",
    attrs = {"deps": attr.label_list(providers = [CcInfo])},
)

def _folder(*paths):
    parts = []
    for part in "/".join(paths).split("/"):
        parts = parts[:-1] if part == ".." else parts + [part] if part not in ("", ".") else parts
    return "".join([part + "/" for part in parts])

def _package_impl(ctx):
    root, own = _folder(ctx.label.package, ctx.attr.root), _folder(ctx.label.package, ctx.attr.module)
    if not own.startswith(root) or own == root:
        fail("the first of `imports` does not hold the module")
    files = {"__init__.py": ctx.file.loader, "__init__.pyi": ctx.file.stub}
    files[ctx.attr.module.rpartition("/")[2] + ".abi3.so"] = ctx.file.binary
    for input in ctx.attr.linked[CcInfo].linking_context.linker_inputs.to_list():
        is_thnns = input.owner.workspace_name == _PROVIDED[0].workspace_name and input.owner.package.startswith("third_party/")
        if is_thnns and _shared_libraries(input):
            fail("%s links %s, which a wheel cannot carry beside the installed thnn's; use its templates" % (ctx.attr.module, input.owner))
        files |= {library.basename: library for library in _shared_libraries(input)}
    return [_PackageInfo(files = {own.removeprefix(root) + name: files[name] for name in files})]

_package = rule(
    implementation = _package_impl,
    attrs = {name: attr.label(allow_single_file = True) for name in ("binary", "loader", "stub")} | {
        "linked": attr.label(providers = [CcInfo]),
        "module": attr.string(),
        "root": attr.string(),
    },
)

def shipped_package(name, module, bindings, loader, stub, deps, root, **kwargs):
    """What kernel_wheel takes of an extension. `module` and `root` are paths in this package."""
    kwargs["tags"] = kwargs.get("tags", []) + ["manual"]
    _unlinked(name = name + ".unlinked", deps = deps, **kwargs)
    cc_binary(
        name = name + ".so",
        srcs = [bindings],
        copts = COPTS,
        linkopts = ["-Wl,-rpath,$$ORIGIN"],
        linkshared = True,
        deps = [name + ".unlinked"],
        **kwargs
    )
    _package(
        name = name,
        binary = name + ".so",
        linked = name + ".unlinked",
        loader = loader,
        module = module,
        root = root,
        stub = stub,
        **kwargs
    )

def _path_in_wheel(ctx, file):
    prefix = _folder(ctx.label.package, ctx.attr.strip_prefix)
    path = file.short_path
    path = path.split("/", 2)[2] if path.startswith("../") else path
    if not path.startswith(prefix):
        fail("%s lies outside %s; set `strip_prefix`" % (path, prefix))
    return path.removeprefix(prefix)

def _wheel_impl(ctx):
    shipped = [item for extension in ctx.attr.extensions for item in extension[_PackageInfo].files.items()]
    files = {}
    for path, file in shipped + [(_path_in_wheel(ctx, file), file) for file in ctx.files.srcs]:
        if files.setdefault(path, file) != file:
            fail("both %s and %s would be %s" % (files[path].short_path, file.short_path, path))

    tag = "cp311-abi3-linux_" + ctx.attr.machine
    description = ctx.actions.declare_file(ctx.label.name + ".json")
    ctx.actions.write(description, json.encode({
        "distribution": ctx.attr.distribution,
        "files": {path: files[path].path for path in files},
        "license_files": {file.basename: file.path for file in ctx.files.license_files},
        "metadata": ctx.attr.metadata,
        "readme": ctx.file.readme.path if ctx.file.readme else None,
        "requires": ctx.attr.requires,
        "scripts": ctx.attr.scripts,
        "tag": tag,
        "typed_packages": [path.partition("/")[0] for path, _ in shipped],
        "version": ctx.attr.version,
    }))
    words = ctx.attr.distribution.lower().replace("-", "_").replace(".", "_").split("_")
    stem = "_".join([word for word in words if word])
    wheel = ctx.actions.declare_file("%s-%s-%s.whl" % (stem, ctx.attr.version, tag))
    ctx.actions.run(
        executable = ctx.executable._tool,
        arguments = [description.path, wheel.path],
        inputs = [description] + files.values() + ctx.files.license_files + ctx.files.readme,
        outputs = [wheel],
        mnemonic = "KernelWheel",
        progress_message = "Writing %{output}",
    )
    return [DefaultInfo(files = depset([wheel]))]

_wheel = rule(
    implementation = _wheel_impl,
    attrs = {
        "distribution": attr.string(),
        "extensions": attr.label_list(allow_empty = False, providers = [_PackageInfo]),
        "license_files": attr.label_list(allow_files = True),
        "machine": attr.string(),
        "metadata": attr.string_list_dict(),
        "readme": attr.label(allow_single_file = True),
        "requires": attr.string_list(),
        "scripts": attr.string_dict(),
        "srcs": attr.label_list(allow_files = True),
        "strip_prefix": attr.string(),
        "version": attr.string(),
        "_tool": attr.label(cfg = "exec", default = "//tools/packaging:write_wheel", executable = True),
    },
)

def kernel_wheel(
        name,
        extensions,
        version,
        distribution = None,
        srcs = [],
        strip_prefix = "",
        requires = [],
        metadata = {},
        readme = None,
        license_files = [],
        scripts = {},
        **kwargs):
    """Makes one wheel for every supported Python.

    Args:
      name: the target.
      extensions: kernel_extension targets. Each keeps the name that imports it under Bazel.
      version: the wheel's.
      distribution: the name that pip knows. The default is `name`.
      srcs: more files, such as Python sources. Each keeps its path within this Bazel package.
      strip_prefix: a folder to take off the front of those paths.
      requires: requirements besides thnn.
      metadata: more core metadata, such as {"Summary": "Kernels", "Classifier": [...]}.
      readme: a file with the long description.
      license_files: files for the wheel's `licenses` folder.
      scripts: commands, as {"name": "module:function"}.
      **kwargs: attributes common to all rules, such as `visibility`.
    """
    _wheel(
        name = name,
        distribution = distribution or name,
        extensions = ["%s.shipped" % native.package_relative_label(label) for label in extensions],
        license_files = license_files,
        machine = select(_MACHINES),
        metadata = {key: value if type(value) == "list" else [value] for key, value in metadata.items()},
        readme = readme,
        requires = requires,
        scripts = scripts,
        srcs = srcs,
        strip_prefix = strip_prefix,
        version = version,
        **kwargs
    )
