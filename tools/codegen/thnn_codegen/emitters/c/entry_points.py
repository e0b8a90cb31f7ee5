"""Writes the `extern "C"` functions that instantiate the kernel templates, and their header."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from thnn_codegen.conventions.kernels import (
    Instance,
    c_arguments,
    follows_column,
    has_included_enum,
    instances,
    takes_int32,
)
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.c import declarators, shape_marks
from thnn_codegen.emitters.templating import render
from thnn_codegen.model import Argument, Document, Enum, Role, shapes, type_table, wording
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
    body: _Body
    shapes: shape_marks.Function | None
    shape_arguments: str
    planned: int
    call: str
    prototype: str  # of a plain function
    hint: str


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
    if any(not instance.kernel.plain for group in groups.values() for instance in group):
        escaping.check_namespace(settings.namespace)
    defined = declarators.enums_to_define(documents, settings)
    return {paths[family]: _source(group, defined, settings) for family, group in groups.items()}


def emit_c_header(documents: Sequence[Document], settings: Settings) -> str:
    prototypes = [
        (
            instance,
            declarators.parameter_list(
                [
                    replace(a, type=a.enum.name) if a.enum and a.type == "int" else a
                    for a in c_arguments(instance, settings)
                ],
                declarators.parameter_names(instance.arguments),
            ),
        )
        for instance in instances(documents, "the C header emitter")
    ]
    lists = any(a.generic in type_table.LISTS for i, _ in prototypes for a in i.arguments)
    return render(
        "c/header.h.j2",
        prototypes=prototypes,
        enums=declarators.enums_to_define(documents, settings),
        lists=lists,
        settings=settings,
    )


def _source(group: Sequence[Instance], defined: Sequence[Enum], settings: Settings) -> str:
    includes = [settings.executor_header or _EXECUTORS[i.column.backend][1] for i in group]
    includes.append("th/entry.h")
    if any(a.shape is not None for instance in group for a in instance.arguments):
        includes.append("th/shape_marks.h")
    if any(i.kernel.plain or any(map(_is_checked, i.declared)) for i in group):
        includes.append("th/parameters.h")
    includes += settings.includes
    for instance in (instance for instance in group if not instance.kernel.plain):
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
        enums=defined if any(not instance.kernel.plain for instance in group) else (),
        settings=settings,
        functions=functions,
        checks={f.shapes: f"shapes_of_{f.symbol}" for f in reversed(functions) if f.shapes},
    )


def _is_checked(argument: Argument) -> bool:
    return bool(argument.enum or argument.derived or argument.generic in type_table.LISTS)


def _function(instance: Instance, settings: Settings) -> _Function:
    arguments, kernel = instance.arguments, instance.kernel
    taken = ("slots", "exec", "planned", "lists", "derived")
    names = declarators.parameter_names(arguments, taken)
    spelling = {argument.name: name for argument, name in zip(arguments, names, strict=True)}
    plan = shapes.plan(arguments, kernel.formulas)
    body = _Body(instance, plan, spelling, settings)
    passed = [body.passed(a) for a in instance.declared if a.role is not Role.STATE]
    checks = shape_marks.function(plan, arguments, body.axes)
    lists = {argument.name for argument in arguments if argument.generic in type_table.LISTS}
    forms = dict.fromkeys(lists, "{0} ? {0}->size : 0") | {
        a.name: "static_cast<int>({0})"
        for a in arguments
        if has_included_enum(a, instance, settings)
    }
    integers = [
        f"th::marks::Size({forms.get(n, '{0}')})".format(spelling[n]) for n in checks.integers
    ]
    returns = instance.returns.type
    if kernel.plain:
        types = (a.generic_type if shapes.has_slot(a) else a.type for a in instance.declared)
        callee = f"th_plain_{kernel.name}"
        # By another name, so that it cannot conflict with what a system header declares.
        prototype = (
            f"{type_table.abi_type(f'{returns} {callee}')}"
            f'({", ".join(map(type_table.abi_type, types))}) __asm__("{kernel.name}")'
        )
        call, hint = f"{callee}({', '.join(passed)})", ""
    else:
        template = escaping.identifier(kernel.name, "cpp")
        element = _as_seen(instance.column.element, instance)
        call = f"{settings.namespace}::{template}<{element.cpp}>({', '.join(['exec', *passed])})"
        prototype, hint = "", _signature(instance, plan, settings.namespace)
        if (packed := type_table.packed_element(returns)) and type_table.scalar(returns):
            call = f"{packed.c_type}{{{packed.cpp}({call}).bits}}"
    parameters = [
        f"/*{spelling[a.name]}*/" if a.role is Role.STATE else spelling[a.name] for a in arguments
    ]
    room = ["planned" if plan.outputs else "nullptr", *["derived"] * checks.derives]
    return _Function(
        symbol=instance.symbol,
        name=kernel.name,
        returns=type_table.abi_type(returns),
        parameters=declarators.parameter_list(c_arguments(instance, settings), parameters),
        executor=settings.executor or _EXECUTORS[instance.column.backend][0],
        elementwise=kernel.elementwise,
        body=body,
        shapes=checks if checks.statements else None,
        shape_arguments=", ".join(["slots", *room, *integers]),
        planned=len(plan.outputs) if checks.statements else 0,
        call=call,
        prototype=prototype,
        hint=hint,
    )


def _handle(argument: Argument, plan: shapes.Plan) -> str:
    if argument.generic == type_table.TENSOR_LIST:
        return "th::InList"
    return f"th::{'Sized' if plan.sizes(argument.name) else _ROLES[argument.role][1]}"


def _signature(instance: Instance, plan: shapes.Plan, namespace: str) -> str:
    """The template to write. It stands on the line of the call, which a compiler's error quotes."""

    def spelled(generic: str, concrete: str) -> str:
        if type_table.without_const(generic) in ("real", "scalar_t"):
            return "T"
        packed = type_table.packed_element(concrete)
        return concrete.replace(packed.real, packed.cpp) if packed else concrete

    def declared(argument: Argument, name: str) -> str:
        column = type_table.tensor_column(argument.type)
        if shapes.has_slot(argument):
            own = not column or follows_column(argument, instance)
            element = column.element.cpp if column and not own else "T"
            return f"{_handle(argument, plan)}<{element}> {name}"
        if argument.enum or argument.generic == type_table.INT_LIST:
            return f"{argument.enum.name if argument.enum else 'th::IntList'} {name}"
        return declarators.declare(spelled(argument.generic_type, argument.type), name)

    passed = [argument for argument in instance.declared if argument.role is not Role.STATE]
    names = declarators.parameter_names(passed, ("exec", "T", "Exec"))
    parameters = ", ".join(["Exec& exec", *map(declared, passed, names)])
    returns = type_table.abi_type(spelled(instance.returns.generic_type, instance.returns.type))
    name = escaping.identifier(instance.kernel.name, "cpp")
    return (
        f"write in namespace {namespace}: "
        f"template <class T, class Exec> {returns} {name}({parameters})"
    )


