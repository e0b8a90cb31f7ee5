"""Turns forward and backward kernels into functions that PyTorch can differentiate.

Importing this module imports torch. The rest of thnn waits until it is given a torch tensor.
"""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import torch

from thnn import _runtime
from thnn._functional import Backward, Form, Override, fitted, marked_backward, namespace_of
from thnn._tensors.torch_support import hidden_meaning

__all__ = ["Differentiable", "differentiable"]


def differentiable(
    forward: Any,
    *backward: Any,
    sources: Mapping[str, Override] | None = None,
    gradients: Mapping[str, str] | None = None,
) -> Differentiable:
    """A function with the arguments of `forward`, whose gradients the `backward` kernels compute.

    All are kernels in their `ops` form, from thnn or from any other extension. By default
    `backward` are those marked [BACKWARD of ...] it, whose marks say what each argument is. In any
    other, an argument is the forward argument or result of the same name, `gradX`, `grad_x` or `dx`
    is the gradient of `x`, and `scale` is 1.

    `sources` covers other backward arguments: it maps each to a forward name, or to a function of
    the forward call's values. `gradients` maps a forward tensor to the name of its gradient.
    """
    for kernel in (forward, *backward):
        if not isinstance(kernel, _runtime.Op):
            raise TypeError(f"differentiable takes kernels from an `ops` namespace, not {kernel!r}")
    backward = backward or tuple(marked_backward(forward, namespace_of(forward)))
    if not backward:
        raise TypeError(
            "differentiable needs at least one backward kernel, and none is marked "
            f"[BACKWARD of {forward.__name__}]"
        )
    taken = {p.name for kernel in backward for p in kernel.parameters}
    if unknown := {*(sources or ())} - taken:  # no error, since 0.1.0 allowed spare keys
        fault = f"no backward kernel takes {', '.join(sorted(unknown))}, which `sources` lists"
        warnings.warn(f"{forward.__name__}: {fault}", stacklevel=2)
    return Differentiable(forward, backward, dict(sources or {}), dict(gradients or {}))


