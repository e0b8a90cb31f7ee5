"""Maps hand-written blocks to the runtime's Library: options, overloads and functions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from thnn_codegen.aten.keys import EVERY_REAL, AtenDeclaration
from thnn_codegen.conventions import overloads
from thnn_codegen.conventions.overloads import Origin, Overload
from thnn_codegen.emitters import escaping
from thnn_codegen.emitters.python.generic import sort_blocks
from thnn_codegen.emitters.python.options import BoundOption, bind_option
from thnn_codegen.model import (
    Document,
    Passthrough,
    ReturnKind,
    Variant,
    refuse_other_keys,
    type_table,
)
from thnn_codegen.settings import Settings

_HONOURED = frozenset[str]().union(
    ("position", "cname", "api_name", "python_name", "doc", "arguments", "returns", "variants"),
    ("callee", "sparse", "optional_self", "long_args", "keeps_masks", "scalar_check"),
    ("backends", "types", "backend_types", "backend_type_pairs", "aten_dense_sparse"),
    EVERY_REAL,
    ("defined_if", "guarded_columns", "undecided", "zero_dim_tensor_only", "auto_gpu", "with_gil"),
    ("before_call", "before_call_by_backend", "after_call", "before_arg_assign", "from_prototype"),
    # Of arguments.
    ("type", "name", "generic", "role", "saved", "nullable", "output", "positional_output"),
    ("default", "python_default_init", "kwarg_only", "broadcast", "wrap_dim", "ignore_check"),
    ("if_true", "if_false", "resize", "resize_scalar", "cpu_zero", "assert_ndim"),
)
_FLOAT = type_table.COLUMNS["Float"]


@dataclass(frozen=True, slots=True, eq=False)
class BoundOverload:
    """The fields of the runtime's Overload. Indexes are those of the option's operands."""

    source: Overload
    option: BoundOption
    receiver: int | None
    parameters: tuple[int, ...]
    positional_count: int
    long_args: bool
    outputs: tuple[int, ...]
    fresh: tuple[int, ...]
    twin: int = -1
    twin_operand: int = 0

    @property
    def twin_only(self) -> bool:
        return self.twin >= 0 and self.option.option.zero_dim_tensor_only

    @property
    def leader(self) -> int:
        """The first tensor of the column's type, preferring one that cannot be None."""
        candidates = [
            (operand.optional, index)
            for index in (*self.parameters, *self.outputs)
            for operand in [self.option.operands[index]]
            if self.option.generic and operand.type and operand.type.picks_column
        ]
        return min(candidates, key=lambda candidate: candidate[0], default=(False, -1))[1]

    @property
    def written(self) -> tuple[int, ...]:
        return tuple(
            index
            for index, operand in enumerate(self.option.operands)
            for argument in [operand.argument]
            if operand.tag == "kTensor"
            and (
                argument.output
                or argument.role.writes
                or argument.resize is not None
                or argument.cpu_zero
                or index in self.option.returned
                or (argument.name == "self" and self.option.option.in_place)
            )
        )


@dataclass(frozen=True, slots=True)
class BoundFunction:
    name: str
    method: bool
    doc: str
    overloads: tuple[BoundOverload, ...]


@dataclass(frozen=True, slots=True)
class Library:
    generic: bool
    columns: tuple[type_table.Column, ...]
    options: tuple[BoundOption, ...]
    functions: tuple[BoundFunction, ...]
    # What the source repeats for each column, in file order.
    items: tuple[Passthrough | BoundOption, ...]

    @property
    def uses_python(self) -> bool:
        return any(option.with_gil for option in self.options)

    def exists(self, option: BoundOption, column: type_table.Column) -> bool:
        return not self.generic or (column.backend, column.element.name) in option.columns


