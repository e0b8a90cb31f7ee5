"""The peers that only `manual` targets use, from the `pip install --target` folder $THNN_EXTRAS.

They stay out of the lock files because what torch needs differs from one build of it to the next.
"""

def _extras_repository_impl(ctx):
    folder = ctx.os.environ.get("THNN_EXTRAS")
    if not folder:
        fail("the peers are not installed: run `./bazelw install-extras`, or set " +
             "THNN_EXTRAS to a `pip install --target` folder of tools/requirements/extras.txt")
    folder = ctx.path(folder)
    ctx.symlink(folder, "site-packages")
    ctx.symlink(folder.get_child("nanobind"), "nanobind-source")
    versions = sorted([e.basename for e in folder.readdir() if e.basename.endswith(".dist-info")])
    ctx.file("versions.txt", "\n".join(versions), executable = False)
    ctx.symlink(ctx.attr._build_file, "BUILD.bazel")

extras_repository = repository_rule(
    implementation = _extras_repository_impl,
    attrs = {"_build_file": attr.label(default = ":extras.BUILD")},
    environ = ["THNN_EXTRAS"],
)
