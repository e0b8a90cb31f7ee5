"""What the runtime's callables say about themselves. The runtime imports this on demand."""

from __future__ import annotations

import enum
import functools
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from thnn import _runtime, _shapes
from thnn._descriptors import descriptor_of


class Parameter(NamedTuple):
    """One parameter of a kernel, as its header declares it."""

    name: str
    # "tensor", "tensors", "integers", "str", "pointer", "Generator", "bool", or such as "int32"
    type: str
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
    strided: bool = False
    default: Any = None  # what `ops` passes for it, if its supply is "default"
    enum: Any = None  # the module's IntEnum whose members it takes
    mask: bool = False  # a result whose bytes are booleans


def is_integer(p: Parameter) -> bool:
    """Whether it is one number of an integer type. A bool is not."""
    return p.type.removeprefix("u").removeprefix("int").isdigit()


def is_float(p: Parameter) -> bool:
    return p.type.removeprefix("b").removeprefix("float").isdigit()


_enums: dict[tuple[ModuleType, str], Any] = {}


def add_enums(request: tuple[ModuleType, str]) -> None:
    """The runtime calls this as it fills a module."""
    module, text = request
    for name, members in json.loads(text).items():
        made = enum.IntEnum(name, members, module=module.__name__)  # type: ignore[misc]
        _enums[module, name] = made
        setattr(module, name, made)


def marks(function: Any) -> Any:
    """What thnn_codegen's emitters/python/marks.py wrote."""
    return json.loads(descriptor_of(function).marks)


def parameters(function: Any) -> tuple[Parameter, ...]:
    rows, others = descriptor_of(function).rows, marks(function).get("parameters", ())

    def parameter(row: Any, rest: Any) -> Parameter:
        p = Parameter(*row[:-1], **rest)._replace(mask=row[-1])
        kind = p.enum and _enums[function._module, p.enum]
        default = False if p.default is None and p.type == "bool" else p.default
        if kind and default is not None:
            default = kind(default)
        return p._replace(gradient_of=tuple(p.gradient_of), enum=kind, default=default)

    return tuple(parameter(row, rest) for row, rest in zip(rows, others, strict=True))


def signature(function: Any) -> inspect.Signature:
    declared = parameters(function)
    either, keyword = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    if not isinstance(function, _runtime.Op):
        return inspect.Signature([inspect.Parameter(p.name, either) for p in declared])

    positional, keywords = [], []
    for parameter in declared:
        if parameter.supply == "default":
            positional.append(inspect.Parameter(parameter.name, either, default=parameter.default))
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
    numbers = ((),) if descriptor_of(function).result else ()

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
        value = arguments.get(p.name, p.default)
        if p.type == "tensor" and (value is not None or p.supply in ("required", "own")):
            shapes[p.name] = _shape_of(value, p.name)
        elif p.type in ("tensors", "integers"):
            items = () if value is None and p.optional else value
            if not isinstance(items, list | tuple | range):
                raise TypeError(f"{p.name} must be a list, not {type(value).__name__}")
            integers[p.name] = len(items)
            if p.type == "tensors" and (items or not p.optional):
                shapes[p.name] = _shape_of_items(items, p)
        elif p.type == "bool":
            if not isinstance(value, bool | np.bool_):
                raise TypeError(f"{p.name} must be a bool, not {value!r}")
            integers[p.name] = int(value)
        elif is_integer(p):
            integers[p.name] = _shapes.as_size(value, p.name)
    for p in (p for p in declared if p.supply == "zeros"):
        owner = next(q for q in declared if (q.origin or q.name,) == p.gradient_of)
        shapes.setdefault(p.name, shapes[owner.name])
    results = [p.name for p in declared if p.role in ("out", "buffer")]
    return _shapes.Sizes(planned, shapes, integers, results)


def _shape_of(tensor: Any, name: str) -> _shapes.Shape:
    if not hasattr(tensor, "shape"):
        raise TypeError(f"{name} must have a shape, not be {type(tensor).__name__}")
    return tuple(_shapes.as_size(size, name) for size in tensor.shape)


def _shape_of_items(items: Sequence[Any], p: Parameter) -> _shapes.Shape:
    if not items:
        raise ValueError(f"{p.name} is empty")
    found = [_shape_of(item, f"{p.name}[{index}]") for index, item in enumerate(items)]
    for index, shape in enumerate(found):
        if p.shape is not None and _shapes.differ(shape, found[0]):
            raise ValueError(
                f"{p.name}[{index}] has shape {list(shape)}, expected {list(found[0])}"
            )
    return found[0]
