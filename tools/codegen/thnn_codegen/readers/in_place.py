"""Derives the method `name_` from a block that has `with_in_place`."""

from __future__ import annotations

from dataclasses import replace

from thnn_codegen.aten.keys import AtenArgument, AtenDeclaration, AtenOption
from thnn_codegen.model import Variant


def in_place_form(block: AtenDeclaration) -> AtenDeclaration:
    options = tuple(_on_self(option, block) for option in block.options)
    return replace(block, name=f"{block.name}_", options=options, doc="")


def _on_self(option: AtenOption, block: AtenDeclaration) -> AtenOption:
    """The same call, with `self` for its result."""
    pair = [a for a in option.arguments if a.output or (a.name == "self" and not a.is_literal)]
    if sorted(a.output for a in pair) != [False, True] or pair[0].type != pair[1].type:
        fault = "needs one output, and a self of the same type"
    elif option.api_name.endswith("_"):
        fault = "needs a name that does not end in '_'"
    elif any(
        a != AtenArgument(a.type, a.name, a.position, role=a.role, output=a.output) for a in pair
    ):
        fault = "cannot apply other keys of the output or of self"
    elif any(a.broadcast and "self" in a.broadcast.partners for a in option.arguments):
        fault = "cannot broadcast self"
    else:
        return replace(
            option,
            api_name=f"{option.api_name}_",
            python_name=option.python_name and f"{option.python_name}_",
            doc=f"The in-place form of {option.api_name}.",
            variants=(Variant.METHOD,),
            arguments=tuple(
                replace(a, name="self", output=False) if a.output else a for a in option.arguments
            ),
        )
    raise block.error(f"'with_in_place' {fault}; write that form as a block", option.position)
