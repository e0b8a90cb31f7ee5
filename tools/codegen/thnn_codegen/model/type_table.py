"""The element types of th/THDtypes.h, their columns, and the C types of parameters."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass
from functools import cache
from importlib import resources

from thnn_codegen.errors import CodegenError, Position, nearest, quote


@dataclass(frozen=True, slots=True)
class Element:
    """A row of THDtypes.h."""

    dtype: str  # the THDtype enumerator
    name: str
    cuda_column: str
    c_type: str
    cpp: str
    math_dtype: str
    accreal_dtype: str
    numpy: str
    kind: str
    size: int

    @property
    def floating(self) -> bool:
        return self.kind == "f"

    @property
    def packed(self) -> bool:
        """Whether C lacks the type, so that its bits cross the ABI in a struct."""
        return self.c_type != self.cpp

    @property
    def math(self) -> Element:
        """What arithmetic happens in."""
        return next(e for e in ELEMENTS.values() if e.dtype == self.math_dtype)

    @property
    def real(self) -> str:
        """How a header spells a scalar."""
        return self.name.lower() if self.packed else self.c_type


def _read_elements() -> dict[str, Element]:
    table = resources.files("thnn_codegen").joinpath("THDtypes.h").read_text()
    elements = {}
    for row in re.findall(r"\bX\((TH_[^)]*)\)", table):
        fields = re.findall(r"[\w:]+", row)
        dtype, name, cuda, c, cpp, math, accreal, numpy, kind, size, _digits, _dlpack = fields
        elements[name] = Element(dtype, name, cuda, c, cpp, math, accreal, numpy, kind, int(size))
    return elements


ELEMENTS = _read_elements()
_REALS = {element.dtype: element.real for element in ELEMENTS.values()}
_PACKED = {name: e for e in ELEMENTS.values() if e.packed for name in (e.real, e.c_type)}

# Declarations may also name Bool, which no tensor here has.
TYPE_GROUPS: dict[str, tuple[str, ...]] = {
    "floating_point": tuple(e.name for e in ELEMENTS.values() if e.floating),
    "integral": (*(e.name for e in ELEMENTS.values() if not e.floating), "Bool"),
}
ELEMENT_NAMES = TYPE_GROUPS["all"] = TYPE_GROUPS["floating_point"] + TYPE_GROUPS["integral"]
BACKENDS = ("CPU", "CUDA", "SparseCPU", "SparseCUDA")
MAX_DIMS = 16  # TH_MAX_DIMS; //tests/codegen:constants_test compares them


@dataclass(frozen=True, slots=True)
class Column:
    """An element type on a backend, "CPU" or "CUDA"."""

    backend: str
    element: Element

    @property
    def cuda(self) -> bool:
        return self.backend == "CUDA"

    @property
    def name(self) -> str:
        return self.element.cuda_column if self.cuda else self.element.name

    @property
    def tensor(self) -> str:
        return f"TH{self.name}Tensor*"

    @property
    def accreal(self) -> str:
        element = self.element
        narrow = self.cuda and element.floating
        return _REALS[element.math_dtype if narrow else element.accreal_dtype]


COLUMNS = {
    column.name: column
    for column in (Column(backend, e) for backend in ("CPU", "CUDA") for e in ELEMENTS.values())
}
# What a run has unless it names its columns. A new one would break code written without it.
BLOCK_COLUMNS = ("Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double")
CPU_COLUMNS = ("Float", "Double")
CUDA_COLUMNS = ("CudaHalf", "Cuda", "CudaDouble")

_BY_PAIR = {(column.backend, column.element.name): column for column in COLUMNS.values()}
_BY_TENSOR = {column.tensor: column for column in COLUMNS.values()}


def nearest_column(name: str) -> str:
    return "Cuda" if name == "CudaFloat" else nearest(name, COLUMNS)


def column_named(name: str, position: Position | None = None) -> Column:
    if name not in COLUMNS:
        hint = nearest_column(name)
        raise CodegenError(f"unknown column {quote(name)}; did you mean '{hint}'?", position)
    return COLUMNS[name]


def column_for(backend: str, element: str) -> Column | None:
    """The column of a backend and type pair, or None if no tensor has that type."""
    return _BY_PAIR.get((backend, element))


STATE_TYPES = frozenset({"THNNState*", "THCState*"})

STRING = "const char*"
INT_LIST, TENSOR_LIST = "IntList", "TensorList"
LISTS = {INT_LIST: "const THLongStorage*", TENSOR_LIST: "const THTensorList*"}  # and their C types

# Tensor placeholders and their element types; None is the column's own.
_TENSOR_PLACEHOLDERS = {
    "THTensor": None,
    "THCTensor": None,
    "THIndexTensor": "Long",
    "THCIndexTensor": "Long",
    "THIntegerTensor": "Int",
    "THCIntegerTensor": "Int",
    "THBoolTensor": "Byte",
    "THCBoolTensor": "Byte",
}


def _substitutions(column: Column) -> dict[str, str]:
    words = {
        "real": column.element.real,
        "scalar_t": column.element.real,
        "accreal": column.accreal,
        "THNNState": "void",
        "THCState": "void",
        "THIndex_t": "long",
        "THCIndex_t": "long",
        "THInteger_t": "int",
    }
    for placeholder, element in _TENSOR_PLACEHOLDERS.items():
        words[placeholder] = _BY_PAIR[column.backend, element or column.element.name].tensor[:-1]
    return words


_SUBSTITUTIONS = {name: _substitutions(column) for name, column in COLUMNS.items()}
_WORD = re.compile(r"\w+")


def concrete_type(c_type: str, column: Column) -> str:
    """Replaces the placeholders of a type, whole words only."""
    words = _SUBSTITUTIONS[column.name]
    return _WORD.sub(lambda word: words.get(word[0], word[0]), c_type)


def without_const(c_type: str) -> str:
    """`const THTensor*` and `THTensor* const` are both `THTensor*`."""
    if "const" not in c_type:
        return c_type
    return re.sub(r"^const | const\b", "", c_type)


def tensor_column(c_type: str) -> Column | None:
    """The column of a concrete tensor type such as `THLongTensor*`, or None for other types."""
    return _BY_TENSOR.get(without_const(c_type))


@cache
def is_tensor(c_type: str) -> bool:
    """Whether the type is a pointer to one dense tensor, concrete or placeholder."""
    return tensor_column(concrete_type(c_type, COLUMNS["Float"])) is not None


def tensor_meant(c_type: str) -> str | None:
    """The tensor type that a type such as `THTensr*` misspells."""
    word = without_const(c_type).rstrip("*")
    if not word.startswith("T") or "Tensor" in word:  # THZTensor and THTensorList are others' types
        return None
    known = [*_TENSOR_PLACEHOLDERS, *(tensor[:-1] for tensor in _BY_TENSOR)]
    return next(iter(difflib.get_close_matches(word, known, 1, 0.87)), None)


def is_mask(c_type: str) -> bool:
    """Whether the type is a placeholder for bytes that stand for booleans."""
    return without_const(c_type) in ("THBoolTensor*", "THCBoolTensor*")


def is_index(c_type: str) -> bool:
    return without_const(c_type) in ("THIndexTensor*", "THCIndexTensor*")


def packed_element(c_type: str) -> Element | None:
    """The element that a type such as `const half` or `half*` names, if C lacks it."""
    word = without_const(c_type).removesuffix("*")
    return next((element for element in _PACKED.values() if element.real == word), None)


def abi_type(c_type: str) -> str:
    """How TH.h spells a concrete type."""
    return _WORD.sub(lambda word: e.c_type if (e := _PACKED.get(word[0])) else word[0], c_type)


@dataclass(frozen=True, slots=True)
class Scalar:
    kind: str  # "bool", "int" or "float", which is also the Python type
    bits: int
    signed: bool = True
    packed: Element | None = None  # which type it is, if C lacks it: `bits` cannot say


def _scalars() -> dict[str, Scalar]:
    table = {"bool": Scalar("bool", 8, signed=False), "_Bool": Scalar("bool", 8, signed=False)}
    table |= {"float": Scalar("float", 32), "double": Scalar("float", 64)}
    for name, element in _PACKED.items():
        table[name] = Scalar("float", 8 * element.size, packed=element)
    for bits in (8, 16, 32, 64):
        table[f"int{bits}_t"] = Scalar("int", bits)
        table[f"uint{bits}_t"] = Scalar("int", bits, signed=False)
    # Every supported platform is LP64.
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64), ("long long", 64)):
        for spelling in (name, f"{name} int") if name not in ("char", "int") else (name,):
            table[spelling] = table[f"signed {spelling}"] = Scalar("int", bits)
            table[f"unsigned {spelling}"] = Scalar("int", bits, signed=False)
    table["unsigned"] = table["unsigned int"]
    table["size_t"] = table["uintptr_t"] = table["uint64_t"]
    table["ptrdiff_t"] = table["ssize_t"] = table["intptr_t"] = table["int64_t"]
    return table


_SCALARS = _scalars()


def scalar(c_type: str) -> Scalar | None:
    """Describes a concrete arithmetic type, or gives None for other types."""
    return _SCALARS.get(without_const(c_type))


def generic_scalar(c_type: str) -> Scalar | None:
    """The same for a type that may be a placeholder, as it is in the column Float."""
    return scalar(concrete_type(c_type, COLUMNS["Float"]))


def array_element(c_type: str) -> Element | None:
    """What an array at a plain pointer holds, if a tensor can. A `void*` points at bytes."""
    pointee = without_const(c_type).removesuffix("*")
    wanted = scalar("uint8_t" if pointee == "void" else pointee) if "*" in c_type else None
    return next((e for e in ELEMENTS.values() if scalar(e.c_type) == wanted), None)
