"""Gives [SHAPE] marks their meaning: which axes bind names, and which are computed."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from thnn_codegen.errors import CodegenError, quote
from thnn_codegen.model import Argument, Role, formulas, type_table
from thnn_codegen.model.expressions import Expression, MalformedError, names_in

ELLIPSIS = "..."
# What can stand ahead of a keyword. A keyword anywhere else is the name of an axis.
_AFTER = r"(?<=[\w).?]) "


class Outline(NamedTuple):
    """What shape marks see of a parameter. It is the same in every column."""

    name: str
    is_tensor: bool
    is_integer: bool
    role: Role
    nullable: bool
    is_incoming_gradient: bool
    mark: str | None
    axis: str  # the one whose size it is


class AxisKind(StrEnum):
    COMPUTED = "computed"
    NAMED = "named"  # takes the size of the first axis that carries the name
    OPTIONAL = "optional"  # the same, for an axis that may be absent
    OTHERS = "others"


class FormKind(StrEnum):
    AXES = "axes"
    LIKE = "like"
    ELEMENTS = "elements"  # any shape, with as many elements as its one axis says
    UNKNOWN = "unknown"  # it depends on data


@dataclass(frozen=True, slots=True)
class Axis:
    kind: AxisKind
    text: str
    value: Expression  # a bare name, unless it is computed

    @property
    def binds(self) -> bool:
        return self.kind is not AxisKind.COMPUTED


@dataclass(frozen=True, slots=True)
class Form:
    """One shape that a tensor may have."""

    kind: FormKind
    text: str
    axes: tuple[Axis, ...] = ()
    like: str = ""
    at: str = ""  # the parameter that says where the last of `axes` really is
    requirements: tuple[Expression, ...] = ()

    @property
    def ranks(self) -> range:
        kinds = [axis.kind for axis in self.axes]
        fixed = kinds.count(AxisKind.COMPUTED) + kinds.count(AxisKind.NAMED)
        if self.kind is not FormKind.AXES:
            return range(type_table.MAX_DIMS + 1)
        return range(fixed, 1 + (type_table.MAX_DIMS if AxisKind.OTHERS in kinds else len(kinds)))

    @property
    def bound(self) -> list[str]:
        return [axis.value.text for axis in self.axes if axis.binds]


@dataclass(frozen=True, slots=True)
class Shape:
    """A tensor has the one of `forms` that suits its rank; of `otherwise` if `condition` is 0."""

    argument: Outline
    forms: tuple[Form, ...]
    condition: Expression | None = None
    otherwise: tuple[Form, ...] = ()

    @property
    def sized(self) -> bool:
        """Whether the mark sizes the tensor. Otherwise the tensor is checked against it."""
        return self.argument.role.is_sized

    @property
    def all_forms(self) -> tuple[Form, ...]:
        return self.forms + self.otherwise

    @property
    def twin(self) -> str:
        """The tensor that this one is always like, if any."""
        return "" if self.condition else self.forms[0].like

    def binds(self, condition: Expression | None, holds: bool) -> set[str]:
        """The names that it binds in every call in which `condition` holds, or does not."""
        branches = [self.forms, self.otherwise] if self.condition else [self.forms]
        if self.condition and self.condition == condition:
            branches = [self.forms if holds else self.otherwise]
        if self.argument.nullable or not all(branches):
            return set()
        return set.intersection(*(set(form.bound) for forms in branches for form in forms))


@dataclass(frozen=True, slots=True)
class Plan:
    written: Mapping[str, Shape]  # each tensor's mark, as it stands
    inputs: tuple[Shape, ...]  # in the order in which they bind
    outputs: tuple[Shape, ...]
    names: tuple[str, ...]  # what the inputs bind, without the ellipsis
    integers: frozenset[str]  # the parameters that a mark can compute with

    @property
    def has_only_likes(self) -> bool:
        forms = (form for shape in self.written.values() for form in shape.all_forms)
        return all(form.kind is FormKind.LIKE for form in forms)

    def starts_with(self, axis: str) -> bool:
        """Whether this name, or the ellipsis, is the first axis of some input."""
        forms = (form for shape in self.inputs for form in shape.all_forms if not form.at)
        return any(
            form.axes[0].value.text == axis for form in forms if form.bound and form.axes[0].binds
        )

    def sizes(self, name: str) -> bool:
        """Whether a mark gives this tensor its shape."""
        own = (shape for shape in self.outputs if shape.argument.name == name)
        return any(shape.forms[0].kind is not FormKind.UNKNOWN for shape in own)


class _MarkError(Exception):
    """Holds a parameter's name, and the fault in its mark."""


