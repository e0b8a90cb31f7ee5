"""ATen's preprocessing, as pure passes over the options of one block.

The reader has already filled defaults, copied block keys into options and parsed `return`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from thnn_codegen.aten.keys import AtenArgument, AtenDeclaration, AtenOption, with_keys
from thnn_codegen.errors import Diagnostics
from thnn_codegen.model import CONSTANT, Declaration, Variant
from thnn_codegen.model.type_table import TYPE_GROUPS

Options = Sequence[AtenOption]
Pair = tuple[str, str]

SPARSE_TENSOR = "THSTensor*"
_SHAPES = {
    **dict.fromkeys(("THTensor*", "THBoolTensor*", "THIndexTensor*", "THIntegerTensor*"), "Tensor"),
    **dict.fromkeys(("real", "accreal"), "Scalar"),
    **dict.fromkeys(("THSize*", "THStride*"), "IntList"),
    "long": "int64_t",
}


def shape_of(c_type: str) -> str:
    """What a caller can tell about a type; overloads must differ in it."""
    return _SHAPES.get(c_type, c_type)


def preprocess(
    declarations: Iterable[Declaration], diagnostics: Diagnostics | None = None
) -> list[AtenDeclaration]:
    expanded = []
    for declaration in with_keys(declarations):
        options: Options = exclude(declaration.options)
        options = remove_duplicates(options, diagnostics or Diagnostics(), declaration.name)
        options = mark_sparse_twins(mark_zero_dim_twins(sort_by_argument_count(options)))
        options = [replace(option, backend_type_pairs=pairs_of(option)) for option in options]
        options = split_outputs([mark_nullable(option) for option in options])
        if options:
            expanded.append(replace(declaration, options=tuple(options)))
    return expanded


def exclude(options: Options) -> Options:
    return [o for o in options if not o.only_register and o.python_name != "ndimension"]


def _checked(option: AtenOption) -> list[AtenArgument]:
    return [argument for argument in option.arguments if not argument.ignore_check]


def _key(option: AtenOption, *, count_self: bool) -> tuple[str, ...]:
    shapes = []
    for argument in _checked(option):
        if argument.type == CONSTANT:
            continue
        if argument.name != "self" or count_self:
            shapes.append(shape_of(argument.type))
        count_self = count_self and argument.name != "self"
    return tuple(shapes)


def remove_duplicates(options: Options, diagnostics: Diagnostics, name: str) -> Options:
    """An option that only its `self` tells apart survives as a function, not as a method."""
    kept: list[AtenOption] = []
    as_methods: dict[tuple[str, ...], AtenOption] = {}
    as_functions: set[tuple[str, ...]] = set()
    for option in options:
        first = as_methods.setdefault(_key(option, count_self=False), option)
        with_self = _key(option, count_self=True)
        if first is option:
            kept.append(option)
        elif with_self not in as_functions and Variant.FUNCTION in option.variants:
            kept.append(replace(option, variants=(Variant.FUNCTION,)))
        else:
            message = f"this option is left out: it repeats the one on line {first.position.line}"
            diagnostics.warn(message, option.position, name)
            continue
        as_functions.add(with_self)
    return kept


def sort_by_argument_count(options: Options) -> Options:
    return sorted(options, key=lambda option: -len(_checked(option)))


def _twins(options: Options, seeks: Callable[[AtenOption, AtenArgument], bool]) -> dict[int, str]:
    """For each option with a tensor where another has a sought argument: its name there."""
    signatures = [tuple(shape_of(a.type) for a in _checked(option)) for option in options]
    index_of = {signature: index for index, signature in enumerate(signatures)}
    names: dict[int, str] = {}
    for option, signature in zip(options, signatures, strict=True):
        for place, argument in enumerate(_checked(option)):
            if not seeks(option, argument):
                continue
            twin = index_of.get((*signature[:place], "Tensor", *signature[place + 1 :]))
            if twin is not None:
                names.setdefault(twin, _checked(options[twin])[place].name)
    return names


def has_scalar_twin(_: AtenOption, argument: AtenArgument) -> bool:
    return argument.type == "real"


def has_dense_twin(option: AtenOption, argument: AtenArgument) -> bool:
    return option.aten_dense_sparse and argument.type == SPARSE_TENSOR


def mark_zero_dim_twins(options: Options) -> Options:
    names = _twins(options, has_scalar_twin)
    return [replace(o, zero_dim_dispatch_when_scalar=names.get(i)) for i, o in enumerate(options)]


def mark_sparse_twins(options: Options) -> Options:
    names = _twins(options, has_dense_twin)
    return [replace(o, when_sparse_dispatch=names.get(i)) for i, o in enumerate(options)]


def pairs_of(option: AtenOption, *, additive: bool = False) -> tuple[Pair, ...]:
    """The backends and element types for which an option exists.

    Listed pairs replace `backends` and `types`, or add to them if `additive`.
    """
    wanted = [*(option.backend_type_pairs or ()), *(option.backend_types or ())]
    listed = option.backend_type_pairs is not None or option.backend_types is not None
    if not listed or (additive and (option.backends is not None or option.types is not None)):
        backends = ("CPU", "CUDA") if option.backends is None else option.backends
        if option.aten_sparse:
            backends += tuple(f"Sparse{name}" for name in backends if name in ("CPU", "CUDA"))
        types = ("all",) if option.types is None else option.types
        wanted += [(backend, element) for backend in backends for element in types]
    pairs = {(backend, e) for backend, name in wanted for e in TYPE_GROUPS.get(name, (name,))}
    opted_in = {
        ("CPU", "Half"): option.cpu_half,
        ("CUDA", "Half"): all(argument.type != SPARSE_TENSOR for argument in option.arguments),
    }
    for prefix in ("", "Sparse"):
        opted_in[f"{prefix}CPU", "Bool"] = option.cpu_bool
        opted_in[f"{prefix}CUDA", "Bool"] = option.cuda_bool
        opted_in[f"{prefix}CPU", "BFloat16"] = option.cpu_bfloat16
        opted_in[f"{prefix}CUDA", "BFloat16"] = option.cuda_bfloat16
    return tuple(sorted(pair for pair in pairs if opted_in.get(pair, True)))


def mark_nullable(option: AtenOption) -> AtenOption:
    arguments = (
        replace(argument, is_nullable=True)
        if argument.type in ("THTensor*", "THIntegerTensor*")
        and argument.default in ("NULL", "nullptr")
        else argument
        for argument in option.arguments
    )
    return replace(option, arguments=tuple(arguments))


def split_outputs(options: Options) -> Options:
    """Gives an option with results its `_out` form and its allocating form."""
    split = []
    for option in options:
        if not any(argument.output for argument in option.arguments):
            split.append(option)
            continue
        if Variant.FUNCTION in option.variants:
            name = f"{option.api_name}_out"
            split.append(replace(option, api_name=name, variants=(Variant.FUNCTION,)))
        arguments = (replace(a, allocate=True) if a.output else a for a in option.arguments)
        split.append(replace(option, arguments=tuple(arguments)))
    return split
