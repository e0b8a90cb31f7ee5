"""Spoils a legal call. Whatever its arguments, a kernel returns or raises, within its memory."""

from __future__ import annotations

import contextlib
import itertools
import math
import re
import resource
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from thnn._tensors.interop import is_real
from thnn.testing._calls import LAYOUTS, PLACES, Array, Call, FaultError, Outcome, numpy_has
from thnn.testing._choices import Choices
from thnn.testing._drawing import Case

T = TypeVar("T")

_REALS = (0.0, -1.0, 0.5, math.nan, math.inf, -math.inf, 1e-40, 3e38, -3e38, 2.0**31, 2.0**63)
_EDGES = (2**31 - 1, 2**31 - 2, 2**30, -(2**31), -(2**30), 2**32, 2**62, 2**63 - 1, -(2**63))
_MOST_ELEMENTS = 1 << 16
_INPUTS = ("read", "accumulate", "modified")
_WRONG_SHAPE = re.compile(
    r": (\S+) has shape \[[\d, ]*\], (?:expected|but \w+ has shape) \[([\d, ]*)\]"
)


@contextlib.contextmanager
def capped_memory() -> Iterator[None]:
    """A call may be valid and ask for all the memory there is. This makes that a MemoryError."""
    limits = resource.getrlimit(resource.RLIMIT_AS)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    cap = min([mapped + (2 << 30), *(n for n in limits if n != resource.RLIM_INFINITY)])
    resource.setrlimit(resource.RLIMIT_AS, (cap, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


class _Spoiler:
    """Each of the methods in `_WAYS` changes `call` in place."""

    def __init__(self, call: Call, choices: Choices) -> None:
        self.call = call.but(arguments=dict(call.arguments), layouts=dict(call.layouts))
        self.arguments, self.layouts = self.call.arguments, self.call.layouts
        self._choices, self._count = choices, itertools.count()

    def pick(self, options: Sequence[T]) -> T:
        return self._choices.pick(f"spoil {next(self._count)}", options)

    def _one_of(self, names: list[str]) -> list[tuple[str, Any]]:
        return [(name := self.pick(names), self.arguments[name])] if names else []

    def _numbers(self, kind: type) -> list[tuple[str, Any]]:
        declared = self.call.column.parameters.values()
        names = [p.name for p in declared if p.role != "state" and p.type != "Generator"]
        return self._one_of([name for name in names if type(self.arguments[name]) is kind])

    def _small(self, *roles: str) -> list[str]:
        names = self.call.tensors(*roles)
        return [name for name in names if 0 < self.arguments[name].size <= _MOST_ELEMENTS]

    def reshape(self, name: str, shape: Sequence[int]) -> None:
        """Repeats the array's values to fill `shape`. A huge array takes no memory."""
        if not numpy_has(shape):
            return
        values, count = self.arguments[name].flat[:_MOST_ELEMENTS], math.prod(shape)
        if count > _MOST_ELEMENTS:
            self.arguments[name] = np.broadcast_to(np.resize(values, 1).reshape(()), shape)
            self.layouts[name] = "repeating"
        else:
            self.arguments[name] = np.resize(values, count).reshape(shape)

    def change_rank(self) -> None:
        for name, array in self._one_of(self.call.tensors()):
            old = array.shape
            self.reshape(name, self.pick([(), old[1:], old[:-1], (1, *old), (*old, 2), (1,) * 7]))

    def change_one_size(self) -> None:
        for name, array in self._one_of(self.call.tensors()):
            shape = list(array.shape or [1])
            axis = self.pick(range(len(shape)))
            shape[axis] = self.pick([0, 1, shape[axis] + 1, abs(shape[axis] - 1), 37, 2**40])
            self.reshape(name, shape)

    def replace_size(self, options: Sequence[int] = (0, 1, 8, 17, 33)) -> None:
        """Changes one size wherever it occurs, so that the tensors tend to stay consistent."""
        shapes = {name: self.arguments[name].shape for name in self.call.tensors()}
        old = self.pick([n for shape in shapes.values() for n in shape if n] or [1])
        new = self.pick(options)
        changed = {n: [new if size == old else size for size in s] for n, s in shapes.items()}
        # A kernel's work may be the product of two tensors' sizes.
        if not any(_MOST_ELEMENTS // 2 < math.prod(shape) < 2**31 for shape in changed.values()):
            for name, shape in changed.items():
                self.reshape(name, shape)

    def make_huge(self) -> None:
        self.replace_size([2**31, 2**32 + 1, 2**40, 2**58])

    def make_huge_but_empty(self) -> None:
        self.replace_size([0])
        self.make_huge()

    def nudge_integer(self) -> None:
        for name, old in self._numbers(int):
            self.arguments[name] = self.pick([0, -1, 1, 2, 3, 7, old % 64 + 1, old % 64 - 1])

    def extreme_integer(self) -> None:
        for name, _ in self._numbers(int):
            is_wide = self.call.column.parameters[name].type.endswith("64")
            self.arguments[name] = self.pick(_EDGES if is_wide else _EDGES[:6])

    def special_real(self) -> None:
        for name, _ in self._numbers(float):
            self.arguments[name] = self.pick(_REALS)

    def flip_flag(self) -> None:
        for name, old in self._numbers(bool):
            self.arguments[name] = not old

    def special_element(self) -> None:
        """NaN, infinities, and indices out of range, whether integers or reals hold them."""
        for name, array in self._one_of(self._small(*_INPUTS)):
            value = self.pick([*range(-2, 12), *(_REALS if is_real(array.dtype) else _EDGES)])
            self._put(name, value)

    def index_past_an_axis(self) -> None:
        names = [name for name in self._small(*_INPUTS) if not is_real(self.arguments[name].dtype)]
        for name, _ in self._one_of(names):
            sizes = [size for other in self.call.tensors() for size in self.arguments[other].shape]
            self._put(name, self.pick([*sizes, -1]))

    def _put(self, name: str, value: float) -> None:
        changed: Array = self.arguments[name].copy()
        changed.flat[self.pick(range(changed.size))] = np.array(value).astype(changed.dtype)
        self.arguments[name] = changed

    def change_layout(self) -> None:
        options = LAYOUTS[:3] if self.call.column.cuda else (*LAYOUTS, "read-only")
        for name, _ in self._one_of(self._small()):
            self.layouts[name] = self.pick([*options, "repeating"])

    def alias(self) -> None:
        declared = self.call.column.parameters
        pairs = [
            (a, b)
            for a, b in itertools.permutations(self._small(), 2)
            if (declared[a].dtype, declared[a].cuda) == (declared[b].dtype, declared[b].cuda)
        ]
        alike = [(a, b) for a, b in pairs if self.arguments[a].shape == self.arguments[b].shape]
        if pairs:
            pair = self.pick(self.pick([alike, pairs]) or pairs)
            self.layouts.update(dict.fromkeys(pair, "plain"))
            place = self.pick([0, "same", *(PLACES[:2] if self.call.column.cuda else PLACES)])
            if place == "same":
                self.arguments[pair[1]] = self.arguments[pair[0]]
            self.call = self.call.but(overlap=(*pair, place))

    def change_list(self) -> None:
        for name, old in self._numbers(list):
            if self.call.column.parameters[name].type == "integers":
                odd = self.pick([-1, 37, *_EDGES])
                self.arguments[name] = self.pick([[], old[1:], [*old, odd], [odd, *old[1:]]])
            else:
                self.arguments[name] = old[: self.pick([0, -1])]
                for item in old[len(self.arguments[name]) :]:
                    del self.arguments[item]

    def leave_out(self) -> None:
        names = self.call.tensors()
        optional = [name for name in names if self.call.column.parameters[name].optional]
        for name, _ in self._one_of(optional or names):
            self.arguments[name] = None

    def finished(self) -> Call:
        """The call, without an overlap that later changes have made impossible."""
        pair = self.call.overlap[:2] if self.call.overlap else ()
        is_possible = all(name in self._small() for name in pair)
        if is_possible and self.call.overlap and self.call.overlap[2] == "same":
            is_possible = len({self.arguments[name].shape for name in pair}) == 1
        return self.call if is_possible else self.call.but(overlap=None)


_WAYS: list[Callable[[_Spoiler], None]] = [
    _Spoiler.change_rank,
    _Spoiler.change_one_size,
    *[_Spoiler.replace_size] * 2,
    *[_Spoiler.nudge_integer] * 2,
    _Spoiler.flip_flag,
    _Spoiler.special_real,
    *[_Spoiler.special_element] * 3,
    _Spoiler.leave_out,
    _Spoiler.change_layout,
    *[_Spoiler.alias] * 2,
    _Spoiler.extreme_integer,
    _Spoiler.make_huge,
    _Spoiler.make_huge_but_empty,
]


def _judge(call: Call) -> Outcome | None:
    """Makes the call and holds it to its marks, unless it is possible and only slow."""
    planned, refusal = {}, None
    try:
        planned = call.planned()
    except (TypeError, ValueError) as raised:
        refusal = raised
    if any(16 * _MOST_ELEMENTS < math.prod(shape) < 2**31 for shape in planned.values()):
        return None
    # No copy of a [STRIDED] array runs out of memory, however large it is.
    strided = [name for name in call.tensors() if call.column.parameters[name].strided]
    if not refusal and any(call.arguments[name].size > 16 * _MOST_ELEMENTS for name in strided):
        return None
    results, error = outcome = call.run()
    if error and call.kernel.name not in str(error):
        raise FaultError(f"its error does not name it: {error!r}", call)
    if refusal and not error:
        raise FaultError(f"it accepts a call that its marks refuse: {refusal}", call)
    for name, shape in planned.items():
        if name in results and call.layouts.get(name) == "owned" and results[name].shape != shape:
            found = f"{name} has shape {list(results[name].shape)}"
            raise FaultError(f"{found}, but its mark says {list(shape)}", call)
    return outcome


def illegal(case: Case, choices: Choices, tolerance: float) -> bool:
    call = case.call.given({}, choices.pick("column", case.call.kernel.columns[::-1]))
    spoiler = _Spoiler(call.but(threads=1 + choices.integer("second thread", [1])), choices)
    ways, judged = list(_WAYS), False
    if any(isinstance(value, list) for value in call.arguments.values()):
        ways += [_Spoiler.change_list] * 4
    if not all(is_real(call.arguments[name].dtype) for name in call.tensors(*_INPUTS)):
        ways += [_Spoiler.index_past_an_axis] * 4
    if not call.column.cuda and choices.integer("bare", (0, 1)):
        spoiler.layouts.update(dict.fromkeys(call.tensors("read"), "bare"))
    if choices.integer("resizable", (0, 1, 1)):
        spoiler.layouts.update(dict.fromkeys(call.tensors("out", "buffer"), "owned"))
    for turn in range(1 + choices.integer("more ways", (0, 0, 1, 1, 2, 3))):
        choices.pick(f"way {turn}", ways)(spoiler)
    with contextlib.nullcontext() if call.column.cuda else capped_memory():
        # Giving a tensor the shape that an error asks for takes the call to its later checks.
        for _ in range(5):
            outcome = _judge(spoiler.finished())
            judged |= outcome is not None
            wrong = outcome and _WRONG_SHAPE.search(str(outcome.error))
            if not wrong or wrong[1] not in spoiler.call.tensors():
                break
            spoiler.reshape(wrong[1], [int(size) for size in re.findall(r"\d+", wrong[2])])
    return judged
