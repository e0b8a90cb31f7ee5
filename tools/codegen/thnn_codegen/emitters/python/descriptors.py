"""Maps the kernels of a header to the runtime's descriptors, and decides their `ops` form."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from thnn_codegen.conventions.kernels import summary, uses
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.python import conversions, marks
from thnn_codegen.emitters.python.conversions import Conversion
from thnn_codegen.model import (
    Argument,
    Declaration,
    Meaning,
    ReturnKind,
    Role,
    refuse_keys,
    type_table,
)
from thnn_codegen.settings import Settings

MAX_PARAMETERS = 64  # kMaxParameters in python/runtime/abi.h

# A kernel is bound by its signature alone. A block that needs these must leave `kernel` out.
_UNSUPPORTED_KEYS = (
    *("after_call", "aten_custom_call", "before_arg_assign", "before_call", "defined_if"),
    *("method_flags", "only_register", "override_method_flags", "scalar_check", "with_gil"),
    *("assert_ndim", "broadcast", "cpu_zero", "default", "if_false", "if_true", "ignore_check"),
    *("kwarg_only", "long_args", "python_default_init", "resize", "resize_scalar", "wrap_dim"),
)

_ROLES = {
    Role.READ: "kRead",
    Role.OUT: "kOut",
    Role.BUFFER: "kBuffer",
    Role.ACCUMULATE: "kAccumulate",
    Role.MODIFIED: "kModified",
    Role.STATE: "kState",
    Role.UNKNOWN: "kModified",
}


@dataclass(frozen=True, slots=True)
class Parameter:
    """The fields of the runtime's Parameter."""

    name: str
    conversion: Conversion
    role: str
    optional: bool
    saved: bool
    generic: bool
    gets_mask: bool
    condition: int
    supply: str
    partner: int
    returned: bool

    @property
    def flags(self) -> str:
        cuda = self.conversion.column is not None and self.conversion.column.cuda
        flags = {
            "kOptional": self.optional,
            "kSaved": self.saved,
            "kGeneric": self.generic,
            "kCuda": cuda,
            "kBoolean": self.gets_mask,
        }
        return " | ".join(name for name, is_set in flags.items() if is_set) or "0"

    @property
    def positional(self) -> bool:
        """Whether the `ops` form takes it by position."""
        return self.supply in ("kRequired", "kDefault")


@dataclass(frozen=True, slots=True)
class BoundKernel:
    name: str
    column: type_table.Column
    symbol: str
    doc: str
    marks: str
    parameters: tuple[Parameter, ...]
    result: Conversion
    auto_gpu: bool

    @property
    def signature(self) -> tuple[Conversion, ...]:
        """The result and the parameters, stripped to what the call thunk depends on."""
        return tuple(
            Conversion(c.tag, c.member, c.c_type, "", "")
            for c in (self.result, *(parameter.conversion for parameter in self.parameters))
        )


def bind_all(declarations: Iterable[Declaration], settings: Settings) -> list[BoundKernel]:
    bound: dict[tuple[str, str], BoundKernel] = {}
    firsts: dict[str, BoundKernel] = {}
    declared = [(d, d.kernel) for d in declarations if d.kernel]
    backward: dict[str, dict[str, None]] = defaultdict(dict)
    for _, own in declared:
        backward[own.backward_of][own.name] = None
    for declaration, own in declared:
        kernel = _bind(declaration, list(backward[own.name]), settings)
        if bound.setdefault((kernel.column.name, kernel.name), kernel) is not kernel:
            raise declaration.error("is declared twice")
        first = firsts.setdefault(kernel.name, kernel)
        if _outline(first) != _outline(kernel):
            raise declaration.error(
                f"its parameters differ from those of the {first.column.name} column, "
                "so `ops` could not dispatch between the two"
            )
    return list(bound.values())


def first_columns(kernels: Iterable[BoundKernel]) -> list[BoundKernel]:
    firsts: dict[str, BoundKernel] = {}
    for kernel in kernels:
        firsts.setdefault(kernel.name, kernel)
    return list(firsts.values())


def _outline(kernel: BoundKernel) -> list[tuple[str, str]]:
    return [(parameter.name, parameter.supply) for parameter in kernel.parameters]


