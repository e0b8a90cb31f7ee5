"""The enums and typedefs of a header, which its prototypes may use."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from thnn_codegen.errors import CodegenError, quote
from thnn_codegen.model import Enum, literals, type_table
from thnn_codegen.model.expressions import Expression, MalformedError, parse_expression
from thnn_codegen.readers import c_declarators
from thnn_codegen.readers.c_tokens import Kind, Token

_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "~": lambda _, b: ~b},
    **{"|": operator.or_, "&": operator.and_, "^": operator.xor},
    **{"<<": lambda a, b: a << min(b, 64), ">>": operator.rshift},
}
_INT = type_table.Scalar("int", 32)
_ENUM_HEAD = re.compile(r"(?:typedef )?enum(?: class| struct)?(?: (\w+))?(?::(?:std::)?([\w ]+))?")
_NEVER = frozenset({""})  # a condition that no prototype stands under


def joined(tokens: Sequence[Token]) -> str:
    """The text of a value, which the tokenizer splits at each sign."""
    lines = "\n".join(token.text for token in tokens)
    return re.sub(r"(?<!\w)\n|\n(?!\w)", "", lines).replace("\n", " ")


def opens_enum(tokens: Sequence[Token]) -> bool:
    """Whether a `{` after these tokens holds enumerators."""
    return len(tokens) <= 8 and bool(_ENUM_HEAD.fullmatch(joined(tokens)))


class Types:
    """Each definition comes with its `doubts`: the conditions around it that are not settled."""

    def __init__(self) -> None:
        self._enums: dict[str, Enum | CodegenError] = {}  # by each spelling of the type
        self._enumerators: dict[str, int] = {}
        self._typedefs: dict[str, str] = {}
        self._meanings: dict[str, tuple[object, frozenset[str]]] = {}  # each with its doubts

    def _define(self, name: str, meaning: object, doubts: frozenset[str]) -> None:
        earlier, others = self._meanings.get(name, (meaning, doubts))
        self._meanings[name] = (meaning, doubts & others) if earlier == meaning else (None, _NEVER)

    def _doubts(self, name: str) -> frozenset[str]:
        return self._meanings.get(_base(name), (None, frozenset()))[1]

    def unsettled(self, c_type: str, conditions: Sequence[str]) -> str:
        """Why a prototype under these conditions cannot use the type, if it cannot."""
        if self._doubts(c_type) <= {*conditions}:
            return ""
        return (
            f"the meaning of '{_base(c_type)}' hangs on an unknown macro or on the column, or it "
            "has two definitions; settle it with --define, or with an #undef in the header"
        )

    def add_enum(
        self,
        head: Sequence[Token],
        body: Sequence[Token],
        tail: Sequence[Token],
        doubts: frozenset[str],
    ) -> None:
        """Takes what precedes the braces, what follows the first, and what follows the second."""
        match = _ENUM_HEAD.fullmatch(joined(head))
        tag, underlying = match.groups() if match else (None, None)
        tags = [tag] if tag else []
        names = [tail[0].text] if head[0].text == "typedef" and len(tail) == 1 else []
        if not (names or tags):
            names = [""]  # other enums may still use its members
        found: Enum | CodegenError
        try:
            stored = type_table.scalar(self.resolved(underlying or "int"))
            if not stored or stored.bits != _INT.bits:
                raise CodegenError(f"'{underlying}' has not the size of an int", head[0].position)
            found = Enum([*names, *tags][0], self._members(body))
            borrowed = {token.text for token in body} - dict(found.members).keys()
            doubts = doubts.union(*map(self._doubts, [underlying or "int", *borrowed]))
            for member, value in found.members:
                self._define(member, value, doubts)
        except CodegenError as error:
            found = error
        for spelling in {*names, *tags, *(f"enum {tag}" for tag in tags)}:
            self._enums[spelling] = found
            self._define(spelling, found, doubts)

    def _members(self, body: Sequence[Token]) -> tuple[tuple[str, int], ...]:
        if directive := next((token for token in body if token.kind is Kind.DIRECTIVE), None):
            raise CodegenError("a directive stands among its members", directive.position)
        parts: list[list[Token]] = [[]]
        for token in body[:-1]:
            if token.text == ",":
                parts.append([])
            elif token.text[0] == "'" and (letter := literals.string(f'"{token.text[1:-1]}"')):
                parts[-1].append(token._replace(text=str(ord(letter))))
            else:
                parts[-1].append(token)
        members, value = {}, -1
        for name, *rest in filter(None, parts):
            try:
                if (
                    name.kind is not Kind.WORD
                    or name.text in members
                    or (rest and rest[0].text != "=")
                ):
                    raise MalformedError("expected a new name, then '=' or ','")
                written = rest and parse_expression(joined(rest[1:]), name.position)
                value = _evaluate(written, self._enumerators) if written else value + 1
                if not literals.fits(value, _INT):
                    raise MalformedError("it does not fit in an int")
            except (MalformedError, ValueError) as error:
                raise CodegenError(f"{quote(name.text)}: {error}", name.position) from None
            members[name.text] = self._enumerators[name.text] = value
        if not members:
            raise CodegenError("it has no members", body[-1].position)
        return tuple(members.items())

    def add_typedef(self, tokens: Sequence[Token], doubts: frozenset[str]) -> None:
        """Takes what follows `typedef`, with its `;`. One that cannot be read names nothing."""
        with suppress(CodegenError):
            c_type, name = c_declarators.read_parameter(tokens)
            doubts |= self._doubts(c_type)
            if name and c_type in self._enums:
                self._enums[name.text] = self._enums[c_type]
                self._define(name.text, self._enums[c_type], doubts)
            elif name and len(resolved := self.resolved(c_type)) < 256:
                self._typedefs[name.text] = resolved
                self._define(name.text, resolved, doubts)

    def enum(self, c_type: str) -> Enum | CodegenError | None:
        """The enum that a type names, or why it cannot be read."""
        return self._enums.get(type_table.without_const(c_type))

    def resolved(self, c_type: str) -> str:
        """Without the header's typedefs."""
        word = _base(c_type)
        meant = self._typedefs.get(word, word)
        if meant == word:
            return c_type
        if "*" in meant or meant.startswith("const "):  # `const` ahead of it is not the pointee's
            c_type = c_type.removeprefix("const ")
        return re.sub(rf"\b{re.escape(word)}\b", meant, c_type, count=1)


def _base(c_type: str) -> str:
    return type_table.without_const(c_type).rstrip("*")


def _evaluate(expression: Expression, known: Mapping[str, int]) -> int:
    kind, text, operands = expression
    if kind == "number":
        return int(text)
    if kind == "name" and text in known:
        return known[text]
    if kind not in _OPERATIONS:
        raise MalformedError(f"cannot evaluate {quote(text or kind)}")
    return _OPERATIONS[kind](*[0, *(_evaluate(operand, known) for operand in operands)][-2:])
