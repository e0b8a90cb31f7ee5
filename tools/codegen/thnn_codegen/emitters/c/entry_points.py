"""Writes the `extern "C"` functions that instantiate the kernel templates, and their header."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from thnn_codegen.conventions.kernels import Instance, instances
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.c import declarators, shape_marks
from thnn_codegen.emitters.templating import render
from thnn_codegen.model import Argument, Document, Role, shapes, type_table
from thnn_codegen.settings import Settings

_EMITTER = "the entry point emitter"
_EXECUTORS = {
    "CPU": ("th::CpuExecutor", "th/cpu_executor.h"),
    "CUDA": ("thc::CudaExecutor", "thcunn/executor.cuh"),
}
# How the frame treats a tensor, and the handle through which the template sees it.
_ROLES = {
    Role.READ: ("kRead", "In"),
    Role.OUT: ("kOut", "Out"),
    Role.BUFFER: ("kBuffer", "Out"),
    Role.ACCUMULATE: ("kModified", "InOut"),
    Role.MODIFIED: ("kModified", "InOut"),
    Role.UNKNOWN: ("kModified", "InOut"),
}


@dataclass(frozen=True, slots=True)
class _Function:
    symbol: str
    name: str
    returns: str
    parameters: str
    executor: str
    elementwise: bool
    slots: Sequence[str]
    shapes: shape_marks.Function | None
    shape_arguments: str
    planned: int
    call: str


def emit_entry_points(
    documents: Sequence[Document], paths: Mapping[str | None, str], settings: Settings
) -> dict[str, str]:
    """One source file for each family in `paths`; the key None takes all other kernels."""
    groups: dict[str | None, list[Instance]] = {family: [] for family in paths}
    for instance in instances(documents, _EMITTER):
        family = instance.kernel.family
        if family not in groups and None not in groups:
            whose = f"the family {family}" if family else "kernels outside any [FAMILY]"
            raise instance.declaration.error(f"no file is named for the entry points of {whose}")
        groups[family if family in groups else None].append(instance)
    return {paths[family]: _source(group, settings) for family, group in groups.items()}


def emit_c_header(documents: Sequence[Document], settings: Settings) -> str:
    prototypes = [
        (
            instance,
            declarators.parameter_list(
                instance.arguments, declarators.parameter_names(instance.arguments)
            ),
        )
        for instance in instances(documents, "the C header emitter")
    ]
    return render("c/header.h.j2", prototypes=prototypes, settings=settings)


def _source(group: Sequence[Instance], settings: Settings) -> str:
    includes = [settings.executor_header or _EXECUTORS[i.column.backend][1] for i in group]
    includes.append("th/entry.h")
    if any(a.shape is not None for instance in group for a in instance.arguments):
        includes.append("th/shape_marks.h")
    includes += settings.includes
    for instance in group:
        if not settings.template_headers and not instance.kernel.family:
            raise instance.declaration.error(
                "nothing says where its template is: put a // [FAMILY name] comment above it, "
                "or pass --template-header"
            )
        prefix = settings.include_prefix.rstrip("/") + "/" if settings.include_prefix else ""
        includes += settings.template_headers or [f"{prefix}{instance.kernel.family}.h"]
    functions = [_function(instance, settings) for instance in group]
    return render(
        "c/entry_points.cc.j2",
        includes=dict.fromkeys(includes) if group else (),
        settings=settings,
        functions=functions,
        checks={f.shapes: f"shapes_of_{f.symbol}" for f in reversed(functions) if f.shapes},
    )


def _function(instance: Instance, settings: Settings) -> _Function:
    arguments = instance.arguments
    names = declarators.parameter_names(arguments, taken=("slots", "exec", "planned"))
    spelling = {argument.name: name for argument, name in zip(arguments, names, strict=True)}
    plan = shapes.plan(arguments, instance.kernel.formulas)
    checks = shape_marks.function(plan, arguments)
    integers = (f"th::marks::Size({spelling[name]})" for name in checks.integers)
    slots: list[str] = []
    passed = ["exec"]
    parameters = []
    for argument, name in zip(arguments, names, strict=True):
        state = argument.role is Role.STATE
        parameters.append(f"/*{name}*/" if state else name)
        if state:
            continue
        if column := type_table.tensor_column(argument.type):
            handle = "Sized" if plan.sizes(argument.name) else _ROLES[argument.role][1]
            seen = _as_seen(column.element, instance)
            passed.append(f"th::{handle}<{seen.cpp}>(slots[{len(slots)}])")
            slots.append(_slot(argument, column.element, seen, spelling))
        else:
            passed.append(_from_abi(argument.type, name))
    template = escaping.identifier(instance.kernel.name, "cpp")
    element = _as_seen(instance.column.element, instance)
    call = f"{settings.namespace}::{template}<{element.cpp}>({', '.join(passed)})"
    returns = instance.returns.type
    if (packed := type_table.packed_element(returns)) and type_table.scalar(returns):
        call = f"{packed.c_type}{{{packed.cpp}({call}).bits}}"
    return _Function(
        symbol=instance.symbol,
        name=instance.kernel.name,
        returns=type_table.abi_type(returns),
        parameters=declarators.parameter_list(arguments, parameters),
        executor=settings.executor or _EXECUTORS[instance.column.backend][0],
        elementwise=instance.kernel.elementwise,
        slots=slots,
        shapes=checks if checks.statements else None,
        shape_arguments=", ".join(["slots", "planned" if plan.outputs else "nullptr", *integers]),
        planned=len(plan.outputs),
        call=call,
    )


def _as_seen(element: type_table.Element, instance: Instance) -> type_table.Element:
    """The type in which the template gets such elements."""
    column = instance.column
    widens = instance.kernel.widened and not column.cuda and element is column.element
    return element.math if widens else element


def _slot(
    argument: Argument,
    stored: type_table.Element,
    seen: type_table.Element,
    spelling: Mapping[str, str],
) -> str:
    tensor = spelling[argument.name]
    if argument.type.startswith("const "):
        tensor = f"const_cast<THTensor*>({tensor})"
    role = f"th::Role::{_ROLES[argument.role][0]}"
    if argument.modified_if:
        role = f"{spelling[argument.modified_if]} ? {role} : th::Role::kRead"
    optional = "true" if argument.nullable else "false"
    fields = [f'"{argument.name}"', tensor, seen.dtype, role, f"/*optional=*/{optional}"]
    accepted = f"th::dtype_bit({stored.dtype})" if stored is not seen else ""
    if argument.strided:
        fields += [accepted or "0", "/*strided=*/true"]
    elif accepted:
        fields.append(accepted)
    return f"{{{', '.join(fields)}}}"


def _from_abi(c_type: str, name: str) -> str:
    packed = type_table.packed_element(c_type)
    if packed is None:
        return name
    if type_table.scalar(c_type):
        return f"{packed.cpp}({name})"
    return f"reinterpret_cast<{c_type.replace(packed.real, packed.cpp)}>({name})"
