"""LSTM and GRU over whole sequences, with PyTorch's arguments and parameters."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from typing import Any, ClassVar, NamedTuple, TypeAlias

import thnn
from thnn._backends import type2backend
from thnn._runtime import Tensor
from thnn._tensors.interop import is_real
from thnn._unmarked import gradient_name
from thnn.nn._arrays import Value, expect_shape, single, table
from thnn.nn._kernel_caller import Declared
from thnn.nn._layer import draw_parameters
from thnn.nn._memory import go_back_from, remembered
from thnn.nn._module import Module, Number
from thnn.nn._packing import Packing, Span

_Kernel: TypeAlias = Callable[..., None]
# A step's rows of the input's projection, which the gates' kernel may overwrite, and of whatever
# else that kernel keeps; then each part of the state before the step, and after it.
_Step: TypeAlias = tuple[Tensor, Tensor, Sequence[Tensor], Sequence[Tensor]]


class _Trace(NamedTuple):
    """What one direction of one layer gives, and keeps for backward."""

    output: Tensor
    steps: dict[Span, _Step]  # in the order in which they ran


def _rows(tensors: list[Tensor], start: int, count: int) -> list[Tensor]:
    return [tensor.narrow(0, start, count) for tensor in tensors]


class _Recurrent(Declared, Module):
    # The widths of a projection and of what the gates' kernel saves, in hidden sizes.
    gate_count: ClassVar[int]
    saved_count: ClassVar[int]
    state_names: ClassVar[tuple[str, ...]]
    gates_kernel: ClassVar[str]

    input_size: int
    hidden_size: int
    num_layers: int = 1
    bias: Any = True
    batch_first: bool = False
    dropout: Number = 0
    bidirectional: bool = False
    _: KW_ONLY
    return_state: bool = True

    def __post_init__(self) -> None:
        if not (hasattr(self.num_layers, "__index__") and self.num_layers > 0):
            fault = f"num_layers must be a positive integer, but is {self.num_layers!r}"
            raise ValueError(f"{type(self).__name__}: {fault}")
        if not 0 <= self.dropout < 1:
            fault = f"dropout must be at least 0 and below 1, but is {self.dropout}"
            raise ValueError(f"{type(self).__name__}: {fault}")
        width = self.gate_count * self.hidden_size
        for layer in range(self.num_layers):
            inputs = self._output_size if layer else self.input_size
            for _, name in self._directions(layer):
                self.add_parameter(f"weight_ih_{name}", [width, inputs])
                self.add_parameter(f"weight_hh_{name}", [width, self.hidden_size])
                for side in ("ih", "hh") if self.bias else ():
                    self.add_parameter(f"bias_{side}_{name}", [width])
        self._reset_own(None)

    def _reset_own(self, stdv: Number | None) -> None:
        draw_parameters(self, stdv, [self.hidden_size])

    @property
    def _output_size(self) -> int:
        return self.hidden_size * len(self._directions(0))

    def _directions(self, layer: int) -> list[tuple[int, str]]:
        """The place of each in a state, and how the names of its parameters end."""
        names = [f"l{layer}", f"l{layer}_reverse"] if self.bidirectional else [f"l{layer}"]
        return list(enumerate(names, layer * len(names)))

    def _scratch(self, name: str, *shape: int) -> Tensor:
        return self.buffer(name, self.stored_tensor("weight_ih_l0")).resize_(shape)

    def _kernel(self, name: str) -> _Kernel:
        backend = type2backend[type(self.prototype)]
        return functools.partial(getattr(backend, name), backend.library_state)

    def _linear(self, name: str, spell: Callable[[str], str] = str) -> tuple[Tensor, Tensor | None]:
        """The weight and the bias of a projection, or with `gradient_name` their gradients."""
        bias = self.stored_tensor(spell(f"bias_{name}")) if self.bias else None
        return self.stored_tensor(spell(f"weight_{name}")), bias

    def _split(self, input: Value) -> tuple[Tensor, Value, Tensor | None]:
        """The sequences, and the state and the lengths if they are there."""
        first, *rest = table(input, "input") if isinstance(input, list) else [input]
        sequences = single(first, "the first input")
        has_lengths = rest and isinstance(rest[-1], Tensor) and rest[-1].ndim == 1
        lengths = rest.pop() if has_lengths and sequences.ndim == 3 else None
        if len(rest) > 1:
            raise TypeError(
                "input must be the sequences, then a state, a vector of lengths or both"
            )
        if sequences.shape[1:][-1:] != (self.input_size,) or sequences.ndim > 3:
            axes = "batch?, time" if self.batch_first else "time, batch?"
            raise ValueError(
                f"input has shape {list(sequences.shape)}, expected [{axes}, {self.input_size}]"
            )
        if not is_real(sequences.dtype):
            raise TypeError(f"input holds {sequences.dtype}, expected reals")
        if not sequences.numel():
            raise ValueError(f"input has shape {list(sequences.shape)}, which is empty")
        return sequences, rest[0] if rest else None, lengths

    def _take_state(self, given: Value, packing: Packing, what: str) -> list[Tensor]:
        """A working copy of each part of a state, or of its gradient. None stands for zeros."""
        names, count = self.state_names, self.num_layers * len(self._directions(0))
        shape = count, packing.batch, self.hidden_size
        parts = [self._scratch(f"{what}_{name}", *shape).zero_() for name in names]
        if given is not None:
            values = table(given, f"the {what}", len(names)) if len(names) > 1 else [given]
            for name, part, value in zip(names, parts, values, strict=True):
                label = f"{name} of the {what}"
                expect_shape(single(value, label), label, shape if packing.is_batch else shape[::2])
                part.copy_(packing.sort(value))
        return parts

    def _give_state(self, parts: list[Tensor], packing: Packing) -> Value:
        values = [packing.unsort(part) for part in parts]
        return values if len(values) > 1 else values[0]

    def update_output(self, input: Value) -> Value:
        memory = self._thread_workspace.own
        memory._passes = None
        sequences, initial, lengths = self._split(input)
        packing = Packing(sequences, self.batch_first, lengths)
        state = self._take_state(initial, packing, "state")
        rows, passes, orders = packing.pack(sequences), [], (packing.spans, packing.spans[::-1])
        for layer in range(self.num_layers):
            noise = None
            if layer and self.dropout and self.is_training:
                keep = 1 - self.dropout
                noise = self._scratch(f"noise{layer}", *rows.shape).bernoulli_(keep).mul_(1 / keep)
                rows = thnn.mul(rows, noise, out=self.buffer(f"dropped{layer}", rows))
            traces = [
                self._run(name, rows, [part.select(0, place) for part in state], spans)
                for (place, name), spans in zip(self._directions(layer), orders, strict=False)
            ]
            passes.append((rows, noise, traces))
            rows, *others = (trace.output for trace in traces)
            if others:
                rows = thnn.cat([rows, *others], 1, out=self.buffer(f"joined{layer}", rows))
        memory._packing, memory._passes, memory.went_back_from = packing, passes, None
        output = packing.unpack(rows)
        return [output, self._give_state(state, packing)] if self.return_state else output

    def _run(self, name: str, rows: Tensor, state: list[Tensor], spans: list[Span]) -> _Trace:
        """Takes `state` through one direction of one layer."""

        def block(label: str, widths: int = 1) -> Tensor:
            return self._scratch(f"{label}_{name}", len(rows), widths * self.hidden_size)

        def cut(whole: Tensor) -> list[Tensor]:
            return [whole.narrow(0, start, count) for start, count in spans]

        gates, saved = block("gates", self.gate_count), block("saved", self.saved_count)
        states = [block(f"new_{part}") for part in self.state_names]
        ones, recalled = self.buffer("ones", gates), self.buffer("recalled", gates)
        project = self._kernel("Linear_updateOutput")
        finish, advance = self._kernel(f"{self.gates_kernel}_updateOutput"), self._advance
        project(rows, gates, *self._linear(f"ih_{name}"), ones)
        weight, bias = self._linear(f"hh_{name}")
        steps: dict[Span, _Step] = {}
        pieces = zip(spans, cut(gates), cut(saved), *map(cut, states), strict=True)
        # While the same sequences run, a step reads the state where the last one wrote it.
        for count, stretch in itertools.groupby(pieces, lambda piece: piece[0][1]):
            running = _rows(state, 0, count)
            before = [part.clone() for part in running]
            for span, own_gates, own_saved, *after in stretch:
                project(before[0], recalled, weight, bias, ones)
                steps[span] = step = own_gates, own_saved, before, after
                advance(finish, step, recalled)
                before = after
            for part, last in zip(running, before, strict=True):
                part.copy_(last)
        return _Trace(states[0], steps)

    def update_gradients(
        self, input: Value, gradOutput: Value, scale: Number, propagate: bool
    ) -> Value:
        memory, passes = self._thread_workspace.own, remembered(self, "_passes")
        go_back_from(memory, input, True)
        packing, final, (sequences, initial, lengths) = memory._packing, None, self._split(input)
        expect_shape(sequences, "input", (*packing.shape, self.input_size))
        if self.return_state and isinstance(gradOutput, list):
            gradOutput, final = table(gradOutput, "gradOutput", 2)
        expected = *packing.shape, self._output_size
        expect_shape(single(gradOutput, "gradOutput"), "gradOutput", expected)
        carried, gradient = self._take_state(final, packing, "gradient"), packing.pack(gradOutput)
        for layer in reversed(range(self.num_layers)):
            rows, noise, traces = passes[layer]
            rows, terms = rows if layer else packing.pack(sequences), []
            for side, (place, name) in enumerate(self._directions(layer)):
                incoming = gradient.narrow(1, side * self.hidden_size, self.hidden_size)
                own = [part.select(0, place) for part in carried]
                gates = self._run_back(name, traces[side], incoming, own, scale)
                self._accumulate(f"ih_{name}", rows, gates, scale)
                if propagate or layer:
                    terms.append(self._project_back(f"ih_{name}", rows, gates))
            if not terms:
                return None
            gradient = terms[0].add_(terms[1]) if len(terms) > 1 else terms[0]
            gradient = gradient if noise is None else gradient.mul_(noise)
        gradInput = [packing.unpack(gradient)]
        gradInput += [] if initial is None else [self._give_state(carried, packing)]
        gradInput += [] if lengths is None else [None]
        return gradInput if isinstance(input, list) else gradInput[0]

    def _run_back(
        self, name: str, trace: _Trace, incoming: Tensor, carried: list[Tensor], scale: Number
    ) -> Tensor:
        """Takes the state's gradient back through `_run`. Returns the input's projection's."""
        width = self.gate_count * self.hidden_size
        projections = self._projection_gradients((len(incoming), width))
        weight, spare = self.stored_tensor(f"weight_hh_{name}"), self.buffer("spare", incoming)
        project = self._kernel("Linear_updateGradInput")
        finish = self._kernel(f"{self.gates_kernel}_updateGradInput")
        hidden = {start: before[0] for (start, _), (_, _, before, _) in trace.steps.items()}
        for (start, count), step in reversed(trace.steps.items()):
            running, gates = _rows(carried, 0, count), _rows(projections, start, count)
            running[0].add_(incoming.narrow(0, start, count))
            direct = self._retreat(finish, step, running, gates, spare)
            project(hidden[start], gates[-1], running[0], weight)
            if direct is not None:
                running[0].add_(direct)
        rows = thnn.cat([hidden[start] for start in sorted(hidden)], out=self.buffer("old", weight))
        self._accumulate(f"hh_{name}", rows, projections[-1], scale)
        return projections[0]

    def _project_back(self, name: str, rows: Tensor, gradient: Tensor) -> Tensor:
        result, weight = self.buffer(f"back_{name}", rows), self.stored_tensor(f"weight_{name}")
        self._kernel("Linear_updateGradInput")(rows, gradient, result, weight)
        return result

    def _accumulate(self, name: str, rows: Tensor, gradient: Tensor, scale: Number) -> None:
        tensors = *self._linear(name), *self._linear(name, gradient_name), self.buffer("ones", rows)
        self._kernel("Linear_accGradParameters")(rows, gradient, None, *tensors, scale)

    def release(self) -> None:
        own = vars(self._thread_workspace.own)
        for name in [name for name in own if name.startswith("_")]:
            del own[name]

    def _advance(self, kernel: _Kernel, step: _Step, recalled: Tensor) -> None:
        """Fills in a step, given the projection of its old hidden state."""
        raise NotImplementedError

    def _projection_gradients(self, shape: tuple[int, ...]) -> list[Tensor]:
        """Room for that of the input's projection, and for the state's if it differs."""
        raise NotImplementedError

    def _retreat(
        self,
        kernel: _Kernel,
        step: _Step,
        carried: list[Tensor],
        gates: list[Tensor],
        spare: Tensor,
    ) -> Tensor | None:
        """Fills in `gates`, and takes all but the first of `carried` a step back.

        Returns the old hidden state's gradient apart from its projection, if it has one.
        """
        raise NotImplementedError


