"""pytest under py_test."""

load("@rules_python//python:defs.bzl", "py_test")

_MAIN = Label(":pytest_main.py")
_PYPROJECT = Label("//:pyproject.toml")

def pytest_test(name, srcs, deps = [], data = [], env = {}, **kwargs):
    """Runs pytest on the files of `srcs` that are named test_*.py or *_test.py.

    Args:
      name: the test.
      srcs: test files, with any conftest.py and helper modules.
      deps: Python libraries; pytest is added.
      data: files that the tests read, relative to the working directory as in the repository.
      env: environment variables.
      **kwargs: other attributes of py_test. `args` go to pytest.
    """
    py_test(
        name = name,
        srcs = srcs + [_MAIN],
        main = _MAIN,
        data = data + [_PYPROJECT],
        env = env | {"PYTEST_SOURCES": " ".join(["$(rootpaths %s)" % src for src in srcs])},
        deps = depset(deps + ["@pypi_dev//pytest"]).to_list(),
        **kwargs
    )
