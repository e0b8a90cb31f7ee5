"""A network as a fixed program for inference."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, overload

from thnn._runtime import Tensor
from thnn.nn._arrays import Value
from thnn.nn._frozen.blocks import Pool, readable
from thnn.nn._frozen.steps import AsItIs, OwnStep
from thnn.nn._module import Foreign, Module
from thnn.nn._structure import structure_of

if TYPE_CHECKING:
    from numpy.typing import NDArray


def freeze(network: Module) -> Frozen:
    """A callable that gives what `network` now gives in `evaluate()` mode, only faster."""
    return Frozen(network)


class Frozen:
    """What `freeze` returns. It serves any number of threads, and can be pickled."""

    def __init__(self, network: Module) -> None:
        if not isinstance(network, Module):
            raise TypeError(f"freeze takes a module, not {type(network).__name__}")
        for method in "forward", "__call__", "evaluate":
            kind, name = type(network), type(network).__name__
            if getattr(kind, method) is not getattr(Module, method) or method in vars(network):
                raise TypeError(
                    f"freeze follows update_output, but {name} has a {method} of its own"
                )
        self._program = _Program(network).evaluate(keep_buffers=False)

    @overload
    def __call__(self, input: NDArray[Any] | Sequence[NDArray[Any]]) -> NDArray[Any]: ...
    @overload
    def __call__(self, input: Tensor | Sequence[Tensor]) -> Tensor: ...
    @overload
    def __call__(self, input: Foreign) -> Foreign: ...
    @overload
    def __call__(self, input: Sequence[Any]) -> Any: ...
    def __call__(self, input: Any) -> Any:
        """The output for an array or a list of arrays, as a new array of the same kind."""
        return self._program.forward(input)

    def clear_state(self) -> None:
        """Frees the working memory of every thread."""
        self._program.clear_state()

    def __repr__(self) -> str:
        return "Frozen(\n" + "".join(f"  {step.title}\n" for step in self._program.plan.order) + ")"


class _Program(Module):
    """A module, so that those which run as they are have memory of their own in each thread."""

    def __init__(self, network: Module) -> None:
        from thnn.nn._frozen.planning import plan  # which a pickle does not need

        self.prototype = network._input_type(structure_of(network))
        self.plan = plan(network)
        self.modules = {
            step.path or "network": step.module if isinstance(step, AsItIs) else step
            for step in self.plan.order
            if isinstance(step, AsItIs | OwnStep)
        }

    def _container_members(self) -> dict[str, Any]:
        return self.modules

    def update_output(self, input: Value) -> Value:
        pool = Pool(vars(self._thread_workspace.own).setdefault("_pool", []))
        plan, values = self.plan, [input]
        for step, inputs, last_uses in zip(plan.order, plan.inputs, plan.last_uses, strict=True):
            values.append(step.run(pool, *[values[place] for place in inputs]))
            for place in last_uses:
                pool.give_back(values[place])
                values[place] = None
        return readable(values[plan.result])

    def __repr__(self) -> str:
        return "Frozen"