class LSTM(_Recurrent):
    """Takes x, [x, [h, c]], [x, lengths] or [x, [h, c], lengths], and gives [output, [h, c]].

    x is [time, batch?, features], and h and c are [layers * directions, batch?, hidden_size].
    Without `return_state` it gives the output alone. `backward` takes the gradient of all that it
    gave, or of the output alone.
    """

    gate_count, saved_count, state_names = 4, 0, ("h", "c")
    gates_kernel = "LSTMFused"

    def _advance(self, kernel: _Kernel, step: _Step, recalled: Tensor) -> None:
        gates, _, (_, cell), after = step
        kernel(gates, recalled, None, None, cell, *after)

    def _projection_gradients(self, shape: tuple[int, ...]) -> list[Tensor]:
        return [self._scratch("gradGates", *shape)]

    def _retreat(
        self,
        kernel: _Kernel,
        step: _Step,
        carried: list[Tensor],
        gates: list[Tensor],
        spare: Tensor,
    ) -> None:
        activated, _, (_, old_cell), (_, new_cell) = step
        kernel(activated, *gates, old_cell, new_cell, *carried, spare)
        carried[1].copy_(spare)


class GRU(_Recurrent):
    """Takes x, [x, h], [x, lengths] or [x, h, lengths], and gives [output, h]. See LSTM."""

    gate_count, saved_count, state_names = 3, 5, ("h",)
    gates_kernel = "GRUFused"

    def _advance(self, kernel: _Kernel, step: _Step, recalled: Tensor) -> None:
        gates, saved, (before,), (after,) = step
        kernel(gates, recalled, None, None, before, after, saved)

    def _projection_gradients(self, shape: tuple[int, ...]) -> list[Tensor]:
        return [self._scratch(name, *shape) for name in ("gradGates", "gradRecalled")]

    def _retreat(
        self,
        kernel: _Kernel,
        step: _Step,
        carried: list[Tensor],
        gates: list[Tensor],
        spare: Tensor,
    ) -> Tensor:
        _, saved, _, _ = step
        kernel(*gates, *carried, spare, saved)
        return spare
