"""Loads labelled greyscale images: the bundled digits, or a folder in MNIST's format."""

from __future__ import annotations

import gzip
import math
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Images(NamedTuple):
    pixels: NDArray[np.float32]  # [count, 1, height, width], from 0 to 1
    labels: NDArray[np.int64]


def load_digits() -> tuple[Images, Images]:
    """The UCI digits, split into four fifths for training and a fixed random fifth for testing."""
    rows = np.loadtxt(Path(__file__).parent / "data/digits.csv.gz", np.int64, delimiter=",")
    rows = np.random.default_rng(0).permutation(rows)
    pixels, labels = (rows[:, :64].reshape(-1, 1, 8, 8) / 16).astype(np.float32), rows[:, 64]
    held_out = len(rows) // 5
    return (
        Images(pixels[held_out:], labels[held_out:]),
        Images(pixels[:held_out], labels[:held_out]),
    )


def load_mnist(folder: Path) -> tuple[Images, Images]:
    """The training and the test set. Each of the four files may be gzipped."""
    train, test = _load_set(folder, "train"), _load_set(folder, "t10k")
    sizes = train.pixels.shape[2:], test.pixels.shape[2:]
    if sizes[0] != sizes[1]:
        raise ValueError(f"{folder}: training images are {sizes[0]}, but test images {sizes[1]}")
    return train, test


def _load_set(folder: Path, name: str) -> Images:
    pixels = _read_idx(_find(folder, f"{name}-images", 3), 3)
    labels = _read_idx(_find(folder, f"{name}-labels", 1), 1)
    if len(pixels) != len(labels) or pixels.size == 0:
        raise ValueError(f"{folder}: {name} has {len(pixels)} images and {len(labels)} labels")
    return Images(np.divide(pixels[:, None], 255, dtype=np.float32), labels.astype(np.int64))


def _find(folder: Path, stem: str, rank: int) -> Path:
    for separator in "-.":
        for suffix in "", ".gz":
            if (path := folder / f"{stem}{separator}idx{rank}-ubyte{suffix}").is_file():
                return path
    raise FileNotFoundError(f"{folder} has no {stem}-idx{rank}-ubyte, with or without .gz")


def _read_idx(path: Path, rank: int) -> NDArray[np.uint8]:
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.decompress(data)
        except (EOFError, OSError, zlib.error) as error:
            raise ValueError(f"{path} is damaged: {error}") from error
    start = 4 + 4 * rank
    if len(data) < start or data[:4] != bytes([0, 0, 8, rank]):
        raise ValueError(f"{path} is not an IDX file of bytes with {rank} dimensions")
    shape = np.frombuffer(data, ">u4", rank, offset=4).tolist()
    if len(data) - start != math.prod(shape):
        raise ValueError(f"{path} declares the shape {shape}, but holds {len(data) - start} values")
    return np.frombuffer(data, np.uint8, offset=start).reshape(shape)
