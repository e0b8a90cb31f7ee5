"""LuaJIT, linked so that it can raise errors.

With --gc-sections, which optimised builds pass, gold gives the registry's LuaJIT a binary that
crashes in the unwinder at the first Lua error. A prebuilt LuaJIT passes through unchanged.
"""

_LINKOPT = "//command_line_option:linkopt"

def _keep_sections_impl(settings, _attr):
    return {_LINKOPT: settings[_LINKOPT] + ["-Wl,--no-gc-sections"]}

_keep_sections = transition(
    implementation = _keep_sections_impl,
    inputs = [_LINKOPT],
    outputs = [_LINKOPT],
)

def _luajit_impl(ctx):
    return [DefaultInfo(files = depset(ctx.files.binary), runfiles = ctx.runfiles(ctx.files.binary))]

luajit = rule(
    implementation = _luajit_impl,
    attrs = {"binary": attr.label(allow_single_file = True, cfg = _keep_sections)},
)
