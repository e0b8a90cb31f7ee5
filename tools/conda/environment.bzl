"""Finds the environment that ./bazelw created."""

def conda_prefix(repository_ctx):
    """Returns the environment's path. The calling rule lists THNN_CONDA_PREFIX in `environ`."""
    prefix = repository_ctx.os.environ.get("THNN_CONDA_PREFIX")
    if not prefix:
        fail("--config=conda needs the environment that ./bazelw creates: run Bazel through it")
    return repository_ctx.path(prefix)
