"""The example's own code, on random weights. test_pretrained.py has the real ones."""

import sys

import numpy as np
import pytest
import resnet18
from PIL import Image
from safetensors.numpy import save_file


@pytest.fixture
def picture(tmp_path):
    Image.new("L", (300, 200), 128).save(tmp_path / "grey.png")
    return str(tmp_path / "grey.png")


def test_classifies_without_torch(tmp_path, picture, capsys):
    state = resnet18.build_network().state_dict()
    state["fc.bias"][7] = 100
    published = {n.replace("branches.", "").replace("main.", ""): a for n, a in state.items()}
    save_file(published | {"bn1.num_batches_tracked": np.array(1)}, tmp_path / "weights")
    (tmp_path / "labels").write_text("\r\n".join(f"é{i}" for i in range(1000)), "utf-8-sig")
    files = ["--weights", str(tmp_path / "weights"), "--labels", str(tmp_path / "labels")]
    resnet18.main([picture, *files])
    assert capsys.readouterr().out.splitlines()[1].split() == ["100.0%", "é7"]
    assert "torch" not in sys.modules


def test_names_what_is_wrong(tmp_path, picture):
    save_file({"fc.bias": np.zeros(3)}, tmp_path / "weights")
    with pytest.raises(SystemExit, match=r"fc.bias has shape \[3\], expected \[1000\]"):
        resnet18.main([picture, "--weights", str(tmp_path / "weights")])
    with pytest.raises(SystemExit, match=r"grey\.png is not a safetensors file"):
        resnet18.main([picture, "--weights", picture])
    with pytest.raises(SystemExit, match=r"cannot read the picture .*weights"):
        resnet18.main([str(tmp_path / "weights"), "--weights", str(tmp_path / "weights")])
