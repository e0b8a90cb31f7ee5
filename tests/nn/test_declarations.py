"""What `thnn.nn` declares for type checkers is what it derives at run time."""

import ast
import inspect

from thnn import nn


def test_declared_constructors():
    nodes = ast.walk(ast.parse(inspect.getsource(nn)))
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    assert classes
    for declared in classes:
        derived = inspect.signature(getattr(nn, declared.name)).parameters.values()
        expected = [f"{p.name}: {p.annotation.__name__}" for p in derived]
        assert list(map(ast.unparse, declared.body)) == expected
