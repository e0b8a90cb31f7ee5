"""Keeps the text and the names of an input harmless in each generated language."""

from __future__ import annotations

import keyword
import math
import re
from collections.abc import Iterable

from thnn_codegen.errors import CodegenError

_CPP_WORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
    volatile wchar_t while xor xor_eq
    EOF I INFINITY NAN NULL complex errno linux stderr stdin stdout unix
"""  # The last line holds macros of the C library and the compiler.
# The words of C, of C++20 and of the GNU dialects. Every build asks for standard C++17.
_FREE_IN_CPP17 = """
    I complex restrict char8_t co_await co_return co_yield concept consteval constinit requires
    linux unix
"""
_LUA_WORDS = """
    and break do else elseif end false for function goto if in local nil not or repeat return then
    true until while
"""

_RESERVED = {
    "cpp": frozenset(_CPP_WORDS.split()),
    "python": frozenset([*keyword.kwlist, "__debug__"]),
    "lua": frozenset(_LUA_WORDS.split()),
}


def identifier(name: str, language: str) -> str:
    """Appends `_` to a reserved word of "cpp", "python" or "lua"."""
    return f"{name}_" if name in _RESERVED[language] else name


def identifiers(names: Iterable[str], language: str, taken: Iterable[str] = ()) -> list[str]:
    """Legal and distinct spellings of one parameter list, avoiding the names in `taken`."""
    names = list(names)
    reserved = _RESERVED[language].union(taken)
    used = set(names)
    spellings = []
    for name in names:
        if name in reserved:
            while name in reserved or name in used:
                name += "_"
            used.add(name)
        spellings.append(name)
    return spellings


def check_namespace(namespace: str) -> None:
    """The user's code spells it too, so it is refused, and only where C++17 bars it."""
    reserved = _RESERVED["cpp"].difference(_FREE_IN_CPP17.split())
    for word in (word for word in namespace.split("::") if word in reserved):
        raise CodegenError(f"C++ reserves {word}, so it cannot name a namespace: set `namespace`")


def _escaped(text: str, special: str, numeric: str) -> str:
    def escape(match: re.Match[str]) -> str:
        if match[0] == "\n":
            return "\\n"
        if match[0] in '\\"?':
            return "\\" + match[0]
        return "".join(numeric.format(byte) for byte in match[0].encode(errors="replace"))

    return '"' + re.sub(special, escape, text) + '"'


def c_string(text: str) -> str:
    """An ASCII string literal for the UTF-8 bytes of `text`, free of trigraphs."""
    return _escaped(text, r'[^ -~]|["\\]|(?<=\?)\?', "\\{:03o}")


def c_literal(value: bool | int | float | str | None) -> str:
    if value is None or isinstance(value, str):
        return "nullptr" if value is None else c_string(value)
    if isinstance(value, float):
        return repr(value) if math.isfinite(value) else "-" * (value < 0) + "__builtin_inf()"
    return "INT64_MIN" if value == -(2**63) else str(value).lower() + "u" * (value >= 2**63)


def lua_literal(value: bool | int | float | str) -> str:
    if isinstance(value, str):
        return lua_string(value)
    if isinstance(value, float):
        return repr(value).replace("inf", "math.huge")
    return str(value).lower() + ("ULL" if value >= 2**53 else "LL" if value <= -(2**53) else "")


def lua_string(text: str) -> str:
    return _escaped(text, r'[^ -~]|["\\]', "\\{:03d}")


def _printable(line: str) -> str:
    if not line.isprintable():
        line = "".join(c if c.isprintable() else " " for c in line)
    return line.rstrip()


def c_comment(text: str) -> str:
    """`//` lines. A full stop follows a final backslash, which would swallow the next line."""
    lines = (re.sub(r"(\\|\?\?/)$", r"\1.", _printable(line)) for line in text.split("\n"))
    return "\n".join(f"// {line}".rstrip() for line in lines)


def lua_comment(text: str) -> str:
    return "\n".join(f"-- {_printable(line)}".rstrip() for line in text.split("\n"))


def python_docstring(text: str) -> str:
    """A triple-quoted literal."""
    body = "\n".join(_printable(line) for line in text.split("\n"))
    return '"""' + body.replace("\\", "\\\\").replace('"', '\\"') + '"""'


# A code span, or a character that Markdown would act on. `_` inside a word is harmless.
_MARKDOWN = re.compile(r"((?<!`)`[^`\n]+`(?!`))|[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])")
_MARKDOWN_LINE_START = re.compile(r"^( *\d*)([-+=]|(?<=\d)[.)](?= |$))", re.MULTILINE)


def markdown(text: str) -> str:
    """Plain text as Markdown. Only `code spans` keep their meaning."""
    escaped = _MARKDOWN.sub(lambda match: match[1] or "\\" + match[0], text)
    lines = "\n".join(line.strip() for line in escaped.split("\n"))
    return _MARKDOWN_LINE_START.sub(r"\1\\\2", lines)


def markdown_code_cell(text: str) -> str:
    """A code span in a table, for text that neither starts nor ends with a backtick."""
    fence = "`" + max(re.findall("`*", text), key=len)
    return f"{fence}{text}{fence}".replace("|", "\\|")


def markdown_cell(text: str) -> str:
    """The same on one line of a table, where a bar ends the cell even inside a code span."""
    return _MARKDOWN.sub(
        lambda match: match[1].replace("|", "\\|") if match[1] else "\\" + match[0],
        " ".join(text.split()),
    )
