"""What every reader produces and every emitter consumes.

It holds what a C prototype and its marks can say; aten/keys.py adds what only a block can.
A field that comes from a YAML key has that key's name. docs/formats.md gives their meanings.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cache

from thnn_codegen.errors import CodegenError, Position


class Syntax(StrEnum):
    HEADER = "header"
    YAML = "yaml"
    ARROW = "arrow"


class Variant(StrEnum):
    METHOD = "method"
    FUNCTION = "function"


class Role(StrEnum):
    """What a kernel does with an argument. Scalars are READ."""

    READ = "read"
    OUT = "out"
    BUFFER = "buffer"
    ACCUMULATE = "accumulate"
    MODIFIED = "modified"
    STATE = "state"
    UNKNOWN = "unknown"  # an unmarked tensor of a header whose marks are not trusted

    @property
    def writes(self) -> bool:
        return self not in (Role.READ, Role.STATE)

    @property
    def is_sized(self) -> bool:
        """Whether the kernel gives the tensor its shape."""
        return self in (Role.OUT, Role.BUFFER)


class Meaning(StrEnum):
    """What a number is for, where a caller such as a network's module supplies it by itself."""

    INPLACE = "inplace"
    TRAINING = "training"
    SCALE = "scale"


# Argument types that are not C types. The argument's `name` holds the text or the index.
CONSTANT = "CONSTANT"
EXPRESSION = "EXPRESSION"
REFERENCE = "argument"


@dataclass(frozen=True, slots=True)
class Enum:
    name: str
    members: tuple[tuple[str, int], ...]


@dataclass(frozen=True, slots=True)
class Argument:
    """One argument of a C call. Types are spelled like `THTensor*` and `const int64_t*`."""

    type: str
    name: str
    position: Position
    doc: str = ""
    default: str | None = None  # C text; YAML's null is "NULL", its booleans "true" and "false"
    enum: Enum | None = None  # of an `int`

    # From a header's marks.
    generic: str = ""  # the type as the header wrote it, where that is another
    role: Role = Role.READ
    modified_if: str = ""  # the flag without which a MODIFIED tensor is only read
    saved: bool = False
    nullable: bool = False
    strided: bool = False  # the kernel follows the strides
    shape: tuple[str, ...] | None = None
    result: bool = False  # a MODIFIED or ACCUMULATE tensor that `ops` returns
    meaning: Meaning | None = None
    gradient_of: tuple[str, ...] = ()  # tensors of the forward kernel
    origin: str = ""  # the forward kernel's parameter or axis that this one is, or a constant
    derived: str = ""  # the axis or the number whose value it takes, so that no caller gives it

    @property
    def generic_type(self) -> str:
        return self.generic or self.type

    @property
    def is_incoming(self) -> bool:
        """For a gradient: whether it is that of a result, which the caller supplies."""
        return self.role is Role.READ or bool(self.modified_if)

    @property
    def is_literal(self) -> bool:
        """Whether this is a constant, an expression or a reference to another argument."""
        return self.type in (CONSTANT, EXPRESSION, REFERENCE)


class ReturnKind(StrEnum):
    TYPE = "type"  # the C function's value, of `type`; "void" for none
    ARGUMENTS = "arguments"  # the C arguments at `arguments`; a tuple if several
    CUSTOM = "custom"  # `code` is the body, and `{expr}` in it is the call


@dataclass(frozen=True, slots=True)
class Return:
    kind: ReturnKind = ReturnKind.TYPE
    type: str = "void"
    arguments: tuple[int, ...] = ()
    code: str = ""
    generic: str = ""

    @property
    def generic_type(self) -> str:
        return self.generic or self.type

    @property
    def is_void(self) -> bool:
        return self.kind is ReturnKind.TYPE and self.type == "void"


class Callee(StrEnum):
    """The library in which an option's `cname` is found."""

    TENSOR = "tensor"  # THTensor_(cname)
    STORAGE = "storage"  # THStorage_(cname)
    PLAIN = "plain"  # cname as it stands


@dataclass(frozen=True, slots=True)
class Option:
    """One C call of a block."""

    position: Position
    cname: str
    api_name: str
    arguments: tuple[Argument, ...] = ()
    returns: Return = Return()
    variants: tuple[Variant, ...] = (Variant.METHOD,)
    callee: Callee = Callee.TENSOR
    auto_gpu: bool = True  # also spelled `device_guard`


@dataclass(frozen=True, slots=True)
class Kernel:
    """Ties a block to the header prototype that it was written from."""

    name: str  # without prefix or column, such as "Abs_updateOutput"
    column: str
    family: str = ""
    elementwise: bool = False
    widened: bool = False
    autocast: bool = False
    independent: str = ""  # an axis, or "..."
    plain: bool = False  # `name` is a C function, which is called in place of a template
    backward_of: str = ""
    formulas: tuple[str, ...] = ()  # the definitions that its shape marks use


@dataclass(frozen=True, slots=True)
class Declaration:
    """One block. A kernel's block has one option, whose `cname` is the C symbol."""

    name: str
    position: Position
    syntax: Syntax
    options: tuple[Option, ...]
    doc: str = ""
    kernel: Kernel | None = None
    guards: tuple[str, ...] = ()  # the enclosing `#if` conditions, outermost first

    def error(self, message: str, position: Position | None = None) -> CodegenError:
        return CodegenError(message, position or self.position, self.name)


@dataclass(frozen=True, slots=True)
class Passthrough:
    """Whole lines of text outside blocks."""

    text: str
    position: Position


@dataclass(frozen=True, slots=True)
class Document:
    """One .cwrap file, with its includes spliced in."""

    path: str
    items: tuple[Declaration | Passthrough, ...]

    @property
    def declarations(self) -> tuple[Declaration, ...]:
        return tuple(item for item in self.items if isinstance(item, Declaration))


@dataclass(frozen=True, slots=True)
class Prototype:
    """One function of a generic header, with its placeholder types."""

    name: str
    position: Position
    name_macro: str  # such as "THNN_"; empty if the name is written out
    return_type: str
    arguments: tuple[Argument, ...]
    doc: str = ""
    family: str = ""
    elementwise: bool = False
    widened: bool = False
    autocast: bool = False
    independent: str = ""  # an axis, or "..."
    plain: bool = False  # a C function to bind as it stands
    unbound: str = ""  # why a C function that has no marks is not
    backward_of: str = ""
    formulas: tuple[str, ...] = ()  # the definitions that its shape marks use
    guards: tuple[str, ...] = ()
    symbol: str = ""  # the name, where it is written out
    columns: frozenset[str] = frozenset()  # where its guards and its name let it exist
    undecided: tuple[str, ...] = ()  # macros that its guards test and nothing defines


def declarations_of(documents: Iterable[Document]) -> Iterator[Declaration]:
    for document in documents:
        yield from document.declarations


def refuse_other_keys(declaration: Declaration, emitter: str, honoured: frozenset[str]) -> None:
    """Fails if an option or an argument uses a key that `emitter` does not name."""
    for option in declaration.options:
        holders: tuple[Option | Argument, ...] = (option, *option.arguments)
        for holder in holders:
            record: type = type(holder)
            for key, default in _other_keys(record, honoured):
                if getattr(holder, key) != default:
                    message = f"{emitter} cannot honour the key '{key}'"
                    raise declaration.error(message, holder.position)


@cache
def _other_keys(record: type, honoured: frozenset[str]) -> list[tuple[str, object]]:
    return [(field.name, field.default) for field in fields(record) if field.name not in honoured]


CORE_KEYS = frozenset(field.name for record in (Option, Argument) for field in fields(record))