class _Body:
    """Gathers what an entry point must set up and check for the arguments that it passes on."""

    def __init__(
        self, instance: Instance, plan: shapes.Plan, spelling: Mapping[str, str], settings: Settings
    ):
        self._instance, self._plan = instance, plan
        self._spelling, self._settings = spelling, settings
        self.slots: list[str] = []
        self.sizes: list[str] = []  # of the elements of each slot
        self.lists: list[str] = []
        self.checks: list[str] = []
        self.axes: list[str] = []
        self.size_checks: list[str] = []

    def passed(self, argument: Argument) -> str:
        if shapes.has_slot(argument):
            return self._tensor(argument)
        plain, label = self._instance.kernel.plain, f'"{argument.name}"'
        c_type = type_table.without_const(argument.type)
        if argument.derived.isidentifier():
            size = f"derived[{len(self.axes)}]"
            self.axes.append(argument.derived)
            self.size_checks.append(f"th::expect_fits<{c_type}>({label}, {size});")
            return f"static_cast<{c_type}>({size})"
        name = argument.derived or self._spelling[argument.name]
        if has_included_enum(argument, self._instance, self._settings):
            return name
        if enum := argument.enum:
            if not argument.derived:
                values = ", ".join(str(value) for _, value in enum.members)
                wanted = escaping.c_string(wording.choices(enum))
                self.checks.append(f"th::expect_member({label}, {name}, {{{values}}}, {wanted});")
            return (
                name if plain else f"static_cast<{self._settings.namespace}::{enum.name}>({name})"
            )
        if argument.derived:
            return f"static_cast<{c_type}>({name})"
        if argument.generic == type_table.INT_LIST:
            self.checks.append(
                f"th::expect_list({label}, {name}, {str(argument.nullable).lower()});"
            )
            return f"th::IntList({name})"
        return name if plain else _from_abi(argument.type, name)

    def _tensor(self, argument: Argument) -> str:
        column = type_table.tensor_column(argument.type)
        stored = (column or self._instance.column).element
        seen, place = _as_seen(stored, self._instance), len(self.slots)
        self.slots.append(_slot(argument, stored, seen, self._spelling))
        self.sizes.append(f"sizeof({seen.cpp})")
        handle = f"{_handle(argument, self._plan)}<{seen.cpp}>"
        if not column:
            alike = str(argument.shape is not None).lower()
            self.lists.append(f"{{{self._spelling[argument.name]}, {place}, /*alike=*/{alike}}}")
            return f"{handle}(slots, lists[{len(self.lists) - 1}])"
        if self._instance.kernel.plain:
            pointer = type_table.abi_type(argument.generic_type)
            return f"th::plain_array<{pointer}>({handle}(slots[{place}]))"
        return f"{handle}(slots[{place}])"


def _as_seen(element: type_table.Element, instance: Instance) -> type_table.Element:
    """The type in which the template gets such elements."""
    column = instance.column
    widens = instance.kernel.widened and not column.cuda and element is column.element
    return element.math if widens and not instance.kernel.plain else element


def _slot(
    argument: Argument,
    stored: type_table.Element,
    seen: type_table.Element,
    spelling: Mapping[str, str],
) -> str:
    tensor = spelling[argument.name]
    if argument.generic == type_table.TENSOR_LIST:
        tensor = "nullptr"
    elif argument.type.startswith("const "):
        tensor = f"const_cast<THTensor*>({tensor})"
    role = f"th::Role::{_ROLES[argument.role][0]}"
    if argument.modified_if:
        role = f"{spelling[argument.modified_if]} ? {role} : th::Role::kRead"
    optional = "true" if argument.nullable else "false"
    fields = [f'"{argument.name}"', tensor, seen.dtype, role, f"/*optional=*/{optional}"]
    accepted = f"th::dtype_bit({stored.dtype})" if stored is not seen else ""
    if takes_int32(argument):
        accepted = "th::dtype_bit(TH_INT) | th::dtype_bit(TH_LONG)"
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
