"""What the runtime's callables say about themselves. The runtime imports this on demand."""

from __future__ import annotations

import functools
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from thnn import _runtime, _shapes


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
    shape: str | None = None  # the text of its [SHAPE] mark, which may come from the forward kernel
    meaning: str | None = None  # "inplace", "training" or "scale"
    gradient_of: tuple[str, ...] = ()  # tensors of the forward kernel
    origin: str | None = None  # the forward kernel's parameter or axis that it is, or a constant


def marks(function: Any) -> Any:
    """What thnn_codegen's emitters/python/marks.py wrote."""
    return json.loads(function._descriptor[4])


def parameters(function: Any) -> tuple[Parameter, ...]:
    rows, others = function._descriptor[3], marks(function).get("parameters", ())
    return tuple(
        Parameter(*row, **rest | {"gradient_of": tuple(rest.get("gradient_of", ()))})
        for row, rest in zip(rows, others, strict=True)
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


@functools.cache
def shape_function(function: Any) -> Callable[..., tuple[_shapes.Shape, ...]]:
    declared, bind, planned = parameters(function), signature(function).bind, marks(function)
    numbers = () if function._descriptor[2] == "None" else ((),)

    def result_shapes(*args: Any, **kwargs: Any) -> tuple[_shapes.Shape, ...]:
        """The shape of each result of this call, with nothing run or allocated.

        A tensor need only have `shape`, whose sizes may be symbolic.
        """
        try:
            arguments = bind(*args, **kwargs).arguments
        except TypeError:
            try:
                function(*args, **kwargs)  # it has the same signature, and says more
            except TypeError as error:
                raise error from None
            raise
        try:
            sizes = bound_sizes(declared, planned, arguments)
            return (*numbers, *(sizes.of_result(p.name) for p in declared if p.returned))
        except (TypeError, ValueError) as error:
            raise type(error)(f"{function.__name__}: {error}") from None

    return result_shapes


def bound_sizes(
    declared: Sequence[Parameter], planned: Any, arguments: Mapping[str, Any]
) -> _shapes.Sizes:
    """What the arguments of an `ops` call make of the kernel's marks."""
    shapes, integers = {}, {}
    for p in declared:
        value = arguments.get(p.name, False if p.type == "bool" else None)
        if p.type == "tensor" and (value is not None or p.supply in ("required", "own")):
            if not hasattr(value, "shape"):
                raise TypeError(f"{p.name} must have a shape, not be {type(value).__name__}")
            shapes[p.name] = tuple(_shapes.as_size(size, p.name) for size in value.shape)
        elif p.type == "bool":
            if not isinstance(value, bool | np.bool_):
                raise TypeError(f"{p.name} must be a bool, not {value!r}")
            integers[p.name] = int(value)
        elif p.type.startswith(("int", "uint")):
            integers[p.name] = _shapes.as_size(value, p.name)
    for p in (p for p in declared if p.supply == "zeros"):
        owner = next(q for q in declared if (q.origin or q.name,) == p.gradient_of)
        shapes.setdefault(p.name, shapes[owner.name])
    results = [p.name for p in declared if p.role in ("out", "buffer")]
    return _shapes.Sizes(planned, shapes, integers, results)
