"""The values of C literals, for defaults and enumerators."""

from __future__ import annotations

import math
import re

from thnn_codegen.errors import CodegenError, quote
from thnn_codegen.model import Argument, type_table

Value = bool | int | float | str

_INTEGER = re.compile(r"([-+]?)(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9][0-9]*)(?:u?l{0,2}|l{1,2}u)", re.I)
_REAL = re.compile(r"([-+]?(?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=e))(?:e[-+]?[0-9]+)?)[fl]?", re.I)
_ESCAPE = r"""\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|([abfnrtv\\"'?]))"""
_STRING = re.compile(rf'"(?:[^"\\]|{_ESCAPE})*+"')
_CONTROLS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))
_FLAGS = {"false": False, "true": True, "0": False, "1": True}


def integer(text: str) -> int | None:
    if len(text) > 80 or not (match := _INTEGER.fullmatch(text)):
        return None
    return int(match[1] + match[2], 8 if match[2][0] == "0" and match[2].isdigit() else 0)


def _real(text: str, scalar: type_table.Scalar) -> float | None:
    if re.fullmatch(r"[-+]?INFINITY", text):
        return float(text)
    match = _REAL.fullmatch(text)
    number = float(match[1]) if match else integer(text)
    is_half = scalar.packed is type_table.ELEMENTS["Half"]
    limit = math.inf if scalar.bits == 64 else 65520 if is_half else 2.0**128 - 2.0**103
    return float(number) if number is not None and abs(number) < limit else None


def string(text: str) -> str | None:
    def unescaped(match: re.Match[bytes]) -> bytes:
        octal, hexadecimal, letter = match.groups()
        if letter:
            return bytes([_CONTROLS.get(letter[0], letter[0])])
        return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])

    if not _STRING.fullmatch(text):
        return None
    try:
        value = re.sub(_ESCAPE.encode(), unescaped, text[1:-1].encode()).decode()
    except ValueError:  # no byte, or not UTF-8
        return None
    return None if "\0" in value else value


def fits(number: int, scalar: type_table.Scalar) -> bool:
    limit = 1 << (scalar.bits - scalar.signed)
    return -limit * scalar.signed <= number < limit


def default_of(argument: Argument) -> Value | None:
    """The default of a kernel's parameter, whose type is concrete; None for none or NULL."""
    text, scalar = argument.default, type_table.scalar(argument.type)
    value: Value | None = None
    if text is None or (text == "NULL" and "*" in argument.type):
        return None
    if argument.enum:
        value, wanted = dict(argument.enum.members).get(text), f"a member of {argument.enum.name}"
    elif argument.type == type_table.STRING:
        value, wanted = string(text), "a string in UTF-8, or NULL"
    elif not scalar:
        wanted = "NULL"
    elif scalar.kind == "bool":
        value, wanted = _FLAGS.get(text), "true or false"
    elif scalar.kind == "float":
        value, wanted = _real(text, scalar), f"a number that fits {argument.type}, or INFINITY"
    else:
        number, wanted = integer(text), f"an integer that fits {argument.type}"
        value = number if number is not None and fits(number, scalar) else None
    if value is None:
        message = f"the default of {argument.name} must be {wanted}, not {quote(text)}"
        raise CodegenError(message, argument.position)
    return value
