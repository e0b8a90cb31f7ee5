"""@cuda: the local toolkit, or an empty repository where there is none."""

_BUILD = """\
package(default_visibility = ["//visibility:public"])

cc_library(name = "cuda_headers", hdrs = glob(["include/**"]), includes = {includes})

cc_library(
    name = "cuda_runtime_static",
    srcs = glob(["libcudart_static.a"]),
    linkopts = ["-ldl", "-lpthread", "-lrt"],
    deps = [":cuda_headers"],
)

exports_files(["nvcc"])
"""

_MISSING = "echo 'No CUDA toolkit: put nvcc on the PATH or set CUDA_PATH' >&2; exit 1"
_NO_RUNTIME = "echo 'No libcudart_static.a in %s: set CUDA_PATH to a whole toolkit' >&2; exit 1"

def _find_toolkit(ctx):
    """Asks nvcc where it lives, since the one on the PATH may be a wrapper."""
    root = ctx.os.environ.get("CUDA_PATH")
    nvcc = ctx.path(root + "/bin/nvcc") if root else ctx.which("nvcc")
    if not nvcc or not nvcc.exists:
        return None
    for line in ctx.execute([nvcc, "--dryrun", "-c", "probe.cu"]).stderr.splitlines():
        if line.startswith("#$ TOP="):
            return ctx.path(line.removeprefix("#$ TOP=")).realpath, nvcc
    return None

def _cuda_repository_impl(ctx):
    found = _find_toolkit(ctx)
    script = _MISSING
    if found:
        root, nvcc = found
        ctx.symlink(root.get_child("include"), "include")
        libraries = [root.get_child(lib, "libcudart_static.a") for lib in ["lib64", "lib"]]
        libraries = [library for library in libraries if library.exists]
        if libraries:
            ctx.symlink(libraries[0], "libcudart_static.a")

            # The version makes a new toolkit a new input.
            version = [line for line in ctx.execute([nvcc, "-V"]).stdout.splitlines() if line][-1]
            script = "# %s\nexec '%s' \"$@\"" % (version, nvcc)
        else:
            # The first compilation fails, long before the link would.
            script = _NO_RUNTIME % root
    ctx.file("nvcc", "#!/bin/sh\n%s\n" % script)
    ctx.file("BUILD.bazel", _BUILD.format(includes = ["include", "include/cccl"] if found else []))

cuda_repository = repository_rule(
    implementation = _cuda_repository_impl,
    environ = ["CUDA_PATH", "PATH"],
)
