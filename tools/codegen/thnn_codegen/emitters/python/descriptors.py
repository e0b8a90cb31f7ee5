"""Maps the kernels of a header to the runtime's descriptors."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from thnn_codegen.conventions import kernels, ops
from thnn_codegen.conventions.kernels import Instance, instance_of
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.python import conversions, marks
from thnn_codegen.emitters.python.conversions import Conversion
from thnn_codegen.model import Argument, Declaration, Role, literals, type_table
from thnn_codegen.model.wording import choices, uses
from thnn_codegen.settings import Settings

MAX_PARAMETERS = 64  # the runtime's kMaxParameters; //tests/codegen:constants_test compares them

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
    generic: bool
    flags: str
    condition: int
    supply: ops.Supply
    partner: int
    returned: bool
    dtype: str
    detail: str  # the fields of its Detail, if it has one
    default: str  # as a stub shows it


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
    emitter = "the Python emitter, for a kernel,"
    instances = [instance_of(d, d.kernel, emitter) for d in declarations if d.kernel]
    backward: dict[str, dict[str, None]] = defaultdict(dict)
    for instance in instances:
        backward[instance.kernel.backward_of][instance.kernel.name] = None
    by_name = {instance.kernel.name: instance for instance in instances}
    for instance in instances:
        declaration, own = instance.declaration, instance.kernel
        as_json = marks.as_json(instance, by_name.get(own.backward_of), list(backward[own.name]))
        kernel = _bind(instance, as_json, settings)
        if bound.setdefault((kernel.column.name, kernel.name), kernel) is not kernel:
            raise declaration.error("is declared twice")
        first = firsts.setdefault(kernel.name, kernel)
        if _outline(first) != _outline(kernel):
            raise declaration.error(
                f"its parameters differ from those of the {first.column.name} column, "
                "so `ops` could not dispatch between the two"
            )
    return list(bound.values())


def first_columns(bound: Iterable[BoundKernel]) -> list[BoundKernel]:
    firsts: dict[str, BoundKernel] = {}
    for kernel in bound:
        firsts.setdefault(kernel.name, kernel)
    return list(firsts.values())


def _outline(kernel: BoundKernel) -> list[tuple[str, str]]:
    return [(parameter.name, parameter.supply) for parameter in kernel.parameters]


def _bind(instance: Instance, marks_json: str, settings: Settings) -> BoundKernel:
    declaration, arguments = instance.declaration, instance.arguments
    if len(arguments) > MAX_PARAMETERS:
        raise declaration.error(f"has more than {MAX_PARAMETERS} parameters")
    result = conversions.conversion(instance.returns.type)
    if not result or not result.result or result.column:
        raise declaration.error("a kernel must return void, a number or a bool")
    names = list(marks.python_names(instance).values())
    nullable = "NullableArguments" in settings.plugins
    return BoundKernel(
        name=escaping.identifier(instance.kernel.name, "python"),
        column=instance.column,
        symbol=instance.symbol,
        doc=_docstring(instance.doc, names, arguments),
        marks=marks_json,
        parameters=tuple(
            _parameter(instance, form, name, nullable)
            for form, name in zip(ops.parameters(arguments, nullable=nullable), names, strict=True)
        ),
        result=result,
        auto_gpu=declaration.options[0].auto_gpu and "AutoGPU" in settings.plugins,
    )


def _parameter(instance: Instance, form: ops.Parameter, name: str, nullable: bool) -> Parameter:
    argument = form.argument
    is_state = argument.role is Role.STATE
    conversion = conversions.of_parameter(argument)
    if conversion is None or conversion is conversions.VOID:
        raise instance.declaration.error(
            f"parameter '{argument.name}' has the type '{argument.type}', "
            f"which Python has no conversion for; a kernel can take {kernels.ACCEPTED}",
            argument.position,
        )
    siblings = [other.name for other in instance.arguments]
    is_tensor = conversion.column is not None
    is_list = argument.generic == type_table.TENSOR_LIST
    is_pointer = is_tensor or conversion.member == "pointer"
    column = instance.column if is_list else conversion.column
    # A list that may be empty cannot pick the column.
    leads = is_tensor or (is_list and not argument.nullable)
    flags = {
        "kOptional": nullable and argument.nullable and is_pointer,
        "kSaved": argument.saved,
        "kGeneric": leads and kernels.follows_column(argument, instance),
        "kCuda": column is not None and column.cuda,
        "kBoolean": argument.role is Role.OUT and type_table.is_mask(argument.generic_type),
        "kIndex": kernels.takes_int32(argument),
    }
    return Parameter(
        name=name,
        conversion=conversion,
        role=_ROLES[argument.role if is_tensor or is_state else Role.READ],
        optional=flags["kOptional"],
        generic=flags["kGeneric"],
        flags=" | ".join(flag for flag, is_set in flags.items() if is_set) or "0",
        condition=siblings.index(argument.modified_if) if argument.modified_if else -1,
        supply=form.supply,
        partner=form.partner,
        returned=form.returned,
        dtype=column.element.dtype if column else "0",
        detail=_detail(argument),
        default=_default(argument),
    )


def _detail(argument: Argument) -> str:
    value = literals.default_of(argument)
    if value is None and not argument.enum:
        return ""
    fields = (
        choices(argument.enum) if argument.enum else None,
        (value + 2**63) % 2**64 - 2**63 if isinstance(value, int) else 0,
        value if isinstance(value, float) else 0,
        value if isinstance(value, str) else None,
    )
    return ", ".join(map(escaping.c_literal, fields))


def _default(argument: Argument) -> str:
    value = literals.default_of(argument)
    if argument.enum and argument.default:
        name, members = marks.python_enum(argument.enum)
        return f"{name}.{next(member for member in members if members[member] == value)}"
    if value is None:
        return "False" if type_table.scalar(argument.type) else "None"
    return "..." if value in (math.inf, -math.inf) else ascii(value)


def _docstring(purpose: str, names: Sequence[str], arguments: Sequence[Argument]) -> str:
    lines = []
    for name, argument in zip(names, arguments, strict=True):
        notes = uses(argument)
        if notes or argument.doc:
            label = f"{name} ({', '.join(notes)})" if notes else name
            lines.append(f"    {label}: {' '.join(argument.doc.split())}".removesuffix(": "))
    return "\n\n".join(filter(None, [purpose, "\n".join(["Args:", *lines]) if lines else ""]))
