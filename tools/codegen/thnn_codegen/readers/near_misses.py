"""Tells a mistyped mark from prose such as [N, C], [0, 1), x[i] or (optional)."""

from __future__ import annotations

import difflib
import re

from thnn_codegen.errors import Position, quote
from thnn_codegen.readers.marks import RULES, Mark, usage

_SHORT = 3  # a mark of so few letters is close to many names of axes: out, nOut, C_OUT
_LONGEST = 2 * max(map(len, RULES))
_FORMULA = re.compile(r"\s*[,*+/-]")  # after an axis
_STRIDE = re.compile(r"strid(?:e[shwt]?|ing)\d*(?:_|$)", re.I)  # a number, such as strideW
_SHOUTING = re.compile(r"\s+[A-Z]{2}")  # the OUT OF of a licence


def near_miss(opener: str, word: str, rest: str, closer: str, position: Position) -> Mark | None:
    """`rest` runs from the word to the next square bracket, `closer`. Either bracket may be ""."""
    if _STRIDE.match(word):
        return None
    closed = closer == "]"
    if opener == "[":
        meant = _misspelt(word, rest, closed)
        doubtful = not meant
        meant = meant or _resembled(word, rest)
    elif closed and not re.search(r"[({]", re.sub(r"\([^()]*\)", "", rest)):
        meant, doubtful = _misspelt(word, rest, closed), False
    else:  # with no square bracket, only the very word is a sign
        meant = word if word in RULES and not _SHOUTING.match(rest) else None
        doubtful = not opener
    if not meant:
        return None
    written = quote(opener + word + (rest + closer if closed else rest.partition("\n")[0].rstrip()))
    if (opener, word) == ("[", meant) and not closed:
        nested = "; within a mark, brackets are round" if closer else ""
        fault = f"{written} has no closing ']'{nested}"
    else:
        fault = f"{written} is no mark; did you mean {usage(meant)}?"
    return Mark(meant, position, fault=fault, doubtful=doubtful)


def _misspelt(word: str, rest: str, closed: bool) -> str | None:
    """The mark that differs only by case, a slip of the finger, or a cut."""
    if word in RULES:
        return word
    if not closed and not rest.partition("\n")[0].strip() and (begun := _begun(word.upper())):
        return begun
    parted = re.match(r"[\s-]+(\w+)", rest)  # ELEMENT WISE
    if parted and (whole := (word + parted[1]).upper()) in RULES:
        return whole
    meant = _slip(word)
    if meant and RULES[meant].names_axes and (_FORMULA.match(rest) or (closed and rest.strip())):
        # [out, optional] lists marks, and [out, in] axes.
        return meant if all(_slip(item.strip()) for item in rest.split(",")[1:] or [""]) else None
    return meant


def _slip(word: str) -> str | None:
    upper = word.upper()
    if _STRIDE.match(word):
        return None
    for mark in RULES:
        allowed = 1 + len(mark) // 9
        if abs(len(upper) - len(mark)) > allowed or len(set(mark) - set(upper)) > allowed:
            continue
        if len(mark) <= _SHORT and not word.isupper() and set(upper) != set(mark):
            continue
        # From both ends, since the matcher is greedy.
        matchers = (difflib.SequenceMatcher(None, upper[::s], mark[::s]) for s in (1, -1))
        shared = max(sum(block.size for block in m.get_matching_blocks()) for m in matchers)
        if max(len(upper), len(mark)) - shared <= allowed:
            return mark
    return None


def _resembled(word: str, rest: str) -> str | None:
    """The mark that a word in capitals recalls, as OUTPUT and ELEM do."""
    if not (word.isupper() and word.isalpha() and _SHORT <= len(word) <= _LONGEST):
        return None
    if _FORMULA.match(rest):
        return None
    return _begun(word) or next(iter(difflib.get_close_matches(word, RULES, 1, 0.66)), None)


def _begun(word: str) -> str | None:
    return next((mark for mark in RULES if mark.startswith(word)), None)
