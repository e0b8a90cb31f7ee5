"""Records a call in autograd's graph, with the header's backward kernels as its node."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence, Set
from typing import Any, TypeAlias

import torch

from thnn._tracing.gradients import Differentiated, rewindable
from thnn.torch._kernels import Run, library_of

Record: TypeAlias = Callable[[Run, Sequence[Any]], tuple[Any, ...]]
Call: TypeAlias = Callable[[Sequence[Any]], tuple[Any, ...]]
# Like a built-in operator's node, it belongs to one level of torch.func and ignores the others.
_Node: Any = getattr(torch.autograd.function, "_SingleLevelFunction", torch.autograd.Function)


def _refuse(like: torch.Tensor, incoming: list[torch.Tensor], message: str) -> torch.Tensor:
    raise RuntimeError(message)


# An operator, because torch.compile traces backward passes that may never run. It takes the
# incoming gradients so that it is not moved to the forward pass.
_library = library_of("thnn")
_library.define("_refuse(Tensor like, Tensor[] incoming, str message) -> Tensor")
_library.impl("_refuse", _refuse, "CompositeExplicitAutograd")
_library.impl("_refuse", lambda like, *_: torch.empty_like(like), "Meta")
if hasattr(torch.library, "register_vmap"):  # whose fallback takes no lists
    torch.library.register_vmap(
        "thnn::_refuse",
        lambda _, axes, *values: (torch.ops.thnn._refuse(*values), axes[0]),
        lib=_library,
    )


def _refused(like: torch.Tensor, incoming: Sequence[Any], message: str) -> Any:
    with torch.no_grad():
        return torch.ops.thnn._refuse(like, [t for t in incoming if t is not None], message)


def recorder(operation: Differentiated, caller: Callable[[Differentiated], Call]) -> Record:
    count, form, outputs = len(operation.names), operation.form, operation.outputs
    inputs, state = set(form.inputs), [operation.names.index(name) for name in operation.state]
    # Later calls update the state, which must not count as tampering with this one.
    snapshots = [place for place in state if operation.names[place] in form.needed]
    # An output that backward never reads stays free to be modified in place.
    kept = [place for place in operation.tensors if place not in state or place in snapshots]
    kept += [count + place for place, name in enumerate(outputs) if name in form.needed]
    dropped = [*operation.tensors, *range(count, count + len(outputs))]
    varying = [place for place, name in enumerate(outputs) if name in operation.varying]
    constant = [place for place in range(len(outputs)) if place not in varying]
    unexplained = [outputs.index(name) for name in operation.unexplained]
    has_gaps = bool(constant) or len(varying) > 1
    places = {name: place for place, name in enumerate(operation.names, 1)}

    def forward(ctx: Any, run: Run, *given: Any) -> tuple[Any, ...]:
        """After the arguments come the items of their lists, which autograd would not see."""
        row = [*given[:count]]
        for place in operation.generators:
            row[place] = rewindable(row[place])
        results = run(*given[:count])
        row += results
        for place in snapshots:
            row[place] = None if row[place] is None else row[place].clone()
        ctx.save_for_backward(*map(row.__getitem__, kept), *given[count:])
        for place in dropped:
            row[place] = None
        ctx.row = row
        if has_gaps:
            ctx.mark_non_differentiable(*[results[place] for place in constant])
            ctx.set_materialize_grads(False)
            ctx.specimens = [
                (t.shape, t.dtype, t.device) for t in map(results.__getitem__, varying)
            ]
        return results

    def first_order(
        row: list[Any], incoming: Sequence[Any], saved: Sequence[Any], wanted: Set[str]
    ) -> dict[str, Any]:
        row = [*row, *incoming]
        for index, place in enumerate(kept):
            row[place] = saved[index]
        return operation.gradients(row, wanted, caller)

    @functools.cache
    def sort(needs: tuple[bool, ...]) -> tuple[Set[str], list[tuple[int, int, str]]]:
        """The inputs that get gradients, and each refusal's place, saved tensor and text."""
        names = [*operation.names, *["an item of a list"] * len(needs)]
        asked = [place for place, need in enumerate(needs[1:]) if need]
        refused = [
            (
                1 + place,
                kept.index(place) if place < count else len(kept) + place - count,
                operation.no_gradient(names[place]),
            )
            for place in asked
            if names[place] not in inputs
        ]
        return inputs.intersection(names[place] for place in asked), refused

    def backward(ctx: Any, *incoming: Any) -> tuple[Any, ...]:
        saved, needs = ctx.saved_tensors, ctx.needs_input_grad
        wanted, refused = sort(needs)
        for place in unexplained:
            if incoming[place] is not None:
                message = operation.no_gradient_through(outputs[place])
                refused = refused + [
                    (places[x], kept.index(places[x] - 1), message) for x in wanted
                ]
                wanted = frozenset()
        if has_gaps:
            incoming = _filled(incoming, dict(zip(varying, ctx.specimens, strict=True)))
        if wanted and torch.is_grad_enabled():  # create_graph, or torch.func
            later = _Later(operation, first_order, ctx.row, sorted(wanted))
            found = dict(zip(later.wanted, _Gradients.apply(later, *incoming, *saved), strict=True))
        else:
            found = first_order(ctx.row, incoming, saved, wanted)
        gradients: list[Any] = [None] * len(needs)
        for name in found:
            gradients[places[name]] = found[name]
        for place, index, message in refused:
            gradients[place] = _refused(saved[index], incoming, message)
        return tuple(gradients)

    members = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    node: Any = type(_Node)(operation.name, (_Node,), members)

    def record(run: Run, values: Sequence[Any]) -> tuple[Any, ...]:
        if state:
            _check_state(operation, values)
        for place in operation.lists:
            values = [*values, *(values[place] or ())]
        return node.apply(run, *values)  # type: ignore[no-any-return]

    return record