def bind_library(documents: Sequence[Document], settings: Settings) -> Library | None:
    """None if the documents hold only kernels."""
    documents = [d for d in documents if any(block.kernel is None for block in d.declarations)]
    items = [
        item
        for document in documents
        for item in document.items
        if isinstance(item, Passthrough) or (isinstance(item, AtenDeclaration) and not item.kernel)
    ]
    if not items:
        return None
    generic, items = sort_blocks(items)
    declarations = [item for item in items if isinstance(item, AtenDeclaration)]
    for declaration in declarations:
        _check(declaration)

    options: dict[int, BoundOption] = {}
    functions = []
    for exposed in overloads.exposed(declarations):
        for overload in exposed.overloads:
            if id(overload.option) not in options:
                options[id(overload.option)] = bind_option(
                    len(options), overload, generic, settings
                )
        bound = [_bind_overload(o, options[id(o.option)]) for o in exposed.overloads]
        name = escaping.identifier(exposed.name, "python")
        if not name.isidentifier():
            raise exposed.overloads[0].declaration.error(f"'{name}' cannot be a name in Python")
        is_method = exposed.variant is Variant.METHOD
        functions.append(BoundFunction(name, is_method, exposed.doc, tuple(_with_twins(bound))))
    _check_twins(functions)

    names = settings.columns or type_table.BLOCK_COLUMNS
    return Library(
        generic=generic,
        columns=tuple(map(type_table.column_named, dict.fromkeys(names))) if generic else (_FLOAT,),
        options=tuple(options.values()),
        functions=tuple(functions),
        items=tuple(_in_file_order(items, options.values())),
    )


def _in_file_order(
    items: Sequence[AtenDeclaration | Passthrough], options: Iterable[BoundOption]
) -> Iterator[Passthrough | BoundOption]:
    by_block: dict[int, list[BoundOption]] = {}
    for option in options:
        by_block.setdefault(id(option.declaration), []).append(option)
    for item in items:
        yield from [item] if isinstance(item, Passthrough) else by_block.get(id(item), [])


def _check(declaration: AtenDeclaration) -> None:
    refuse_other_keys(declaration, "the Python emitter", _HONOURED)
    for option in declaration.options:
        pairs = (*(option.backend_type_pairs or ()), *(option.backend_types or ()))
        for backend in (*(option.backends or ()), *(pair[0] for pair in pairs)):
            if backend not in ("CPU", "CUDA"):
                message = f"the Python emitter has no backend {backend}; take a THSTensor* instead"
                raise declaration.error(message, option.position)
        if option.returns.kind is ReturnKind.CUSTOM and option.scalar_check:
            raise declaration.error("scalar_check needs a tensor result", option.position)


def _bind_overload(overload: Overload, option: BoundOption) -> BoundOverload:
    receiver = option.find("self") if overload.variant is Variant.METHOD else None
    receivers = () if receiver is None else (receiver,)
    passed = overload.parameters
    if sum(value.origin is Origin.LONG_ARGS for value in passed) > 1:
        raise overload.declaration.error("only one list can have long_args", option.option.position)
    for value in passed:
        if value.origin is Origin.LONG_ARGS and option.operands[value.index].tag != "kIntegers":
            problem = f"{value.argument.name} has long_args, but is no list of integers"
            raise overload.declaration.error(problem, value.argument.position)
    return BoundOverload(
        source=overload,
        option=option,
        receiver=receiver,
        parameters=(*receivers, *(value.index for value in passed)),
        positional_count=len(receivers) + sum(not value.keyword_only for value in passed),
        long_args=any(value.origin is Origin.LONG_ARGS for value in passed),
        outputs=tuple(value.index for value in overload.outputs),
        fresh=tuple(value.index for value in overload.values if value.origin is Origin.FRESH),
    )


def _with_twins(bound: Sequence[BoundOverload]) -> Iterator[BoundOverload]:
    """Sparse twins need no link: a sparse tensor converts only where a THSTensor* is declared."""
    positions = {id(overload.source): index for index, overload in enumerate(bound)}
    for overload in bound:
        if twin := overload.source.scalar_twin:
            yield replace(overload, twin=positions[id(twin[1])], twin_operand=twin[0])
        else:
            yield overload


def _check_twins(functions: Sequence[BoundFunction]) -> None:
    every = [overload for function in functions for overload in function.overloads]
    twinned = {overload.option for overload in every if overload.twin >= 0}
    for option in (overload.option for overload in every):
        if option.option.zero_dim_tensor_only and option not in twinned:
            problem = "zero_dim_tensor_only needs an option that has a real in place of a tensor"
            raise option.declaration.error(problem, option.option.position)
