"""Reads C types and parameters from tokens."""

from __future__ import annotations

import re
from collections.abc import Sequence

from thnn_codegen.errors import CodegenError, quote
from thnn_codegen.readers.c_tokens import Kind, Token

_ARITHMETIC = frozenset(
    {"void", "char", "short", "int", "long", "float", "double", "signed", "unsigned"}
    | {"_Complex", "complex"}
)
_QUALIFIERS = frozenset({"const", "volatile"})
_TAGS = frozenset({"struct", "union", "enum"})
_NOISE = frozenset({"restrict", "__restrict", "__restrict__", "register", "extern", "inline"})
_ATTRIBUTES = frozenset({"__attribute__", "__declspec"})
_ATTRIBUTE_MACRO = re.compile(r"[A-Z][A-Z0-9]*_[A-Z0-9_]+|__host__|__device__")
_CLOSERS = {"(": ")", "[": "]", "<": ">"}


def closing(tokens: Sequence[Token], start: int) -> int:
    """The index of the bracket that closes the one at `start`."""
    opener = tokens[start].text
    closer, depth = _CLOSERS[opener], 0
    for index in range(start, len(tokens)):
        depth += (tokens[index].text == opener) - (tokens[index].text == closer)
        if depth == 0:
            return index
    raise CodegenError(f"this '{opener}' has no closing '{closer}'", tokens[start].position)


def without_attributes(tokens: Sequence[Token]) -> list[Token]:
    kept, index = [], 0
    while index < len(tokens):
        following = tokens[index + 1].text if index + 1 < len(tokens) else ""
        if tokens[index].text in _ATTRIBUTES and following == "(":
            index = closing(tokens, index + 1)
        elif tokens[index].text == following == "[":
            index = closing(tokens, index)
        else:
            kept.append(tokens[index])
        index += 1
    return kept


def split_parameters(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    """Splits a list, given with its closing bracket. Each part keeps the token that ends it."""
    parts, start, index = [], 0, 0
    while index < len(tokens):
        if tokens[index].text in _CLOSERS:
            index = closing(tokens, index)
        elif tokens[index].text == "," or index == len(tokens) - 1:
            parts.append(tokens[start : index + 1])
            start = index + 1
        index += 1
    if len(parts) == 1 and [token.text for token in parts[0][:-1]] in ([], ["void"]):
        return []
    return parts


def read_parameter(part: Sequence[Token]) -> tuple[str, Token | None]:
    """The type and, if it has one, the name of a parameter."""
    texts = [token.text for token in part[:-1]]
    tokens = list(part[: texts.index("=")] if "=" in texts else part[:-1])
    texts = texts[: len(tokens)]
    if not tokens:
        raise CodegenError(f"expected a parameter before '{part[0].text}'", part[0].position)
    if texts == ["..."]:
        return "...", None
    if "(" in texts and texts[texts.index("(") + 1 :][:1] == ["*"]:
        return _read_function_pointer(tokens, texts.index("("))
    stars = ""
    if "[" in texts:
        if texts.count("[") > 1 or texts[-1] != "]" or texts[0] == "[":
            at = tokens[texts.index("[")].position
            raise CodegenError("only an array of one dimension can be a parameter", at)
        tokens, stars = tokens[: texts.index("[")], "*"
    name = tokens.pop() if _ends_with_name(tokens) else None
    c_type = read_type(tokens) + stars
    if c_type == "void":
        raise CodegenError("a parameter cannot have the type void", tokens[0].position)
    return c_type, name


def _read_function_pointer(tokens: Sequence[Token], opener: int) -> tuple[str, Token | None]:
    end = closing(tokens, opener)
    if opener == 0 or end + 1 == len(tokens) or tokens[end + 1].text != "(":
        raise CodegenError("expected a pointer to a function", tokens[opener].position)
    name = tokens[end - 1] if tokens[end - 1].kind is Kind.WORD else None
    return f"{read_type(tokens[:opener])}(*){_spell(tokens[end + 1 :])}", name


def _ends_with_name(tokens: Sequence[Token]) -> bool:
    last, before = tokens[-1], [token.text for token in tokens[:-1]]
    if last.kind is not Kind.WORD or last.text in _QUALIFIERS or before[-1:] == ["::"]:
        return False
    if last.text in _ARITHMETIC and last.text != "complex":
        return False
    return any(text not in _QUALIFIERS | _TAGS | _NOISE for text in before)


def _spell(tokens: Sequence[Token]) -> str:
    return re.sub(r" (?=\W)|(?<=[(<:]) ", "", " ".join(token.text for token in tokens))


def read_type(tokens: Sequence[Token]) -> str:
    """Spells a type one way: qualifiers first, single spaces, stars touching the type."""
    qualifiers: list[str] = []
    words: list[Token] = []
    pointers = ""
    index = 0
    while index < len(tokens):
        token = tokens[index]
        if token.text in _NOISE or (pointers and _ATTRIBUTE_MACRO.fullmatch(token.text)):
            pass
        elif token.text in ("*", "&") and words:
            pointers += token.text
        elif token.text in _QUALIFIERS and pointers:
            pointers += f" {token.text}"
        elif token.text in _QUALIFIERS | _TAGS and not pointers:
            qualifiers.append(token.text)
        elif token.kind is Kind.WORD and not pointers:
            end = _end_of_name(tokens, index)
            words.append(token._replace(text=_spell(tokens[index:end])))
            index = end - 1
        else:
            raise _unexpected(token)
        index += 1
    if not words:
        raise CodegenError("expected a type", tokens[0].position)
    words = [word for word in words if not _ATTRIBUTE_MACRO.fullmatch(word.text)] or words[-1:]
    if len(words) > 1 and not all(word.text in _ARITHMETIC for word in words):
        raise _unexpected(next(w for w in words[1:] if {w.text, words[0].text} - _ARITHMETIC))
    qualifiers = sorted(set(qualifiers), key=lambda word: (word in _TAGS, word))
    return " ".join([*qualifiers, *(word.text for word in words)]) + pointers


def _end_of_name(tokens: Sequence[Token], index: int) -> int:
    """Steps over a name such as `std::vector<int>` or `THTensor_(Options)`."""
    index += 1
    while index < len(tokens):
        text = tokens[index].text
        if text == "::" and index + 1 < len(tokens) and tokens[index + 1].kind is Kind.WORD:
            index += 2
        elif text == "<" or (text == "(" and tokens[index - 1].text.endswith("_")):
            index = closing(tokens, index) + 1
        else:
            break
    return index


def _unexpected(token: Token) -> CodegenError:
    hint = "; is a ',' missing?" if token.kind is Kind.WORD else ""
    return CodegenError(f"unexpected {quote(token.text)} in a type{hint}", token.position)
