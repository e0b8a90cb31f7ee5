"""Views of the blocks that came from headers: one by one, and gathered across columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from thnn_codegen import type_table
from thnn_codegen.emitters.cpp import check_plain_call
from thnn_codegen.errors import Diagnostics
from thnn_codegen.model import Argument, Declaration, Document, Kernel, Return, declarations_of


@dataclass(frozen=True, slots=True)
class Instance:
    """A kernel in one column."""

    declaration: Declaration
    kernel: Kernel
    column: type_table.Column
    symbol: str
    arguments: tuple[Argument, ...]
    returns: Return


def instances(documents: Sequence[Document], emitter: str) -> Iterator[Instance]:
    for declaration in declarations_of(documents):
        if kernel := declaration.kernel:
            check_plain_call(declaration, emitter)
            (option,) = declaration.options
            column = type_table.COLUMNS[kernel.column]
            yield Instance(
                declaration, kernel, column, option.cname, option.arguments, option.returns
            )


def by_name(documents: Sequence[Document], emitter: str) -> dict[str, list[Instance]]:
    """The columns of each kernel, those of the CPU first."""
    groups: dict[str, list[Instance]] = {}
    for instance in instances(documents, emitter):
        groups.setdefault(instance.kernel.name, []).append(instance)
    return {name: sorted(group, key=lambda i: i.column.cuda) for name, group in groups.items()}


def neutral_type(c_type: str) -> str:
    """A placeholder type, spelled the same whichever backend's header it came from."""
    for cuda, cpu in (("THCState", "THNNState"), ("THCuda", "TH"), ("THC", "TH")):
        if cuda in c_type and "THChar" not in c_type:
            return c_type.replace(cuda, cpu)
    return c_type


def report_disagreements(documents: Sequence[Document], diagnostics: Diagnostics) -> None:
    """Reports each kernel whose CPU and CUDA prototypes differ. Parameters pair by position."""
    for name, group in by_name(documents, "the C++ API emitter").items():
        cuda = next((instance for instance in group if instance.column.cuda), group[0])
        if differences := list(_differences(group[0], cuda)):
            message = f"the CPU prototype ({group[0].declaration.position}) disagrees: "
            diagnostics.suspect(message + "; ".join(differences), cuda.declaration.position, name)


def _differences(cpu: Instance, cuda: Instance) -> Iterator[str]:
    def versus(what: str, on_cpu: object, on_cuda: object) -> Iterator[str]:
        if on_cpu != on_cuda:
            yield f"{what} {on_cpu} on the CPU and {on_cuda} on CUDA"

    yield from versus("it returns", *(neutral_type(i.returns.generic_type) for i in (cpu, cuda)))
    if len(cpu.arguments) != len(cuda.arguments):
        yield from versus("its parameters number", len(cpu.arguments), len(cuda.arguments))
        return
    for place, pair in enumerate(zip(cpu.arguments, cuda.arguments, strict=True), 1):
        subject = f"{pair[0].name} is"
        yield from versus(f"parameter {place} is named", *(a.name for a in pair))
        yield from versus(subject, *(neutral_type(a.generic_type) for a in pair))
        yield from versus(subject, *("optional" if a.nullable else "required" for a in pair))
        if neutral_type(pair[0].generic_type) == neutral_type(pair[1].generic_type):
            yield from versus(f"{pair[0].name} has the role", *(a.role.value for a in pair))
