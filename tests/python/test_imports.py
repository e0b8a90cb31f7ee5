"""The package's modules import each other in no circle, whether at the top or inside a function."""

import ast
import graphlib
from pathlib import Path

import pytest

import thnn


def statements(node):
    """All that runs: what is only for type checkers does not."""
    yield node
    for_checkers = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if for_checkers else ast.iter_child_nodes(node):
        yield from statements(child)


def imports_of(source, modules):
    for node in statements(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in modules else node.module


def module_name(path):
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


def import_graph(package):
    files = (*package.rglob("*.so"), *package.rglob("*.py"))
    paths = {module_name(path.relative_to(package.parent)): path for path in files}
    return {
        name: set(imports_of(path.read_text(), paths)) & set(paths)
        for name, path in paths.items()
        if path.suffix == ".py"
    }


def test_the_package_has_no_circle():
    graph = import_graph(Path(thnn.__file__).parent)
    assert "thnn._extensions" in graph["thnn.cuda"]
    assert "thnn.nn._classes" in graph["thnn.nn"]
    graphlib.TopologicalSorter(graph).prepare()


def test_a_circle_through_a_function_is_found(tmp_path):
    package = tmp_path / "p"
    package.mkdir()
    (package / "a.py").write_text("from p.b import f")
    (package / "b.py").write_text("def f():\n    from p import a")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(import_graph(package)).prepare()
