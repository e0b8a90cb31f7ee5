"""Connects a kernel's parameters to a module's attributes, and to one thread's working memory.

A *place* is a dotted path from that memory, such as `_output` or `its_module.weight`. Nothing here
keeps the module itself, since a cycle would delay the freeing of its buffers.
"""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from sys import intern
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from thnn._descriptors import descriptor_of
from thnn._functional import Backward, Form, fitted, parameters_of
from thnn._runtime import Tensor
from thnn._signatures import Parameter
from thnn._unmarked import gradient_name
from thnn.nn._arrays import Value, as_tensor, moved
from thnn.nn._memory import Memory, expose

_MODULE = "its_module."
# A function, and what fetches its arguments from the memory.
BoundCall: TypeAlias = tuple[Callable[..., Any], Callable[[Memory], tuple[Any, ...]]]


def has_attribute(module: Any, path: str) -> bool:
    """A method does not count."""
    name = path.partition(".")[0]
    return hasattr(module, name) and not inspect.ismethod(getattr(module, name))


def _overwrites(p: Parameter, siblings: Mapping[str, Parameter]) -> bool:
    """Whether a kernel may change this argument, though it was not asked to work in place."""
    is_asked = p.modified_if is not None and siblings[p.modified_if].meaning == "inplace"
    return p.role in ("modified", "accumulate") and not is_asked


class Input(NamedTuple):
    """A tensor that comes with each call."""

    name: str
    place: str
    is_real: bool
    is_indices: bool
    is_overwritten: bool

    @classmethod
    def of(cls, p: Parameter, form: Form) -> Input:
        is_indices = not p.generic and p.dtype == "int64"
        return cls(
            p.name, intern(f"_{p.name}"), p.generic, is_indices, _overwrites(p, form.parameters)
        )


def keep_copy(module: Any, name: str, tensor: Tensor) -> None:
    module.buffer(name, tensor).resize_(tensor.shape).copy_(tensor)


def _place(module: Any, memory: Memory, p: Parameter) -> str:
    """The module's attribute for a parameter, or else working memory of the same name."""
    if p.role == "state":
        return "its_state"
    name: str = module._attribute_for(p)
    if p.role == "buffer" or not (name.startswith("_") or has_attribute(module, name)):
        name = f"_{name}"
    return _working(module, memory, name, p) if name.startswith("_") else _MODULE + name


def _working(module: Any, memory: Memory, name: str, p: Parameter) -> str:
    expose(type(module), name)
    if p.type == "tensor" and not hasattr(module, name):
        like = memory._like if p.generic else moved(as_tensor(np.empty(1, p.dtype)), memory._like)
        setattr(memory, name, None if p.optional and p.role == "read" else like.new())
    return name if name in vars(memory) else _MODULE + name


def _call(function: Callable[..., Any], places: Sequence[str]) -> BoundCall:
    fetch = attrgetter(*places)
    return function, fetch if len(places) > 1 else lambda memory: (fetch(memory),)


def _value_at(places: Sequence[str]) -> Callable[[Memory], Value]:
    """Fetches one tensor, or a list of several."""
    fetch = attrgetter(*places)
    return fetch if len(places) == 1 else lambda memory: list(fetch(memory))


def call_by_names(module: Any, memory: Memory, kernel: str) -> BoundCall:
    function = getattr(memory.its_backend, kernel)
    return _call(function, [_place(module, memory, p) for p in parameters_of(function).values()])


class _Step(NamedTuple):
    """A backward kernel's call, among those that prepare it and finish it."""

    calls: list[BoundCall]
    # Whether it writes gradients of the module's inputs, and of its parameters.
    propagates: bool
    trains: bool


