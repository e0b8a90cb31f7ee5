import minilm
import numpy as np
import resnet18
import torch
import torch.nn.functional as F
from hub import download
from safetensors.torch import load_file
from wordpiece import WordPiece

from tests.examples.torch_minilm import features


def torch_resnet18(x, state):
    def unit(x, convolution, norm, stride=1):
        weight = state[f"{convolution}.weight"]
        x = F.conv2d(x, weight, stride=stride, padding=weight.shape[-1] // 2)
        names = "running_mean", "running_var", "weight", "bias"
        return F.batch_norm(x, *(state[f"{norm}.{name}"] for name in names))

    x = F.max_pool2d(unit(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for block in (f"layer{stage}.{index}" for stage in range(1, 5) for index in range(2)):
        stride = 2 if f"{block}.downsample.0.weight" in state else 1
        inner = unit(x, f"{block}.conv1", f"{block}.bn1", stride).relu()
        if stride == 2:
            x = unit(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = (x + unit(inner, f"{block}.conv2", f"{block}.bn2")).relu()
    return F.linear(x.mean((2, 3)), state["fc.weight"], state["fc.bias"])


def test_logits_match_pytorch(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    weights = resnet18.download_weights()
    # Noise at two scales, so that the pictures have both shapes and texture.
    torch.manual_seed(0)
    x = F.interpolate(torch.randn(2, 3, 14, 14), 224) + 0.3 * torch.randn(2, 3, 224, 224)
    want = torch_resnet18(x, load_file(weights)).numpy()
    got = resnet18.load_network(weights).forward(x.numpy())
    print(f"largest difference {abs(got - want).max():.1e}, in logits of {abs(want).max():.1f}")
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-3)


SENTENCES = {
    "This is an example sentence": [101, 2023, 2003, 2019, 2742, 6251, 102],
    "Each sentence is converted": [101, 2169, 6251, 2003, 4991, 102],
    "": [101, 102],
}


def test_embeddings_match_pytorch(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    weights = download(minilm.MODEL, "model.safetensors")
    tokenize = WordPiece(download(minilm.MODEL, "vocab.txt"))
    sentences = [tokenize(text, minilm.MOST_TOKENS) for text in (*SENTENCES, minilm.__doc__ * 20)]
    assert sentences[:-1] == [*SENTENCES.values()]
    tokens, is_token = map(torch.tensor, minilm.padded(sentences))
    sums = (features(load_file(weights), tokens, is_token) * is_token[..., None]).sum(1)
    want = F.normalize(sums).numpy()
    minilm.main([*SENTENCES])
    printed = [line.split()[:3] for line in capsys.readouterr().out.splitlines()]
    np.testing.assert_allclose(np.array(printed, float), want[:3] @ want[:3].T, atol=6e-4)
    got = minilm.embed(minilm.load_network(weights), *minilm.padded(sentences))
    print(f"largest difference {abs(got - want).max():.1e}")
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-5)