class Differentiable:
    """What `differentiable` returns. It gives the forward results that are not just saved state."""

    def __init__(
        self,
        forward: Any,
        backward: tuple[Any, ...],
        sources: dict[str, Override],
        gradients: dict[str, str],
    ) -> None:
        self.__name__: str = forward.__name__
        self.__doc__ = forward.__doc__
        self.form = form = Form(forward, backward, sources, gradients)
        self.forward, self.declared = forward, form.parameters
        self.inputs, self.results = form.inputs, form.results
        self._differentiated = {*form.inputs, *form.outputs}
        self._has_axes = bool(form.keys("axis"))
        self._steps = [(step, step.writes()) for step in form.backward]
        self._check_backward(gradients)
        given = inspect.signature(forward).parameters.values()
        # Unvalidated, because an optional tensor may come ahead of a required argument.
        self.__signature__ = inspect.Signature(
            [p for p in given if self.declared[p.name] in form.arguments],
            __validate_parameters__=False,
        )

    def _check_backward(self, gradients: dict[str, str]) -> None:
        steps = self.form.backward
        tensors = {p.name for step in steps for p in step.parameters.values() if p.type == "tensor"}
        if unknown := {*gradients} - {*self.declared} | {*gradients.values()} - tensors:
            raise TypeError(f"{self.__name__}: no kernel has a tensor {', '.join(sorted(unknown))}")
        for kernel, parameters, sources in steps:
            for name, p in parameters.items():
                if name not in sources and p.supply in ("required", "own"):
                    raise TypeError(
                        f"{kernel.__name__} takes {name}, which {self.__name__} does not supply; "
                        "name it in `sources` or in `gradients`"
                    )
        if not self.inputs:
            raise TypeError(
                f"{self.__name__}: backward writes no gradient; name one in `gradients`"
            )
        if self.form.is_loss and len(self.results) != 1:
            raise TypeError(f"{self.__name__}: backward reads no gradient; name one in `gradients`")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            arguments = self.__signature__.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{self.__name__}: {error}") from None
        for name, value in self._tensors_in(arguments):
            if not isinstance(value, torch.Tensor):
                found = type(value).__name__
                raise TypeError(f"{self.__name__}: {name} must be a torch tensor, not {found}")
            if problem := hidden_meaning(value):
                raise ValueError(f"{self.__name__}: {name} {problem}")
            if value.requires_grad and torch.is_grad_enabled() and name not in self.inputs:
                raise ValueError(
                    f"{self.__name__}: {name} requires grad, but no backward kernel computes it"
                )
        self._protect_inputs(arguments)
        return _Call.apply(self, tuple(arguments), *arguments.values())

    def _tensors_in(self, arguments: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for name, value in arguments.items():
            if self.declared[name].type == "tensor" and value is not None:
                yield name, value
            elif self.declared[name].type == "tensors" and isinstance(value, list | tuple):
                yield from ((f"{name}[{index}]", item) for index, item in enumerate(value))

    def __repr__(self) -> str:
        return f"<differentiable {self.__name__}{self.__signature__}>"

    def _protect_inputs(self, known: dict[str, Any]) -> None:
        """Keeps the kernel from writing to an argument that has a gradient.

        autograd sees the copies being made, and so knows what a saved one depends on.
        """
        for name in [name for name in known if name in self._differentiated]:
            parameter = self.declared[name]
            if parameter.modified_if:
                known[parameter.modified_if] = False
            elif parameter.role != "read" and known[name] is not None:
                known[name] = known[name].clone()

    def run_forward(self, known: dict[str, Any]) -> None:
        """Adds the results to `known`."""
        results = _as_tuple(self.forward(**known))  # apart, or torch.compile fails in torch 2.9
        known.update(zip(self.form.returned, results, strict=True))
        # Later calls update running statistics, which must not count as tampering with this one.
        for name, value in known.items():
            is_state = self.declared[name].role == "modified" and name not in self._differentiated
            if is_state and value is not None:
                known[name] = value.clone()

    def run_backward(
        self, known: dict[str, Any], incoming: tuple[Any, ...], wanted: set[str]
    ) -> dict[str, Any]:
        """The gradients of the `wanted` inputs."""
        given = dict(zip(self.results, incoming, strict=True))
        found = {}
        for step, writes in self._steps:
            if not wanted.isdisjoint(writes):
                written = self._run_step(step, known, given)
                for name in wanted.intersection(writes):
                    label = f"{self.__name__}: {writes[name]}"
                    found[name] = fitted(written[writes[name]], label, known[name], name)
        if not self.form.is_loss:
            return found
        if incoming[0].numel() != 1:
            raise TypeError(f"{self.__name__}: backward reads no gradient; name one in `gradients`")
        return {name: gradient * incoming[0].reshape(()) for name, gradient in found.items()}

    def _run_step(
        self, step: Backward, known: dict[str, Any], incoming: dict[str, Any]
    ) -> dict[str, Any]:
        """Returns the kernel's arguments and results."""
        axes = self.form.axes(known) if self._has_axes else {}
        arguments: dict[str, Any] = {}
        for name, (kind, key) in step.sources.items():
            p = step.parameters[name]
            if kind == "value":
                arguments[name] = known.get(key, self.declared[key].default)
            elif kind == "incoming":
                arguments[name] = incoming[key]
            elif kind == "axis":
                arguments[name] = axes[key]
            elif kind == "computed":
                arguments[name] = key(known)
            elif kind != "gradient":
                arguments[name] = 1 if kind == "scale" else key
            elif p.role != "out":
                owner = known.get(key[0])
                arguments[name] = None if owner is None else owner.new_zeros(owner.shape)
        for name, value in arguments.items():
            p = step.parameters[name]
            if p.role == "modified" and value is not None and step.sources[name].kind != "gradient":
                is_overwritten = not p.modified_if or arguments.get(p.modified_if)
                arguments[name] = value.clone() if is_overwritten else value
        returned = [name for name, p in step.parameters.items() if p.returned]
        return arguments | dict(zip(returned, _as_tuple(step.kernel(**arguments)), strict=True))


def _as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else () if results is None else (results,)


class _Call(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(ctx: Any, function: Differentiable, names: tuple[str, ...], *values: Any) -> Any:
        known = dict(zip(names, values, strict=True))
        function.run_forward(known)
        if torch.jit.is_tracing():  # it takes a tensor that no torch operation made for a constant
            known |= {name: known[name].clone() for name in function.results}
        # A result that backward never reads stays free to be modified in place.
        spare = set(function.results) - function.form.needed
        tensors = {n: v for n, v in known.items() if isinstance(v, torch.Tensor) and n not in spare}
        ctx.function, ctx.names, ctx.tensor_names = function, names, tuple(tensors)
        ctx.others = {n: v for n, v in known.items() if not isinstance(v, torch.Tensor)}
        # The caller may change a list, or a tensor in it, before backward.
        items: list[Any] = []
        ctx.spans = {}
        for name, value in tuple(ctx.others.items()):
            kind = function.declared[name].type
            if kind == "integers" and isinstance(value, Iterable):
                ctx.others[name] = tuple(map(int, value))
            elif kind == "tensors" and value is not None:
                start = len(tensors) + len(items)
                ctx.spans[name] = slice(start, start + len(value))
                items += ctx.others.pop(name)
        ctx.save_for_backward(*tensors.values(), *items)
        results = tuple(known[name] for name in function.results)
        if not function.form.is_loss:
            constant = [name for name in function.results if name not in function.form.outputs]
            ctx.mark_non_differentiable(*(known[name] for name in constant))
        return results[0] if len(results) == 1 else results

    @staticmethod
    def backward(ctx: Any, *incoming: Any) -> tuple[Any, ...]:
        saved = ctx.saved_tensors
        known = ctx.others | dict(zip(ctx.tensor_names, saved, strict=False))
        known |= {name: saved[span] for name, span in ctx.spans.items()}
        wanted = {
            name for name, need in zip(ctx.names, ctx.needs_input_grad[2:], strict=True) if need
        }
        if torch.is_grad_enabled():  # create_graph
            found = _Gradients.apply(ctx.function, known, tuple(wanted), *incoming, *saved)
            gradients = dict(zip(wanted, found, strict=True))
        else:
            gradients = ctx.function.run_backward(known, incoming, wanted)
        return None, None, *(gradients.get(name) for name in ctx.names)


class _Gradients(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """Puts a refusal on every path from the gradients to what they depend on.

    torch's once_differentiable leaves out the paths to the inputs, which then count as 0.
    """

    @staticmethod
    def forward(
        ctx: Any,
        function: Differentiable,
        known: dict[str, Any],
        wanted: tuple[str, ...],
        *incoming_and_saved: Any,
    ) -> tuple[Any, ...]:
        ctx.function, ctx.wanted = function, wanted
        incoming = incoming_and_saved[: len(function.results)]
        gradients = function.run_backward(known, incoming, set(wanted))
        return tuple(gradients[name] for name in wanted)

    @staticmethod
    def backward(ctx: Any, *_: Any) -> None:
        raise RuntimeError(
            f"{ctx.function.__name__}: cannot differentiate twice, as no kernel gives the gradient "
            f"of the gradient of {' or '.join(sorted(ctx.wanted))}; detach that gradient, or use "
            "torch's own operation here"
        )
