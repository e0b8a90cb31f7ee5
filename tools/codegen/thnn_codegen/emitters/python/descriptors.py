"""Maps the kernels of a header to the runtime's descriptors."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from thnn_codegen.conventions import ops
from thnn_codegen.conventions.kernels import Instance, instance_of
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.python import conversions, marks
from thnn_codegen.emitters.python.conversions import Conversion
from thnn_codegen.model import Argument, Declaration, Role, type_table
from thnn_codegen.model.wording import uses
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


def first_columns(kernels: Iterable[BoundKernel]) -> list[BoundKernel]:
    firsts: dict[str, BoundKernel] = {}
    for kernel in kernels:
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
    conversion = conversions.POINTER if is_state else conversions.conversion(argument.type)
    if conversion is None or conversion is conversions.VOID:
        raise instance.declaration.error(
            f"parameter '{argument.name}' has the type '{argument.type}', "
            "which Python has no conversion for",
            argument.position,
        )
    siblings = [other.name for other in instance.arguments]
    is_tensor = conversion.column is not None
    is_pointer = is_tensor or conversion is conversions.POINTER
    flags = {
        "kOptional": nullable and argument.nullable and is_pointer,
        "kSaved": argument.saved,
        "kGeneric": is_tensor and _follows_column(argument, instance.column),
        "kCuda": conversion.column is not None and conversion.column.cuda,
        "kBoolean": argument.role is Role.OUT and type_table.is_mask(argument.generic_type),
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
    )


def _follows_column(argument: Argument, column: type_table.Column) -> bool:
    if argument.generic:
        return type_table.without_const(argument.generic) in ("THTensor*", "THCTensor*")
    return type_table.tensor_column(argument.type) is column


def _docstring(purpose: str, names: Sequence[str], arguments: Sequence[Argument]) -> str:
    lines = []
    for name, argument in zip(names, arguments, strict=True):
        notes = uses(argument)
        if notes or argument.doc:
            label = f"{name} ({', '.join(notes)})" if notes else name
            lines.append(f"    {label}: {' '.join(argument.doc.split())}".removesuffix(": "))
    return "\n\n".join(filter(None, [purpose, "\n".join(["Args:", *lines]) if lines else ""]))
