"""Draws integers and shapes that satisfy a kernel's marks."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from thnn import _shapes
from thnn._shapes import Json, Shape
from thnn.testing._choices import Choices, RejectedError
from thnn.testing._kernels import Kernel

_SIZES = (0, *(1, 2, 3) * 6, 4, 4, 4, 5, 5, 6, 7, 8, 9)
_INTEGERS = (0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, -1)
_LENGTHS = (0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6)
_RANKS = (0, 1, 1, 1, 2, 2, 2, 3)
_UNMARKED = "unmarked"  # the axes of all inputs that have no mark


class Lazy(dict[str, Any]):
    """Makes each value when it is first asked for."""

    def __init__(self, make: Callable[[str], Any]) -> None:
        self._make = make

    def __missing__(self, key: str) -> Any:
        self[key] = self._make(key)
        return self[key]


class Solver(_shapes.Sizes):
    """Evaluates marks as Sizes does, but draws each name that Sizes would read from a shape."""

    def __init__(self, kernel: Kernel, choices: Choices, hooks: Mapping[str, Callable[[], Any]]):
        """`hooks` gives the values of some names."""
        self._kernel, self._choices, self._hooks = kernel, choices, hooks
        self.named, self._groups = Lazy(self._number), Lazy(self._group)
        self.axes: dict[str, None] = {}  # the choices that are sizes

    def shapes(self, present: list[str]) -> dict[str, Shape]:
        """Those of the inputs, and of the results that have marks. `present` names the tensors."""
        self._shapes = shapes = dict.fromkeys(present, ())
        try:
            marks = [*self._kernel.marks.get("inputs", ()), *self._kernel.marks.get("outputs", ())]
            forms = {m["name"]: self._form(m) for m in marks if m["name"] in present}
            self._satisfy([r[2:] for f in forms.values() if f for r in f.get("requirements", ())])
            # A tensor that is like another comes after it.
            for name in sorted(present, key=lambda name: self._depth(name, forms)):
                if form := forms.get(name):
                    shapes[name] = self._build(name, form)
                elif self._kernel.parameters[name].role not in ("out", "buffer"):
                    shapes[name] = self._groups[_UNMARKED]
        except ValueError as error:
            raise RejectedError(f"the marks say: {error}") from None
        return shapes

    def _form(self, mark: Json) -> Json:
        holds = self._value(mark.get("condition", 1), mark["name"])
        forms = mark.get("forms" if holds else "otherwise", ())
        forms = [form for form in forms if form["kind"] != "unknown"]
        return self._choices.pick(f"form of {mark['name']}", forms) if forms else None

    def _depth(self, name: str, forms: Mapping[str, Json]) -> int:
        like = (forms.get(name) or {}).get("like")
        return 1 + self._depth(like, {**forms, name: None}) if like else 0

    def _number(self, name: str) -> int:
        if self._kernel.axes.get(name) and not self._groups[name]:
            return 1
        return self._draw(name)

    def _draw(self, name: str) -> int:
        if name in self._hooks:
            return int(self._hooks[name]())
        if self._options(name) is _SIZES:
            self.axes[name] = None
        return self._choices.integer(name, self._options(name))

    def _options(self, name: str) -> tuple[int, ...]:
        parameter = self._kernel.parameters.get(name)
        if parameter is None or parameter.type == "tensor" or name in self._kernel.axes:
            return _SIZES
        if parameter.type in ("tensors", "integers"):
            return _LENGTHS
        if parameter.enum:
            return tuple(map(int, parameter.enum))
        if parameter.type == "bool":
            return (0, 1)
        return _INTEGERS if parameter.default is None else (*_INTEGERS, *[parameter.default] * 7)

    def _group(self, name: str) -> Shape:
        if name in self._kernel.axes:
            return (self._draw(name),) if self._choices.integer(f"has {name}", (0, 1, 1)) else ()
        rank = self._choices.integer(f"rank of {name}", _RANKS)
        return tuple(self._draw(f"{name} {axis}") for axis in range(rank))

    def _holds(self, requirement: Json) -> bool:
        relation, *sides = requirement
        with contextlib.suppress(ValueError):  # a division by zero
            return bool(_shapes._OPERATIONS[relation](*(self._value(x, "") for x in sides)))
        return False

    def _satisfy(self, requirements: list[Json]) -> None:
        """Changes one name at a time, and keeps a value only if what held before still does.

        If nothing helps, the marks will refuse the call, and say why.
        """
        for index, requirement in enumerate(requirements):
            for name, value in () if self._holds(requirement) else self._repairs(requirement):
                old = self._set(name, value)
                if not all(map(self._holds, requirements[:index])):
                    self._set(name, old)
                elif self._holds(requirement):
                    break

    def _repairs(self, requirement: Json) -> Iterator[tuple[str, int]]:
        made, random = self._choices.made, self._choices.random
        relation, left, right = requirement
        names = [name for name in dict.fromkeys(_shapes.names_used(requirement)) if name in made]
        for side, other, sign in (left, right, 1), (right, left, -1):
            if side in names and (relation == "==" or self._value(other, "") > max(_SIZES)):
                yield side, self._value(other, "") + sign * {">": 1, "<": -1}.get(relation, 0)
        small = [name for name in names if made[name] <= max(_SIZES)]
        for name in random.choices(small, k=40) if small else ():
            yield name, random.choice(self._options(name))
        for name in names:  # for what no small number satisfies, such as a multiple of 32
            start = made[name]
            yield from ((name, value) for value in (*range(start + 1, start + 129), start))

    def _set(self, name: str, value: int) -> int:
        old, self._choices.made[name] = self._choices.made[name], value
        self.named.clear()
        self._groups.clear()
        return old

    def grow(self, present: list[str], elements: int) -> None:
        """Doubles axes until some tensor has that many elements, or the work could be too much.

        A kernel may loop over all of its axes at once, or twice over one, so they grow evenly.
        """
        made, random = self._choices.made, self._choices.random
        self.shapes(present)
        for key in [key for key in made if key.startswith("rank of ")]:
            self._set(key, max(made[key], 2))
        for name in (name for name in self._kernel.axes if f"has {name}" in made):
            self._set(f"has {name}", 1)
        for _ in range(4 * elements.bit_length()):
            largest = max(map(math.prod, self.shapes(present).values()), default=0)
            work = math.prod(made[axis] for axis in self.axes)
            if not self.axes or largest >= elements or work > 32 * elements:
                return
            if not work:  # an empty axis would hide how large the others have become
                self._set(next(axis for axis in self.axes if not made[axis]), 1)
                continue
            name = random.choice([axis for axis in self.axes if made[axis] < 512] or [*self.axes])
            self._set(name, 2 * made[name] + random.randrange(2))
