"""Draws a legal call of a kernel, from its marks and the user's hooks."""

from __future__ import annotations

import functools
import itertools
import zlib
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, TypeAlias, TypeVar

import numpy as np

from thnn._signatures import Parameter, is_float, is_integer
from thnn._tensors.interop import is_real
from thnn.testing._calls import Array, Call, FaultError, Outcome, cast
from thnn.testing._choices import Choices, RejectedError
from thnn.testing._kernels import Column, Kernel, dtype_named
from thnn.testing._solver import Lazy, Solver

T = TypeVar("T")
# By a pattern of kernels' names, and then by the name of a parameter or an axis.
Hooks: TypeAlias = Mapping[str, Mapping[str, Any]]

# Exact in every type, so that all of them put a threshold in the same place.
_REALS = (1.0, 0.5, 2.0, 0.25, 1.5, 0.125, 0.0, -0.5, -1.0)


class Draw:
    """What a hook is given. `draw[name]` is the size of an axis, or another argument."""

    def __init__(
        self, name: str, shape: tuple[int, ...] | None, choices: Choices, known: Mapping[str, Any]
    ) -> None:
        self.shape = shape  # that which the marks suggest for a tensor, and otherwise None
        self._name, self._choices, self._known = name, choices, known
        self._count = itertools.count()

    def __getitem__(self, name: str) -> Any:
        return self._known[name]

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(zlib.crc32(f"{self._choices.seed} {self._name}".encode()))

    def pick(self, options: Sequence[T]) -> T:
        """One of the options. A failure shrinks towards the first."""
        if not options:
            raise RejectedError(f"there is nothing to pick {self._name} from")
        return self._choices.pick(f"{self._name} #{next(self._count)}", options)

    def uniform(self, low: float, high: float, shape: Sequence[int] | None = None) -> Any:
        """Reals from `low` up to `high`, by default in the parameter's shape."""
        if (shape := self.shape if shape is None else shape) is None:
            return low + (high - low) * self.pick(range(8)) / 8
        values = np.asarray(self.rng.uniform(low, high, shape))
        if self._choices.integer("all digits", [1]):
            return values
        short = values.round(2)
        return np.where((low <= short) & (short < high), short, values)

    def integers(self, low: int, high: int, shape: Sequence[int] | None = None) -> Any:
        """Integers from `low` up to `high`, by default in the parameter's shape."""
        if (shape := self.shape if shape is None else shape) is None:
            return self.pick(range(low, high))
        if high <= low and 0 not in shape:
            raise RejectedError(f"the range of {self._name} is empty")
        return np.asarray(self.rng.integers(low, max(high, low + 1), shape))


def _holds_reals(p: Parameter | None) -> bool:
    if p and p.dtype:
        return is_real(dtype_named(p.dtype))
    return p is not None and is_float(p)


def _is_whole(p: Parameter) -> bool:
    return p.type == "bool" or is_integer(p)


def _by_default(p: Parameter, draw: Draw, solver: Solver, kernel: Kernel) -> Any:
    """The one place that knows each kind of parameter."""
    if p.role == "state":
        return 0
    if draw.shape is not None and _holds_reals(p):
        return draw.uniform(-2, 2)
    if draw.shape is not None:  # perhaps indices along some axis
        return draw.integers(0, draw.pick([1, *(solver.named[axis] for axis in solver.axes), 4]))
    if _is_whole(p):
        return (bool if p.type == "bool" else int)(solver.named[p.name])
    if _holds_reals(p):
        return draw.pick(_REALS if p.default is None else (*[float(p.default)] * 4, *_REALS))
    if p.type == "Generator":  # it stands for its seed
        return draw.pick(range(4))
    if p.default is not None or p.optional:
        return p.default
    advice = f"supply a hook, as in values={{{kernel.name!r}: {{{p.name!r}: ...}}}}"
    raise FaultError(f"nothing says how to draw {p.name}, of type {p.type}: {advice}")


def _by_hook(hook: Any, p: Parameter | None, draw: Draw) -> Any:
    if callable(hook):
        value = hook(draw)
    elif isinstance(hook, tuple):
        low, high = (draw[bound] if isinstance(bound, str) else bound for bound in hook)
        value = draw.uniform(low, high) if _holds_reals(p) else draw.integers(low, high)
    elif isinstance(hook, list):
        value = draw.pick(hook) if draw.shape is None else draw.rng.choice(hook, draw.shape)
    else:
        value = hook
    if value is None or draw.shape is None:
        return value.item() if isinstance(value, np.generic) else value
    return np.asarray(value) if np.ndim(value) else np.full(draw.shape, value)


class Case:
    """A call that the kernel accepts, in its reference column."""

    def __init__(self, call: Call, forward: Case | None) -> None:
        """`forward` is what a backward kernel's arguments come from."""
        self.call, self.results, self.forward = call, _accepted(call), forward
        self._runs = {call.column.function: (call, Outcome(self.results, None))}

    def in_column(self, column: Column) -> tuple[Call, Outcome]:
        if column.function not in self._runs:
            call = self.call.given({}, column)
            self._runs[column.function] = call, call.run()
        return self._runs[column.function]

    def is_telling(self) -> bool:
        """Whether it has something to compute, within the kernel's domain."""
        call = (self.forward or self).call
        inputs = call.tensors("read", "accumulate", "modified")
        return all(call.arguments[name].size for name in inputs) and self.is_finite()

    def is_finite(self) -> bool:
        finite = all(np.isfinite(result).all() for result in self.results.values())
        return finite and (self.forward is None or self.forward.is_finite())


