"""A kernel as a function: what it takes and gives, and how its backward kernels are called.

Each framework's rules are read from this one model, which therefore imports none of them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from thnn import _runtime, _signatures, _unmarked
from thnn._descriptors import descriptor_of
from thnn._signatures import Parameter

Kind: TypeAlias = Literal["value", "axis", "constant", "scale", "incoming", "gradient", "computed"]
# The name of a forward argument or result, or a function of them all.
Override: TypeAlias = str | Callable[[Mapping[str, Any]], Any]


class Source(NamedTuple):
    """Where a backward kernel's argument comes from."""

    kind: Kind
    # A "value" is that of the forward parameter of this name, and an "axis" the size of this name.
    # An "incoming" gradient names its result, and a written "gradient" has a tuple of its inputs.
    # A "constant" is the key itself, and what is "computed" has a function of the forward values.
    key: Any = None


class Backward(NamedTuple):
    kernel: Any
    parameters: dict[str, Parameter]
    # A parameter that is not here is left to its default.
    sources: dict[str, Source]

    def keys(self, kind: Kind) -> dict[str, Any]:
        """Those of the sources of one kind, by the parameter's name."""
        return {name: source.key for name, source in self.sources.items() if source.kind == kind}

    def writes(self) -> dict[str, str]:
        """The parameter that gets the gradient of each input."""
        return {owner: name for name, owners in self.keys("gradient").items() for owner in owners}


def parameters_of(kernel: Any) -> dict[str, Parameter]:
    declared = kernel.parameters
    if not {"backward", "backward_of"} & _signatures.marks(kernel).keys():
        declared = map(_unmarked.with_meaning, declared)
    return {p.name: p for p in declared}


def namespace_of(op: Any, name: str = "ops") -> Any:
    """A namespace of the extension that an op belongs to."""
    return getattr(op._module, name)


def ops_of(target: Any) -> list[Any]:
    """Those of a module or a namespace, or the one op that `target` is."""
    if isinstance(target, _runtime.Op):
        return [target]
    holder = getattr(target, "ops", target)
    members = (getattr(holder, name) for name in dir(holder) if not name.startswith("__"))
    if found := [member for member in members if isinstance(member, _runtime.Op)]:
        return found
    raise TypeError(f"expected a generated module, its `ops` or one of them, not {target!r}")


def marked_backward(forward: Any, namespace: Any) -> list[Any]:
    """The kernels with a [BACKWARD of ...] that names this one."""
    kernels = [getattr(namespace, name) for name in _signatures.marks(forward).get("backward", ())]
    writers: dict[str, Any] = {}
    for backward in Form(forward, kernels).backward:
        for name in backward.writes():
            if (first := writers.setdefault(name, backward.kernel)) is not backward.kernel:
                both = f"{first.__name__} and {backward.kernel.__name__}"
                raise TypeError(f"{forward.__name__}: both {both} write the gradient of {name}")
    return kernels


class Form:
    """A forward kernel with its backward kernels.

    `sources` and `gradients` are those of `thnn.torch.differentiable`, and overrule the marks.
    """

    def __init__(
        self,
        forward: Any,
        backward: Iterable[Any],
        sources: Mapping[str, Override] | None = None,
        gradients: Mapping[str, str] | None = None,
    ) -> None:
        self.forward, self.marks = forward, _signatures.marks(forward)
        self.parameters = parameters_of(forward)
        declared = self.parameters.values()
        # What a caller gives. The rest is made for it.
        self.arguments = [p for p in declared if p.supply in ("required", "default", "own")]
        # What the `ops` form returns: the function's results, and what is saved for backward.
        self.returned = [p.name for p in declared if p.returned]
        self.results = [p.name for p in declared if p.returned and not p.saved]

        self.backward = [self._link(kernel, sources or {}, gradients or {}) for kernel in backward]
        written = {name for step in self.backward for name in step.writes()}
        # The arguments and the results that have gradients.
        self.inputs = [name for name in self.parameters if name in written]
        self.outputs = [name for name in self.results if name in self.keys("incoming")]
        # A loss's backward takes no gradient, so what it gives has to be scaled afterwards.
        self.is_loss = not self.outputs
        # The forward values that must last until backward.
        self.needed = set(self.parameters) if self.keys("computed") else set(self.keys("value"))

    def keys(self, kind: Kind) -> list[Any]:
        return [key for backward in self.backward for key in backward.keys(kind).values()]

    def axes(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The sizes that a call's arguments give to the names in the shape marks."""
        given = {p.name: values[p.name] for p in self.arguments if p.name in values}
        return _signatures.bound_sizes([*self.parameters.values()], self.marks, given).named

    def _link(
        self, kernel: Any, sources: Mapping[str, Override], gradients: Mapping[str, str]
    ) -> Backward:
        is_sibling = kernel._module is self.forward._module
        is_marked = is_sibling and descriptor_of(kernel).name in self.marks.get("backward", ())
        parameters, found = parameters_of(kernel), {}
        for name, p in parameters.items():
            p = p if is_marked else _unmarked.with_links(p, self.parameters)
            owners = [owner for owner in p.gradient_of if owner not in gradients]
            owners += [owner for owner in self.parameters if gradients.get(owner) == name]
            if name not in sources:
                found[name] = self._source(p, owners)
            elif p.role not in ("out", "buffer"):
                given = sources[name]
                if not callable(given) and given not in self.parameters:
                    expected = "a function, or the name of one of its parameters"
                    raise TypeError(
                        f"{self.forward.__name__}: sources[{name!r}] is {given!r}, not {expected}"
                    )
                found[name] = Source("computed" if callable(given) else "value", given)
        return Backward(kernel, parameters, {name: item for name, item in found.items() if item})

    def _source(self, p: Parameter, owners: list[str]) -> Source | None:
        if results := [owner for owner in owners if owner in self.results]:
            return Source("incoming", results[0])
        if owners and p.role != "read" and not p.modified_if:
            return Source("gradient", tuple(owners))
        if p.origin is None:
            return Source("scale") if p.meaning == "scale" else None
        if p.origin in self.parameters:
            return Source("value", p.origin)
        if p.origin in ("true", "false"):
            return Source("constant", p.origin == "true")
        if p.origin.removeprefix("-").isdigit():
            return Source("constant", int(p.origin))
        return Source("axis", p.origin)


def fitted(gradient: Any, name: str, owner: Any, owner_name: str) -> Any:
    """Sums a gradient over the batch where its owner, such as a gate's bias, was broadcast."""
    if gradient.ndim == owner.ndim and gradient.shape == owner.shape:
        return gradient
    if math.prod(gradient.shape[1:]) == math.prod(owner.shape):
        return gradient.sum(0).reshape(owner.shape)
    raise ValueError(
        f"{name} has shape {list(gradient.shape)}, but {owner_name} has shape {list(owner.shape)}"
    )
