"""Networks load the state dicts of real PyTorch modules, and then give the same outputs."""

import re

import pytest
import torch
from torch import nn as tnn

from thnn import nn


def assert_same(theirs, ours, x, *, rename=None, adapt=lambda x: x, back=lambda y: y):
    theirs = theirs.double()
    for name, tensor in theirs.state_dict().items():  # so that no two elements are alike
        if tensor.is_floating_point():
            tensor.uniform_(0.5 if name.endswith("running_var") else -0.5, 1)
    ours.double().load_state_dict(theirs.state_dict(), layout="torch", rename=rename)
    with torch.no_grad():
        torch.testing.assert_close(back(ours.evaluate()(adapt(x))), theirs.eval()(x))


def random(*shape):
    return torch.randn(shape, dtype=torch.double)


class Block(tnn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = tnn.Conv2d(4, 6, 3, 2, 1, bias=False), tnn.BatchNorm2d(6)
        self.conv2, self.bn2 = tnn.Conv2d(6, 6, 3, 1, 1, bias=False), tnn.BatchNorm2d(6)
        self.downsample = tnn.Sequential(tnn.Conv2d(4, 6, 1, 2, bias=False), tnn.BatchNorm2d(6))

    def forward(self, x):
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


def test_a_residual_network():
    theirs = tnn.Sequential(
        tnn.Conv2d(3, 4, 3), Block(), tnn.AdaptiveAvgPool2d(1), tnn.Flatten(), tnn.Linear(6, 2)
    )
    main = nn.Sequential(
        conv1=nn.SpatialConvolution(4, 6, 3, 3, 2, 2, 1).no_bias(),
        bn1=nn.SpatialBatchNormalization(6),
        relu=nn.ReLU(),
        conv2=nn.SpatialConvolution(6, 6, 3, 3, 1, 1, 1).no_bias(),
        bn2=nn.SpatialBatchNormalization(6),
    )
    shortcut = nn.Sequential(
        nn.SpatialConvolution(4, 6, 1, 1, 2, 2).no_bias(), nn.SpatialBatchNormalization(6)
    )
    ours = nn.Sequential(
        nn.SpatialConvolution(3, 4, 3, 3),
        nn.Sequential(nn.ConcatTable(main, shortcut), nn.CAddTable(), nn.ReLU()),
        *(nn.SpatialAdaptiveAveragePooling(1, 1), nn.View(6), nn.Linear(6, 2)),
    )
    rename = {"1": "1.0.0", "1.downsample": "1.0.1"}
    assert_same(theirs, ours, random(2, 3, 9, 8), rename=rename)


@pytest.mark.parametrize("multiplier", [1, 2, 3])
def test_a_depthwise_network(multiplier):
    wide = 3 * multiplier
    theirs = tnn.Sequential(
        *(tnn.Conv2d(3, wide, (2, 3), groups=3), tnn.BatchNorm2d(wide), tnn.PReLU(wide)),
        *(tnn.Conv2d(wide, 4, 1), tnn.PReLU()),
    )
    ours = nn.Sequential(
        nn.SpatialDepthWiseConvolution(3, multiplier, 3, 2),
        *(nn.SpatialBatchNormalization(wide), nn.PReLU(wide)),
        *(nn.SpatialConvolution(wide, 4, 1, 1), nn.PReLU()),
    )
    assert_same(theirs, ours, random(2, 3, 6, 7))


def swapped(x):
    return x.transpose(1, 2)


def test_one_dimensional_convolutions_over_frames():
    theirs = tnn.Sequential(
        tnn.Conv1d(3, 4, 3, 2), tnn.ReLU(), tnn.Conv1d(4, 4, 2, groups=4), tnn.Conv1d(4, 2, 4)
    )
    ours = nn.Sequential(
        *(nn.TemporalConvolution(3, 4, 3, 2), nn.ReLU()),
        *(nn.TemporalRowConvolution(4, 2), nn.TemporalConvolution(4, 2, 4)),
    )
    assert_same(theirs, ours, random(2, 3, 17), adapt=swapped, back=swapped)


def test_one_dimensional_convolutions_as_rows():
    theirs = tnn.Sequential(
        *(tnn.Conv1d(3, 4, 3, padding=2, dilation=2), tnn.BatchNorm1d(4)),
        *(tnn.Conv1d(4, 8, 3, groups=4), tnn.ConvTranspose1d(8, 2, 4, 2), tnn.Conv1d(2, 2, 2)),
    )
    ours = nn.Sequential(
        nn.SpatialDilatedConvolution(3, 4, 3, 1, padW=2, padH=0, dilationW=2),
        *(nn.SpatialBatchNormalization(4), nn.SpatialDepthWiseConvolution(4, 2, 3, 1)),
        *(nn.SpatialFullConvolution(8, 2, 4, 1, 2), nn.SpatialConvolution(2, 2, 2, 1)),
    )
    assert_same(
        theirs, ours, random(2, 3, 9), adapt=lambda x: x.unsqueeze(2), back=lambda y: y.squeeze(2)
    )


class UNet(tnn.Module):
    def __init__(self):
        super().__init__()
        self.enc, self.mid = tnn.Conv2d(1, 4, 3, padding=1), tnn.Conv2d(4, 4, 3, padding=1)
        self.up, self.head = tnn.ConvTranspose2d(4, 4, 2, 2), tnn.Conv2d(8, 2, 1)

    def forward(self, x):
        skip = self.enc(x).relu()
        deep = self.up(self.mid(tnn.functional.max_pool2d(skip, 2)).relu())
        return self.head(torch.cat([skip, deep], 1))


def test_a_u_net():
    deep = nn.Sequential(
        pool=nn.SpatialMaxPooling(2, 2),
        mid=nn.SpatialConvolution(4, 4, 3, 3, 1, 1, 1),
        relu=nn.ReLU(),
        up=nn.SpatialFullConvolution(4, 4, 2, 2, 2, 2),
    )
    ours = nn.Sequential(
        enc=nn.SpatialConvolution(1, 4, 3, 3, 1, 1, 1),
        relu=nn.ReLU(),
        both=nn.Concat(1, skip=nn.Identity(), deep=deep),
        head=nn.SpatialConvolution(8, 2, 1, 1),
    )
    assert_same(
        UNet(), ours, random(2, 1, 8, 6), rename=lambda k: re.sub("^(?=mid|up)", "both.deep.", k)
    )


CLIPS, KEYS = (2, 2, 5, 6, 7), torch.tensor([[0, 3], [4, 1]])
OTHERS = [
    (tnn.Conv3d(2, 3, (2, 3, 4)), nn.VolumetricConvolution(2, 3, 2, 4, 3), CLIPS),
    (tnn.Conv3d(2, 2, 2), nn.VolumetricDilatedConvolution(2, 2, 2, 2, 2), CLIPS),
    (tnn.ConvTranspose3d(2, 2, (2, 3, 4)), nn.VolumetricFullConvolution(2, 2, 2, 4, 3), CLIPS),
    (tnn.ConvTranspose3d(2, 3, 2), nn.VolumetricFullDilatedConvolution(2, 3, 2, 2, 2), CLIPS),
    (tnn.ConvTranspose2d(5, 5, 2), nn.SpatialFullDilatedConvolution(5, 5, 2, 2), CLIPS[1:]),
    (tnn.BatchNorm3d(2, affine=False), nn.VolumetricBatchNormalization(2, affine=False), CLIPS),
    (tnn.BatchNorm1d(3), nn.BatchNormalization(3), (2, 3)),
    (tnn.Embedding(5, 5), nn.LookupTable(5, 5), KEYS),
]


@pytest.mark.parametrize(("theirs", "ours", "x"), OTHERS, ids=lambda item: type(item).__name__)
def test_every_other_layer(theirs, ours, x):
    assert_same(theirs, ours, random(*x) if isinstance(x, tuple) else x)


def test_bags_of_embeddings():
    theirs, keys, starts = tnn.EmbeddingBag(5, 5), KEYS.flatten(), torch.tensor([0, 3])
    ours = nn.LookupTableBag(5, 5, 1).load_state_dict(theirs.state_dict(), layout="torch")
    torch.testing.assert_close(ours([keys, starts]), theirs(keys, starts))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_parameters_of_any_type_and_strides(dtype):
    theirs = tnn.Conv2d(2, 3, 2).to(dtype, memory_format=torch.channels_last)
    ours = nn.SpatialConvolution(2, 3, 2, 2)
    ours.load_state_dict(dict(theirs.named_parameters()), layout="torch")
    assert ours.weight.tolist() == theirs.weight.tolist()