def _filled(incoming: Sequence[Any], specimens: dict[int, Any]) -> tuple[Any, ...]:
    """An output that nothing used has a gradient of zeros."""
    gradients = list(incoming)
    for place, (shape, dtype, device) in specimens.items():
        if gradients[place] is None:
            gradients[place] = torch.zeros(shape, dtype=dtype, device=device)
    return tuple(gradients)


def _check_state(operation: Differentiated, values: Sequence[Any]) -> None:
    """What goes into the state leaves the graph, so no later backward pass could refuse."""
    is_modified = any(operation.modifies(name, values) for name in operation.state)
    for _, name, tensor in operation.each_tensor(values):
        is_cut = name in operation.state or (is_modified and name not in operation.form.inputs)
        if is_cut and tensor.requires_grad:
            advice = "call it under torch.no_grad(), or pass a detached tensor"
            raise ValueError(f"{operation.no_gradient(name)}; {advice}")


class _Later:
    """A backward call's other values. torch.func would take a tuple of them apart."""

    def __init__(
        self, operation: Differentiated, compute: Any, row: list[Any], wanted: list[str]
    ) -> None:
        self.operation, self.compute, self.row, self.wanted = operation, compute, row, wanted


class _Gradients(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """Puts a refusal on every path from the gradients to what they depend on.

    torch's once_differentiable leaves out the paths to the inputs, which then count as 0.
    """

    generate_vmap_rule = True

    @staticmethod
    def forward(later: _Later, *tensors: Any) -> tuple[Any, ...]:
        count = len(later.operation.outputs)
        found = later.compute(later.row, tensors[:count], tensors[count:], set(later.wanted))
        return tuple(found[name] for name in later.wanted)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.message = inputs[0].operation.no_second_gradient(set(inputs[0].wanted))
        ctx.message += "; detach that gradient, or use torch's own operation here"
        ctx.save_for_backward(*inputs[1:])

    @staticmethod
    def backward(ctx: Any, *incoming: Any) -> tuple[Any, ...]:
        pairs = zip(ctx.saved_tensors, ctx.needs_input_grad[1:], strict=True)
        return None, *(
            _refused(tensor, incoming, ctx.message) if need else None for tensor, need in pairs
        )
