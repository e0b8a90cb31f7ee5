# Read only under ./bazelw. Plain Bazel reads MODULE.bazel.
workspace(name = "thnn")

load("//tools/conda:repositories.bzl", "conda_repositories")

conda_repositories()
