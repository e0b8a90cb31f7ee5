"""GPT-2's byte-pair encoding."""

import json
import re
import unicodedata
from itertools import pairwise

END = "<|endoftext|>"
WORD = re.compile(
    r"'(?:[stmd]|re|ve|ll)| ?[A-Za-z]+| ?\d+| ?[^\sA-Za-z\d]+|\s+(?!\S)|\s+", re.ASCII
)

# The files spell each byte as a visible character: itself, or else one from 256 up.
VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
HIDDEN = [byte for byte in range(256) if byte not in VISIBLE]
BYTE_OF = {chr(b): b for b in VISIBLE} | {chr(256 + i): b for i, b in enumerate(HIDDEN)}


def unspell(text):
    return bytes(BYTE_OF[character] for character in text)


def stand_in(character):
    """An ASCII character of the same class, since `re` has no Unicode categories."""
    if character.isascii():
        return character
    category = unicodedata.category(character)[0]
    return "\t" if character.isspace() else {"L": "a", "N": "0"}.get(category, "!")


class Tokenizer:
    def __init__(self, folder):
        vocabulary = json.loads((folder / "vocab.json").read_bytes())
        merges = (folder / "merges.txt").read_text("utf-8").splitlines()[1:]
        self.ids = {unspell(piece): token for piece, token in vocabulary.items()}
        self.pieces = {token: piece for piece, token in self.ids.items()}
        self.ranks = {tuple(map(unspell, line.split())): rank for rank, line in enumerate(merges)}
        self.end = vocabulary[END]

    def encode(self, text):
        tokens = []
        for part in text.split(END):
            for word in WORD.finditer("".join(map(stand_in, part))):
                tokens += self.encode_word(part[word.start() : word.end()])
            tokens.append(self.end)
        return tokens[:-1]

    def encode_word(self, word):
        pieces = [bytes([byte]) for byte in word.encode()]
        while merges := [
            (self.ranks[p], i) for i, p in enumerate(pairwise(pieces)) if p in self.ranks
        ]:
            _, i = min(merges)
            pieces[i : i + 2] = [pieces[i] + pieces[i + 1]]
        return [self.ids[piece] for piece in pieces]

    def decode(self, tokens):
        """UTF-8, in which a character may span several tokens."""
        return b"".join(self.pieces[token] for token in tokens)
