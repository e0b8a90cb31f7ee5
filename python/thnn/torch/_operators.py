"""Registers an operation with torch's dispatcher: schema, kernels, autograd, vmap and autocast."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils._pytree import tree_map_only

from thnn._signatures import Parameter, is_float
from thnn._tensors.torch_support import forward_mode
from thnn._tracing.folding import fold
from thnn._tracing.gradients import Differentiated, marked
from thnn._tracing.operation import Operation, Qualifiers, follows_column, packed
from thnn.torch._autograd import Record
from thnn.torch._compiler import extend_cache_key
from thnn.torch._kernels import Run, as_tuple, dtype_name, fake, library_of

_C: Any = torch._C
_TYPES = {"tensor": "Tensor", "tensors": "Tensor[]", "integers": "SymInt[]", "Generator": "Tensor"}
_TYPES |= {"bool": "bool", "str": "str", "pointer": "int"}
_names: set[str] = set()
# The operators that "thnn" has from the start are this package's own helpers.
_namespaces = Qualifiers(lambda name: name != "thnn" and bool(list(getattr(torch.ops, name))))


def register(
    operation: Differentiated, run: Run, record: Record
) -> Callable[[Sequence[Any]], tuple[Any, ...]]:
    """Returns what calls the operator, and gives its outputs."""
    if not hasattr(torch.library, "register_vmap"):
        return functools.partial(_needs_newer_torch, operation)
    namespace = _namespaces[operation.kernel._module]
    kind = "__gradient" if operation.is_step else "__paired"
    suffix = "" if operation is marked(operation.kernel) else kind
    stems = (f"{namespace}::{operation.name}{suffix}{number or ''}" for number in itertools.count())
    name = next(stem for stem in stems if stem not in _names)
    _names.add(name)
    extend_cache_key(operation)

    operator = reading = _Operator(name, operation, operation.state, run, record).overload
    conditions = [operation.form.parameters[name].modified_if for name in operation.state]
    flags = [operation.names.index(flag) for flag in conditions if flag]
    if flags:
        always = [name for name, flag in zip(operation.state, conditions, strict=True) if not flag]
        reading = _Operator(f"{name}__unmodified", operation, always, run, record).overload
    state = [operation.names.index(name) for name in operation.state]
    enums = [place for place, p in enumerate(operation.arguments) if p.enum]

    def dispatch(args: Sequence[Any]) -> tuple[Any, ...]:
        values = list(args)
        for place in enums:
            values[place] = int(values[place]) if isinstance(values[place], int) else values[place]
        changed = [
            place
            for place in state
            if torch.compiler.is_compiling() and operation.modifies(operation.names[place], args)
        ]
        for place in changed:
            values[place] = torch.ops.thnn._detach_view(values[place])
        switches = [values[place] for place in flags]
        outputs = (operator if any(switches) else reading)(*values)
        for place in changed:
            torch.ops.thnn._update_view(args[place], values[place])
        return as_tuple(outputs)

    return dispatch


def _needs_newer_torch(operation: Operation, values: Sequence[Any]) -> tuple[Any, ...]:
    raise RuntimeError(f"{operation.name}: this call needs an operator, and so torch 2.5 or later")


class _Operator:
    def __init__(
        self, name: str, operation: Differentiated, mutated: list[str], run: Run, record: Record
    ) -> None:
        self.operation, self.mutated, self._run, self._record = operation, mutated, run, record
        namespace, _, own = name.partition("::")
        library = library_of(namespace)
        arguments = ", ".join(map(self._declared, operation.arguments))
        outputs = ", ".join(["Tensor"] * len(operation.outputs))
        tags = [getattr(torch.Tag, tag, None) for tag in ("pt2_compliant_tag", "flexible_layout")]
        library.define(
            f"{own}({arguments}) -> ({outputs})", tags=[t for t in tags if t is not None]
        )
        self.overload = getattr(getattr(torch.ops, namespace), own).default
        library.impl(own, self.run, "CompositeExplicitAutograd")
        library.impl(own, self.autograd, "Autograd", with_keyset=True)
        torch.library.register_fake(name, self.fake, lib=library)
        torch.library.register_vmap(name, self.vmap, lib=library)
        # A gradient has the types that its forward call chose.
        for device in () if operation.is_step else ("cpu", "cuda"):
            key = f"Autocast{device.upper()}"
            library.impl(own, functools.partial(self.autocast, device, key), key)

    def _declared(self, p: Parameter) -> str:
        kind = _TYPES.get(p.type) or ("float" if is_float(p) else "int" if p.enum else "SymInt")
        if p.name in self.mutated:
            kind += f"(a{self.mutated.index(p.name)}!)"
        if p.optional or p.type == "Generator":
            kind += "?"
        # The compiler passes a mutating operator's arguments by keyword, to a method.
        return f"{kind} {'self_' if p.name == 'self' else p.name}"

    def run(self, *values: Any) -> Any:
        for name in self.operation.state:
            if name not in self.mutated and self.operation.modifies(name, values):
                raise ValueError(f"{self.overload} may not modify {name}")
        if not torch.is_grad_enabled():
            return packed(self._run(*values))
        with torch.no_grad():  # autograd has had its turn
            return packed(self._run(*values))

    def fake(self, *values: Any) -> Any:
        return packed(fake(self.operation, values))

    def autograd(self, keys: Any, *values: Any) -> Any:
        tensors = self.operation.each_tensor(values)
        if forward_mode["_current_level"] >= 0:
            for _, name, tensor in tensors:
                if forward_ad.unpack_dual(tensor).tangent is not None:
                    raise NotImplementedError(
                        f"{self.operation.name}: {name} is a dual tensor, but no kernel gives a "
                        "forward-mode derivative"
                    )

        def below(*given: Any) -> Any:
            with _C._AutoDispatchBelowAutograd():
                return self.overload.redispatch(keys & _C._after_autograd_keyset, *given)

        if not (torch.is_grad_enabled() and any(tensor.requires_grad for *_, tensor in tensors)):
            return below(*values)

        def within_node(*given: Any) -> tuple[Any, ...]:
            # A node turns both modes off, but the outer levels of torch.func need them.
            with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
                return as_tuple(below(*given))

        with torch._functorch.utils.enable_single_level_autograd_function():
            return packed(self._record(within_node, values))

    def autocast(self, device: str, key: str, *args: Any) -> Any:
        operation, values = self.operation, list(args)
        dtype = _autocast_dtype(operation, values, device)
        with _C._ExcludeDispatchKeyGuard(_C.DispatchKeySet(getattr(_C.DispatchKey, key))):
            for place, (p, value) in enumerate(zip(operation.arguments, args, strict=True)):
                if dtype and follows_column(p) and p.name not in operation.state:
                    values[place] = tree_map_only(torch.Tensor, lambda t: t.to(dtype), value)
            return self.overload(*values)

    def vmap(self, info: Any, axes: Sequence[Any], *args: Any) -> tuple[Any, Any]:
        operation, count = self.operation, info.batch_size
        for name in self.mutated:
            if axes[operation.names.index(name)] is None and operation.modifies(name, args):
                fault = f"each call under vmap would modify {name}, so map over it too"
                raise ValueError(f"{operation.name}: {fault}")

        def each(change: Callable[[Any, int], Any]) -> list[Any]:
            def changed(value: Any, axis: Any) -> Any:
                if isinstance(axis, list | tuple):
                    return list(map(changed, value, axis))
                return value if axis is None else change(value, axis)

            return list(map(changed, args, axes))

        def call(values: Sequence[Any]) -> tuple[Any, ...]:
            return as_tuple(self.overload(*values))

        leading, mapped = each(lambda t, axis: t.movedim(axis, 0)), [a is not None for a in axes]
        outputs = fold(operation, leading, mapped, count, torch.Tensor.expand, call)
        if outputs is None and count == 0:
            examples = each(lambda t, axis: t.new_empty(t.shape[:axis] + t.shape[axis + 1 :]))
            outputs = [t.new_empty(0, *t.shape) for t in fake(operation, examples)]
        elif outputs is None:
            calls = [call(each(functools.partial(torch.select, index=i))) for i in range(count)]
            outputs = list(map(torch.stack, zip(*calls, strict=True)))
        return packed(tuple(outputs)), packed((0,) * len(outputs))


def _autocast_dtype(operation: Differentiated, values: Sequence[Any], device: str) -> Any:
    """None leaves the tensors as they are."""
    found = {n: dtype_name(t) for p, n, t in operation.each_tensor(values) if follows_column(p)}
    present = {*found.values()}
    if not present <= {"float32", "float16", "bfloat16"}:
        return None
    # State cannot be converted, since the kernel would change the copy.
    choices = [found[name] for name in operation.state if name in found]
    if operation.form.marks.get("autocast"):
        choices.append(str(torch.get_autocast_dtype(device)).removeprefix("torch."))
    elif len(present) == 1 and not operation.is_loss:
        choices += present
    return getattr(torch, next((name for name in choices if name in operation.dtypes), "float32"))
