"""The ABI as lines of text: exported functions, and the layout of every type that they reach."""

import re
import subprocess
from pathlib import Path

from elftools.elf.elffile import ELFFile

HEADERS = [
    "python/runtime/overload_abi.h",
    *(f"th/{name}.h" for name in ["THCuda", "THWinograd", "cpu_executor", "device", "kernel"]),
    *(f"th/{name}.h" for name in ["layout", "mask", "parameters", "shape_marks", "tensor"]),
    "th/simd/convert.h",
    "th/simd/targets.h",
    "thcunn/queue.h",
]
# No function takes these.
ROOTS = {"thnn::python::Api", "thnn::python::ParameterFlag", "THLongStorage", "THTensorList"}
# These come with their size, or only thnn makes them, so their size is not part of the ABI.
GROWING = {
    *(f"thnn::python::{name}" for name in ["Api", "Detail", "Kernel", "Module", "Parameter"]),
    *(f"thnn::python::{name}" for name in ["Function", "Library", "Option", "Overload"]),
    "thnn::python::ThunkFrame",
    "THDtypeInfo",
    "th::DeviceBackend",
}
# A declaration alone does not instantiate these, and so would not give their layout.
INSTANCES = [
    *(
        f"th::Matrix<{const}{element}>"
        for const in ["", "const "]
        for element in ["float", "double", "th::Half", "th::BFloat16"]
    ),
    "th::Matrix<const void>",
    *(f"std::initializer_list<thnn::python::ThunkFrame::{name}>" for name in ["Axis", "Named"]),
    "std::initializer_list<th::marks::Size>",
]
OPAQUE = {"THGenerator", "THStorage", "th::Scratch::Block"}
FAKE_DEVICE = "THCFake|run_kernel|shuffled"
UNFIXED = re.compile(r"reserved_?|TH_DTYPE_COUNT|TH_ABI_VERSION")
AGGREGATES = {f"DW_TAG_{kind}_type" for kind in ["class", "structure", "union", "enumeration"]}
SUFFIXES = {"pointer": "*", "reference": "&", "const": " const"}


def exports(library, *options):
    command = ["nm", "--dynamic", "--defined-only", "--just-symbols", "--no-sort", *options]
    names = subprocess.check_output([*command, library], text=True).splitlines()
    return [name for name in names if "@" in name and not re.search(FAKE_DEVICE, name)]


def describe(include, libraries, folder):
    # Both listings are in the order of the symbol table.
    symbols = {
        name.partition("@")[0]: (Path(library).name, name.rpartition("@")[2], readable)
        for library in libraries
        for name, readable in zip(exports(library), exports(library, "--demangle"), strict=True)
    }
    # A using-declaration makes the compiler describe a function that nothing calls.
    names = [re.match(r"(th::)?\w+(?=[(@])", readable) for *_, readable in symbols.values()]
    source = [f'#include "{header}"' for header in HEADERS]
    source += [f"namespace probe {{ using ::{name[0]}; }}" for name in names if name]
    source += [f"{name}* instance{i}[sizeof({name})];" for i, name in enumerate(INSTANCES)]
    options = ["-std=c++17", "-g", "-fno-eliminate-unused-debug-types", "-femit-class-debug-always"]
    subprocess.run(
        ["g++", *options, f"-I{include}", "-xc++", "-c", "-", "-o", folder / "probe.o"],
        input="\n".join(source).encode(),
        check=True,
    )
    with (folder / "probe.o").open("rb") as file:
        (unit,) = ELFFile(file).get_dwarf_info().iter_CUs()
        return Description(unit, symbols).lines


def value(entry, attribute):
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return found and (found.value.decode() if isinstance(found.value, bytes) else found.value)


def full_name(entry):
    parent = entry.get_parent()
    scope = "" if parent.tag == "DW_TAG_compile_unit" else full_name(parent) + "::"
    return scope + (value(entry, "name") or "(unnamed)")


class Description:
    def __init__(self, unit, symbols):
        self.lines, self.seen, self.opaque = set(), set(), set()
        missing = dict(symbols)
        for entry in unit.iter_DIEs():
            if entry.tag == "DW_TAG_subprogram":
                name = value(entry, "linkage_name") or value(entry, "name") or ""
                # One declaration stands for each form of a constructor or destructor.
                for symbol in {re.sub(r"([CD])4E", rf"\g<1>{form}E", name) for form in "12"}:
                    if symbol in missing:
                        library, version, _ = missing.pop(symbol)
                        self.lines.add(f"{library} {symbol}@{version}: {self.signature(entry)}")
            elif entry.tag in AGGREGATES and full_name(entry) in ROOTS:
                self.add_layout(entry)
            elif entry.tag == "DW_TAG_enumerator" and value(entry, "name").startswith("TH_"):
                self.add_layout(entry.get_parent())
        assert not missing, f"no header in HEADERS declares {[*missing.values()]}"
        assert self.opaque <= OPAQUE, f"add {self.opaque - OPAQUE} to INSTANCES or to OPAQUE"

    def signature(self, entry):
        children = entry.iter_children()
        parameters = [self.type_of(p) for p in children if p.tag == "DW_TAG_formal_parameter"]
        return f"{self.type_of(entry)}({', '.join(parameters)})"

    def type_of(self, owner):
        if "DW_AT_type" not in owner.attributes:
            return "void"
        entry = owner.get_DIE_from_attribute("DW_AT_type")
        kind = entry.tag.removeprefix("DW_TAG_").removesuffix("_type")
        if entry.tag in AGGREGATES:
            self.add_layout(entry)
            return full_name(entry)
        if kind == "base":
            return value(entry, "name")
        if kind == "subroutine":
            return self.signature(entry)
        if kind == "array":
            bounds = [f"[{value(axis, 'upper_bound') + 1}]" for axis in entry.iter_children()]
            return self.type_of(entry) + "".join(bounds)
        return self.type_of(entry) + ("" if kind == "typedef" else SUFFIXES[kind])

    def add_layout(self, entry):
        name = full_name(entry)
        if value(entry, "declaration") and ("initializer_list" in name or name[:5] != "std::"):
            self.opaque.add(name)
        if entry.offset in self.seen or value(entry, "declaration"):
            return
        self.seen.add(entry.offset)
        children = list(entry.iter_children())
        if name.startswith("std::"):
            for child in children:
                if child.tag == "DW_TAG_template_type_param" and "initializer_list" in name:
                    self.type_of(child)
            return
        virtuals = [child for child in children if value(child, "vtable_elem_location")]
        if name not in GROWING and value(entry, "name"):
            table = f", {len(virtuals)} virtual functions" if virtuals else ""
            self.lines.add(f"{name}: {value(entry, 'byte_size')} bytes{table}")
        for child in children:
            own = value(child, "name") or "(unnamed)"
            if UNFIXED.fullmatch(own) or (value(child, "declaration") and child not in virtuals):
                continue
            if child.tag == "DW_TAG_enumerator":
                self.lines.add(f"{name}::{own} = {value(child, 'const_value')}")
            elif child.tag in ("DW_TAG_member", "DW_TAG_inheritance"):
                place = value(child, "data_member_location") or 0
                self.lines.add(f"{name}::{own} at {place}: {self.type_of(child)}")
            elif child in virtuals:
                _, slot = value(child, "vtable_elem_location")
                self.lines.add(f"{name}::{own} in slot {slot}: {self.signature(child)}")
