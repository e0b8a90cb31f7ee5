import gzip
import re

import numpy as np
import pytest
import train_digits


def final_accuracy(capsys):
    last_line = capsys.readouterr().out.splitlines()[-1]
    return float(re.fullmatch(r"test accuracy: (\d\.\d{3})", last_line)[1])


def idx(array):
    sizes = np.array(array.shape, ">u4").tobytes()
    return bytes([0, 0, 8, array.ndim]) + sizes + array.astype("uint8").tobytes()


@pytest.fixture
def folder(tmp_path):
    """Three classes, each with one bright row. Half of the files are gzipped."""
    rng = np.random.default_rng(0)
    for name, count in ("train", 449), ("t10k", 65):
        labels, pixels = rng.integers(3, size=count), rng.integers(100, size=(count, 9, 6))
        pixels[np.arange(count), 3 * labels] = 255
        (tmp_path / f"{name}-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(pixels)))
        (tmp_path / f"{name}-labels-idx1-ubyte").write_bytes(idx(labels))
    return tmp_path


def test_learns_the_digits(capsys):
    train_digits.main([])
    assert final_accuracy(capsys) >= 0.97


def test_learns_from_a_folder_relative_to_the_user(folder, capsys, monkeypatch):
    monkeypatch.setenv("BUILD_WORKING_DIRECTORY", str(folder.parent))
    train_digits.main(["--data", folder.name, "--epochs", "8"])
    assert final_accuracy(capsys) >= 0.97


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("train-labels-idx1-ubyte", lambda data: data[:-1], r"\[449\], but holds 448 values"),
        ("train-labels-idx1-ubyte", lambda _: b"<html>", "is not an IDX file"),
        ("train-labels-idx1-ubyte", lambda _: idx(np.zeros(2)), "449 images and 2 labels"),
        ("t10k-images-idx3-ubyte.gz", lambda data: data[:50], "idx3-ubyte.gz is damaged"),
        ("t10k-images-idx3-ubyte.gz", lambda _: idx(np.zeros((65, 4, 4))), "test images"),
    ],
)
def test_names_a_bad_file(folder, name, damage, message):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(SystemExit, match=message):
        train_digits.main(["--data", str(folder)])


def test_names_a_missing_file(tmp_path):
    with pytest.raises(SystemExit, match="has no train-images-idx3-ubyte"):
        train_digits.main(["--data", str(tmp_path)])
