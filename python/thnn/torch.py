"""Turns forward and backward kernels into functions that PyTorch can differentiate.

Importing this module imports torch. The rest of thnn waits until it is given a torch tensor.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch

from thnn import _runtime
from thnn._signatures import Parameter
from thnn._tensors.torch_support import hidden_meaning

__all__ = ["Differentiable", "differentiable"]

# A backward argument's source: the name of a forward argument, or a function of them all.
Source = str | Callable[[Mapping[str, Any]], Any]


def _size(axis: int) -> Source:
    return lambda known: known["input"].shape[axis]


_BATCH = {
    "nbatch": _size(0),
    "nchannels": _size(1),
    "inputHeight": _size(-2),
    "inputWidth": _size(-1),
}

# Where THNN's own names do not say what is meant: each layer's `sources` and `gradients`.
_IRREGULAR: dict[str, tuple[dict[str, Source], dict[str, str]]] = {
    "GRUFused_updateOutput": (
        {},
        {"input": "gradInInput", "hidden": "gradInHidden", "hx": "gradInputHx"}
        | {"bias1": "gradInInput", "bias2": "gradInHidden"},
    ),
    "LSTMFused_updateOutput": (
        {"storage": "input", "cx": "cell", "cy": "outputCell"},
        dict.fromkeys(["input", "hidden", "bias1", "bias2"], "gradInGates")
        | {"cell": "gradInputCx"},
    ),
    "L1Cost_updateOutput": ({"gradOutput": lambda _: None}, {}),
    "SpatialUpSamplingBilinear_updateOutput": (_BATCH, {}),
    "VolumetricUpSamplingTrilinear_updateOutput": (_BATCH | {"inputDepth": _size(-3)}, {}),
    "SparseLinear_updateOutput": ({"weightDecay": lambda _: 0}, {}),
    "SparseLinear_legacyUpdateOutput": ({"weightDecay": lambda _: 0}, {}),
    "LookupTableBag_updateOutput": ({"scaleGradByFreq": lambda _: False}, {}),
}


def differentiable(
    forward: Any,
    *backward: Any,
    sources: Mapping[str, Source] | None = None,
    gradients: Mapping[str, str] | None = None,
) -> Differentiable:
    """A function with the arguments of `forward`, whose gradients the `backward` kernels compute.

    All are kernels in their `ops` form, from thnn or from any other extension. A backward argument
    is the forward argument or result of the same name. `gradX`, `grad_x` or `dx` is the gradient of
    `x`, and `scale` is 1.

    `sources` covers other backward arguments: it maps each to a forward name, or to a function of
    the forward call's values. `gradients` maps a forward tensor to the name of its gradient.
    """
    for kernel in (forward, *backward):
        if not isinstance(kernel, _runtime.Op):
            raise TypeError(f"differentiable takes kernels from an `ops` namespace, not {kernel!r}")
    if not backward:
        raise TypeError("differentiable needs at least one backward kernel")
    usual_sources, usual_gradients = _IRREGULAR.get(forward.__name__, ({}, {}))
    return Differentiable(
        forward,
        backward,
        usual_sources | dict(sources or {}),
        usual_gradients | dict(gradients or {}),
    )


class Differentiable:
    """What `differentiable` returns. It gives the forward results that are not just saved state."""

    def __init__(
        self,
        forward: Any,
        backward: tuple[Any, ...],
        sources: dict[str, Source],
        gradients: dict[str, str],
    ) -> None:
        self.__name__: str = forward.__name__
        self.__doc__ = forward.__doc__
        self.forward, self.sources = forward, sources
        self.declared = {p.name: p for p in forward.parameters if p.supply != "hidden"}
        self.backward = [(k, [p for p in k.parameters if p.supply != "hidden"]) for k in backward]
        self.returned = [name for name, p in self.declared.items() if p.returned]
        self.results = [name for name in self.returned if not self.declared[name].saved]
        self.gradients = self._find_gradients(gradients)
        self.inputs = [name for name in self.gradients if name not in self.results]
        self._check_backward_arguments()
        given = inspect.signature(forward).parameters.values()
        # Unvalidated, because an optional tensor may come ahead of a required argument.
        self.__signature__ = inspect.Signature(
            [p for p in given if not self._is_made(p.name)], __validate_parameters__=False
        )

    def _is_made(self, name: str) -> bool:
        return self.declared[name].supply in ("new", "zeros", "scratch")

    def _find_gradients(self, named: dict[str, str]) -> dict[str, str]:
        """Results have gradients that backward reads, and inputs those that it writes."""
        tensors = [p for _, parameters in self.backward for p in parameters if p.type == "tensor"]
        if unknown := {*named} - {*self.declared} | {*named.values()} - {p.name for p in tensors}:
            raise TypeError(f"{self.__name__}: no kernel has a tensor {', '.join(sorted(unknown))}")
        tensors, found = [p for p in tensors if p.name not in self.sources], {}
        for name in (name for name, p in self.declared.items() if p.type == "tensor"):
            usual = f"grad{name[0].upper()}{name[1:]}", f"grad_{name}", f"d{name}"
            for p in tensors:
                is_named = p.name in ([named[name]] if name in named else usual)
                if is_named and (name in self.results or p.role != "read"):
                    found[name] = p.name
        return found

    def _check_backward_arguments(self) -> None:
        known = {*self.declared, *self.sources, *self.gradients.values(), "scale", "scale_"}
        for kernel, parameters in self.backward:
            for p in parameters:
                if p.name not in known and p.supply in ("required", "own"):
                    raise TypeError(
                        f"{kernel.__name__} takes {p.name}, which {self.__name__} does not supply; "
                        "name it in `sources` or in `gradients`"
                    )
        if not self.inputs:
            raise TypeError(
                f"{self.__name__}: backward writes no gradient; name one in `gradients`"
            )
        # A criterion's backward takes no gradient, and its result is scaled afterwards.
        self.is_loss = not any(name in self.gradients for name in self.results)
        if self.is_loss and len(self.results) != 1:
            raise TypeError(f"{self.__name__}: backward reads no gradient; name one in `gradients`")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            arguments = self.__signature__.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{self.__name__}: {error}") from None
        for name, value in arguments.items():
            if self.declared[name].type != "tensor" or value is None:
                continue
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

    def __repr__(self) -> str:
        return f"<differentiable {self.__name__}{self.__signature__}>"

    def _protect_inputs(self, known: dict[str, Any]) -> None:
        """Keeps the kernel from writing to an argument that has a gradient.

        autograd sees the copies being made, and so knows what a saved one depends on.
        """
        for name in [name for name in known if name in self.gradients]:
            parameter = self.declared[name]
            if parameter.modified_if:
                known[parameter.modified_if] = False
            elif parameter.role != "read" and known[name] is not None:
                known[name] = known[name].clone()

    def run_forward(self, known: dict[str, Any]) -> None:
        """Adds the results to `known`."""
        results = _as_tuple(self.forward(**known))  # apart, or torch.compile fails in torch 2.9
        known.update(zip(self.returned, results, strict=True))
        # Later calls update running statistics, which must not count as tampering with this one.
        for name, value in known.items():
            is_state = self.declared[name].role == "modified" and name not in self.gradients
            if is_state and value is not None:
                known[name] = value.clone()

    def run_backward(
        self, known: dict[str, Any], incoming: tuple[Any, ...], wanted: set[str]
    ) -> dict[str, Any]:
        """The gradients of the `wanted` inputs."""
        values = dict(known)
        for name, source in self.sources.items():
            values[name] = known[source] if isinstance(source, str) else source(known)
        for name, gradient in zip(self.results, incoming, strict=True):
            if name in self.gradients:
                values[self.gradients[name]] = gradient
        owners = {self.gradients[name]: known.get(name) for name in reversed(self.inputs)}
        needed = {self.gradients[name] for name in wanted}
        written: dict[str, Any] = {}
        for kernel, parameters in self.backward:
            if any(p.name in needed and p.role != "read" for p in parameters):
                written |= _run_backward_kernel(kernel, parameters, values, owners)
        found = {name: self._fit(written[self.gradients[name]], name, known) for name in wanted}
        if not self.is_loss:
            return found
        if incoming[0].numel() != 1:
            raise TypeError(f"{self.__name__}: backward reads no gradient; name one in `gradients`")
        return {name: gradient * incoming[0].reshape(()) for name, gradient in found.items()}

    def _fit(self, gradient: Any, name: str, known: dict[str, Any]) -> Any:
        """Sums over the batch where an input, such as a gate's bias, was broadcast."""
        shape = known[name].shape
        if gradient.shape == shape:
            return gradient
        if gradient.shape[1:].numel() == shape.numel():
            return gradient.sum(0).reshape(shape)
        raise ValueError(
            f"{self.__name__}: {self.gradients[name]} has shape {list(gradient.shape)}, "
            f"but {name} has shape {list(shape)}"
        )


