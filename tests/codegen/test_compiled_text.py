"""Awkward comments, keywords and shape marks, as a compiled Python extension shows them."""

import ast
import inspect
from pathlib import Path

import numpy as np
import pytest
import sample

import thnn

HERE = Path(__file__).parent
HEADER = (HERE / "sample/SAMPLE.h").read_text().splitlines()
START = next(i for i, line in enumerate(HEADER) if "Text stays text" in line)
COMMENT = "\n".join(line.removeprefix("// ") for line in HEADER[START : START + 3])


def test_comments_reach_the_docstring_and_the_stub_unchanged():
    assert COMMENT in sample.Floatend.__doc__
    stub = ast.parse((HERE / "sample/sample.pyi").read_text())
    (function,) = (node for node in stub.body if getattr(node, "name", "") == "Floatend")
    assert COMMENT in ast.get_docstring(function)


def test_parameters_named_like_keywords_can_be_passed_by_name():
    names = list(inspect.signature(sample.Floatend).parameters)
    assert names == ["new", "lambda_", "function", "slots", "exec", "class_", "nil"]
    assert sample.Floatend(**dict(zip(names, [None, 2, 3, 4, 5, 6, True], strict=True))) == 234561


def test_a_marked_output_is_sized_or_written_through():
    values = np.arange(6, dtype=np.float32).reshape(3, 2)
    owning, room = thnn.FloatTensor(), np.zeros((2, 4), np.float32)
    for output in (owning, room[:, ::-2]):
        sample.Floatrows(values, output, 1, 1, 1)
        np.testing.assert_array_equal(output, values[1:])
    with pytest.raises(ValueError, match=r"output has shape \[2, 4\], expected \[2, 2\]"):
        sample.Floatrows(values, room, 1, 1, 1)
