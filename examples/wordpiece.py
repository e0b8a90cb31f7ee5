"""The tokeniser of BERT's uncased models."""

from __future__ import annotations

import re
import string
import unicodedata
from pathlib import Path

LONGEST_WORD = 100
# The blocks of Chinese characters, which are written without spaces.
IDEOGRAPHS = [(0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF)]
IDEOGRAPHS += [(0x20000, 0x2A6DF), (0x2A700, 0x2CEAF), (0x2F800, 0x2FA1F)]
SPECIAL = re.compile(r"(\[(?:PAD|UNK|CLS|SEP|MASK)\])")


def spaced(character: str) -> str:
    """Nothing for an accent or a control, and spaces around what is a word by itself."""
    category = unicodedata.category(character)
    if character in "\t\n\r":
        return " "
    if category in ("Mn", "Cc", "Cf", "Co", "Cs") or character == "\ufffd":
        return ""
    is_ideograph = any(first <= ord(character) <= last for first, last in IDEOGRAPHS)
    is_punctuation = category.startswith("P") or character in string.punctuation
    return f" {character} " if is_ideograph or is_punctuation else character.lower()


def words_of(text: str) -> list[str]:
    """The name of a special token stays as it is."""
    if SPECIAL.fullmatch(text):
        return [text]
    return "".join(map(spaced, unicodedata.normalize("NFD", text))).split()


class WordPiece:
    def __init__(self, vocabulary: Path) -> None:
        lines = vocabulary.read_text("utf-8").removesuffix("\n").split("\n")
        self.numbers = {piece: number for number, piece in enumerate(lines)}
        if missing := {"[CLS]", "[SEP]", "[UNK]"} - self.numbers.keys():
            raise ValueError(f"the vocabulary {vocabulary} lacks {', '.join(sorted(missing))}")

    def __call__(self, text: str, limit: int) -> list[int]:
        """At most `limit` tokens, with those that mark the two ends."""
        words = [word for part in SPECIAL.split(text) for word in words_of(part)]
        pieces = [piece for word in words for piece in self._pieces(word)]
        return [self.numbers[piece] for piece in ["[CLS]", *pieces[: limit - 2], "[SEP]"]]

    def _pieces(self, word: str) -> list[str]:
        """Takes the longest known piece each time. All but the first are marked with ##."""
        if len(word) > LONGEST_WORD:
            return ["[UNK]"]
        pieces: list[str] = []
        while word:
            mark = "##" if pieces else ""
            size = next((n for n in range(len(word), 0, -1) if mark + word[:n] in self.numbers), 0)
            if not size:
                return ["[UNK]"]
            pieces.append(mark + word[:size])
            word = word[size:]
        return pieces
