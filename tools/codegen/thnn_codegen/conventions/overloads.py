"""Turns blocks of either syntax into the overloads that a dynamic language tries in order."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from thnn_codegen import limits
from thnn_codegen.aten import passes
from thnn_codegen.aten.keys import AtenArgument, AtenDeclaration, AtenOption, with_keys
from thnn_codegen.model import (
    CONSTANT,
    EXPRESSION,
    REFERENCE,
    Declaration,
    Syntax,
    Variant,
    type_table,
)


class Origin(StrEnum):
    """Where an argument of the C call comes from."""

    CALLER = "caller"
    SELF = "self"  # a method's receiver
    OUT = "out"  # the caller's `out=`
    FRESH = "fresh"  # a new empty tensor
    CONSTANT = "constant"  # `text`: a constant, or a default that the caller left out
    EXPRESSION = "expression"  # `text`, which may name other arguments
    SAME = "same"  # the value at `same_as`
    LONG_ARGS = "long_args"  # trailing integers, or one sequence of them


@dataclass(frozen=True, slots=True)
class Value:
    index: int
    argument: AtenArgument
    origin: Origin
    text: str = ""
    same_as: int | None = None
    keyword_only: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Overload:
    declaration: AtenDeclaration
    option: AtenOption
    variant: Variant
    values: tuple[Value, ...]  # the C call's arguments
    pairs: tuple[passes.Pair, ...]  # the backends and element types where it exists
    # A 0-dim tensor at that index of `values` sends the call to the other overload.
    scalar_twin: tuple[int, Overload] | None = None

    @property
    def parameters(self) -> tuple[Value, ...]:
        """What the caller passes, `self` of a method and `out=` aside."""
        passed = (v for v in self.values if v.origin in (Origin.CALLER, Origin.LONG_ARGS))
        return tuple(sorted(passed, key=lambda v: (v.keyword_only, v.origin is Origin.LONG_ARGS)))

    @property
    def outputs(self) -> tuple[Value, ...]:
        return tuple(value for value in self.values if value.origin is Origin.OUT)


@dataclass(frozen=True, slots=True)
class Exposed:
    name: str
    variant: Variant
    doc: str
    overloads: tuple[Overload, ...]


def exposed(declarations: Iterable[Declaration]) -> list[Exposed]:
    """Every method and function of the hand-written blocks; those that share a name are merged."""
    blocks = [declaration for declaration in with_keys(declarations) if not declaration.kernel]
    check_expansion(blocks)
    groups: dict[tuple[str, Variant], list[Overload]] = {}
    for declaration in blocks:
        for variant in Variant:
            for overload in overloads_of(declaration, variant):
                group = groups.setdefault((overload.option.api_name, variant), [])
                group.append(overload)
                limits.OVERLOADS.check(len(group), declaration.position, declaration.name)
    return [
        Exposed(name, variant, _doc(overloads), tuple(_link_twins(sorted(overloads, key=_rank))))
        for (name, variant), overloads in groups.items()
    ]


def check_expansion(declarations: Iterable[AtenDeclaration]) -> None:
    """Refuses blocks whose defaults would multiply past the limits, before any is expanded."""
    size = 0
    for declaration in declarations:
        counts = [(2 ** len(_defaulted(option)), option) for option in declaration.options]
        size += sum(count * (1 + len(option.arguments)) for count, option in counts)
        where = (declaration.position, declaration.name)
        limits.OVERLOADS.check(sum(count for count, _ in counts), *where)
        limits.OVERLOAD_VALUES.check(size, *where)


def overloads_of(declaration: AtenDeclaration, variant: Variant) -> list[Overload]:
    """The reachable overloads of one block, in the order in which to try them."""
    options = [
        specific
        for option in declaration.options
        if variant in option.variants
        for specific in _per_backend(option)
    ]
    check_expansion([declaration])
    arrow = declaration.syntax is Syntax.ARROW
    forms = _arrow_forms(options, variant) if arrow else _yaml_forms(options, variant)
    candidates = (
        Overload(declaration, option, variant, values, pairs)
        for option, own, results in forms
        for pairs in [_pairs(declaration, option)]
        for values in _with_defaults(option, own, results)
    )
    return sorted(_reachable(candidates, keywords=not arrow), key=_rank)


def _per_backend(option: AtenOption) -> Iterator[AtenOption]:
    if not option.before_call_by_backend:
        yield option
        return
    allowed = type_table.COLUMNS if option.guarded_columns is None else option.guarded_columns
    for backend in ("CPU", "CUDA"):
        yield replace(
            option,
            before_call=dict(option.before_call_by_backend).get(backend),
            before_call_by_backend=(),
            guarded_columns=frozenset(
                c for c in allowed if type_table.COLUMNS[c].backend == backend
            ),
        )


def _doc(overloads: Sequence[Overload]) -> str:
    docs = (text for o in overloads for text in (o.declaration.doc, o.option.doc))
    return "\n\n".join(dict.fromkeys(filter(None, docs)))


def _pairs(declaration: AtenDeclaration, option: AtenOption) -> tuple[passes.Pair, ...]:
    def exists(backend: str, element: str) -> bool:
        column = type_table.column_for(backend.removeprefix("Sparse"), element)
        if column is None or (element == "Half" and backend.startswith("Sparse")):
            return False
        return option.guarded_columns is None or column.name in option.guarded_columns

    additive = declaration.kernel is None
    return tuple(pair for pair in passes.pairs_of(option, additive=additive) if exists(*pair))


# An option, the origin of its `self`, and the origin of its results.
_Form = tuple[AtenOption, Origin, Origin]


def _is_self(argument: AtenArgument) -> bool:
    return argument.name == "self" and not argument.is_literal


def _arrow_forms(options: Sequence[AtenOption], variant: Variant) -> Iterator[_Form]:
    if variant is Variant.METHOD:
        yield from ((option, Origin.SELF, Origin.FRESH) for option in options)
        return
    yield from ((option, Origin.FRESH, Origin.FRESH) for option in options if option.optional_self)
    for option in options:
        yield option, Origin.CALLER, Origin.FRESH
        leading = option.arguments[:2]
        if len(leading) == 2 and _is_self(leading[0]) and leading[1].output:
            yield option, Origin.CALLER, Origin.CALLER


def _yaml_forms(options: Sequence[AtenOption], variant: Variant) -> Iterator[_Form]:
    method = variant is Variant.METHOD
    for option in options:
        results = [a for a in option.arguments if a.output and not (method and _is_self(a))]
        origins = [Origin.FRESH]
        if any(result.positional_output for result in results):
            origins.append(Origin.CALLER)
        elif results and not method:
            origins.append(Origin.OUT)
        for origin in origins:
            own = origin if any(map(_is_self, results)) else Origin.CALLER
            yield option, Origin.SELF if method else own, origin


def _defaulted(option: AtenOption) -> list[int]:
    return [
        index
        for index, argument in enumerate(option.arguments)
        if argument.python_default is not None
        and not (argument.is_literal or argument.output or argument.ignore_check)
    ]


def _with_defaults(option: AtenOption, own: Origin, results: Origin) -> Iterator[tuple[Value, ...]]:
    """One list of values for each subset of the defaulted arguments, present before absent."""
    present = _values(option, own, results)
    choices = [
        (
            value,
            Value(
                value.index, value.argument, Origin.CONSTANT, value.argument.python_default or ""
            ),
        )
        if value.index in defaulted and value.origin in (Origin.CALLER, Origin.LONG_ARGS)
        else (value,)
        for defaulted in [_defaulted(option)]
        for value in present
    ]
    return itertools.product(*choices)


def _values(option: AtenOption, own: Origin, results: Origin) -> list[Value]:
    values = []
    first: dict[str, int] = {}
    for index, argument in enumerate(option.arguments):
        if option.long_args and argument.name in ("_long_args", "long_args"):
            argument = replace(argument, type="THLongStorage*", long_args=True)
        if argument.type == CONSTANT:
            value = Value(index, argument, Origin.CONSTANT, argument.name)
        elif argument.type == EXPRESSION:
            text = re.sub(
                r"\{([0-9]+)\}", lambda n: option.arguments[int(n[1])].name, argument.name
            )
            value = Value(index, argument, Origin.EXPRESSION, text)
        elif argument.type == REFERENCE:
            value = Value(index, argument, Origin.SAME, same_as=int(argument.name))
        elif first.setdefault(argument.name, index) != index:
            value = Value(index, argument, Origin.SAME, same_as=first[argument.name])
        elif _is_self(argument):
            value = Value(index, argument, own)
        elif argument.output:
            value = Value(index, argument, results)
        elif argument.ignore_check:
            value = Value(
                index, argument, Origin.CONSTANT, argument.python_default or argument.name
            )
        elif argument.long_args and not argument.kwarg_only:
            value = Value(index, argument, Origin.LONG_ARGS)
        else:
            value = Value(index, argument, Origin.CALLER, keyword_only=argument.kwarg_only)
        values.append(value)
    return values


def _signature(overload: Overload, shape: Callable[[str], str] = str) -> tuple[str, ...]:
    """What tells overloads apart for a caller. Entry n describes parameter n."""
    entries = [
        f"{value.argument.name}=" * value.keyword_only
        + shape(value.argument.type)
        + "..." * (value.origin is Origin.LONG_ARGS)
        for value in overload.parameters
    ]
    entries += [f"out {shape(value.argument.type)}" for value in overload.outputs]
    entries += [f"self {v.argument.type}" for v in overload.values if v.origin is Origin.SELF]
    return tuple(entry for entry in entries if entry != "self THTensor*")


def _reachable(candidates: Iterable[Overload], *, keywords: bool) -> Iterator[Overload]:
    """Drops an overload that earlier ones hide, unless keywords can tell it from them."""
    covered: dict[tuple[str, ...], set[passes.Pair]] = {}
    for candidate in candidates:
        positional = [v.index for v in candidate.parameters if not v.keyword_only]
        overload = candidate
        while True:
            key = (overload.option.api_name, *_signature(overload))
            if key not in covered or not covered[key].issuperset(overload.pairs):
                covered.setdefault(key, set()).update(overload.pairs)
                yield overload
                break
            if not keywords or not positional:
                break
            values = list(overload.values)
            last = positional.pop()
            values[last] = replace(values[last], origin=Origin.CALLER, keyword_only=True)
            overload = replace(overload, values=tuple(values))


def _rank(overload: Overload) -> tuple[bool, int]:
    parameters = overload.parameters
    return any(value.origin is Origin.LONG_ARGS for value in parameters), len(parameters)


def _link_twins(overloads: Sequence[Overload]) -> list[Overload]:
    signatures = [_signature(overload, passes.shape_of) for overload in overloads]
    pairs = [frozenset(overload.pairs) for overload in overloads]
    indexes: dict[tuple[str, ...], list[int]] = {}
    for index, signature in enumerate(signatures):
        indexes.setdefault(signature, []).append(index)

    # Maps an overload that takes a tensor to that value's index and the one that takes a number.
    found: dict[int, tuple[int, int]] = {}
    for target, (overload, signature) in enumerate(zip(overloads, signatures, strict=True)):
        for place, value in enumerate(overload.parameters):
            if value.keyword_only or not passes.has_scalar_twin(overload.option, value.argument):
                continue
            for twin in indexes.get((*signature[:place], "Tensor", *signature[place + 1 :]), ()):
                if not pairs[twin].isdisjoint(pairs[target]):
                    found.setdefault(twin, (overloads[twin].parameters[place].index, target))

    linked = list(overloads)
    # A target has one tensor fewer than its twin, so it is finished first.
    for twin in sorted(found, key=lambda i: signatures[i].count("Tensor")):
        index, target = found[twin]
        linked[twin] = replace(linked[twin], scalar_twin=(index, linked[target]))
    return linked
