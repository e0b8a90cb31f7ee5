"""Views of the blocks that came from headers: one by one, and gathered across columns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from thnn_codegen.emitters.c.declarators import check_plain_call
from thnn_codegen.errors import Diagnostics
from thnn_codegen.model import (
    Argument,
    Declaration,
    Document,
    Kernel,
    Meaning,
    Return,
    Role,
    declarations_of,
    type_table,
)


@dataclass(frozen=True, slots=True)
class Instance:
    """A kernel in one column."""

    declaration: Declaration
    kernel: Kernel
    column: type_table.Column
    symbol: str
    arguments: tuple[Argument, ...]
    returns: Return

    @property
    def doc(self) -> str:
        return summary(self.declaration)

    @property
    def passed(self) -> tuple[Argument, ...]:
        """The arguments other than the library's state."""
        return tuple(argument for argument in self.arguments if argument.role is not Role.STATE)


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


_SYNONYMS = {
    "THLongTensor": "THIndexTensor",
    "THIntTensor": "THIntegerTensor",
    "THByteTensor": "THBoolTensor",
    "THIndex_t": "int64_t",
    "long": "int64_t",
    "THInteger_t": "int",
}


def neutral_type(c_type: str) -> str:
    """A placeholder type, spelled the same whichever backend's header it came from."""
    c_type = re.sub(r"\bTHCudaTensor\b", "THTensor", c_type)
    c_type = re.sub(r"\bTHC(?:uda)?(?=[A-Z])", "TH", c_type)
    return re.sub(r"\w+", lambda word: _SYNONYMS.get(word[0], word[0]), c_type)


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
    yield from versus("its family is", *(i.kernel.family or "none" for i in (cpu, cuda)))
    yield from versus(
        "it is",
        *("element-wise" if i.kernel.elementwise else "not element-wise" for i in (cpu, cuda)),
    )
    if len(cpu.passed) != len(cuda.passed):
        yield from versus("its parameters number", len(cpu.passed), len(cuda.passed))
        return
    for place, pair in enumerate(zip(cpu.passed, cuda.passed, strict=True), 1):
        subject = f"{pair[0].name} is"
        yield from versus(f"parameter {place} is named", *(a.name for a in pair))
        if neutral_type(pair[0].generic_type) != neutral_type(pair[1].generic_type):
            yield from versus(subject, *(a.generic_type for a in pair))
        yield from versus(subject, *("optional" if a.nullable else "required" for a in pair))
        if all(type_table.is_tensor(a.type) and a.role is not Role.UNKNOWN for a in pair):
            marks = (uses(replace(a, nullable=False)) or ["only read"] for a in pair)
            yield from versus(subject, *(f"({', '.join(words)})" for words in marks))


_USES = {
    Role.OUT: "output",
    Role.BUFFER: "scratch",
    Role.ACCUMULATE: "added to",
    Role.MODIFIED: "modified",
    Role.UNKNOWN: "may be written",
}
_MEANINGS = {
    Meaning.INPLACE: "asks for a call in place",
    Meaning.TRAINING: "true in training",
    Meaning.SCALE: "multiplies the gradients",
}


def uses(argument: Argument) -> list[str]:
    """An argument's marks, in words."""
    words = [_USES[argument.role]] if argument.role in _USES else []
    if argument.modified_if:
        words = [f"modified if {argument.modified_if}"]
    words += ["returned"] * argument.result + [_MEANINGS[m] for m in [argument.meaning] if m]
    if argument.gradient_of:
        words.append(f"gradient of {' and '.join(argument.gradient_of)}")
    if argument.origin not in ("", argument.name):
        words.append(f"equals {argument.origin}")
    if argument.saved:
        words.append("saved for backward" if argument.role.writes else "saved by forward")
    if argument.nullable:
        words.append("optional")
    if argument.shape is not None:
        words.append(f"shape [{', '.join(argument.shape)}]")
    return words


def summary(declaration: Declaration) -> str:
    """A kernel's comment, with what the marks above it say of its purpose."""
    forward = declaration.kernel.backward_of if declaration.kernel else ""
    return "\n".join(
        filter(None, [forward and f"A backward kernel of {forward}.", declaration.doc])
    )


def describe(argument: Argument) -> str:
    marks = ", ".join(uses(argument))
    return f"({marks}) {argument.doc}".rstrip() if marks else argument.doc
