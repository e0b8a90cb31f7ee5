"""The example's own code, on random weights. test_pretrained.py has the real ones."""

import sys

import numpy as np
import pytest
import resnet18
from PIL import Image
from safetensors.numpy import save_file

from tests.examples import reference


@pytest.fixture
def picture(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (20, 30), np.uint8)
    Image.fromarray(pixels).resize((300, 200)).save(tmp_path / "grey.png")
    return str(tmp_path / "grey.png")


def random_weights():
    """Scaled so that the picture reaches the logits, and every array has a say in them."""
    rng, state = np.random.default_rng(0), {}
    for name, array in resnet18.build_network().state_dict().items():
        if array.ndim > 1:
            values = rng.standard_normal(array.shape, np.float32) / np.sqrt(array[0].size)
        elif name.endswith(("weight", "running_var")):
            values = rng.uniform(0.7, 1.4, array.shape)
        else:
            values = rng.normal(0, 0.1, array.shape)
        state[name.replace("branches.", "").replace("main.", "")] = values.astype(np.float32)
    return state


def test_classifies_without_torch(tmp_path, picture, capsys):
    state, pixels = random_weights(), resnet18.load_picture(picture)
    save_file(state | {"bn1.num_batches_tracked": np.array(1)}, tmp_path / "weights")
    (want,) = reference.logits(pixels, state)
    (got,) = resnet18.load_network(tmp_path / "weights").forward(pixels)
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-4 * want.std())

    (tmp_path / "labels").write_text("\r\n".join(f"é{i}" for i in range(1000)), "utf-8-sig")
    files = ["--weights", str(tmp_path / "weights"), "--labels", str(tmp_path / "labels")]
    resnet18.main([picture, *files])
    chances = np.exp(want) / np.exp(want).sum()
    printed = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert printed == [[f"{chances[i]:.1%}", f"é{i}"] for i in np.argsort(-want)[:5]]
    assert "torch" not in sys.modules


def test_names_what_is_wrong(tmp_path, picture):
    save_file({"fc.bias": np.zeros(3)}, tmp_path / "weights")
    with pytest.raises(SystemExit, match=r"fc.bias has shape \[3\], expected \[1000\]"):
        resnet18.main([picture, "--weights", str(tmp_path / "weights")])
    with pytest.raises(SystemExit, match=r"grey\.png is not a safetensors file"):
        resnet18.main([picture, "--weights", picture])
    with pytest.raises(SystemExit, match=r"cannot read the picture .*weights"):
        resnet18.main([str(tmp_path / "weights"), "--weights", str(tmp_path / "weights")])
