"""An operation with the operations that give its gradients."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, NamedTuple, TypeAlias

from thnn._functional import Backward, Form, Override, fitted, marked_backward, namespace_of
from thnn._runtime import Generator
from thnn._tracing.operation import NUMBER, Operation

# A call's arguments, then its outputs, then the gradient of each output.
Row: TypeAlias = Sequence[Any]
# A place in a row, or a function of the row and of the inputs whose gradients are wanted.
_Computed: TypeAlias = Callable[[Row, Set[str]], Any]
_Pick: TypeAlias = int | _Computed


class Step(NamedTuple):
    operation: Differentiated
    places: list[int]  # of its arguments in a row
    computed: list[tuple[int, _Computed]]  # the arguments that are in none
    # By input: its place, its gradient's among the outputs, and what an error calls that.
    writes: dict[str, tuple[int, int, str]]


class Differentiated(Operation):
    """With no backward kernels, `steps` is empty and `refusal` says why."""

    def __init__(
        self, form: Form, copied: Set[str] | None = None, zeroed: Set[str] = frozenset()
    ) -> None:
        self.is_loss = bool(form.backward) and form.is_loss
        has_gradient = {*form.inputs, *(form.results if self.is_loss else form.outputs)}
        super().__init__(form, has_gradient if copied is None else copied, zeroed)
        self.is_step = copied is not None
        self.refusal = "no backward kernel computes it"
        # The outputs that have gradients. Without a backward kernel, asking for one must fail.
        self.varying = self.results if self.is_loss or not form.backward else form.outputs
        # So it must for a real result whose gradient no backward kernel reads, unless the kernel
        # may leave it alone.
        optional = [
            m for m in form.marks.get("outputs", ()) if "condition" in m and "otherwise" not in m
        ]
        settled = [*self.varying, *self.state, *(mark["name"] for mark in optional)]
        others = [form.parameters[name] for name in form.results if name not in settled]
        self.unexplained = [p.name for p in others if p.generic or "float" in str(p.dtype)]
        self.varying = self.varying + self.unexplained
        self.steps = [self._step(backward) for backward in form.backward]

    def check(self) -> None:
        for kernel, parameters, sources in self.form.backward:
            for name, p in parameters.items():
                if name not in sources and p.supply in ("required", "own"):
                    raise TypeError(
                        f"{kernel.__name__} takes {name}, which {self.name} does not supply; "
                        "name it in `sources` or in `gradients`"
                    )
        if not self.form.inputs:
            raise TypeError(f"{self.name}: backward writes no gradient; name one in `gradients`")
        if self.is_loss and len(self.results) != 1:
            raise self._is_no_loss()

    def _is_no_loss(self) -> TypeError:
        return TypeError(f"{self.name}: backward reads no gradient; name one in `gradients`")

    def no_gradient(self, name: str) -> str:
        return f"{self.name}: {name} requires grad, but {self.refusal}"

    def no_gradient_through(self, name: str) -> str:
        return f"{self.name}: no backward kernel reads the gradient of {name}; detach that result"

    def no_second_gradient(self, names: Set[str]) -> str:
        return (
            f"{self.name}: cannot differentiate twice, as no kernel gives the gradient of the "
            f"gradient of {' or '.join(sorted(names))}"
        )

    def gradients(
        self, row: Row, wanted: Set[str], caller: Callable[[Differentiated], Callable[[Row], Row]]
    ) -> dict[str, Any]:
        """Those of the `wanted` inputs. `caller` gives what runs an operation."""
        found = {}
        for operation, places, computed, writes in self.steps:
            if wanted.isdisjoint(writes):
                continue
            values = [*map(row.__getitem__, places)]
            for place, compute in computed:
                values[place] = compute(row, wanted)
            outputs = caller(operation)(values)
            for name, (place, output, label) in writes.items():
                if name in wanted:
                    found[name] = fitted(outputs[output], label, row[place], name)
        if not self.is_loss:
            return found
        incoming = row[self._incoming(self.results[0])]
        if any(size != 1 for size in incoming.shape):
            raise self._is_no_loss()
        return {name: gradient * incoming.reshape(()) for name, gradient in found.items()}

    def _incoming(self, name: str) -> int:
        return len(self.names) + len(self.outputs) + self.outputs.index(name)

    def _value(self, name: str) -> _Pick:
        """A forward value, as the forward kernel left it."""
        if self.form.parameters[name].type == "Generator":  # each step repeats the same draws
            place = self.names.index(name)
            return lambda row, _: rewindable(row[place])
        if name not in self.outputs:
            is_off = self.form.parameters[name].meaning == "inplace"
            return (
                self.names.index(name)
                if name in self.names and not is_off
                else _constant(False if is_off else None)
            )
        after = len(self.names) + self.outputs.index(name)
        if name not in self.names:
            return after
        before = self.names.index(name)
        return lambda row, _: None if row[before] is None else row[after]

    def _known(self, row: Row) -> dict[str, Any]:
        picks = {name: self._value(name) for name in self.names + self.outputs if name != NUMBER}
        return {n: row[p] if isinstance(p, int) else p(row, frozenset()) for n, p in picks.items()}

    def _step(self, backward: Backward) -> Step:
        gradients = backward.keys("gradient")
        operation = _step_of(backward.kernel, frozenset(gradients))

        def pick(name: str, default: Any) -> _Pick:
            kind, key = backward.sources.get(name, ("constant", default))
            if kind == "value":
                return self._value(key)
            if kind == "incoming":
                return self._incoming(key)
            if kind == "axis":
                return lambda row, _: self.sizes(row[: len(self.names)]).named[key]
            if kind == "computed":
                return lambda row, _: key(self._known(row))
            if kind != "gradient":
                return _constant(1 if kind == "scale" else key)
            owner = self.names.index(key[0])
            if not backward.parameters[name].optional:
                return owner
            return lambda row, wanted: None if wanted.isdisjoint(key) else row[owner]

        writes = {
            owner: (self.names.index(owner), operation.outputs.index(name), f"{self.name}: {name}")
            for owner, name in backward.writes().items()
        }
        picks = list(map(pick, operation.names, operation.defaults))
        places = [p if isinstance(p, int) else 0 for p in picks]
        computed = [(i, p) for i, p in enumerate(picks) if not isinstance(p, int)]
        return Step(operation, places, computed, writes)


def rewindable(generator: Any) -> Any:
    """One that can be drawn from without moving the original. A seed already is."""
    return copy.copy(generator) if isinstance(generator, Generator) else generator


def _constant(value: Any) -> _Pick:
    return lambda row, wanted: value


@functools.cache
def _step_of(kernel: Any, gradients: frozenset[str]) -> Differentiated:
    form = Form(kernel, ())
    return Differentiated(form, form.parameters.keys() - gradients, gradients)


@functools.cache
def marked(kernel: Any) -> Differentiated:
    """A kernel with the backward kernels that its header gives it, if those are enough."""
    try:
        operation = Differentiated(Form(kernel, marked_backward(kernel, namespace_of(kernel))))
        if operation.steps:
            operation.check()
    except TypeError as error:
        operation = Differentiated(Form(kernel, ()))
        operation.refusal = f"its gradient cannot be derived ({error})"
    return operation


def paired(
    kernel: Any, backward: Sequence[Any], sources: Mapping[str, Override], names: Mapping[str, str]
) -> Differentiated:
    """The arguments are those of `thnn.torch.differentiable`."""
    form = Form(kernel, backward, sources, names)
    tensors = {p.name for b in form.backward for p in b.parameters.values() if p.type == "tensor"}
    if unknown := {*names} - {*form.parameters} | {*names.values()} - tensors:
        raise TypeError(f"{kernel.__name__}: no kernel has a tensor {', '.join(sorted(unknown))}")
    usual = marked(kernel)
    operation = usual if usual.form.backward == form.backward else Differentiated(form)
    operation.check()
    return operation
