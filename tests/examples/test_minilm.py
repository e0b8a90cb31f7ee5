import sys

import minilm
import numpy as np
import pytest
from wordpiece import WordPiece

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "un", "##able", "##a", "cafe", ",", "$", "中", "a"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "vocab.txt").write_text("\n".join(PIECES) + "\n", "utf-8")
    return tmp_path


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("UNable,\tCafé", "un ##able , cafe"),
        ("a中$a\u200ba", "a 中 $ a ##a"),
        ("unablex " + "a" * 101, "[UNK] [UNK]"),
        ("a " * 9, "a a a a a"),
        ("a[SEP]a [sep]", "a [SEP] a [UNK] [UNK]"),
        ("a\U0002ceb0a a\U00020000", "[UNK] a [UNK]"),
        ("", ""),
    ],
)
def test_word_pieces(folder, text, pieces):
    found = [PIECES[number] for number in WordPiece(folder / "vocab.txt")(text, 7)]
    assert found == ["[CLS]", *pieces.split(), "[SEP]"]


def test_padding_and_freezing_change_no_embedding():
    network, sentences = minilm.build_network().evaluate(), [[2, 7, 3], [2, 4, 5, 8, 9, 3]]
    together = minilm.embed(minilm.nn.freeze(network), *minilm.padded(sentences))
    apart = [minilm.embed(network, *minilm.padded([tokens]))[0] for tokens in sentences]
    np.testing.assert_allclose(together, apart, rtol=0, atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, rtol=1e-6)
    assert "torch" not in sys.modules


def test_names_what_is_wrong(folder):
    (folder / "model.safetensors").write_text("cut")
    with pytest.raises(SystemExit, match=r"model\.safetensors is not a safetensors file"):
        minilm.main(["a", "--model", str(folder)])
    (folder / "vocab.txt").write_text("[CLS]\n[SEP]\n")
    with pytest.raises(SystemExit, match=r"vocab\.txt lacks \[UNK\]"):
        minilm.main(["a", "--model", str(folder)])
