"""A kernel as a tracer needs it: fixed lists of arguments and outputs, whose shapes it can tell."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from types import ModuleType
from typing import Any, NamedTuple

from thnn import _shapes, _signatures
from thnn._columns import columns_of, element_of
from thnn._descriptors import descriptor_of
from thnn._functional import Form

NUMBER = "return"  # the output that is the C function's result, as an array with no axes
_REQUIRED = inspect.Parameter.empty


class Output(NamedTuple):
    shape: _shapes.Shape
    dtype: str


class Qualifiers(dict[ModuleType, str]):
    """A name for each module, which no other has in one framework."""

    def __init__(self, is_taken: Callable[[str], bool] = lambda name: False) -> None:
        self._is_taken = is_taken

    def __missing__(self, module: ModuleType) -> str:
        stem = "thnn" if module.__name__ == "thnn._THNN" else module.__name__.replace(".", "_")
        name, count = stem, 1
        while name in self.values() or self._is_taken(name):
            name, count = f"{stem}_{count + 1}", count + 1
        self[module] = name
        return name


class Operation:
    """Of the tensors that the kernel changes, those in `copied` and `zeroed` are left alone.

    The kernel gets a copy, or zeros of that shape, which is among the outputs. The others are
    `state`. An [INPLACE] flag is always false.
    """

    def __init__(self, form: Form, copied: Collection[str], zeroed: Collection[str] = ()) -> None:
        self.form, self.kernel, self.name = form, form.forward, form.forward.__name__
        self.arguments = sorted(form.arguments, key=lambda p: p.supply == "own")
        self.names = [p.name for p in self.arguments]
        self.defaults = [p.default if p.supply == "default" else _REQUIRED for p in self.arguments]
        self.tensors, self.lists = self.places("tensor"), self.places("tensors")
        self.generators = self.places("Generator")
        self.switched_off = [i for i, p in enumerate(self.arguments) if p.meaning == "inplace"]

        off = [self.names[i] for i in self.switched_off]
        written = [p for p in self.arguments if p.role != "read" and p.modified_if not in off]
        self.zeroed = [p.name for p in written if p.name in zeroed]
        self.copied = [p.name for p in written if p.name in copied]
        self.state = [p.name for p in written if p.name not in (*self.zeroed, *self.copied)]
        made = {*form.returned, *self.zeroed, *self.copied} - {*self.state}
        number = [NUMBER] if descriptor_of(self.kernel).result else []
        self.outputs = number + [name for name in form.parameters if name in made]
        # What a caller gets back, which may be state.
        self.results = number + form.results

    def places(self, type: str) -> list[int]:
        return [place for place, p in enumerate(self.arguments) if p.type == type]

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        given = inspect.signature(self.kernel).parameters
        # Unvalidated, because an optional tensor may come ahead of a required argument.
        return inspect.Signature([given[n] for n in self.names], __validate_parameters__=False)

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, ...]:
        """Every argument, in order. It is plain enough for torch.compile to follow."""
        if len(args) > len(self.names):
            raise TypeError(f"{self.name}: too many positional arguments")
        values = list(args)
        for name in kwargs:
            if name not in self.names[len(args) :]:
                fault = "multiple values for" if name in self.names else "an unexpected keyword"
                raise TypeError(f"{self.name}: got {fault} argument '{name}'")
        for place in range(len(args), len(self.names)):
            values.append(kwargs.get(self.names[place], self.defaults[place]))
            if values[-1] is _REQUIRED:
                raise TypeError(f"{self.name}: missing a required argument: '{self.names[place]}'")
        return tuple(values)

    def each_tensor(self, values: Sequence[Any]) -> list[tuple[_signatures.Parameter, str, Any]]:
        """Those that are given or required, with lists taken apart, and what to call each."""
        found = []
        for p, value in zip(self.arguments, values, strict=True):
            if p.type == "tensors" and isinstance(value, list | tuple):
                found += [(p, f"{p.name}[{index}]", item) for index, item in enumerate(value)]
            elif p.type in ("tensor", "tensors") and not (value is None and p.optional):
                found.append((p, p.name, value))
        return found

    def modifies(self, name: str, values: Sequence[Any]) -> bool:
        """Whether this call writes to a piece of state."""
        flag = self.form.parameters[name].modified_if
        return values[self.names.index(name)] is not None and (
            flag is None or bool(values[self.names.index(flag)])
        )

    @functools.cached_property
    def dtypes(self) -> list[str]:
        """Those of the kernel's columns, on any device."""
        return list(dict.fromkeys(map(element_of, columns_of(self.kernel))))

    def sizes(self, values: Sequence[Any]) -> _shapes.Sizes:
        given = dict(zip(self.names, values, strict=True))
        given |= {self.names[place]: False for place in self.switched_off}
        return _signatures.bound_sizes([*self.form.parameters.values()], self.form.marks, given)

    def dtype(self, values: Sequence[Any], dtype_of: Callable[[Any], str]) -> str:
        """That of the column that a call takes. `dtype_of` names an array's."""
        leader = None
        for p, name, tensor in self.each_tensor(values):
            found, wanted = dtype_of(tensor), [str(p.dtype), *_ALSO.get(p.dtype, ())]
            if follows_column(p):
                wanted, leader = [leader] if leader else self.dtypes, leader or found
            if found not in wanted:
                raise TypeError(
                    f"{self.name}: {name} holds {found}, expected {' or '.join(wanted)}"
                )
        if not leader and len(self.dtypes) > 1:
            raise TypeError(f"{self.name}: no argument picks the element type")
        return leader or self.dtypes[0]

    def describe(
        self, values: Sequence[Any], dtype: str, names: Sequence[str] | None = None
    ) -> list[Output]:
        """The outputs of a call in that column, or the tensors with those names after it."""
        (column, *_) = (f for f in columns_of(self.kernel) if element_of(f) == dtype)

        def output(name: str, sizes: _shapes.Sizes) -> Output:
            if name == NUMBER:
                return Output((), str(descriptor_of(column).result))
            p = self.form.parameters[name]
            own = dtype if p.generic else "bool" if p.mask else str(p.dtype)
            return Output(sizes.of_result(name), own)

        try:
            sizes = self.sizes(values)
            return [output(name, sizes) for name in (self.outputs if names is None else names)]
        except (TypeError, ValueError) as error:
            raise type(error)(f"{self.name}: {error}") from None


# What else a parameter of a fixed type may take. The kernel has the last word.
_ALSO: dict[str | None, list[str]] = {"int64": ["int32"], "uint8": ["bool"]}


def follows_column(p: _signatures.Parameter) -> bool:
    return p.generic or p.type == "tensors"


def packed(results: tuple[Any, ...]) -> Any:
    """As a function returns them."""
    return results if len(results) > 1 else results[0] if results else None
