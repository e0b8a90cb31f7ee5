"""How each C type crosses between Python and C. The names are those of python/runtime/abi.h."""

from __future__ import annotations

from dataclasses import dataclass, replace

from thnn_codegen.emitters import escaping
from thnn_codegen.model import Argument, Role, type_table


@dataclass(frozen=True, slots=True)
class Conversion:
    tag: str  # the runtime's Type
    member: str  # of the runtime's Value
    c_type: str
    annotation: str  # of a parameter, in a stub
    result: str  # the annotation of a result
    column: type_table.Column | None = None  # of a tensor

    @property
    def dtype(self) -> str:
        return self.column.element.dtype if self.column else "0"

    def read(self, value: str) -> str:
        """The C expression for what the Value `value` holds."""
        held = f"{value}.{self.member}"
        is_cast = self.member in _WIDENED or (self.member == "pointer" and self.c_type != "void*")
        return f"static_cast<{self.c_type}>({held})" if is_cast else held


_WIDENED = ("integer", "real")

VOID = Conversion("kVoid", "", "void", "None", "None")
POINTER = Conversion("kPointer", "pointer", "void*", "_t.Integer", "int")
GENERATOR = Conversion("kGenerator", "generator", "THGenerator*", "_t.Generator | None", "")


def of_parameter(argument: Argument) -> Conversion | None:
    """A kernel's parameter has more kinds than its C type can tell."""
    if argument.role is Role.STATE:
        return POINTER
    if argument.generic == type_table.INT_LIST:
        return Conversion("kIntegers", "pointer", argument.type, "_t.Integers", "")
    if argument.generic == type_table.TENSOR_LIST:
        return Conversion("kTensors", "pointer", argument.type, "_t.Sequence[_t.Array]", "")
    if argument.type == type_table.STRING:
        return Conversion("kString", "pointer", argument.type, "_builtins.str", "")
    found = conversion(argument.type)
    if found and argument.enum:
        return replace(found, annotation=escaping.identifier(argument.enum.name, "python"))
    return found


def conversion(c_type: str) -> Conversion | None:
    """The conversion of a concrete type, or None if the runtime has none."""
    plain = type_table.without_const(c_type)
    if column := type_table.tensor_column(plain):
        const = "const " if c_type.startswith("const ") else ""
        return Conversion("kTensor", "tensor", f"{const}THTensor*", "_t.Array", "_t.Tensor", column)
    scalar = type_table.scalar(plain)
    if scalar is None:
        return {"void": VOID, "void*": POINTER, "THGenerator*": GENERATOR}.get(plain)
    if scalar.kind == "bool":
        return Conversion("kBool", "flag", "bool", "_t.Flag", "bool")
    if scalar.kind == "int":
        tag = f"k{'Int' if scalar.signed else 'UInt'}{scalar.bits}"
        return Conversion(tag, "integer", plain, "_t.Integer", "int")
    if packed := scalar.packed:
        return Conversion(f"k{packed.name}", packed.real, packed.c_type, "_t.Real", "float")
    return Conversion(f"k{plain.title()}", "real", plain, "_t.Real", "float")
