"""Records a call in autograd's graph, with the header's backward kernels as its node."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch

from thnn._tracing.gradients import Differentiated
from thnn.torch._kernels import Run

Record: TypeAlias = Callable[[Run, Sequence[Any]], tuple[Any, ...]]
CallStep: TypeAlias = Callable[[Differentiated, Sequence[Any]], tuple[Any, ...]]
# Like a built-in operator's node, it belongs to one level of torch.func and ignores the others.
_Node: Any = getattr(torch.autograd.function, "_SingleLevelFunction", torch.autograd.Function)


def _refuse(like: torch.Tensor, incoming: list[torch.Tensor], message: str) -> torch.Tensor:
    raise RuntimeError(message)


# An operator, because torch.compile traces backward passes that may never run. It takes the
# incoming gradients so that it is not moved to the forward pass.
_library = torch.library.Library("thnn", "FRAGMENT")
_library.define("_refuse(Tensor like, Tensor[] incoming, str message) -> Tensor")
_library.impl("_refuse", _refuse, "CompositeExplicitAutograd")
_library.impl("_refuse", _refuse, "FuncTorchBatched")  # whose fallback takes no lists
_library.impl("_refuse", lambda like, *_: torch.empty_like(like), "Meta")


def _refused(like: torch.Tensor, incoming: Sequence[Any], message: str) -> Any:
    with torch.no_grad():
        return torch.ops.thnn._refuse(like, [t for t in incoming if t is not None], message)


def recorder(operation: Differentiated, call_step: CallStep) -> Record:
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

    def forward(ctx: Any, run: Run, *given: Any) -> tuple[Any, ...]:
        """After the arguments come the items of their lists, which autograd would not see."""
        results = run(*given[:count])
        row = [*given[:count], *results]
        for place in snapshots:
            row[place] = None if row[place] is None else row[place].clone()
        ctx.save_for_backward(*[row[place] for place in kept], *given[count:])
        for place in dropped:
            row[place] = None
        ctx.row = row
        if constant or len(varying) > 1:
            ctx.mark_non_differentiable(*[results[place] for place in constant])
            ctx.set_materialize_grads(False)
            ctx.specimens = [(results[i].shape, results[i].dtype) for i in varying]
        return results

    def first_order(row: list[Any], saved: Sequence[Any], wanted: set[str]) -> dict[str, Any]:
        """`row` lacks the saved tensors."""
        row = list(row)
        for place, tensor in zip(kept, saved, strict=False):
            row[place] = tensor
        return operation.gradients(row, wanted, call_step)

    def backward(ctx: Any, *given: Any) -> tuple[Any, ...]:
        saved, needs, incoming = ctx.saved_tensors, ctx.needs_input_grad[1:], list(given)
        if constant or len(varying) > 1:
            device = next(tensor for tensor in saved if tensor is not None).device
            for place, (shape, dtype) in zip(varying, ctx.specimens, strict=True):
                if incoming[place] is None:
                    incoming[place] = torch.zeros(shape, dtype=dtype, device=device)
        asked = {name for name, need in zip(operation.names, needs, strict=False) if need}
        wanted = asked & inputs
        if wanted and torch.is_grad_enabled():  # create_graph, or torch.func
            order = sorted(wanted)
            given = _Gradients.apply(
                _Later(operation, first_order, ctx.row, order), *incoming, *saved
            )
            found = dict(zip(order, given, strict=True))
        else:
            found = first_order(ctx.row + incoming, saved, wanted)
        for name in asked - wanted:
            like = saved[kept.index(operation.names.index(name))]
            found[name] = _refused(like, incoming, operation.no_gradient(name))
        items = [
            _refused(item, incoming, operation.no_gradient("an item of a list")) if need else None
            for item, need in zip(saved[len(kept) :], needs[count:], strict=True)
        ]
        return None, *map(found.get, operation.names), *items

    members = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    node: Any = type(_Node)(operation.name, (_Node,), members)

    def record(run: Run, values: Sequence[Any]) -> tuple[Any, ...]:
        if state:
            _check_state(operation, values)
        items = [item for place in operation.lists for item in values[place] or ()]
        return node.apply(run, *values, *items)  # type: ignore[no-any-return]

    return record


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
        found = later.compute([*later.row, *tensors[:count]], tensors[count:], set(later.wanted))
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
