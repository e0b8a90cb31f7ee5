import numpy as np
import pytest
import torch
import torch.nn.functional as F

from tests.layers import modern
from thnn import nn


def convolution(m, p, x):
    x = F.pad(x, (m.pad_l, m.pad_r, m.pad_t, m.pad_b))
    settings = (m.dH, m.dW), 0, (m.dilationH, m.dilationW), m.groups
    return F.conv2d(x, p["weight"], p.get("bias"), *settings)


def resize(m, p, x):
    y = F.interpolate(x if x.ndim == 4 else x[None], m.size, m.scale_factor, "bilinear")
    return y if x.ndim == 4 else y[0]


def attention(m, p, q, k, v, mask=None):
    if m.causal and mask is not None:
        mask = mask.masked_fill(torch.ones(q.shape[1], k.shape[1]).triu(1).bool(), -torch.inf)
    heads = (x.transpose(1, 2) for x in (q, k, v))
    settings = {"is_causal": m.causal and mask is None, "scale": m.scale or None}
    return F.scaled_dot_product_attention(*heads, mask, **settings).transpose(1, 2)


def multihead(m, p, *inputs):
    inputs = inputs[:1] * 2 + inputs if len(inputs) < 3 else inputs
    if m.packed:
        biases = p["in_proj_bias"].chunk(3) if m.bias else [None] * 3
        pairs = zip(p["in_proj_weight"].chunk(3), biases, strict=True)
    else:
        pairs = ((p[f"{name}_proj.weight"], p[f"{name}_proj.bias"]) for name in "qkv")
    heads = [
        F.linear(x, *pair).view(-1, x.shape[-2], m.heads, m.features // m.heads)
        for x, pair in zip(inputs, pairs, strict=False)
    ]
    masks = [~x if x.dtype == torch.bool else x for x in inputs[3:]]
    y = attention(m, p, *heads, *masks).reshape(inputs[0].shape)
    return F.linear(y, p["out_proj.weight"], p.get("out_proj.bias"))


REFERENCES = {
    "GELU": lambda m, p, x: F.gelu(x, approximate="tanh" if m.approximate else "none"),
    "SiLU": lambda m, p, x: F.silu(x),
    "SoftMaxAlong": lambda m, p, x: x.softmax(m.dim),
    "LogSoftMaxAlong": lambda m, p, x: x.log_softmax(m.dim),
    "Linear": lambda m, p, x: F.linear(x, **p),
    "LayerNorm": lambda m, p, x: F.layer_norm(x, m.sizes, eps=m.eps, **p),
    "RMSNorm": lambda m, p, x: F.rms_norm(x, m.sizes, p["weight"], m.eps) + p.get("bias", 0),
    "SpatialGroupedConvolution": convolution,
    "SpatialResizeBilinear": resize,
    "Attention": attention,
    "MultiheadAttention": multihead,
}


@pytest.mark.parametrize("case", modern.small() + modern.large(), ids=modern.label)
def test_both_passes_match(case):
    module, inputs, dy = modern.drawn(case)
    given = [torch.tensor(x, requires_grad=x.dtype != bool) for x in inputs]
    parameters = {k: torch.tensor(x, requires_grad=True) for k, x in module.state_dict().items()}
    y = REFERENCES[modern.label(case)](module, parameters, *given)
    leaves = [x for x in (*given, *parameters.values()) if x.requires_grad]
    wanted = [x.detach().numpy() for x in (y, *torch.autograd.grad(y, leaves, torch.tensor(dy)))]
    modern.assert_all_close(modern.passes(module, inputs, dy), wanted, 1e-12)


def test_the_weights_of_pytorchs_multihead_attention_load_as_they_are():
    theirs, x = torch.nn.MultiheadAttention(24, 3, batch_first=True), torch.randn(2, 5, 24)
    torch.nn.init.normal_(theirs.in_proj_bias)
    is_padding = torch.arange(5) >= torch.tensor([[5], [2]])
    want = theirs(x, x, x, key_padding_mask=is_padding)[0].detach()
    own = nn.MultiheadAttention(24, 3).load_state_dict(theirs.state_dict())
    for network in own, nn.freeze(own):
        np.testing.assert_allclose(network([x, is_padding[:, None, None]]), want, atol=1e-6)
