"""Makes modules of a file's objects, with the file's arrays as their parameters."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
import operator
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from thnn._runtime import Tensor, from_dlpack
from thnn.nn._base import Component
from thnn.nn._module import Module
from thnn.t7._reader import VALUE_BYTES
from thnn.t7._values import Budget, FormatError, Function, Object, Table, described

# Python recurses through a network to run, print, copy and pickle it.
MAX_DEPTH = 64
MODULE_BYTES = 8192
_REQUIRED: Any = object()
# Settings that no constructor takes.
_SWITCHES = {"ceil_mode": bool, "count_include_pad": bool, "weightDecay": float, "threshold": float}
# A script could put a function of its own in place of one of these methods.
_FORWARD_METHODS = "forward", "updateOutput", "training", "evaluate"
_BACKWARD_METHODS = "backward", "updateGradInput", "accGradParameters"

Built = TypeVar("Built", bound=Component)
Recipe: TypeAlias = Callable[["Saved"], Any] | type[Component]


class UnknownClass(Exception):
    pass


class Converter:
    def __init__(
        self, recipes: Mapping[str, Recipe], budget: Budget, chosen: Collection[str]
    ) -> None:
        self.chosen = chosen  # the classes whose converters the user gave
        self.recipes, self.budget, self.depth = recipes, budget, 0
        self.latest: dict[Object, Any] = {}
        self.counts: dict[Object, int] = {}
        self.placed: set[int] = set()
        self.heights: dict[Component, int] = {}
        # The tensor for each view of a storage, and the gradient of each that is a parameter.
        self.tensors: dict[tuple[Any, ...], tuple[Tensor, NDArray[Any]]] = {}
        self.gradients: dict[Tensor, Tensor] = {}
        self.derived: dict[tuple[Any, ...], NDArray[Any]] = {}

    def value(self, root: Any, convert: Callable[[Object], Any]) -> Any:
        """A copy of the tables in `root`, with the objects in them converted."""
        copies: dict[int, Any] = {}
        unfilled = []

        def copy(value: Any) -> Any:
            if not isinstance(value, Object | Table | list):
                return value
            if id(value) not in copies:
                if isinstance(value, Object):
                    copies[id(value)] = convert(value)
                else:
                    self.budget.spend(VALUE_BYTES * (1 + len(value)))
                    copies[id(value)] = type(value)()
                    unfilled.append(value)
            return copies[id(value)]

        result = copy(root)
        for table in unfilled:  # which grows
            if isinstance(table, list):
                copies[id(table)] += map(copy, table)
            else:
                copies[id(table)].update((copy(key), copy(item)) for key, item in table.items())
        return result

    def network(self, source: Object) -> Any:
        """An outermost one. Torch7 let its layers differ in type, and here all take the widest."""
        result = self.referred(source)
        if isinstance(result, Module):
            parts = (part.prototype for _, part in result.named_modules())
            types = {like.dtype.itemsize: like for like in parts if like is not None}
            if len(types) > 1:
                result.convert(types[max(types)])
        return result

    def referred(self, source: Object) -> Any:
        return self.latest[source] if source in self.latest else self._made(source)

    def member(self, source: Object) -> Any:
        """Each place needs buffers of its own, so a module that comes again is made again."""
        result = self.referred(source)
        if id(result) in self.placed:
            result = self._made(source)
        self.placed.add(id(result))
        return result

    def _made(self, source: Object) -> Any:
        recipe: Any = self.recipes.get(source.class_name)
        if recipe is None:
            raise UnknownClass
        self.depth += 1
        try:
            _expect_shallow(self.depth)
            self.budget.require(MODULE_BYTES * self._count(source, self.depth))
            self.budget.spend(MODULE_BYTES)
            saved = Saved(source, self)
            is_class = isinstance(recipe, type) and issubclass(recipe, Component)
            result = saved.build(recipe) if is_class else recipe(saved)
            if source.class_name not in self.chosen:
                _refuse_own_methods(source, result)
            train = source.fields.get("train")  # which the kernels took for false if it was 0
            _expect_shallow(self._finish(result, bool(train) if isinstance(train, int) else True))
        except FormatError:
            raise
        except (TypeError, ValueError, OverflowError) as error:
            raise FormatError(f"offset {source.offset}: {source.class_name}: {error}") from error
        finally:
            self.depth -= 1
        self.placed.discard(id(result))  # as a decorator gives the module that it held
        self.latest[source] = result
        return result

    def _count(self, source: Object, depth: int) -> int:
        """Of the modules that it will make. Repeats can make that huge, which this finds early."""
        if source not in self.counts:
            self.counts[source], members = 1, source.fields.get("modules")
            if isinstance(members, list) and depth < MAX_DEPTH:
                self.budget.spend(len(members))
                inner = (self._count(x, depth + 1) for x in members if isinstance(x, Object))
                self.counts[source] += sum(inner)
        return self.counts[source]

    def _finish(self, module: Any, is_training: bool) -> int:
        """Sets the mode, also of parts that the file did not list. Returns how deep they nest."""
        if not isinstance(module, Component):
            return 0
        if module not in self.heights:
            self.heights[module] = 1
            if isinstance(module, Module):
                module.is_training = is_training
            children = module._container_members() or module._direct_children()
            below = [self._finish(child, is_training) for child in children.values()]
            self.heights[module] += max(below, default=0)
        return self.heights[module]

    def tensor(self, array: NDArray[Any]) -> Tensor:
        key = _view_key(array)
        if key not in self.tensors:
            self.budget.spend(2 * array.nbytes)  # for a gradient, and a copy or another type
            # The view is kept, or its address could come again.
            self.tensors[key] = from_dlpack(array if _is_dense(array) else array.copy()), array
        return self.tensors[key][0]

    def is_known(self, array: NDArray[Any]) -> bool:
        return _view_key(array) in self.tensors

    def gradient(self, tensor: Tensor) -> Tensor:
        if tensor not in self.gradients:
            self.gradients[tensor] = from_dlpack(np.zeros(tensor.shape, tensor.dtype))
        return self.gradients[tensor]


def _refuse_own_methods(source: Object, result: Any) -> None:
    """A module whose gradient alone is unknown still serves for inference."""
    for method in _FORWARD_METHODS + _BACKWARD_METHODS:
        if isinstance(result, Component) and isinstance(source.fields.get(method), Function):
            name = source.class_name
            message = (
                f"the {method} of this {name} is a Lua function, which cannot run here. Pass a "
                f"converter in `classes`, or {{{name!r}: {name!r}}} to ignore the function"
            )
            if method in _FORWARD_METHODS or not isinstance(result, Module):
                raise ValueError(message)
            vars(result)["update_gradients"] = functools.partial(_refuse, message)


def _refuse(message: str, *_: Any, **__: Any) -> None:
    raise NotImplementedError(message)


def _expect_shallow(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"modules are nested over {MAX_DEPTH} deep, or hold themselves")


def _view_key(array: NDArray[Any]) -> tuple[Any, ...]:
    return array.ctypes.data, array.shape, array.squeeze().strides


def _is_dense(array: NDArray[Any]) -> bool:
    """Whether it has neither gaps nor repeats."""
    return array.transpose(np.argsort(array.strides)).flags.f_contiguous


class Saved(Mapping[str, Any]):
    """The fields of an object in a file. Modules among them are converted when they are read."""

    def __init__(self, source: Object, converter: Converter) -> None:
        self.class_name, self.version, self.fields = (
            source.class_name,
            source.version,
            source.fields,
        )
        self.source, self.converter = source, converter

    def __getitem__(self, name: str) -> Any:
        return self.converter.value(self.fields[name], self.converter.member)

    def __contains__(self, name: object) -> bool:
        return name in self.fields

    def __iter__(self) -> Iterator[str]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def changed(self, **fields: Any) -> Saved:
        """With those fields in place of its own."""
        self.converter.budget.spend(VALUE_BYTES * len(self.fields))
        source = Object(self.class_name, self.version, self.source.offset)
        source.fields.update(self.fields, **fields)
        return Saved(source, self.converter)

    def field(self, name: str, kind: Any, default: Any = _REQUIRED) -> Any:
        """One that is not converted, and must be of that type."""
        value = self.fields.get(name)
        if kind is bool and value is not None:
            return value is not False
        if kind is int and type(value) is float and math.isfinite(value):
            return int(value)  # as the kernels did, with a padding of (4 - 1) / 2
        is_empty = isinstance(value, np.ndarray) and not value.size
        if (value is None or value is False or is_empty) and default is not _REQUIRED:
            return default
        if kind is list and type(value) is Table and not value:
            return []
        if type(value) not in ((int, float) if kind is float else (kind,)) or is_empty:
            found = "empty" if is_empty else described(value)
            raise ValueError(f"{name} is {found}, but must be of type {kind.__name__}")
        return value

    def array(self, name: str) -> NDArray[Any]:
        """For computing with, which is paid for."""
        array: NDArray[Any] = self.field(name, np.ndarray)
        self.converter.budget.spend(16 * array.size)
        return array

    def derived(
        self, compute: Callable[..., NDArray[Any]], *names: str, **settings: Hashable
    ) -> NDArray[Any]:
        """An array computed from those. Objects that share them and the settings share it too."""
        arrays, known = [self.field(name, np.ndarray) for name in names], self.converter.derived
        if (key := (compute, *settings.items(), *map(_view_key, arrays))) not in known:
            with np.errstate(all="ignore"):
                result = compute(*(self.array(name).astype(float) for name in names), **settings)
                known[key] = result.astype(arrays[0].dtype, order="C")
        return known[key]

    def part(self, source: Any) -> Any:
        """What the object in a field or in a list becomes."""
        return self.converter.member(source) if isinstance(source, Object) else source

    def module(self, source: Any) -> Module:
        if not isinstance(module := self.part(source), Module):
            made = "" if module is source else f", whose converter gave {type(module).__name__}"
            raise TypeError(f"expected a module, but found {described(source)}{made}")
        return module

    def build(self, kind: type[Built], *sizes: int, **arguments: Any) -> Built:
        """Calls a constructor, with the fields of the same names for the arguments not given.

        Parameters and other state are the fields of their names too.
        """
        for name, (expected, default) in _settings_of(cast("Any", kind)).items():
            if name not in arguments:
                arguments[name] = self.field(name.removesuffix("_"), expected, default)
        module = self._construct(kind, sizes, arguments)
        for name, expected in _SWITCHES.items():
            if name in self.fields and hasattr(kind, name):
                setattr(module, name, self.field(name, expected))
        gradients = dict(module.trained)
        for name in module.stored:
            if name in gradients.values() or isinstance(arguments.get(name), np.ndarray):
                continue
            if name == "bias" and self._lacks_bias(kind):
                module.no_bias()  # type: ignore[attr-defined]
                continue
            array = self._fitted(name, getattr(module, name).shape)
            setattr(module, name, self.converter.tensor(array))
            if name in gradients:
                setattr(module, gradients[name], self.converter.gradient(getattr(module, name)))
        return module

    def _lacks_bias(self, kind: type) -> bool:
        return hasattr(kind, "no_bias") and self.field("bias", np.ndarray, None) is None

    def _construct(self, kind: type[Built], sizes: Sequence[int], named: dict[str, Any]) -> Built:
        """Checks each parameter's size before it is made, and draws no values for it."""
        module: Any = object.__new__(kind)

        def add_parameter(name: str, shape: Sequence[int]) -> Any:
            is_absent = name == "bias" and self._lacks_bias(kind)
            if not is_absent:
                array = self._fitted(name, shape)
                if not module.trained:
                    module.prototype = from_dlpack(array).new()
            return Module.add_parameter(module, name, [1] if is_absent else shape)

        hooks = {"add_parameter": add_parameter, "_reset_own": id, "_draw": id}
        if (statistics := self.field("running_mean", np.ndarray, None)) is not None:
            module.prototype = from_dlpack(self._fitted("running_mean", statistics.shape)).new()
        vars(module).update(hooks)
        module.__init__(*sizes, **named)
        for name in hooks:
            del vars(module)[name]
        return module  # type: ignore[no-any-return]

    def _fitted(self, name: str, shape: Sequence[int]) -> NDArray[Any]:
        """Versions of Torch7 differ in which neighbouring axes they merge."""
        array: NDArray[Any] = self.field(name, np.ndarray)
        if array.dtype.kind != "f":
            raise TypeError(f"{name} holds {array.dtype}, expected reals")
        ours, theirs = ({1, *itertools.accumulate(x, operator.mul)} for x in (shape, array.shape))
        if math.prod(shape) != array.size or not (ours <= theirs or theirs <= ours):
            raise ValueError(f"{name} has shape {list(array.shape)}, expected {list(shape)}")
        if not array.flags.c_contiguous and tuple(shape) != array.shape:
            self.converter.budget.spend(array.nbytes)
        return array.reshape(shape)


@functools.cache
def _settings_of(kind: type) -> dict[str, tuple[type, Any]]:
    """The constructor's arguments that are numbers or flags, with their types and defaults."""
    types = {"int": int, "float": float, "Number": float, "bool": bool}
    settings = {}
    for name, p in inspect.signature(kind).parameters.items():
        word = getattr(p.annotation, "__name__", str(p.annotation)).partition(" |")[0]
        if p.kind is not p.VAR_POSITIONAL and word in types:
            settings[name] = types[word], _REQUIRED if p.default is p.empty else p.default
    return settings
