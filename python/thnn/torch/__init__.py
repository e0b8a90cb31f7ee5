"""Every kernel as an operator of PyTorch, with all that the header tells of it.

Importing this module imports torch. The rest of thnn waits until it is given a torch tensor.
"""

from __future__ import annotations

import functools
import warnings
from collections.abc import Mapping
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from thnn import _runtime
from thnn._extensions import import_if_built
from thnn._functional import Override, marked_backward, namespace_of, ops_of
from thnn._tracing.gradients import marked, paired
from thnn.torch._functions import function_of

__all__ = ["Differentiable", "bind", "differentiable", "ops"]


def bind(module: Any) -> Any:
    """Registers the kernels of an extension, and returns a namespace with a function for each.

    A function takes the inputs of `module.ops`, and returns the results that are not [SAVED].
    """
    return _bind(ops_of(module)[0]._module)


@functools.cache
def _bind(module: ModuleType) -> SimpleNamespace:
    return SimpleNamespace(**{op.__name__: function_of(marked(op)) for op in ops_of(module)})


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
        self._recipe = forward, backward, sources, gradients
        self._operation = operation = paired(*self._recipe)
        self._function = function_of(operation)
        self.forward, self.inputs, self.results = forward, operation.form.inputs, operation.results
        self.__name__, self.__doc__ = operation.name, forward.__doc__
        self.__signature__ = operation.signature

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        values = list(self._operation.bind(args, kwargs))
        for _, name, value in (
            self._operation.each_tensor(values) if torch.is_grad_enabled() else ()
        ):
            if isinstance(value, torch.Tensor) and value.requires_grad and name not in self.inputs:
                raise ValueError(self._operation.no_gradient(name))
        for place in self._operation.generators:
            values[place] = values[place] or _runtime.default_generator
        results = self._function(*values)
        if constants := self._operation.unexplained:
            pairs = zip(self.results, results, strict=True)
            return tuple(result.detach() if name in constants else result for name, result in pairs)
        return results

    def __repr__(self) -> str:
        return f"<differentiable {self.__name__}{self.__signature__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._recipe


# Registered now, since neither a compiled function nor torch.export.load can ask for one.
ops: Any = bind(_kernels) if (_kernels := import_if_built("_THNN")) else SimpleNamespace()
for _function in vars(ops).values():
    _function.__module__, _function.__qualname__ = __name__, f"ops.{_function.__name__}"
