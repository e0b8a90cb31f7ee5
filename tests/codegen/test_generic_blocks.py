"""Which blocks of a .cwrap file call THTensor_(cname), and which call cname as it stands."""

import pytest
from support import block

from thnn_codegen.emitters.python import emit_extension
from thnn_codegen.emitters.python.library import bind_library
from thnn_codegen.readers.documents import read_text
from thnn_codegen.settings import Settings

TWICE = block("name: twice\nreturn: double\narguments: [double x]")
COUNT = block("name: count\nreturn: long\narguments: [TensorList tensors]")
METHOD = block("name: zero\narguments: [THTensor* self]")


@pytest.mark.parametrize(
    ("text", "name", "plain"),
    [
        (TWICE + COUNT, "twice", True),
        (TWICE + COUNT, "count", False),
        ("long count(THTensorList*);\n" + TWICE + COUNT, "count", True),
        ("double THTensor_(twice)(double);\n" + TWICE + COUNT, "twice", False),
        ("double twice(double);\n" + TWICE + METHOD, "twice", True),
        (
            "double twice(double);\ndouble THTensor_(twice)(double);\n" + TWICE + METHOD,
            "twice",
            False,
        ),
        ('#include "class.h"  // twice(x)\n' + TWICE + METHOD, "twice", False),
        ("void zero(int);\n" + METHOD, "zero", False),
    ],
)
def test_only_blocks_with_placeholders_are_generic(text, name, plain):
    documents = [read_text(text, "x.cwrap")]
    (function,) = (f for f in bind_library(documents, Settings()).functions if f.name == name)
    assert function.method != plain
    calls = [line for line in emit_extension(documents, Settings()).split("\n") if name in line]
    callee = f"= {name}(" if plain else f"THTensor_({name})("
    assert sum(callee in line and not line.startswith("double") for line in calls) >= 7
