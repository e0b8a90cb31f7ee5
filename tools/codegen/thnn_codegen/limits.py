"""Bounds on the input, far above any real file, that keep time and memory small."""

from __future__ import annotations

from dataclasses import dataclass

from thnn_codegen.errors import CodegenError, Position


@dataclass(frozen=True, slots=True)
class Limit:
    most: int
    what: str

    def check(self, count: int, position: Position, declaration: str = "") -> None:
        if count > self.most:
            message = f"the limit of {self.most:,} {self.what} is exceeded"
            raise CodegenError(message, position, declaration)


FILE_BYTES = Limit(16 * 2**20, "bytes in a file and its includes")
LINES = Limit(500_000, "lines in a file and its includes")
HEADER_TOKENS = Limit(500_000, "tokens in a header")
LINE_COMMENTS = Limit(256, "comments on a line")
DOCUMENTATION = Limit(4_000_000, "characters of comments on a header's functions and parameters")
BRACKETS = Limit(500_000, "brackets and marks in a header's comments")
BLOCKS = Limit(20_000, "blocks in a file")
INCLUDE_DEPTH = Limit(16, "nested includes")
INCLUDES = Limit(1_000, "includes in a file")
NESTING = Limit(64, "levels of nesting")
BRANCHES = Limit(64, "branches in a conditional")
NAME_LENGTH = Limit(256, "characters in a name or a type")
CONDITION_LENGTH = Limit(4_096, "characters in a condition and those around it")
ARROW_LINE = Limit(1_024, "characters in a line of an arrow block (expressions filled in)")
EXPRESSION_TOKENS = Limit(256, "tokens in a condition or a shape")
FORMULAS = Limit(1_024, "formulas in a header")
CONDITION_STEPS = Limit(1_000_000, "steps to evaluate the conditions of a file")
YAML_ALIASES = Limit(256, "aliases in a block")
YAML_BLOCK_NODES = Limit(
    20_000, "YAML values in a block (aliases expanded; 64 characters count as one)"
)
YAML_NODES = Limit(1_000_000, "YAML values in a file (counted likewise)")
ARGUMENTS = Limit(128, "arguments in a call")
OPTIONS = Limit(256, "options in a block")
FILE_ARGUMENTS = Limit(200_000, "options and arguments in a file")
OVERLOADS = Limit(1_024, "overloads of a block or a name (defaults expanded)")
OVERLOAD_VALUES = Limit(100_000, "overloads and their arguments in a run (defaults expanded)")
