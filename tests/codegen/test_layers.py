"""Each layer of the generator imports only those before it, and no imports form a circle."""

import ast
import graphlib
from pathlib import Path

import thnn_codegen

ROOT = Path(thnn_codegen.__file__).parent
LAYERS = [
    *("_version", "errors", "limits", "settings"),
    *("model", "aten", "readers", "conventions", "emitters"),
    *("preprocess", "outputs", "generate", "extension", "dump", "cli", "__main__"),
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
    if path != ROOT / "__init__.py"
}


def imports_of(path):
    """Those inside functions count too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for package, _, name in (name.partition(".") for name in names):
            if package == "thnn_codegen":
                yield name if name in MODULES else name.rpartition(".")[0]


IMPORTS = {module: set(imports_of(path)) for module, path in MODULES.items()}


def layer(module):
    return LAYERS.index(module.partition(".")[0])


def test_no_import_runs_against_the_flow():
    assert {layer(module) for module in MODULES} == set(range(len(LAYERS)))
    backwards = [(a, b) for a, imported in IMPORTS.items() for b in imported if layer(b) > layer(a)]
    assert backwards == []


def test_emitters_see_the_model_and_never_a_reader():
    later = [module for module in MODULES if module.startswith(("conventions", "emitters"))]
    assert [(a, b) for a in later for b in IMPORTS[a] if b.startswith("readers")] == []


def test_no_imports_form_a_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == set(MODULES)
