"""Ways to spoil a call. Each changes `call.arguments`, guided by the header's declarations."""

import math

import numpy as np

from tests.conformance.cases import scattered
from tests.trust.calls import parameters

INT32_EDGES = [2**31 - 1, 2**31 - 2, 2**30, -(2**31), -(2**30)]
INT64_EDGES = [*INT32_EDGES, 2**32, 2**62, 2**63 - 1, -(2**63)]
SPECIAL_REALS = [
    math.nan,
    math.inf,
    -math.inf,
    0.0,
    -1.0,
    0.5,
    1e-40,
    3e38,
    -3e38,
    2.0**31,
    2.0**63,
]
MOST_ELEMENTS = 1 << 16


def reshaped(array, shape):
    """The array's values, repeated to fill `shape`. A huge result takes no memory."""
    count = math.prod(shape)
    if math.prod(size for size in shape if size) >= 2**60:
        return array  # NumPy has no such array
    values = array.flat[:MOST_ELEMENTS]
    if count > MOST_ELEMENTS:
        return np.lib.stride_tricks.as_strided(np.resize(values, 1), shape, [0] * len(shape))
    return np.resize(values, count).reshape(shape)


def _change_tensor(call, random, change, *roles):
    if names := call.tensors(*roles):
        name = random.choice(names)
        call.arguments[name] = change(call.arguments[name])


def _change_scalar(call, random, types, change):
    declared = parameters(call.function)
    if names := [name for name, p in declared.items() if p.type.startswith(types)]:
        name = random.choice(names)
        call.arguments[name] = change(declared[name], call.arguments[name])


def _replace_size(call, random, size):
    """Changes one size wherever it occurs, so that the tensors tend to stay consistent."""
    sizes = [n for name in call.tensors() for n in call.arguments[name].shape if n]
    old = random.choice(sizes or [1])
    for name in call.tensors():
        array = call.arguments[name]
        if old in array.shape:
            call.arguments[name] = reshaped(array, [size if n == old else n for n in array.shape])


def change_rank(call, random):
    def change(array):
        shape = array.shape
        return reshaped(
            array, random.choice([(), shape[1:], shape[:-1], (1, *shape), (*shape, 2), (1,) * 7])
        )

    _change_tensor(call, random, change)


def change_one_size(call, random):
    def change(array):
        shape = list(array.shape or [1])
        axis = random.randrange(len(shape))
        shape[axis] = random.choice([0, 1, shape[axis] + 1, abs(shape[axis] - 1), 37, 2**40])
        return reshaped(array, shape)

    _change_tensor(call, random, change)


def grow(call, random):
    """To sizes that reach the tuned paths."""
    before = dict(call.arguments)
    _replace_size(call, random, random.choice([8, 16, 17, 33, 67]))
    # A convolution's work is the product of two tensors' sizes.
    given = call.tensors("read", "accumulate", "modified")
    if any(call.arguments[name].size > MOST_ELEMENTS // 2 for name in given):
        call.arguments.update(before)


def shrink(call, random):
    _replace_size(call, random, random.choice([0, 1]))


def make_huge(call, random):
    _replace_size(call, random, random.choice([2**31, 2**32 + 1, 2**40, 2**58]))


def make_huge_but_empty(call, random):
    _replace_size(call, random, 0)
    make_huge(call, random)


def nudge_integer(call, random):
    _change_scalar(
        call,
        random,
        "int",
        lambda _, old: random.choice([0, -1, 1, 2, 3, 7, old % 64 + 1, old % 64 - 1]),
    )


def extreme_integer(call, random):
    _change_scalar(
        call,
        random,
        "int",
        lambda p, _: random.choice(INT64_EDGES if p.type == "int64" else INT32_EDGES),
    )


def special_real(call, random):
    _change_scalar(call, random, ("float", "double"), lambda *_: random.choice(SPECIAL_REALS))


def flip_flag(call, random):
    _change_scalar(call, random, "bool", lambda _, old: not old)


def special_element(call, random):
    """NaN, infinities, and indices out of range, whether integers or reals hold them."""

    def change(array):
        if not 0 < array.size <= MOST_ELEMENTS:
            return array
        edges = {"int32": INT32_EDGES, "int64": INT64_EDGES}.get(array.dtype.name, SPECIAL_REALS)
        array = array.copy()
        with np.errstate(over="ignore"):
            array.flat[random.randrange(array.size)] = random.choice([*edges, *range(-2, 12)])
        return array

    _change_tensor(call, random, change, "read", "accumulate", "modified")


def change_layout(call, random):
    def unaligned(array):
        view = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
        view[...] = array
        return view

    def repeating(array):
        return np.lib.stride_tricks.as_strided(array, strides=[0] * array.ndim)

    def read_only(array):
        return np.broadcast_to(array, array.shape)

    layout = random.choice([scattered, scattered, unaligned, repeating, read_only])
    _change_tensor(call, random, lambda a: layout(a) if 0 < a.size <= MOST_ELEMENTS else a)


def alias(call, random):
    def change(array):
        others = [call.arguments[name] for name in call.tensors()]
        others = [other for other in others if other is not array and other.dtype == array.dtype]
        alike = [other for other in others if other.shape == array.shape]
        other = random.choice(random.choice([alike, others]) or [array])
        return random.choice([other, other, other[...], np.flip(other) if other.ndim else other])

    _change_tensor(call, random, change)


def leave_out(call, random):
    optional = [name for name in call.tensors() if parameters(call.function)[name].optional]
    if names := optional or call.tensors():
        call.arguments[random.choice(names)] = None


MUTATIONS = [
    change_rank,
    change_one_size,
    *[grow] * 2,
    shrink,
    make_huge,
    make_huge_but_empty,
    *[nudge_integer] * 2,
    extreme_integer,
    special_real,
    flip_flag,
    *[special_element] * 3,
    change_layout,
    alias,
    leave_out,
]
