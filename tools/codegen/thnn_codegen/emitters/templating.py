"""The Jinja2 environment that all emitters share."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import jinja2

from thnn_codegen.emitters import escaping
from thnn_codegen.model import type_table


@cache
def environment() -> jinja2.Environment:
    """Loads templates by their path inside this folder."""
    env = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    env.filters.update(
        abi_type=type_table.abi_type,
        c_comment=escaping.c_comment,
        c_string=escaping.c_string,
        identifier=escaping.identifier,
        lua_comment=escaping.lua_comment,
        lua_string=escaping.lua_string,
        markdown=escaping.markdown,
        markdown_cell=escaping.markdown_cell,
        python_docstring=escaping.python_docstring,
    )
    return env


def render(template: str, **context: object) -> str:
    return environment().get_template(template).render(context)
