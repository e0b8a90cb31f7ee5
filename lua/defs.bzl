"""Rules for LuaJIT programs that load kernel libraries."""

LuaInfo = provider(
    doc = "Where modules and shared libraries lie, as folders in the runfiles.",
    fields = ["module_folders", "library_folders"],
)

def _folder(file):
    return file.short_path.rpartition("/")[0] or "."

def _collect(ctx, files):
    repository = "../" + ctx.label.workspace_name if ctx.label.workspace_name else "."
    package = repository + "/" + ctx.label.package
    deps = [dep[LuaInfo] for dep in ctx.attr.deps]
    info = LuaInfo(
        module_folders = depset(
            ["%s/%s" % (package, folder) for folder in ctx.attr.imports],
            transitive = [dep.module_folders for dep in deps],
            order = "preorder",
        ),
        library_folders = depset(
            [_folder(file) for file in ctx.files.libraries],
            transitive = [dep.library_folders for dep in deps],
            order = "preorder",
        ),
    )
    runfiles = ctx.runfiles(files + ctx.files.srcs + ctx.files.libraries + ctx.files.data)
    targets = ctx.attr.deps + ctx.attr.libraries + ctx.attr.data
    return info, runfiles.merge_all([target[DefaultInfo].default_runfiles for target in targets])

def _library_impl(ctx):
    info, runfiles = _collect(ctx, [])
    return [info, DefaultInfo(files = depset(ctx.files.srcs), runfiles = runfiles)]

def _search_path(folders):
    return "".join(["$root/%s;" % folder for folder in folders])

def _binary_impl(ctx):
    tools = [ctx.file._luajit]
    info, runfiles = _collect(ctx, tools + ctx.files.main)
    launcher = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.expand_template(
        template = ctx.file._launcher,
        output = launcher,
        is_executable = True,
        substitutions = {
            "%lua_cpath%": _search_path([f + "/?.so" for f in info.library_folders.to_list()]),
            "%lua_path%": _search_path([f + "/?.lua" for f in info.module_folders.to_list()]),
            "%luajit%": ctx.file._luajit.short_path,
            "%main%": '"$root/%s"' % ctx.file.main.short_path if ctx.file.main else "",
            "%workspace%": ctx.workspace_name,
        },
    )
    return [DefaultInfo(executable = launcher, runfiles = runfiles)]

_ATTRS = {
    "data": attr.label_list(allow_files = True, doc = "Files to read at run time."),
    "deps": attr.label_list(providers = [LuaInfo], doc = "lua_library targets."),
    "imports": attr.string_list(
        default = ["."],
        doc = "Folders for `require` to search, relative to the package.",
    ),
    "libraries": attr.label_list(allow_files = [".so"], doc = "Shared libraries that it loads."),
    "srcs": attr.label_list(allow_files = [".lua"], doc = "Modules."),
}

_BINARY_ATTRS = _ATTRS | {
    "main": attr.label(allow_single_file = [".lua"], doc = "The script; without it, plain LuaJIT."),
    "_launcher": attr.label(allow_single_file = True, default = ":launcher.sh.tpl"),
    "_luajit": attr.label(allow_single_file = True, default = "//tools/deps:luajit"),
}

lua_library = rule(
    implementation = _library_impl,
    attrs = _ATTRS,
    doc = "Lua modules, and the shared libraries that they load.",
)

lua_binary = rule(
    implementation = _binary_impl,
    attrs = _BINARY_ATTRS,
    doc = "LuaJIT, able to find the modules and libraries of `deps`.",
    executable = True,
)

lua_test = rule(
    implementation = _binary_impl,
    attrs = _BINARY_ATTRS,
    doc = "The same as a test, which passes if the script exits with 0.",
    test = True,
)
