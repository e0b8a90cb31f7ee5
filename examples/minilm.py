"""Compares sentences by their embeddings from a pretrained MiniLM, without torch."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from hub import download, read_weights
from numpy.typing import NDArray
from safetensors import SafetensorError
from user_paths import user_path
from wordpiece import WordPiece

from thnn import Tensor, nn

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WORDS, POSITIONS, FEATURES, HEADS, LAYERS, EPSILON = 30522, 512, 384, 12, 6, 1e-12
MOST_TOKENS = 256  # as the model's authors set it

# Parts of the checkpoint's names, and what they are here.
RENAMES = {
    "embeddings.": "start.x.embeddings.",
    "attention.self.query": "x.attend.heads.q_proj",
    "attention.self.key": "x.attend.heads.k_proj",
    "attention.self.value": "x.attend.heads.v_proj",
    "attention.output.dense": "x.attend.heads.out_proj",
    "attention.output.LayerNorm": "x.first_norm",
    "intermediate.dense": "x.feed.main.up",
    "output.dense": "x.feed.main.down",
    "output.LayerNorm": "x.second_norm",
}
UNUSED = "pooler.", "embeddings.position_ids"


class Embeddings(nn.Module):
    """Of [batch, length] tokens, all in the first of BERT's two segments."""

    def __init__(self) -> None:
        self.word_embeddings = nn.LookupTable(WORDS, FEATURES)
        self.position_embeddings = nn.LookupTable(POSITIONS, FEATURES)
        self.token_type_embeddings = nn.LookupTable(2, FEATURES)
        self.LayerNorm = nn.LayerNorm(FEATURES, EPSILON)

    def update_output(self, input: Tensor) -> Tensor:
        places = self.position_embeddings.weight.narrow(0, 0, input.shape[1])
        words = self.word_embeddings.update_output(input)
        words.add_(places + self.token_type_embeddings.weight[0])
        return self.LayerNorm.update_output(words)  # type: ignore[no-any-return]


class IsPadding(nn.Module):
    """Of [tokens, where they are not padding]. Attention's mask is true for the keys to hide."""

    def update_output(self, input: list[Tensor]) -> Tensor:
        return input[1].eq(0)


def beside_the_mask(**modules: nn.Module) -> nn.Module:
    """Takes [x, mask], and replaces x with what the modules make of that list."""
    return nn.ConcatTable(x=nn.Sequential(**modules), mask=nn.SelectTable(1))


def encoder_layer() -> nn.Module:
    heads = nn.MultiheadAttention(FEATURES, HEADS, packed=False)
    main = nn.Sequential(
        up=nn.Linear(FEATURES, 4 * FEATURES), gelu=nn.GELU(), down=nn.Linear(4 * FEATURES, FEATURES)
    )
    return beside_the_mask(
        attend=nn.ConcatTable(heads=heads, shortcut=nn.SelectTable(0)),
        first_sum=nn.CAddTable(),
        first_norm=nn.LayerNorm(FEATURES, EPSILON),
        feed=nn.ConcatTable(main=main, shortcut=nn.Identity()),
        second_sum=nn.CAddTable(),
        second_norm=nn.LayerNorm(FEATURES, EPSILON),
    )


def build_network() -> nn.Module:
    """Takes [tokens, where they are not padding], and gives the features of each token."""
    features = nn.Sequential(tokens=nn.SelectTable(0), embeddings=Embeddings())
    return nn.Sequential(
        start=nn.ConcatTable(x=features, mask=IsPadding()),
        encoder=nn.Sequential(layer=nn.Sequential(*(encoder_layer() for _ in range(LAYERS)))),
        features=nn.SelectTable(0),
    )


def own_name(name: str) -> str | None:
    if name.startswith(UNUSED):
        return None
    part = next((part for part in RENAMES if part in name), "")
    return name.replace(part, RENAMES.get(part, ""), 1)


def load_network(weights: Path) -> nn.Frozen:
    arrays = read_weights(weights)
    return nn.freeze(build_network().load_state_dict(arrays, layout="torch", rename=own_name))


def padded(sentences: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The tokens as [batch, length], and where they are not padding."""
    lengths = np.array([len(tokens) for tokens in sentences])
    is_token = np.arange(lengths.max()) < lengths[:, None]
    tokens = np.zeros(is_token.shape, np.int64)
    tokens[is_token] = np.concatenate(sentences)
    return tokens, is_token


def embed(network: nn.Frozen, tokens: NDArray[Any], is_token: NDArray[Any]) -> NDArray[np.float32]:
    """The mean of each sentence's features, scaled to length 1."""
    means = network([tokens, is_token[:, None, None]]).mean(1, where=is_token[..., None])
    return means / np.linalg.norm(means, axis=1, keepdims=True)  # type: ignore[no-any-return]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="minilm", description=__doc__)
    parser.add_argument("sentences", nargs="+", metavar="SENTENCE")
    parser.add_argument(
        "--model",
        type=user_path,
        help=f"a folder with model.safetensors and vocab.txt; default: download {MODEL}",
    )
    options = parser.parse_args(argv)
    try:
        vocabulary, weights = (
            options.model / name if options.model else download(MODEL, name)
            for name in ("vocab.txt", "model.safetensors")
        )
        tokenize, network = WordPiece(vocabulary), load_network(weights)
    except (OSError, ValueError, SafetensorError) as error:
        sys.exit(f"minilm: {error}")

    tokens = [tokenize(sentence, MOST_TOKENS) for sentence in options.sentences]
    embeddings = embed(network, *padded(tokens))
    for sentence, cosines in zip(options.sentences, embeddings @ embeddings.T, strict=True):
        print(*(f"{cosine:6.3f}" for cosine in cosines), "", sentence)


if __name__ == "__main__":
    main()
