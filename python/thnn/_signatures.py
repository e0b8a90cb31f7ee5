"""What the runtime's callables say about themselves. The runtime imports this on demand."""

from __future__ import annotations

import inspect
from typing import Any, NamedTuple

from thnn import _runtime

# The enumerations of python/runtime/abi.h.
_ROLES = ("read", "out", "buffer", "accumulate", "modified", "state")
_SUPPLIES = ("required", "default", "hidden", "new", "zeros", "own", "scratch")
_OPTIONAL, _SAVED, _GENERIC, _CUDA = 1, 2, 4, 8


class Parameter(NamedTuple):
    """One parameter of a kernel, as its header declares it."""

    name: str
    type: str  # "tensor", "pointer", "Generator", "bool", or a number's, such as "int32"
    dtype: str | None  # of a tensor, such as "float32"
    role: str  # "read", "out", "buffer", "accumulate", "modified" or "state"
    optional: bool
    saved: bool
    generic: bool  # the tensor's element type is the column's
    cuda: bool
    modified_if: str | None
    supply: str  # how `ops` takes it: see docs/python.md
    returned: bool  # by `ops`


def parameters(function: Any) -> tuple[Parameter, ...]:
    rows = function._descriptor[3]
    return tuple(
        Parameter(
            name=name,
            type=kind,
            dtype=dtype,
            role=_ROLES[role],
            optional=bool(flags & _OPTIONAL),
            saved=bool(flags & _SAVED),
            generic=bool(flags & _GENERIC),
            cuda=bool(flags & _CUDA),
            modified_if=rows[condition][0] if condition >= 0 else None,
            supply=_SUPPLIES[supply],
            returned=bool(returned),
        )
        for name, kind, dtype, role, flags, condition, supply, returned in rows
    )


def signature(function: Any) -> inspect.Signature:
    declared = parameters(function)
    either, keyword = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    if not isinstance(function, _runtime.Op):
        return inspect.Signature([inspect.Parameter(p.name, either) for p in declared])

    positional, keywords = [], []
    for parameter in declared:
        if parameter.supply == "default":
            default = False if parameter.type == "bool" else None
            positional.append(inspect.Parameter(parameter.name, either, default=default))
        elif parameter.supply == "required":
            positional.append(inspect.Parameter(parameter.name, either))
        elif parameter.supply == "own":
            keywords.append(inspect.Parameter(parameter.name, keyword))
        elif parameter.supply != "hidden":
            keywords.append(inspect.Parameter(parameter.name, keyword, default=None))
    # A default may come ahead of a required parameter here, as it cannot in a `def`.
    return inspect.Signature(positional + keywords, __validate_parameters__=False)


def outline(function: Any) -> str:
    return str(signature(function))