class Wiring:
    """A module's calls of the kernels of a `Form`, which is given `inputs` at each forward call."""

    def __init__(self, module: Any, memory: Memory, form: Form, inputs: list[Input]) -> None:
        self.form, self.inputs = form, inputs
        self._name = descriptor_of(form.forward).name
        self.function, self.arguments = call_by_names(module, memory, self._name)
        for place, p in enumerate(parameters_of(self.function).values()):
            if p.type == "Generator" and p.name in form.needed:
                self.function = _Replayed(self.function, place)
                setattr(memory, f"replayed_{p.name}", self.function)
        # The first input's place, and its class if it is alone and passed as it comes, as is usual.
        first, *others = inputs
        is_plain = first.is_real and not (others or first.is_overwritten)
        self.place, self.plain_type = first.place, type(memory._like) if is_plain else None
        # Backward reads what forward left in the copy of an overwritten input.
        self.rereads = any(x.name in form.needed and not x.is_overwritten for x in inputs)
        needed = [form.parameters[name] for name in form.needed]
        self.remembers = any(p.role == "out" or p.type == "Generator" for p in needed)
        results = [_place(module, memory, form.parameters[name]) for name in form.results]
        self.results = _value_at(results)
        incoming = [intern(f"_{gradient_name(name)}") for name in form.results]
        self.incoming = incoming[0] if len(incoming) == 1 else incoming
        # The calls of backward, for whether it propagates and then for whether it trains.
        self.backward: list[list[list[BoundCall]]] = []
        # The place of each input's gradient.
        self._gradients = dict.fromkeys((x.name for x in inputs), "nothing")

    def plan_backward(self, module: Any, memory: Memory) -> list[list[list[BoundCall]]]:
        """Sets `backward`, and `gradients`, which fetches those of the inputs."""
        if not self.form.backward:
            raise NotImplementedError(f"{self._name} has no backward kernel")
        steps = [self._plan(module, memory, backward) for backward in self.form.backward]

        def calls(propagate: bool, train: bool) -> list[BoundCall]:
            wanted = [s for s in steps if (propagate and s.propagates) or (train and s.trains)]
            return [call for step in wanted for call in step.calls]

        has_any = {*self._gradients.values()} != {"nothing"}
        self.gradients = _value_at([*self._gradients.values()] if has_any else ["nothing"])
        self.backward = [[calls(p, t) for t in (False, True)] for p in (False, True)]
        return self.backward

    def _plan(self, module: Any, memory: Memory, backward: Backward) -> _Step:
        kernel = descriptor_of(backward.kernel).name
        function = getattr(memory.its_backend, kernel)
        parameters, written = parameters_of(function), backward.keys("gradient")
        totals = {name: self._totals(module, name, owners) for name, owners in written.items()}
        # A kernel adds to the parameters' gradients itself if it can scale them, and them alone.
        added = [name for name in written if parameters[name].role != "out"]
        is_direct = bool(backward.keys("scale")) and (
            all(len(totals[name]) == len(written[name]) == 1 for name in added)
            if added
            else not any(totals.values())
        )
        places, before, after = [], [], []
        if backward.keys("axis"):
            given = [_place(module, memory, p) for p in self.form.arguments]
            memory.its_axes = _Axes(self.form)
            before.append(_call(_Axes.measure, ["its_axes", *given]))
        for name, p in parameters.items():
            if name in added and is_direct:
                place = _MODULE + totals[name][0]
            elif name in written:
                first = self.form.parameters[written[name][0]]
                place = _working(module, memory, f"_{gradient_name(first.name)}", p)
                if name in added:
                    owner = _place(module, memory, first)
                    before.append(_call(partial(_zero, place), ["its_module", owner, place]))
                after += self._hand_over(p, place, written[name], totals[name])
            else:
                place = self._read_place(module, memory, backward, p, is_direct)
                if name in backward.sources and place[0] == "_" and _overwrites(p, parameters):
                    before.append(_call(partial(_copy, f"{kernel}_{name}"), ["its_module", place]))
                    place = f"_{kernel}_{name}"
            places.append(place)
        calls = [*before, _call(function, places), *after]
        propagates = not self._gradients.keys().isdisjoint(backward.writes())
        return _Step(calls, propagates, any(totals.values()) or not propagates)

    def _hand_over(
        self, p: Parameter, place: str, owners: Sequence[str], totals: list[str]
    ) -> list[BoundCall]:
        """What takes a gradient from working memory to the parameters and inputs that own it."""
        calls = [_call(partial(_add, x), ["its_module", place, "its_scale"]) for x in totals]
        for owner in self._gradients.keys() & owners:
            self._gradients[owner] = place
            # Only unlike marks leave room for an input that was broadcast.
            alike = self.form.parameters[owner].shape, f"like {owner}"
            if len(self.inputs) > 1 and p.shape not in alike:
                self._gradients[owner] = f"fitted_{owner}"
                calls.append(_call(partial(_fit, owner), ["its_module", place, f"_{owner}"]))
        return calls

    def _totals(self, module: Any, name: str, owners: Sequence[str]) -> list[str]:
        """The module's gradients that the kernel's gradient `name` counts towards."""
        kept = [module.renames.get(x, x) for x in owners if x not in self._gradients]
        totals = [total for total in map(gradient_name, kept) if has_attribute(module, total)]
        namesake = module.renames.get(name, name)
        return totals or [namesake] * (bool(kept) and has_attribute(module, namesake))

    def _read_place(
        self, module: Any, memory: Memory, backward: Backward, p: Parameter, is_direct: bool
    ) -> str:
        has_own = p.name in module.renames or has_attribute(module, p.name)
        match backward.sources.get(p.name):
            case "value", name if p.type == "Generator":
                return f"replayed_{name}.generator"
            case "value", name:
                return _place(module, memory, self.form.parameters[name])
            case "incoming", name:
                return f"_{gradient_name(name)}"
            case "axis", name:
                return f"its_axes.sizes.{name}"
            case "scale", _:
                return "its_scale" if is_direct else _constant(memory, 1)
            case "constant", value if p.name in self.form.parameters or not has_own:
                return _constant(memory, value)
            case None if p.optional and p.role == "read" and not has_own:
                return "nothing"
        return _place(module, memory, p)


