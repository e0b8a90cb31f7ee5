"""vmap as one call, for a kernel that is marked [INDEPENDENT]."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from thnn import _shapes
from thnn._tracing.operation import NUMBER, Operation


def fold(
    operation: Operation,
    values: Sequence[Any],
    mapped: Sequence[Any],
    count: _shapes.Size,
    broadcast: Callable[[Any, _shapes.Shape], Any],
    call: Callable[[list[Any]], Sequence[Any]],
) -> list[Any] | None:
    """The outputs of `count` calls, or None if they have to be made one by one.

    The `mapped` values, and all the outputs, have the new axis first. It is folded into the
    independent one, so every tensor that differs between the calls must start with that.
    """
    axis = operation.form.marks.get("independent")
    if not axis or operation.state or operation.lists or operation.generators:
        return None
    if NUMBER in operation.outputs or axis in operation.names:
        return None
    names = operation.names
    places = [place for place in operation.tensors if values[place] is not None]
    shapes = {names[i]: tuple(values[i].shape[1 if mapped[i] else 0 :]) for i in places}

    def sizes_for(given: dict[str, _shapes.Shape]) -> _shapes.Sizes:
        pairs = zip(names, values, strict=True)
        return operation.sizes(
            [SimpleNamespace(shape=given[n]) if n in given else v for n, v in pairs]
        )

    try:
        sizes = sizes_for(shapes)
        every = shapes | {name: sizes.of_result(name) for name in operation.outputs}
        folded = {}
        for name, shape in every.items():
            is_there = bool(shape) if axis is True else sizes.leading(name, axis)
            if is_there is not None:
                folded[name] = (count * shape[0], *shape[1:]) if is_there else (count, *shape)
        if not folded.keys() >= {*operation.outputs, *(names[i] for i in places if mapped[i])}:
            return None
        # The axis may have other uses in the marks, or the new rank another meaning.
        larger = sizes_for({name: folded.get(name, shape) for name, shape in shapes.items()})
        if any(_shapes.differ(larger.of_result(name), folded[name]) for name in operation.outputs):
            return None
    except ValueError:  # a single call tells of those that are the caller's
        return None

    arguments = list(values)
    for place in (place for place in places if names[place] in folded):
        name, value = names[place], values[place]
        repeated = value if mapped[place] else broadcast(value, (count, *shapes[name]))
        arguments[place] = repeated.reshape(folded[name])
    outputs = zip(operation.outputs, call(arguments), strict=True)
    return [output.reshape((count, *every[name])) for name, output in outputs]
