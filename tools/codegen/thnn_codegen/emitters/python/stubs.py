"""Python signatures of kernels, for the stub."""

from __future__ import annotations

from dataclasses import dataclass

from thnn_codegen.conventions.ops import Supply
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.python.descriptors import BoundKernel, Parameter


@dataclass(frozen=True, slots=True)
class Signature:
    parameters: tuple[str, ...]
    result: str


@dataclass(frozen=True, slots=True)
class FunctionStub:
    name: str
    doc: str
    signatures: tuple[Signature, ...]  # overloads, if several


def column_stub(kernel: BoundKernel) -> FunctionStub:
    parameters = tuple(_annotated(p, p.conversion.annotation) for p in kernel.parameters)
    signature = Signature(parameters, _result(_own_result(kernel)))
    return FunctionStub(kernel.column.name + kernel.name, kernel.doc, (signature,))


def op_stub(kernel: BoundKernel) -> FunctionStub:
    """The `__call__` of an op's class."""
    shown = [p for p in kernel.parameters if p.supply is not Supply.HIDDEN]
    positional = [p for p in shown if p.supply.positional]
    keywords = [p for p in shown if not p.supply.positional]
    leader = next((p for p in positional if p.generic and not p.optional), None)

    def spell(parameter: Parameter, with_default: bool) -> str:
        is_typed = leader and (parameter is leader or parameter.returned)
        annotation = "_Array" if is_typed else parameter.conversion.annotation
        if is_typed and parameter.conversion.tag == "kTensors":
            annotation = "_t.Sequence[_Array]"
        if parameter.supply in (Supply.NEW_RESULT, Supply.ZERO_RESULT, Supply.SCRATCH):
            return f"{parameter.name}: {annotation} | None = None"
        if parameter.supply is not Supply.DEFAULT or not with_default:
            return _annotated(parameter, annotation)
        return f"{_annotated(parameter, annotation)} = {parameter.default}"

    results = _own_result(kernel)
    results += ["_Array" if leader else "_t.Any" for p in kernel.parameters if p.returned]
    receiver = (*escaping.identifiers(["__self"], "python", (p.name for p in shown)), "/")

    # Python allows no default ahead of a required parameter, so each such default gets an overload
    # in which the rest are keywords.
    required = max((i for i, p in enumerate(positional) if p.supply is Supply.REQUIRED), default=-1)
    splits = [i for i, p in enumerate(positional[: required + 1]) if p.supply is Supply.DEFAULT]
    signatures = []
    for split in [len(positional), *splits]:
        head = [spell(p, i > required) for i, p in enumerate(positional[:split])]
        tail = [spell(p, True) for p in positional[split:] + keywords]
        signatures.append(
            Signature((*receiver, *head, *["*"] * bool(tail), *tail), _result(results))
        )
    return FunctionStub(kernel.name, kernel.doc, tuple(signatures))


def _own_result(kernel: BoundKernel) -> list[str]:
    """Through `_builtins`, since a kernel may have the name of a type."""
    return [f"_builtins.{kernel.result.result}"] if kernel.result.tag != "kVoid" else []


def _result(items: list[str]) -> str:
    return f"_builtins.tuple[{', '.join(items)}]" if len(items) > 1 else "".join(items) or "None"


def _annotated(parameter: Parameter, annotation: str) -> str:
    return f"{parameter.name}: {annotation}{' | None' if parameter.optional else ''}"
