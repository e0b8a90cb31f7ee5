"""The model's records, with the keys by which ATen's blocks describe methods and overloads."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from thnn_codegen.model import Argument, Declaration, Option


@dataclass(frozen=True, slots=True)
class Broadcast:
    partners: tuple[str, ...]
    inplace: bool = False
    fallback: bool = False
    dims: tuple[tuple[str, int], ...] = ()  # the target shape, as (argument, axis) pairs
    types: tuple[str, ...] = ()  # the partners' element types


@dataclass(frozen=True, slots=True)
class WrapDim:
    tensor: str
    extra: int = 0  # axes allowed beyond the tensor's own


@dataclass(frozen=True, slots=True)
class AtenArgument(Argument):
    output: bool = False
    positional_output: bool = False  # the result was spelled `allocate`
    python_default_init: str | None = None
    kwarg_only: bool = False
    broadcast: Broadcast | None = None
    wrap_dim: WrapDim | None = None
    if_true: str | None = None
    if_false: str | None = None
    long_args: bool = False
    resize: str | tuple[tuple[str, int], ...] | None = None
    resize_scalar: bool = False
    cpu_zero: bool = False
    assert_ndim: int | None = None
    ignore_check: bool = False

    # Set by preprocessing.
    allocate: bool = False
    is_nullable: bool = False

    @property
    def python_default(self) -> str | None:
        return self.python_default_init or self.default


@dataclass(frozen=True, slots=True)
class AtenOption(Option):
    """One overload of a block, with the block's keys already inherited."""

    arguments: tuple[AtenArgument, ...] = ()
    python_name: str | None = None
    doc: str = ""
    mode: str = "TH"
    backend: str | None = None

    # Where the option exists. Preprocessing turns all of these into `backend_type_pairs`.
    backends: tuple[str, ...] | None = None
    types: tuple[str, ...] | None = None
    backend_types: tuple[tuple[str, str], ...] | None = None
    backend_type_pairs: tuple[tuple[str, str], ...] | None = None
    cpu_half: bool = False
    cpu_bool: bool = False
    cuda_bool: bool = False
    cpu_bfloat16: bool = False
    cuda_bfloat16: bool = False
    aten_sparse: bool = False
    aten_dense_sparse: bool = False
    sparse: bool = False
    defined_if: str | None = None
    guarded_columns: frozenset[str] | None = None  # what `#if` guards and `defined_if` allow
    undecided: tuple[str, ...] = ()  # those conditions, if only a compiler can settle them

    keeps_masks: bool = False  # its results are masks if its data is
    scalar_check: bool | str | None = None
    zero_dim_tensor_only: bool = False
    with_gil: bool = False
    before_call: str | None = None
    before_call_by_backend: tuple[tuple[str, str], ...] = ()  # overloads get it as `before_call`
    after_call: str | None = None
    before_arg_assign: str | None = None
    aten_custom_call: str | None = None
    only_register: bool = False
    method_flags: str | None = None
    override_method_flags: str | None = None
    long_args: bool = False  # trailing integers form the storage that a constant names

    from_prototype: bool = False  # its call is that of a header's prototype

    # Arrow syntax. The results that a `new ...` return kind adds lead `arguments`.
    optional_self: bool = False

    # Set by preprocessing.
    zero_dim_dispatch_when_scalar: str | None = None
    when_sparse_dispatch: str | None = None

    @property
    def in_place(self) -> bool:
        return self.api_name.endswith("_") and not self.api_name.endswith("__")


@dataclass(frozen=True, slots=True)
class AtenDeclaration(Declaration):
    options: tuple[AtenOption, ...]


def with_keys(declarations: Iterable[Declaration]) -> list[AtenDeclaration]:
    """The blocks as the readers made them, for whoever needs more than the core model."""
    return [block for block in declarations if isinstance(block, AtenDeclaration)]


# The keys that opt in to the 16-bit types, for an option whose guards alone decide its columns.
EVERY_REAL: dict[str, Any] = dict.fromkeys(("cpu_half", "cpu_bfloat16", "cuda_bfloat16"), True)
