"""Gives [SHAPE] marks their meaning: which axes bind names, and which are computed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from thnn_codegen.errors import CodegenError, quote
from thnn_codegen.model import Argument, formulas, type_table
from thnn_codegen.model.expressions import Expression, MalformedError, names_in

ELLIPSIS = "..."
# What can stand ahead of a keyword. A keyword anywhere else is the name of an axis.
_AFTER = r"(?<=[\w).?]) "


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

    argument: Argument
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
            del branches[holds]
        if self.argument.nullable or not all(branches):
            return set()
        return set.intersection(*(set(form.bound) for forms in branches for form in forms))


@dataclass(frozen=True, slots=True)
class Plan:
    inputs: tuple[Shape, ...]  # in the order in which they bind
    outputs: tuple[Shape, ...]
    names: tuple[str, ...]  # what the inputs bind, without the ellipsis

    def sizes(self, argument: Argument) -> bool:
        """Whether a mark gives the tensor its shape."""
        own = (shape for shape in self.outputs if shape.argument is argument)
        return any(shape.forms[0].kind is not FormKind.UNKNOWN for shape in own)


def read(arguments: Sequence[Argument], definitions: Sequence[str]) -> dict[str, Shape]:
    """Parses the marks of one kernel, whose formulas have these `definitions`."""
    integers = {argument.name for argument in arguments if is_integer(argument.type)}
    shapes = {}
    for argument in (argument for argument in arguments if argument.shape is not None):
        if not type_table.is_tensor(argument.type):
            raise _error(argument, "only a tensor has a shape")
        shapes[argument.name] = _Reader(argument, integers, definitions).shape()
    return shapes


def plan(arguments: Sequence[Argument], definitions: Sequence[str]) -> Plan:
    """Parses and checks the marks of one kernel."""
    written = read(arguments, definitions)
    tensors = {a.name: a for a in arguments if type_table.is_tensor(a.type)}
    shapes = [_with_inputs_as_twins(shape, written) for shape in written.values()]
    inputs = [shape for shape in shapes if not shape.sized]
    inputs.sort(key=_precedence)

    integers = {argument.name for argument in arguments if is_integer(argument.type)}
    names = dict.fromkeys(name for s in inputs for form in s.all_forms for name in form.bound)
    flags = {name for name, tensor in tensors.items() if tensor.nullable and name not in names}
    early = integers.union(flags, *(s.binds(None, True) for s in inputs if not s.condition))
    for shape in shapes:
        _check_names(shape, [shape.condition] if shape.condition else [], early)
        for holds, forms in (True, shape.forms), (False, shape.otherwise):
            known = integers.union(*(other.binds(shape.condition, holds) for other in inputs))
            for form in forms:
                _check_form(shape, form, tensors)
                own = set() if shape.sized else set(form.bound)
                _check_names(
                    shape, [a.value for a in form.axes if shape.sized or not a.binds], known
                )
                _check_names(shape, form.requirements, known | own)
    names.pop(ELLIPSIS, None)
    return Plan(tuple(inputs), tuple(shape for shape in shapes if shape.sized), tuple(names))


def is_integer(c_type: str) -> bool:
    """Flags count, as 0 and 1."""
    scalar = type_table.scalar(type_table.concrete_type(c_type, type_table.COLUMNS["Float"]))
    return scalar is not None and scalar.kind != "float"


def _precedence(shape: Shape) -> tuple[bool, ...]:
    """Conditions need sizes. Where two tensors disagree, the later one gets the blame."""
    is_incoming = bool(shape.argument.gradient_of) and shape.argument.is_incoming
    return shape.condition is not None, bool(shape.twin), is_incoming


def _with_inputs_as_twins(shape: Shape, written: Mapping[str, Shape]) -> Shape:
    """A tensor that is like a result takes that result's mark, since it has no shape yet."""
    twin = written.get(shape.twin)
    return replace(twin, argument=shape.argument) if twin and twin.sized else shape


def _check_names(shape: Shape, expressions: Sequence[Expression], known: set[str]) -> None:
    for name in (name for expression in expressions for name in names_in(expression)):
        if name not in known:
            fault = "is neither an axis of a required input nor an integer parameter"
            raise _error(shape.argument, f"{quote(name)} {fault}")


def _check_form(shape: Shape, form: Form, tensors: Mapping[str, Argument]) -> None:
    twin = tensors.get(form.like)
    if form.like and (not twin or twin.nullable or twin.role.is_sized or twin is shape.argument):
        fault = f"{form.like} is neither another required input nor a result with a mark of its own"
        raise _error(shape.argument, fault)
    if form.kind is FormKind.UNKNOWN and not (shape.sized and len(shape.all_forms) == 1):
        raise _error(shape.argument, "'?' is the whole mark of a result")


class _Reader:
    def __init__(self, argument: Argument, integers: set[str], definitions: Sequence[str]):
        self._argument = argument
        self._integers = integers
        self._definitions = definitions

    def shape(self) -> Shape:
        text, *rest = re.split(
            f"{_AFTER}if (?=\\S)", ", ".join(self._argument.shape or ()), maxsplit=1
        )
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
        pieces = formulas.split_commas(text) if text else []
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
            return formulas.read_value(text, self._definitions, self._argument.position)
        except MalformedError as error:
            raise self._error(f"cannot read the {what} {quote(text)}: {error}") from None

    def _error(self, message: str) -> CodegenError:
        return _error(self._argument, message)


def _simplest_first(requirements: Iterable[Expression]) -> tuple[Expression, ...]:
    """So that a bad stride is reported as that, and not by its effect on a size."""
    return tuple(sorted(dict.fromkeys(requirements), key=lambda r: len(set(names_in(r)))))


def _error(argument: Argument, message: str) -> CodegenError:
    return CodegenError(f"[SHAPE] of {argument.name}: {message}", argument.position)