def plan(arguments: Sequence[Argument], definitions: Sequence[str]) -> Plan:
    """Parses and checks the marks of one kernel, whose formulas have these `definitions`."""
    try:
        return _plan(tuple(map(_outline, arguments)), tuple(definitions))
    except _MarkError as error:
        name, message = error.args
        position = next(argument.position for argument in arguments if argument.name == name)
        raise CodegenError(message, position) from None


def likes(name: str, written: Mapping[str, Shape]) -> Iterator[str]:
    """The tensor, the one that it is always like, and so on. Two may be like each other."""
    seen = set()
    while name and name not in seen:
        yield name
        seen.add(name)
        name = written[name].twin if name in written else ""


def _outline(argument: Argument) -> Outline:
    """A list counts as its length, and a list of tensors has the shape of each."""
    counts = argument.enum or argument.generic in type_table.LISTS
    return Outline(
        argument.name,
        has_slot(argument),
        bool(counts or is_integer(argument.generic_type)) and not argument.derived,
        argument.role,
        argument.nullable,
        bool(argument.gradient_of) and argument.is_incoming,
        None if argument.shape is None else ", ".join(argument.shape),
        argument.derived if argument.derived.isidentifier() else "",
    )


def has_slot(argument: Argument) -> bool:
    """Whether it is a tensor, or a list of them."""
    return type_table.is_tensor(argument.type) or argument.generic == type_table.TENSOR_LIST


@functools.cache
def is_integer(c_type: str) -> bool:
    """Flags count, as 0 and 1."""
    scalar = type_table.generic_scalar(c_type)
    return scalar is not None and scalar.kind != "float"


@functools.cache
def _plan(arguments: tuple[Outline, ...], definitions: tuple[str, ...]) -> Plan:
    tensors = {argument.name: argument for argument in arguments if argument.is_tensor}
    integers = frozenset(argument.name for argument in arguments if argument.is_integer)
    written = {
        argument.name: _Reader(argument, integers, definitions).shape(argument.mark)
        for argument in arguments
        if argument.mark is not None
    }
    shapes = [_with_inputs_as_twins(shape, written) for shape in written.values()]
    inputs = sorted((shape for shape in shapes if not shape.sized), key=_precedence)

    names = dict.fromkeys(name for s in inputs for form in s.all_forms for name in form.bound)
    flags = {name for name, tensor in tensors.items() if tensor.nullable and name not in names}
    early = integers.union(flags, *(s.binds(None, True) for s in inputs if not s.condition))
    for argument in arguments:
        if argument.axis and argument.axis not in early - integers - flags:
            fault = f"no [SHAPE] of a required input has an axis {argument.axis}"
            raise _MarkError(argument.name, f"{argument.name} cannot be derived: {fault}")
    for shape in shapes:
        _check_names(shape, [shape.condition] if shape.condition else [], early)
        for holds, forms in (True, shape.forms), (False, shape.otherwise):
            for form in forms:
                known = integers.union(*(other.binds(shape.condition, holds) for other in inputs))
                _check_form(shape, form, tensors)
                own = set() if shape.sized else set(form.bound)
                _check_names(
                    shape, [a.value for a in form.axes if shape.sized or not a.binds], known
                )
                _check_names(shape, form.requirements, known | own)
    names.pop(ELLIPSIS, None)
    outputs = tuple(shape for shape in shapes if shape.sized)
    return Plan(written, tuple(inputs), outputs, tuple(names), integers)


def _precedence(shape: Shape) -> tuple[bool, ...]:
    """Conditions need sizes. Where two tensors disagree, the later one gets the blame."""
    return shape.condition is not None, bool(shape.twin), shape.argument.is_incoming_gradient


def _with_inputs_as_twins(shape: Shape, written: Mapping[str, Shape]) -> Shape:
    """A tensor that is like a result takes that result's mark, since it has no shape yet."""
    for twin in map(written.get, likes(shape.twin, written)):
        if not twin or not twin.sized:
            break
        if twin.forms[0].kind is FormKind.UNKNOWN and not shape.sized:
            raise _error(shape.argument, f"the shape of {twin.argument.name} depends on data")
        shape = replace(twin, argument=shape.argument)
    return shape


def _check_names(shape: Shape, expressions: Sequence[Expression], known: frozenset[str]) -> None:
    for name in (name for expression in expressions for name in names_in(expression)):
        if name not in known:
            fault = "is neither an axis of a required input nor an integer parameter"
            raise _error(shape.argument, f"{quote(name)} {fault}")


