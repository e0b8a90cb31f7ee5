"""Finds the environment that ./bazelw created."""

def conda_prefix(repository_ctx):
    """Returns the environment's path."""
    prefix = repository_ctx.getenv("THNN_CONDA_PREFIX")
    if not prefix:
        fail("--config=conda needs the environment that ./bazelw creates: run Bazel through it")
    return repository_ctx.path(prefix)
