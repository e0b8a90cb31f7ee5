"""Evaluates a kernel's [SHAPE] marks, as its entry point does, on shapes alone.

A size may be symbolic, so nothing here branches on one: checks are made between integers, and the
others are left to the call.
"""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

Size: TypeAlias = Any  # an int, or a symbol that does an integer's arithmetic
Shape: TypeAlias = tuple[Size, ...]
# Marks, forms and expressions are JSON values; emitters/python/marks.py writes them.
Json: TypeAlias = Any


def _extreme(name: str, sign: int) -> Callable[[Size, Size], Size]:
    def choose(a: Size, b: Size) -> Size:
        for first, second in (a, b), (b, a):
            if symbolic := getattr(first, f"__sym_{name}__", None):  # torch's
                return symbolic(second)
        return (a + b + sign * abs(a - b)) // 2

    return choose


_OPERATIONS: dict[str, Callable[[Size, Size], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
    **{"/": operator.floordiv, "%": operator.mod},
    **{"min": _extreme("min", -1), "max": _extreme("max", 1)},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne},
}


def _are_known(*sizes: Size) -> bool:
    return all(isinstance(size, int) for size in sizes)


def differ(found: Shape, wanted: Shape) -> bool:
    pairs = zip(found, wanted, strict=False)
    return len(found) != len(wanted) or any(_are_known(a, b) and a != b for a, b in pairs)


def as_size(value: Any, name: str) -> Size:
    # Arrays do an integer's arithmetic too, and must not pass for symbols.
    is_concrete = isinstance(value, numbers.Number) or hasattr(value, "shape")
    if not is_concrete and hasattr(value, "__floordiv__"):
        return value
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} needs an integer or a symbolic size, not {value!r}") from None


def _input_mark(marks: Json, name: str) -> Json:
    """The mark that gives an input its shape, which must not depend on any other tensor's rank."""
    by_name = {mark["name"]: mark for mark in marks.get("inputs", ())}
    mark = by_name.pop(name, None)
    while mark and mark["forms"][0]["kind"] == "like":
        mark = by_name.pop(mark["forms"][0]["like"], None)
    forms = [*mark["forms"][:1], *mark.get("otherwise", ())[:1]] if mark else []
    kinds = {kind for form in forms for kind, _ in form.get("axes", ())}
    if not forms or kinds & {"others", "optional"} or any({"at", "like"} & f.keys() for f in forms):
        raise TypeError(f"{name} needs a [SHAPE] mark that lists each of its axes")
    return mark


def names_used(expression: Json) -> Iterator[str]:
    if isinstance(expression, str):
        yield expression
    elif isinstance(expression, list) and expression[0] != "present":
        for operand in expression[1:]:
            yield from names_used(operand)


def _names(mark: Json) -> Iterator[str]:
    yield from names_used(mark.get("condition"))
    for form in (*mark["forms"][:1], *mark.get("otherwise", ())[:1]):
        for _, size in form.get("axes", ()):
            yield from names_used(size)


def names_in(marks: Json, inputs: Sequence[str]) -> list[str]:
    """The axes and the parameters that decide those inputs' shapes, in the header's order."""
    wanted = {name for input in inputs for name in _names(_input_mark(marks, input))}
    every = (name for mark in marks.get("inputs", ()) for name in _names(mark))
    return [name for name in dict.fromkeys(every) if name in wanted]


