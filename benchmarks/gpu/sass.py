"""What nvdisasm's listing of a cubin says about each kernel."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

_SECTION = re.compile(r"^\s*\.section\s+\.text\.([^,]+),.*$", re.MULTILINE)
_LINE = re.compile(r"^(?:(\S+):$|\s+/\*[0-9a-f]+\*/\s+(@\S+\s+)?([A-Z][\w.]*)(.*))", re.MULTILINE)
_TARGET = re.compile(r"\.L_x_\d+|(?<=`\()[^)]+")
# The compiler's routines. It also puts a 32-bit division before each call, for small operands.
_WIDE_DIVISION = re.compile(r"__cuda_sm\d+_(div|rem)_[su]64")
_GLOBAL_ACCESSES = {"LDG", "STG", "LD", "ST", "RED", "REDG", "ATOM", "ATOMG"}
_BYTES = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "F64": 8, "S64": 8, "128": 16}


class Path(NamedTuple):
    bytes: int  # of global memory, loaded and stored
    instructions: int


@dataclass(frozen=True)
class Code:
    spills: int  # instructions that save or restore a register, as opposed to using a local array
    wide_divisions: int  # places that divide 64-bit integers
    main_path: Path  # the shortest of those that move the most bytes, with each loop run once


class _Instruction(NamedTuple):
    is_guarded: bool
    opcode: str
    modifiers: list[str]
    operands: str

    def bytes(self) -> int:
        if self.opcode not in _GLOBAL_ACCESSES:
            return 0
        return next((_BYTES[word] for word in self.modifiers if word in _BYTES), 4)


def kernels(listing: str) -> Iterator[tuple[str, Code]]:
    """The mangled name and the figures of each kernel in the output of `nvdisasm --print-code`."""
    _, *sections = _SECTION.split(listing)
    for name, text in zip(sections[::2], sections[1::2], strict=True):
        yield name, _Kernel(text).code()


class _Kernel:
    def __init__(self, text: str) -> None:
        self.instructions: list[_Instruction] = []
        self.labels: dict[str, int] = {}
        self.paths: dict[int, Path | None] = {}  # from an instruction to an exit or a return
        for label, guard, mnemonic, operands in _LINE.findall(text):
            if label:
                self.labels[label] = len(self.instructions)
            else:
                opcode, *modifiers = mnemonic.split(".")
                self.instructions.append(_Instruction(bool(guard), opcode, modifiers, operands))

    def code(self) -> Code:
        calls = [each.operands for each in self.instructions if each.opcode == "CALL"]
        return Code(
            sum("SpillRefill" in each.operands for each in self.instructions),
            sum(bool(_WIDE_DIVISION.search(callee)) for callee in calls),
            self.main_path(0),
        )

    def targets(self, at: int) -> list[int]:
        names = _TARGET.findall(self.instructions[at].operands)
        return [self.labels[name] for name in names if name in self.labels]

    def successors(self, at: int) -> list[int]:
        """The number after the last instruction's stands for the end."""
        instruction = self.instructions[at]
        onward = [at + 1] if instruction.is_guarded else []
        if instruction.opcode in ("EXIT", "RET"):
            return [len(self.instructions), *onward]
        if instruction.opcode == "BRA":
            has_condition = "," in instruction.operands
            return self.targets(at) + ([at + 1] if has_condition else onward)
        if instruction.opcode in ("BRX", "BRXU"):
            return self.targets(at) + onward
        return [at + 1]

    def main_path(self, start: int) -> Path:
        # Depth first. An instruction has no path until it is left, which cuts the way round a loop.
        self.paths[len(self.instructions)] = Path(0, 0)
        stack = [(start, False)]
        while stack:
            at, is_leaving = stack.pop()
            if is_leaving:
                self.paths[at] = self.best_from(at)
            elif at not in self.paths:
                self.paths[at] = None
                stack += [(at, True), *((later, False) for later in self.successors(at))]
        path = self.paths[start]
        if path is None:
            raise ValueError("the listing has a function with no way to its end")
        return path

    def best_from(self, at: int) -> Path | None:
        rests = [path for later in self.successors(at) if (path := self.paths[later])]
        if not rests:
            return None
        instruction = self.instructions[at]
        parts = [Path(instruction.bytes(), 1), max(rests, key=lambda p: (p.bytes, -p.instructions))]
        if instruction.opcode == "CALL" and not instruction.is_guarded:
            parts += [self.main_path(callee) for callee in self.targets(at)]
        return Path(*map(sum, zip(*parts, strict=True)))