class _Arguments:
    """Draws each argument when it is first asked for, so that a hook can read any other."""

    def __init__(self, kernel: Kernel, choices: Choices, hooks: Hooks) -> None:
        self.kernel, self.choices = kernel, choices
        tables = [table for pattern, table in hooks.items() if fnmatchcase(kernel.name, pattern)]
        self.hooks = {name: hook for table in tables for name, hook in table.items()}
        numbers: dict[str, Callable[[], Any]] = {
            name: functools.partial(self._number, name)
            for name in self.hooks
            if name in kernel.axes or (name in kernel.parameters and self._is_number(name))
        }
        self.solver = Solver(kernel, choices, numbers)
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.values = Lazy(self._value)

    def _is_number(self, name: str) -> bool:
        return _is_whole(self.kernel.parameters[name])

    def _number(self, name: str) -> Any:
        return _by_hook(self.hooks[name], None, Draw(name, None, self.choices, self.solver.named))

    def present(self) -> list[str]:
        return [
            name
            for name, p in self.kernel.parameters.items()
            if p.type in ("tensor", "tensors") and self.hooks.get(name, ...) is not None
            if not p.optional or self.choices.integer(f"has {name}", (0, 1, 1, 1))
        ]

    def _value(self, name: str) -> Any:
        if name not in self.kernel.parameters:
            if name not in self.kernel.axes:
                raise KeyError(f"{self.kernel.name} has no parameter or axis named {name!r}")
            return self.solver.named[name]
        p = self.kernel.parameters[name]
        if p.type in ("tensor", "tensors") and name not in self.shapes:
            return None
        if p.role in ("out", "buffer"):
            return np.empty(0)
        if p.type not in ("tensors", "integers"):
            return self._drawn(p, name, self.shapes.get(name))
        length = max(self.solver.named[name], 0)
        if p.type == "tensors":
            return [self._drawn(p, f"{name}[{i}]", self.shapes[name]) for i in range(length)]
        items = None if p.optional and not length else self._drawn(p, name, (length,))
        return None if items is None else list(map(int, items))

    def _drawn(self, p: Parameter, name: str, shape: tuple[int, ...] | None) -> Any:
        draw = Draw(name, shape, self.choices, self.values)
        if p.name in self.hooks and not _is_whole(p):
            return cast(_by_hook(self.hooks[p.name], p, draw), p)
        return cast(_by_default(p, draw, self.solver, self.kernel), p)

    def case(self, forward: Case | None = None) -> Case:
        arguments = {name: self.values[name] for name in self.kernel.parameters}
        for name, p in self.kernel.parameters.items():
            if p.type == "tensors" and arguments[name]:
                items = {f"{name}[{i}]": item for i, item in enumerate(arguments[name])}
                arguments |= {name: list(items), **items}
        call = Call(self.kernel, self.kernel.columns[0], arguments, {}).given(arguments)
        try:
            shapes = call.planned()
        except (TypeError, ValueError) as error:
            raise RejectedError(f"the marks say: {error}") from None
        call = call.given({name: np.zeros(shape) for name, shape in shapes.items()})
        unplanned = [name for name in call.tensors("out", "buffer") if name not in shapes]
        if unknown := [name for name in unplanned if name in call.tensors("out")]:
            results = _accepted(call.but(layouts=dict.fromkeys(unplanned, "owned")))
            call = call.given({name: results[name] for name in unknown})
        stale = {name: np.zeros(7) for name in unplanned if name not in unknown}
        call = call.given(stale).but(layouts=dict.fromkeys(stale, "owned"))
        return Case(call, forward)


def _accepted(call: Call) -> dict[str, Array]:
    results, error = call.run()
    if error:
        raise RejectedError(f"{type(error).__name__}: {error}")
    return results


def grow(kernel: Kernel, choices: Choices, hooks: Hooks, elements: int) -> None:
    """Changes the choices, so that they give a larger call."""
    arguments = _Arguments(kernel.forward or kernel, choices, hooks)
    arguments.solver.grow(arguments.present(), elements)


def draw_case(kernel: Kernel, choices: Choices, hooks: Hooks) -> Case:
    arguments = _Arguments(kernel, choices, hooks)
    if not kernel.forward:
        arguments.shapes = arguments.solver.shapes(arguments.present())
        return arguments.case()

    forward = draw_case(kernel.forward, choices, hooks)
    # What is not a result has the value from before the call, as in a function.
    known = forward.call.gathered({}) | {n: forward.results.get(n) for n in kernel.form.returned}
    sources, present = kernel.form.backward[0].sources, arguments.present()
    for name, p in kernel.parameters.items():
        if name not in sources:
            if name in present and p.role in ("out", "buffer"):
                arguments.shapes[name] = (0,)
            elif p.default is not None and name not in arguments.hooks:
                arguments.values[name] = int(p.default) if p.enum else p.default
            continue
        kind, key = sources[name]
        value = key  # as for a constant
        if kind == "value":
            value = known[key]
        elif kind == "axis":
            value = forward.call.sizes().named[key]
        elif kind == "scale":
            value = choices.pick(f"{name} #0", [1.0, 0.5, -2.0])
        elif kind in ("incoming", "gradient"):
            owner = known[key if kind == "incoming" else key[0]]
            if name in present and (owner is not None or p.role == "out"):
                arguments.shapes[name] = () if owner is None else owner.shape
            if p.role != "modified" or kind == "incoming" or name not in arguments.shapes:
                continue
            value = np.zeros(arguments.shapes[name])
        arguments.values[name] = value
    return arguments.case(forward)