def _check_form(shape: Shape, form: Form, tensors: Mapping[str, Outline]) -> None:
    twin = tensors.get(form.like)
    if twin and twin.role.is_sized and shape.condition:
        raise _error(shape.argument, f"{form.like} is a result, so 'like' must be the whole mark")
    if form.like and (not twin or twin.nullable or twin.role.is_sized or twin == shape.argument):
        fault = f"{form.like} is neither another required input nor a result with a mark of its own"
        raise _error(shape.argument, fault)
    if form.kind is FormKind.UNKNOWN and (shape.condition or not shape.sized):
        raise _error(shape.argument, "'?' is the whole mark of a result")


class _Reader:
    def __init__(self, argument: Outline, integers: frozenset[str], definitions: tuple[str, ...]):
        self._argument = argument
        self._integers = integers
        self._definitions = definitions

    def shape(self, mark: str) -> Shape:
        if not self._argument.is_tensor:
            raise self._error("only a tensor has a shape")
        text, *rest = re.split(f"{_AFTER}if (?=\\S)", mark, maxsplit=1)
        if not rest:
            return Shape(self._argument, self._forms(text))
        condition, *otherwise = rest[0].split(" else ", 1)
        value = self._value(condition, "condition")
        if value.requirements:
            raise self._error("a condition cannot use a formula that has requirements")
        alternatives = self._forms(otherwise[0]) if otherwise else ()
        return Shape(self._argument, self._forms(text), value.expression, alternatives)

    def _forms(self, text: str) -> tuple[Form, ...]:
        forms = tuple(map(self._form, re.split(f"{_AFTER}or (?=\\S)", text)))
        ranks = [rank for form in forms for rank in form.ranks]
        if len(set(ranks)) < len(ranks):
            raise self._error("the shapes on either side of 'or' must differ in rank")
        if len(forms) > 1 and self._argument.role.is_sized:
            raise self._error("a result has one shape; choose with 'if' and 'else'")
        return forms

    def _form(self, text: str) -> Form:
        if text == "?":
            return Form(FormKind.UNKNOWN, text)
        if like := re.fullmatch(r"like (\w+)", text):
            return Form(FormKind.LIKE, text, like=like[1])
        pieces = formulas.split_commas(text)
        if len(pieces) == 1 and (count := re.fullmatch(f"(.*){_AFTER}elements?", text)):
            value, required = self._value(count[1], "count")
            axis = Axis(AxisKind.COMPUTED, count[1], value)
            return Form(FormKind.ELEMENTS, text, (axis,), requirements=_simplest_first(required))
        if pieces.count(ELLIPSIS) > 1:
            raise self._error("'...' may occur only once")
        if len(pieces) > type_table.MAX_DIMS:
            raise self._error(f"a tensor has at most {type_table.MAX_DIMS} axes")
        moved = re.fullmatch(rf"\.\.\., (.*){_AFTER}at (\w+)", text) if len(pieces) == 2 else None
        if moved and moved[2] not in self._integers:
            raise self._error(f"{quote(moved[2])} is no integer parameter")
        axes = list(self._axes([ELLIPSIS, moved[1]] if moved else pieces))
        return Form(
            FormKind.AXES,
            text,
            axes=tuple(axis for axis, _ in axes),
            at=moved[2] if moved else "",
            requirements=_simplest_first(r for _, required in axes for r in required),
        )

    def _axes(self, pieces: Sequence[str]) -> Iterator[tuple[Axis, tuple[Expression, ...]]]:
        for text in pieces:
            if text == ELLIPSIS:
                yield Axis(AxisKind.OTHERS, text, Expression("name", text)), ()
                continue
            value, required = self._value(text.removesuffix("?"), "axis")
            binds = value.kind == "name" and value.text not in self._integers
            if text.endswith("?") and not binds:
                raise self._error(f"{quote(text)} may be absent, so it must be a bare name")
            kind = AxisKind.OPTIONAL if text.endswith("?") else AxisKind.NAMED
            yield Axis(kind if binds else AxisKind.COMPUTED, text, value), required

    def _value(self, text: str, what: str) -> formulas.Value:
        try:
            return formulas.read_value(text, self._definitions)
        except MalformedError as error:
            raise self._error(f"cannot read the {what} {quote(text)}: {error}") from None
        except CodegenError as error:
            raise _MarkError(self._argument.name, error.message) from None

    def _error(self, message: str) -> _MarkError:
        return _error(self._argument, message)


def _simplest_first(requirements: Iterable[Expression]) -> tuple[Expression, ...]:
    """So that a bad stride is reported as that, and not by its effect on a size."""
    return tuple(sorted(dict.fromkeys(requirements), key=lambda r: len(set(names_in(r)))))


def _error(argument: Outline, message: str) -> _MarkError:
    return _MarkError(argument.name, f"[SHAPE] of {argument.name}: {message}")