def _bind(declaration: Declaration, backward: Sequence[str], settings: Settings) -> BoundKernel:
    assert declaration.kernel is not None
    refuse_keys(declaration, "the Python emitter, for a kernel,", _UNSUPPORTED_KEYS)
    option = declaration.options[0]
    if len(option.arguments) > MAX_PARAMETERS:
        raise declaration.error(f"has more than {MAX_PARAMETERS} parameters")
    result = conversions.conversion(option.returns.type)
    if (
        option.returns.kind is not ReturnKind.TYPE
        or not result
        or not result.result
        or result.column
    ):
        raise declaration.error("a kernel must return void, a number or a bool")
    names = escaping.identifiers([argument.name for argument in option.arguments], "python")
    return BoundKernel(
        name=escaping.identifier(declaration.kernel.name, "python"),
        column=type_table.column_named(declaration.kernel.column, declaration.position),
        symbol=option.cname,
        doc=_docstring(summary(declaration), names, option.arguments),
        marks=marks.as_json(declaration.kernel, option.arguments, backward),
        parameters=tuple(
            _parameter(declaration, argument, name, settings)
            for argument, name in zip(option.arguments, names, strict=True)
        ),
        result=result,
        auto_gpu=option.auto_gpu and "AutoGPU" in settings.plugins,
    )


def _parameter(
    declaration: Declaration, argument: Argument, name: str, settings: Settings
) -> Parameter:
    is_state = argument.role is Role.STATE
    conversion = conversions.POINTER if is_state else conversions.conversion(argument.type)
    if conversion is None or conversion is conversions.VOID:
        raise declaration.error(
            f"parameter '{argument.name}' has the type '{argument.type}', "
            "which Python has no conversion for",
            argument.position,
        )
    siblings = {other.name: i for i, other in enumerate(declaration.options[0].arguments)}
    is_tensor = conversion.column is not None
    is_pointer = is_tensor or conversion is conversions.POINTER
    optional = is_pointer and argument.nullable and "NullableArguments" in settings.plugins
    supply = _supply(declaration, argument, conversion, optional)
    return Parameter(
        name=name,
        conversion=conversion,
        role=_ROLES[argument.role if is_tensor or is_state else Role.READ],
        optional=optional,
        saved=argument.saved,
        gets_mask=argument.role is Role.OUT and type_table.is_mask(argument.generic_type),
        generic=is_tensor and _follows_column(declaration, argument),
        condition=siblings.get(argument.modified_if, -1),
        supply=supply,
        partner=_owner(declaration, argument) if supply == "kZeroResult" else -1,
        returned=supply.endswith("Result") or (argument.saved and argument.role is Role.MODIFIED),
    )


def _follows_column(declaration: Declaration, argument: Argument) -> bool:
    assert declaration.kernel is not None
    if argument.generic:
        return type_table.without_const(argument.generic) in ("THTensor*", "THCTensor*")
    return type_table.tensor_column(argument.type) is type_table.COLUMNS[declaration.kernel.column]


def _supply(
    declaration: Declaration, argument: Argument, conversion: Conversion, optional: bool
) -> str:
    arguments = declaration.options[0].arguments
    if argument.role is Role.STATE:
        return "kHidden"
    if conversion.column is None:
        is_switch = conversion.tag == "kBool" and (
            argument.meaning is Meaning.INPLACE
            or any(a.modified_if == argument.name for a in arguments)
        )
        has_default = is_switch or optional or conversion is conversions.GENERATOR
        return "kDefault" if has_default else "kRequired"
    if argument.role is Role.OUT:
        return "kNewResult"
    if argument.role is Role.BUFFER:
        return "kScratch"
    if argument.result:
        return "kZeroResult" if _owner(declaration, argument) >= 0 else "kOwnResult"
    return "kDefault" if optional else "kRequired"


def _owner(declaration: Declaration, gradient: Argument) -> int:
    """The place of the required tensor whose gradient this is, or -1."""
    owners = (
        place
        for place, argument in enumerate(declaration.options[0].arguments)
        if (argument.origin or argument.name,) == gradient.gradient_of and not argument.nullable
    )
    return next(owners, -1)


def _docstring(purpose: str, names: Sequence[str], arguments: Sequence[Argument]) -> str:
    lines = []
    for name, argument in zip(names, arguments, strict=True):
        notes = uses(argument)
        if notes or argument.doc:
            label = f"{name} ({', '.join(notes)})" if notes else name
            lines.append(f"    {label}: {' '.join(argument.doc.split())}".removesuffix(": "))
    return "\n\n".join(filter(None, [purpose, "\n".join(["Args:", *lines]) if lines else ""]))
