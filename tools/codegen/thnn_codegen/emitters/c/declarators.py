"""C and C++ spellings that several emitters share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from thnn_codegen.emitters import escaping
from thnn_codegen.model import Argument, Declaration, refuse_keys, type_table

# Keys for the methods of a tensor class. They mean nothing for a plain C function.
_METHOD_KEYS = (
    *("output", "default", "python_default_init", "kwarg_only", "broadcast", "wrap_dim", "if_true"),
    *("long_args", "resize", "resize_scalar", "cpu_zero", "assert_ndim", "ignore_check"),
    *("backends", "types", "backend_types", "aten_sparse", "aten_dense_sparse", "sparse"),
    *("scalar_check", "zero_dim_tensor_only", "before_call", "after_call", "before_arg_assign"),
    *("aten_custom_call", "only_register", "defined_if", "before_call_by_backend"),
)


def check_plain_call(declaration: Declaration, emitter: str) -> None:
    """Refuses a kernel's block that is more than a C function with named parameters."""
    refuse_keys(declaration, emitter, _METHOD_KEYS)
    if declaration.guards:
        raise declaration.error(f"{emitter} cannot honour an #if around a kernel's block")
    for argument in declaration.options[0].arguments:
        if argument.type == "...":
            raise declaration.error("a kernel cannot take a variable number of arguments")


def parameter_names(arguments: Sequence[Argument], taken: Iterable[str] = ()) -> list[str]:
    """Names that hide neither a keyword, a type of the list nor one of `taken`."""
    types = {argument.type.rstrip("*").rpartition(" ")[2] for argument in arguments}
    return escaping.identifiers((a.name for a in arguments), "cpp", {*taken, *types})


def declare(c_type: str, name: str) -> str:
    c_type = type_table.abi_type(c_type)
    return c_type.replace("(*)", f"(*{name})", 1) if "(*)" in c_type else f"{c_type} {name}"


def parameter_list(arguments: Sequence[Argument], names: Sequence[str]) -> str:
    declared = (declare(a.type, name) for a, name in zip(arguments, names, strict=True))
    return ", ".join(declared) or "void"
