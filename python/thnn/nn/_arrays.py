"""The edge of a network: any array comes in, tensors flow inside, and copies go out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

import thnn
from thnn._interop import convert_like
from thnn._runtime import Tensor, from_dlpack

# A tensor, or a table: a list of values.
Value: TypeAlias = Any


def as_tensor(array: Any) -> Tensor:
    """A view of the array."""
    if isinstance(array, Tensor):
        return array
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"expected an array or a list of arrays, not {type(array).__name__}")
    if isinstance(array, np.ndarray) and not (array.flags.aligned and array.dtype.isnative):
        array = array.astype(array.dtype.newbyteorder("="))
    return from_dlpack(array)


def converted(tensor: Tensor, like: Tensor) -> Tensor:
    """The tensor with the element type and on the device of `like`."""
    return (
        tensor if type(tensor) is type(like) and tensor.device == like.device else like.new(tensor)
    )


def moved(tensor: Tensor, like: Tensor) -> Tensor:
    return tensor.cpu() if like.device == "cpu" else tensor.cuda(like.device)


def accept(value: Any, like: Tensor | None) -> Value:
    """Tensors on the device of `like`. Reals take its element type, and integers keep theirs."""
    if isinstance(value, list | tuple):
        return [accept(item, like) for item in value]
    tensor = as_tensor(value)
    if like is None or (type(tensor) is type(like) and tensor.device == like.device):
        return tensor
    return like.new(tensor) if tensor.dtype.kind == "f" else moved(tensor, like)


def hand_out(value: Value, given: Any) -> Any:
    """A copy that belongs to the caller, as the kind of array that `given` is."""
    if value is None:
        return None
    if isinstance(value, list):
        return [hand_out(item, given) for item in value]
    given = first_leaf(given)
    if isinstance(given, np.ndarray):
        return value.cpu().numpy().copy()
    copy = value.new(value)
    return copy if isinstance(given, Tensor) else convert_like((copy, given))


def first_leaf(value: Any) -> Any:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return value


def single(value: Value, name: str = "input") -> Tensor:
    if not isinstance(value, Tensor):
        raise TypeError(f"{name} must be one array, not a list")
    return value


def table(value: Value, name: str, length: int | None = None) -> list[Value]:
    """`value`, which must be a list of that length, or of any but 0."""
    if isinstance(value, list) and value and length in (None, len(value)):
        return value
    found = f"a list of {len(value)}" if isinstance(value, list) else "one array"
    raise TypeError(f"{name} must be a list of {length or 'one or more'} arrays, not {found}")


def expect_shape(tensor: Tensor, name: str, shape: tuple[int, ...]) -> None:
    if tensor.shape != shape:
        raise ValueError(f"{name} has shape {list(tensor.shape)}, expected {list(shape)}")


def as_indices(value: Value, name: str) -> Tensor:
    tensor = single(value, name)
    if tensor.dtype.kind == "f":
        raise TypeError(f"{name} must hold integers, not {tensor.dtype}")
    return tensor if tensor.dtype == np.int64 else tensor.long()


def add_up(terms: list[Value], buffer: Callable[[str, Tensor], Tensor], name: str) -> Value:
    """The sum of values of one structure, in which None counts as nothing."""
    first, *rest = [term for term in terms if term is not None] or [None]
    if not rest:
        return first
    if isinstance(first, list):
        columns = zip(first, *(table(term, name, len(first)) for term in rest), strict=True)
        return [add_up(list(column), buffer, f"{name}{i}") for i, column in enumerate(columns)]
    total = buffer(name, first)
    for term in rest:
        expect_shape(single(term, "each term"), "a term", first.shape)
        first = thnn.add(first, term, out=total)
    return total