class Sizes:
    """The sizes that one call gives to the names in its kernel's marks."""

    def __init__(
        self,
        marks: Json,
        shapes: Mapping[str, Shape],
        integers: Mapping[str, Size],
        results: Sequence[str],
    ):
        """`shapes` has each given tensor, and `results` names those that the kernel sizes."""
        self._marks, self._shapes, self._results = marks, shapes, results
        self._outputs = {mark["name"]: mark for mark in marks.get("outputs", ())}
        self.named: dict[str, Size] = dict(integers)
        # What `...` and each optional axis stand for.
        self._groups: dict[str, Shape] = {}
        self._forms: dict[str, Json] = {}  # the one that each input has
        for mark in (mark for mark in marks.get("inputs", ()) if mark["name"] in shapes):
            if form := self._input_form(mark):
                self._bind(shapes[mark["name"]], form)
                self._forms[mark["name"]] = form
        for name, form in self._forms.items():
            self._require(name, form)
        for name, form in self._forms.items():
            self._expect(name, form)

    def leading(self, name: str, axis: str) -> bool | None:
        """Whether a tensor has a dimension for this axis. None unless its mark starts with it."""
        form = self._forms.get(name)
        if mark := self._outputs.get(name):
            holds = self._value(mark.get("condition", 1), name)
            (form,) = mark.get("forms" if holds else "otherwise", [None])
        if form and form["kind"] == "like":
            return self.leading(form["like"], axis)
        if not form or form["kind"] != "axes" or "at" in form or not form.get("axes"):
            return None
        kind, first = form["axes"][0]
        return (kind == "named" or bool(self._groups[axis])) if first == axis else None

    def of_input(self, name: str) -> Shape:
        """The first shape that an input may have, given all of its `names_in`."""
        mark = _input_mark(self._marks, name)
        holds = self._value(mark.get("condition", 1), name)
        form = mark.get("forms" if holds else "otherwise", mark["forms"])[0]
        return tuple(self._sizes(name, form))

    def of_result(self, name: str) -> Shape:
        """The shape that a result has after the call."""
        if name not in self._results:
            return self._shapes.get(name, (0,))
        if name not in self._outputs:
            raise ValueError(f"{name} has no [SHAPE] mark, so only a call can tell its shape")
        mark = self._outputs[name]
        condition = self._value(mark.get("condition", 1), name)
        if _are_known(condition):
            return self._planned(name, mark["forms"] if condition else mark.get("otherwise"))
        then, otherwise = (self._planned(name, mark.get(key)) for key in ("forms", "otherwise"))
        if len(then) != len(otherwise):
            return then if condition else otherwise
        holds = _OPERATIONS["min"](abs(condition), 1)
        return tuple(b + holds * (a - b) for a, b in zip(then, otherwise, strict=True))

    def _planned(self, name: str, forms: Json) -> Shape:
        given = self._shapes.get(name, (0,))
        if not forms:
            return given
        (form,) = forms
        if form["kind"] == "unknown":
            raise ValueError(f"the shape of {name} depends on the data")
        self._require(name, form)
        count = math.prod(given)
        if form["kind"] == "elements" and not (_are_known(count) and count == 0):
            self._expect(name, form)
            return given
        return self._build(name, form)

    def _input_form(self, mark: Json) -> Json:
        name = mark["name"]
        condition, shape = self._value(mark.get("condition", 1), name), self._shapes[name]
        if not _are_known(condition):
            return None
        forms = mark["forms"] if condition else mark.get("otherwise", ())
        for form in forms:
            if len(shape) in range(*form["ranks"]):
                self._place(name, form, len(shape))
                return form
        if forms:
            wanted = " or ".join(f"[{form['text']}]" for form in forms)
            raise ValueError(f"{name} has shape {list(shape)}, expected {wanted}")
        return None

    def _place(self, name: str, form: Json, rank: int) -> int:
        """Where the form's last axis lies."""
        place = int(self.named[form["at"]]) if "at" in form else rank - 1
        if "at" in form and not 0 <= place < rank:
            raise ValueError(f"{form['at']} is {place}, but {name} has {rank} dimensions")
        return place

    def _bind(self, shape: Shape, form: Json) -> None:
        sizes, axes = list(shape), form.get("axes", ()) if form["kind"] == "axes" else ()
        if "at" in form:
            sizes.append(sizes.pop(int(self.named[form["at"]])))
        spare = len(sizes) - form["ranks"][0]
        optional = min(spare, sum(kind == "optional" for kind, _ in axes))
        counts = {"others": spare - optional}
        for kind, name in axes:
            count = counts.get(kind, 1 if kind != "optional" else min(optional, 1))
            optional -= count * (kind == "optional")
            taken, sizes = tuple(sizes[:count]), sizes[count:]
            if kind != "computed" and self._groups.setdefault(name, taken) is taken:
                self.named.setdefault(name, taken[0] if taken else 1)

    def _require(self, name: str, form: Json) -> None:
        for text, complaint, relation, *sides in form.get("requirements", ()):
            left, right = (self._value(side, name) for side in sides)
            if _are_known(left, right) and not _OPERATIONS[relation](left, right):
                fault = f"{text} must hold, but is {left} {relation} {right}"
                raise ValueError(f"{fault}: {complaint}" if complaint else fault)

    def _expect(self, name: str, form: Json) -> None:
        found, wanted = self._shapes[name], self._build(name, form)
        counted = form["kind"] == "elements"
        if differ((math.prod(found),) if counted else found, wanted):
            expected = f"{wanted[0]} elements" if counted else f"{list(wanted)} ({form['text']})"
            raise ValueError(f"{name} has shape {list(found)}, expected {expected}")

    def _build(self, name: str, form: Json) -> Shape:
        if form["kind"] == "like":
            return self._shapes[form["like"]]
        sizes = list(self._sizes(name, form))
        if any(_are_known(size) and not 0 <= size < 2**63 for size in sizes):
            raise ValueError(f"{name} would have the shape {sizes} ({form['text']})")
        if "at" in form:
            sizes.insert(self._place(name, form, len(sizes)), sizes.pop())
        return tuple(sizes)

    def _sizes(self, name: str, form: Json) -> Iterator[Size]:
        for kind, value in form.get("axes", ()):
            is_group = kind in ("others", "optional")
            yield from self._groups[value] if is_group else [self._value(value, name)]

    def _value(self, expression: Json, tensor: str) -> Size:
        """That of an expression in the mark of `tensor`."""
        match expression:
            case str(name):
                return self.named[name]
            case ["present", name]:
                return int(name in self._shapes)
            case [operation, *operands]:
                left, right = (self._value(operand, tensor) for operand in operands)
                if operation in ("/", "%") and _are_known(right) and right == 0:
                    raise ValueError(f"the shape of {tensor} divides by zero")
                return _OPERATIONS[operation](left, right)
        return expression
