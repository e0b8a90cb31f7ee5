import re
import textwrap
from contextlib import contextmanager

import pytest

from thnn_codegen.errors import CodegenError, Diagnostics
from thnn_codegen.readers.documents import read_text


def block(text):
    return "[[\n" + textwrap.indent(textwrap.dedent(text).strip("\n"), "  ") + "\n]]\n"


def declarations(text, path="x.cwrap", settings=None):
    return read_text(text, path, settings, Diagnostics(strict=True)).declarations


def option(text):
    (declaration,) = declarations(block(text))
    (only,) = declaration.options
    return only


def warnings(text, path="x.cwrap"):
    diagnostics = Diagnostics()
    read_text(text, path, None, diagnostics)
    return diagnostics.warnings


@contextmanager
def refused(*pieces):
    """Expects the generator's error, with these pieces of text in its report, in order."""
    with pytest.raises(CodegenError, match=".*".join(map(re.escape, pieces))):
        yield