def _run_backward_kernel(
    kernel: Any, parameters: list[Parameter], values: dict[str, Any], owners: dict[str, Any]
) -> dict[str, Any]:
    """Returns what the kernel wrote. `owners` holds the input that each gradient belongs to."""
    arguments: dict[str, Any] = {}
    for p in parameters:
        if p.name in owners and p.role not in ("read", "out"):
            owner = owners[p.name]
            arguments[p.name] = None if owner is None else owner.new_zeros(owner.shape)
        elif p.name in ("scale", "scale_") and p.type != "tensor":
            arguments[p.name] = values.get(p.name, 1)
        elif p.name in values and p.role not in ("out", "buffer"):
            value = values[p.name]
            overwritten = p.role == "modified" and values.get(
                p.modified_if or "", not p.modified_if
            )
            arguments[p.name] = value.clone() if overwritten and value is not None else value
    results = _as_tuple(kernel(**arguments))
    return arguments | dict(zip((p.name for p in parameters if p.returned), results, strict=True))


def _as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else () if results is None else (results,)


class _Call(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(ctx: Any, function: Differentiable, names: tuple[str, ...], *values: Any) -> Any:
        known = dict(zip(names, values, strict=True))
        function.run_forward(known)
        if torch.jit.is_tracing():  # it takes a tensor that no torch operation made for a constant
            known |= {name: known[name].clone() for name in function.results}
        read = {p.name for _, parameters in function.backward for p in parameters}
        # A result that backward never reads stays free to be modified in place.
        spare = set() if function.sources else set(function.results) - read
        tensors = {n: v for n, v in known.items() if isinstance(v, torch.Tensor) and n not in spare}
        ctx.function, ctx.names, ctx.tensor_names = function, names, tuple(tensors)
        ctx.others = {n: v for n, v in known.items() if not isinstance(v, torch.Tensor)}
        ctx.save_for_backward(*tensors.values())
        results = tuple(known[name] for name in function.results)
        if not function.is_loss:
            constant = [name for name in function.results if name not in function.gradients]
            ctx.mark_non_differentiable(*(known[name] for name in constant))
        return results[0] if len(results) == 1 else results

    @staticmethod
    def backward(ctx: Any, *incoming: Any) -> tuple[Any, ...]:
        saved = ctx.saved_tensors
        known = ctx.others | dict(zip(ctx.tensor_names, saved, strict=True))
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
