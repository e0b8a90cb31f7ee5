"""Links each [BACKWARD of ...] kernel to its forward kernel, from which it takes what it shares."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from thnn_codegen.errors import CodegenError, naming, nearest
from thnn_codegen.model import (
    Argument,
    Meaning,
    Prototype,
    Role,
    formulas,
    literals,
    shapes,
    type_table,
)

_LITERAL = re.compile(r"-?[0-9]{1,64}|true|false")


def link(prototypes: Sequence[Prototype]) -> list[Prototype]:
    """Gives each backward parameter its origin, and the origin's shape, meaning and comment."""
    by_name = {prototype.name: prototype for prototype in reversed(prototypes)}
    linked = []
    writers: dict[str, dict[str, str]] = defaultdict(dict)
    for prototype in prototypes:
        with naming(prototype.name):
            if prototype.backward_of:
                forward = _forward_of(prototype, by_name)
                prototype = _Link(prototype, forward, writers[forward.name]).backward()
            elif stray := next((a for a in prototype.arguments if a.gradient_of or a.origin), None):
                message = f"the marks of {stray.name} need a [BACKWARD of ...] above the prototype"
                raise CodegenError(message, stray.position)
        linked.append(prototype)
    return linked


def _forward_of(backward: Prototype, by_name: Mapping[str, Prototype]) -> Prototype:
    forward = by_name.get(backward.backward_of)
    if forward is None:
        hint = nearest(backward.backward_of, by_name)
        message = f"this header declares no {backward.backward_of}; did you mean {hint}?"
        raise CodegenError(message, backward.position)
    if forward.backward_of:
        raise CodegenError(f"{forward.name} is a backward kernel itself", backward.position)
    return forward


def _check_fit(argument: Argument) -> None:
    scalar = type_table.generic_scalar(argument.type)
    is_integer = argument.origin.removeprefix("-").isdigit()
    if (
        is_integer
        and scalar
        and scalar.kind == "int"
        and not literals.fits(int(argument.origin), scalar)
    ):
        message = f"{argument.name} equals {argument.origin}, which does not fit {argument.type}"
        raise CodegenError(message, argument.position)


class _Link:
    def __init__(self, backward: Prototype, forward: Prototype, writers: dict[str, str]):
        self._backward, self._forward = backward, forward
        self._writers = writers  # of each input's gradient, among the forward's backward kernels
        self._given = {
            a.name: a for a in forward.arguments if a.role is not Role.BUFFER and not a.derived
        }
        with naming(forward.name):
            self._plan = shapes.plan(forward.arguments, forward.formulas)

    def backward(self) -> Prototype:
        arguments = [self._linked(argument) for argument in self._backward.arguments]
        if not any(argument.gradient_of and not argument.is_incoming for argument in arguments):
            message = "it writes no gradient; mark one with [GRADIENT of ...]"
            raise CodegenError(message, self._backward.position)
        # Of the tensors that must have one shape, a required input leads and the rest are like it.
        leaders: dict[str, str] = {}
        for argument in sorted(arguments, key=lambda argument: bool(argument.gradient_of)):
            if not (argument.nullable or argument.role.is_sized) and (root := self._root(argument)):
                leaders.setdefault(root, argument.name)
        # A mark calls each forward parameter what this kernel calls it, if not by its own name.
        names = {a.origin: a.name for a in arguments if a.origin in self._given}
        names |= {a.name: a.name for a in arguments if a.origin == a.name}
        shaped = tuple(self._shaped(argument, leaders, names) for argument in arguments)
        definitions = tuple(dict.fromkeys(self._forward.formulas + self._backward.formulas))
        try:
            shapes.plan(shaped, definitions)
        except CodegenError as error:
            for own, argument in zip(arguments, shaped, strict=True):
                if own.position == error.position and own.shape is None and argument.shape:
                    error.message += f"; [{', '.join(argument.shape)}] is from {self._forward.name}"
            raise
        return replace(self._backward, arguments=shaped, formulas=definitions)

    def _linked(self, argument: Argument) -> Argument:
        if argument.gradient_of:
            for name in argument.gradient_of:
                self._check_gradient(argument, name)
            return argument
        unfed = argument.role.is_sized or argument.role is Role.STATE
        if not argument.origin and (unfed or argument.derived or argument.meaning is Meaning.SCALE):
            return argument
        origin = argument.origin or argument.name
        is_tensor = type_table.is_tensor(argument.type)
        if (twin := self._given.get(origin)) and type_table.is_tensor(twin.type) == is_tensor:
            doc, meaning = argument.doc or twin.doc, argument.meaning or twin.meaning
            return replace(argument, origin=origin, doc=doc, meaning=meaning)
        if not is_tensor and (origin in self._plan.names or _LITERAL.fullmatch(origin)):
            _check_fit(argument)
            return replace(argument, origin=origin)
        if argument.nullable and not argument.origin:
            return argument
        kind = "tensor" if is_tensor else "number or axis"
        message = (
            f"{self._forward.name} has no {kind} named {origin}; say what {argument.name} is with "
            "[GRADIENT of ...], [EQUALS ...] or [SCALE]"
        )
        raise CodegenError(message, argument.position)

    def _check_gradient(self, argument: Argument, name: str) -> None:
        owner, writer = self._given.get(name), f"{argument.name} of {self._backward.name}"
        if owner and owner.generic in type_table.LISTS:
            fault = "lists have no gradients"
        elif not owner or not type_table.is_tensor(owner.type):
            fault = f"{self._forward.name} has no such tensor"
        elif argument.is_incoming and not owner.role.writes:
            fault = "that is an input, so its gradient needs [OUT] or [ACCUMULATE]"
        elif not argument.is_incoming and owner.role is Role.OUT:
            fault = "that is a result, so its gradient is only read"
        elif argument.origin or argument.role is Role.BUFFER:
            fault = f"it cannot also be marked [{'EQUALS' if argument.origin else 'BUFFER'}]"
        elif argument.is_incoming and len(argument.gradient_of) > 1:
            fault = "each result's gradient needs a parameter of its own"
        elif argument.is_incoming:
            return
        elif (
            self._writers.setdefault(name, writer) != writer or argument.gradient_of.count(name) > 1
        ):
            fault = f"{self._writers[name]} already gets that gradient"
        else:
            return
        raise CodegenError(f"{argument.name} is the gradient of {name}: {fault}", argument.position)

    def _root(self, argument: Argument) -> str:
        """The forward tensor whose mark decides the shape of one that has no mark of its own."""
        if argument.shape is not None or not type_table.is_tensor(argument.type):
            return ""
        return self._first_twin(
            argument.gradient_of[0] if argument.gradient_of else argument.origin
        )

    def _first_twin(self, name: str) -> str:
        return ["", *shapes.likes(name, self._plan.written)][-1]

    def _shaped(
        self, argument: Argument, leaders: Mapping[str, str], names: Mapping[str, str]
    ) -> Argument:
        root = self._root(argument)
        if leaders.get(root, argument.name) != argument.name:
            return replace(argument, shape=(f"like {leaders[root]}",))
        shape = self._plan.written.get(root)
        if not shape or shape.forms[0].kind is shapes.FormKind.UNKNOWN:
            return argument

        def translated(word: re.Match[str]) -> str:
            if word[1]:
                return f"like {leaders.get(self._first_twin(word[2]), word[2])}"
            return word[2] if word[2] in self._plan.names else names.get(word[2], word[2])

        text = re.sub(r"\b(like )?(\w+)\b(?! *\()", translated, shape.argument.mark or "")
        return replace(argument, shape=formulas.split_commas(text))
