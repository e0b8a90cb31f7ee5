"""Views of the blocks that came from headers: one by one, and gathered across columns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from thnn_codegen.aten.keys import EVERY_REAL
from thnn_codegen.conventions.ops import with_implied_marks
from thnn_codegen.errors import Diagnostics
from thnn_codegen.model import (
    CORE_KEYS,
    Argument,
    Declaration,
    Document,
    Enum,
    Kernel,
    Return,
    Role,
    declarations_of,
    refuse_other_keys,
    type_table,
)
from thnn_codegen.model.wording import uses
from thnn_codegen.settings import Settings

# A kernel is its C call and its marks. The rest only says again what a kernel is, and where.
_HONOURED = CORE_KEYS.union(
    ("doc", "mode", "backend", "backend_type_pairs", "guarded_columns", "undecided"), EVERY_REAL
)

ACCEPTED = (
    "tensors, TensorList, IntList, numbers, bool, the header's enums, const char*, THGenerator* "
    "and void*. A plain C function also takes pointers with a [SHAPE]"
)


@dataclass(frozen=True, slots=True)
class Instance:
    """A kernel in one column."""

    declaration: Declaration
    kernel: Kernel
    column: type_table.Column
    symbol: str
    arguments: tuple[Argument, ...]  # of the entry point
    returns: Return
    declared: tuple[Argument, ...]  # the same, with those that it derives

    @property
    def doc(self) -> str:
        """Its comment, with what the marks above it say of its purpose."""
        purpose = self.kernel.backward_of and f"A backward kernel of {self.kernel.backward_of}."
        return "\n".join(filter(None, [purpose, self.declaration.doc]))

    @property
    def passed(self) -> tuple[Argument, ...]:
        """The arguments other than the library's state."""
        return tuple(argument for argument in self.arguments if argument.role is not Role.STATE)


def instance_of(declaration: Declaration, kernel: Kernel, emitter: str) -> Instance:
    refuse_other_keys(declaration, emitter, _HONOURED)
    (option,) = declaration.options
    arguments = option.arguments
    if not kernel.backward_of:
        arguments = tuple(with_implied_marks(argument, arguments) for argument in arguments)
    column = type_table.COLUMNS[kernel.column]
    given = tuple(argument for argument in arguments if not argument.derived)
    return Instance(declaration, kernel, column, option.cname, given, option.returns, arguments)


def takes_int32(argument: Argument) -> bool:
    return type_table.is_index(argument.generic_type) and argument.role is Role.READ


def follows_column(argument: Argument, instance: Instance) -> bool:
    """Whether a tensor, or each of a list, has the element type of the call."""
    if argument.generic and not instance.kernel.plain:
        bare = type_table.without_const(argument.generic)
        return bare in ("THTensor*", "THCTensor*", type_table.TENSOR_LIST)
    return type_table.tensor_column(argument.type) is instance.column


def enums(documents: Sequence[Document]) -> dict[Enum, Declaration]:
    """Those that the kernels take, each with the first kernel that does."""
    found: dict[str, tuple[Enum, Declaration]] = {}
    for declaration in (d for d in declarations_of(documents) if d.kernel):
        for enum in filter(None, (a.enum for a in declaration.options[0].arguments)):
            if found.setdefault(enum.name, (enum, declaration))[0] != enum:
                raise declaration.error(f"another kernel has other members for {enum.name}")
    return dict(found.values())


def has_included_enum(argument: Argument, instance: Instance, settings: Settings) -> bool:
    """Such a value reaches its template as it is, unchecked, so it can be `A | B`."""
    return bool(argument.enum and settings.includes) and not instance.kernel.plain


def c_arguments(instance: Instance, settings: Settings) -> list[Argument]:
    """The entry point's, as C++ declares them."""
    return [
        replace(a, type=a.generic_type) if has_included_enum(a, instance, settings) else a
        for a in instance.arguments
    ]


def instances(documents: Sequence[Document], emitter: str) -> Iterator[Instance]:
    """The kernels, for an emitter that passes no text through and spells out each parameter."""
    for declaration in declarations_of(documents):
        if declaration.kernel:
            instance = instance_of(declaration, declaration.kernel, emitter)
            if declaration.guards:
                raise declaration.error(f"{emitter} cannot honour an #if around a kernel's block")
            if any(argument.type == "..." for argument in instance.arguments):
                raise declaration.error("a kernel cannot take a variable number of arguments")
            yield instance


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


def describe(argument: Argument) -> str:
    marks = ", ".join(uses(argument))
    return f"({marks}) {argument.doc}".rstrip() if marks else argument.doc
