"""The types of hand-written blocks, which stay generic until a call picks the column."""

from __future__ import annotations

from dataclasses import dataclass

from thnn_codegen.emitters.python import conversions
from thnn_codegen.model import type_table

_FLOAT, _DOUBLE, _CUDA = (type_table.COLUMNS[name] for name in ("Float", "Double", "Cuda"))


@dataclass(frozen=True, slots=True)
class OperandType:
    c_type: str  # with its placeholders
    tag: str  # the runtime's Type
    label: str  # in a signature
    annotation: str  # of a parameter, in a stub
    result: str = ""  # the annotation of a result; empty if it cannot be one
    dtype: str = "0"
    flags: tuple[str, ...] = ()

    @property
    def picks_column(self) -> bool:
        return "kGeneric" in self.flags

    @property
    def is_mask(self) -> bool:
        return type_table.is_mask(self.c_type)

    @property
    def holds_elements(self) -> bool:
        """As opposed to saying which elements a call moves, as masks and indices do."""
        selects = self.is_mask or type_table.is_index(self.c_type)
        return self.tag in ("kTensor", "kTensors", "kReal") and not selects

    @property
    def is_pointer(self) -> bool:
        return self.c_type.endswith("*")

    def conversion(self, column: type_table.Column) -> conversions.Conversion | None:
        """None for a structure, which travels as an untyped pointer."""
        return conversions.conversion(type_table.concrete_type(self.c_type, column))

    def spelling(self, column: type_table.Column) -> str:
        conversion = self.conversion(column)
        return conversion.c_type if conversion else self.c_type

    def read(self, value: str, column: type_table.Column) -> str:
        """The C expression for what the Value `value` holds."""
        conversion = self.conversion(column)
        return (
            conversion.read(value) if conversion else f"static_cast<{self.c_type}>({value}.pointer)"
        )


_GENERIC = ("kGeneric", "kColumnDevice")
_INTEGERS = OperandType(
    "THLongStorage*", "kIntegers", "ints", "_t.Integers", "_builtins.tuple[_builtins.int, ...]"
)
_TENSORS = OperandType(
    "THTensorList*", "kTensors", "Tensors", "_t.Sequence[_t.Array]", flags=_GENERIC
)
_NAMED = {
    "real": OperandType("real", "kReal", "number", "_t.Real", "_t.Any"),
    "scalar_t": OperandType("real", "kReal", "number", "_t.Real", "_t.Any"),
    "accreal": OperandType("accreal", "kAccreal", "number", "_t.Real", "_t.Any"),
    **dict.fromkeys(
        ("THSize*", "THStride*", "THLongStorage*", "IntList", "IntArrayRef"), _INTEGERS
    ),
    **dict.fromkeys(("TensorList", "THTensorList*"), _TENSORS),
    "THSTensor*": OperandType("THSTensor*", "kSparse", "SparseTensor", "_t.Sparse", flags=_GENERIC),
    "THStorage*": OperandType(
        "THStorage*", "kStorage", "Storage", "_t.Array", "_t.Any", flags=_GENERIC
    ),
}
_LABELS = {"kPointer": "int", "kGenerator": "Generator"}


def operand_type(c_type: str) -> OperandType | None:
    """None if the runtime cannot convert the type."""
    if named := _NAMED.get(type_table.without_const(c_type)):
        return named
    on_cpu, as_double, on_cuda = (
        conversions.conversion(type_table.concrete_type(c_type, column))
        for column in (_FLOAT, _DOUBLE, _CUDA)
    )
    if not (on_cpu and as_double and on_cuda):
        return None
    if on_cpu.column is None:
        label = _LABELS.get(on_cpu.tag, on_cpu.result)
        result = f"_builtins.{label}" if on_cpu.result not in ("", "None") else on_cpu.result
        return OperandType(c_type, on_cpu.tag, label, on_cpu.annotation, result)

    c_type = type_table.without_const(c_type)
    if on_cpu.column is not as_double.column:
        return OperandType(c_type, "kTensor", "Tensor", "_t.Array", "_t.Tensor", flags=_GENERIC)
    flags: tuple[str, ...] = ("kColumnDevice",) if on_cpu.column is not on_cuda.column else ()
    flags += ("kCuda",) if on_cpu.column.cuda else ()
    flags += ("kBoolean",) if type_table.is_mask(c_type) else ()
    label = f"{'cuda.' * on_cpu.column.cuda}{on_cpu.column.element.name}Tensor"
    return OperandType(c_type, "kTensor", label, "_t.Array", "_t.Tensor", on_cpu.dtype, flags)