def _constant(memory: Memory, value: int) -> str:
    setattr(memory, f"constant_{value}", value)
    return f"constant_{value}"


def _copy(name: str, module: Any, tensor: Tensor | None) -> None:
    if tensor is None:
        setattr(module._thread_workspace.own, f"_{name}", None)
    else:
        keep_copy(module, name, tensor)


def _zero(place: str, module: Any, owner: Tensor | None, zeros: Tensor | None) -> None:
    if owner is None:
        setattr(module._thread_workspace.own, place, None)
    else:
        (module.buffer(place[1:], owner) if zeros is None else zeros).resize_(owner.shape).zero_()


def _add(name: str, module: Any, gradient: Tensor, scale: float) -> None:
    if getattr(module, name) is not None:
        total = module.stored_tensor(name)
        total.add_(fitted(gradient, "the kernel's gradient", total, name), alpha=scale)


def _fit(name: str, module: Any, gradient: Tensor, owner: Tensor) -> None:
    fit = fitted(gradient, "the kernel's gradient", owner, name)
    setattr(module._thread_workspace.own, f"fitted_{name}", fit)


class _Replayed:
    """A forward kernel whose backward kernels draw the same numbers again."""

    def __init__(self, function: Callable[..., Any], place: int) -> None:
        self._function, self._place = function, place

    def __call__(self, *arguments: Any) -> Any:
        self._before = copy.copy(arguments[self._place])
        return self._function(*arguments)

    @property
    def generator(self) -> Any:
        return copy.copy(self._before)


class _Axes:
    """The sizes of a forward call's axes, which are worked out again only when a shape changes."""

    def __init__(self, form: Form) -> None:
        self._form, self._outline = form, [object()]

    def measure(self, *arguments: Any) -> None:
        outline = [x.shape if isinstance(x, Tensor) else x for x in arguments]
        if outline != self._outline:
            named = {p.name: x for p, x in zip(self._form.arguments, arguments, strict=True)}
            self.sizes, self._outline = SimpleNamespace(**self._form.axes(named)), outline
