"""The edge of a network: any array comes in, tensors flow inside, and copies go out."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy import ndarray

import thnn
from thnn._runtime import DoubleTensor, FloatTensor, LongTensor, Tensor, from_dlpack
from thnn._tensors.interop import convert_like, digits_of, is_real
from thnn._tensors.sources import to_array

# A tensor, or a table: a list of values.
Value: TypeAlias = Any
_TABLES = list, tuple
# The usual types on the CPU. To know them spares asking for a device, which costs more.
_ON_CPU = frozenset({FloatTensor, DoubleTensor, LongTensor})


def as_tensor(array: Any) -> Tensor:
    """A view of the array."""
    if isinstance(array, ndarray):
        if not (array.flags.aligned and array.dtype.isnative):
            array = array.astype(array.dtype.newbyteorder("="))
    elif isinstance(array, Tensor):
        return array
    elif not hasattr(array, "__dlpack__"):
        raise TypeError(f"expected an array or a list of arrays, not {type(array).__name__}")
    return from_dlpack(array)


def from_any(values: Any) -> Tensor:
    """Also takes numbers, lists of them, and booleans."""
    if not hasattr(values, "__dlpack__"):
        values = to_array((values, None, "the value"))
    is_boolean = isinstance(values, ndarray) and values.dtype.kind == "b"
    return as_tensor(values.view(np.uint8) if is_boolean else values)


def same_values(first: Any, second: Any) -> bool:
    """Compares arrays of any kind, or lists of them."""
    if first is second or first is None or second is None:
        return first is second
    if isinstance(first, _TABLES) and isinstance(second, _TABLES):
        return len(first) == len(second) and all(map(same_values, first, second))
    try:
        left, right = (from_any(values).cpu().numpy() for values in (first, second))
    except (TypeError, ValueError):  # a list of unlike arrays, beside one array
        return False
    return np.array_equal(left, right, equal_nan=True)


def glimpse(given: Any, accepted: Value, thorough: bool = False) -> Any:
    """A copy of an input's elements, or of a few if it is large. It never waits for a GPU."""
    if type(accepted) is list:
        return [glimpse(*pair, thorough) for pair in zip(given, accepted, strict=True)]
    array = accepted.numpy() if type(accepted) in _ON_CPU else given
    if type(array) is not ndarray:
        return None
    if array.size < 4096:
        return array.flatten()
    sample = array.flat[:: array.size // 251 | 1]
    if not thorough or np.count_nonzero(sample) > 16:
        return sample
    # Samples of one-hot rows are all alike. Every type holds a place's remainder exactly.
    return np.concatenate([sample, (np.flatnonzero(array != 0) % 127).astype(sample.dtype)])


def may_be_same(first: Any, second: Any) -> bool:
    """Whether two glimpses may be of one input."""
    if type(first) is list is type(second):
        return all(map(may_be_same, first, second))
    if type(first) is ndarray is type(second) and first.dtype == second.dtype:
        return first.tobytes() == second.tobytes() or np.array_equal(first, second, equal_nan=True)
    return True


def converted(tensor: Tensor, like: Tensor) -> Tensor:
    """The tensor with the element type and on the device of `like`."""
    return tensor if is_like(tensor, like) else like.new(tensor)


def widened(tensor: Tensor) -> Tensor:
    """In float32 if it has 16 bits, in which a sum may overflow and a small factor vanish."""
    return tensor.float() if tensor.dtype.itemsize == 2 else tensor


def is_like(tensor: Tensor, like: Tensor) -> bool:
    kind = type(tensor)
    return kind is type(like) and (kind in _ON_CPU or tensor.device == like.device)


def moved(tensor: Tensor, like: Tensor) -> Tensor:
    if type(tensor) in _ON_CPU and type(like) in _ON_CPU:
        return tensor
    return tensor.cpu() if like.device == "cpu" else tensor.cuda(like.device)


def accept(value: Any, like: Tensor | None) -> Value:
    """Tensors on the device of `like`. Reals take its element type, and integers keep theirs."""
    if isinstance(value, _TABLES):
        return [accept(item, like) for item in value]
    tensor = as_tensor(value)
    if like is None or is_like(tensor, like):
        return tensor
    return like.new(tensor) if is_real(tensor.dtype) else moved(tensor, like)


def hand_out(value: Value, given: Any) -> Any:
    """A copy that belongs to the caller, as the kind of array that `given` is."""
    if value is None:
        return None
    if isinstance(value, list):
        return [hand_out(item, given) for item in value]
    if isinstance(given, _TABLES):
        given = first_leaf(given)
    if isinstance(given, ndarray):
        return value.cpu().numpy().copy()
    copy = value.new(value)
    return copy if isinstance(given, Tensor) else convert_like((copy, given))


def first_leaf(value: Any) -> Any:
    while isinstance(value, _TABLES) and value:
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


def tensors_in(input: Value, count: int | None = None) -> list[Tensor]:
    return [single(item, "each item") for item in table(input, "input", count)]


def expect_rank(input: Value, *ranks: int) -> Tensor:
    tensor = single(input)
    if tensor.ndim not in ranks:
        expected = " or ".join(map(str, ranks))
        raise ValueError(f"input has shape {list(tensor.shape)}, expected {expected} dimensions")
    return tensor


def expect_shape(tensor: Tensor, name: str, shape: tuple[int, ...]) -> None:
    if tensor.shape != shape:
        raise ValueError(f"{name} has shape {list(tensor.shape)}, expected {list(shape)}")


def exact_limit(reals: Tensor) -> int:
    """The tensor's type holds every whole number up to this one."""
    return 1 << digits_of(reals)


def as_indices(value: Value, name: str) -> Tensor:
    if type(value) is LongTensor:
        return value
    tensor = single(value, name)
    if is_real(tensor.dtype):
        reals = tensor.cpu().numpy()
        # From here on, a conversion to this type may have rounded an index to its neighbour.
        limit = exact_limit(tensor)
        wrong = reals[(reals != np.trunc(reals)) | (abs(reals) >= limit)]
        if wrong.size:
            raise TypeError(
                f"{name} must hold integers, or whole numbers below {limit} as {tensor.dtype}, "
                f"but holds {wrong[0]}"
            )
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
    # In 16 bits, the sum would be rounded after every term.
    if len(rest) > 1 and is_real(first.dtype) and first.dtype.itemsize == 2:
        wide = functools.reduce(thnn.add, (term.float() for term in rest), first.float())
        return total.resize_(first.shape).copy_(wide)
    for term in rest:
        first = thnn.add(first, term, out=total)
    return total
