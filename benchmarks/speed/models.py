"""Networks in words that suit both thnn.nn and torch.nn."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any


def thnn_layers() -> Any:
    from thnn import nn

    def convolution(inputs: int, outputs: int, k: int, d: int, pad: int, bias: bool) -> Any:
        layer = nn.SpatialConvolution(inputs, outputs, k, k, d, d, pad, pad)
        return layer if bias else layer.no_bias()

    def depthwise(planes: int, d: int) -> Any:
        return nn.SpatialDepthWiseConvolution(planes, 1, 3, 3, d, d, 1, 1).no_bias()

    return SimpleNamespace(
        chain=nn.Sequential,
        convolution=convolution,
        depthwise=depthwise,
        enlarge=lambda inputs, outputs: nn.SpatialFullConvolution(inputs, outputs, 2, 2, 2, 2),
        join=lambda *branches: nn.Concat(1, *branches),
        relu6=lambda: nn.ReLU6(inplace=True),
        linear=nn.Linear,
        relu=lambda: nn.ReLU(inplace=True),
        max_pool=lambda k, d, pad: nn.SpatialMaxPooling(k, k, d, d, pad, pad),
        mean_pool=lambda: nn.SpatialAdaptiveAveragePooling(1, 1),
        norm=nn.SpatialBatchNormalization,
        flatten=lambda size: nn.View(size).set_num_input_dims(3),
        add=lambda *branches: nn.Sequential(nn.ConcatTable(*branches), nn.CAddTable()),
        identity=nn.Identity,
    )


def torch_layers() -> Any:
    from torch import cat, nn

    class Add(nn.ModuleList):  # type: ignore[misc]
        def forward(self, x: Any) -> Any:
            main, shortcut = self
            return main(x).add_(shortcut(x))

    class Join(nn.ModuleList):  # type: ignore[misc]
        def forward(self, x: Any) -> Any:
            return cat([branch(x) for branch in self], 1)

    return SimpleNamespace(
        chain=nn.Sequential,
        convolution=lambda *sizes, bias: nn.Conv2d(*sizes, bias=bias),
        depthwise=lambda n, d: nn.Conv2d(n, n, 3, d, 1, groups=n, bias=False),
        enlarge=lambda inputs, outputs: nn.ConvTranspose2d(inputs, outputs, 2, 2),
        join=lambda *branches: Join(branches),
        relu6=lambda: nn.ReLU6(inplace=True),
        linear=nn.Linear,
        relu=lambda: nn.ReLU(inplace=True),
        max_pool=nn.MaxPool2d,
        mean_pool=lambda: nn.AdaptiveAvgPool2d(1),
        norm=nn.BatchNorm2d,
        flatten=lambda size: nn.Flatten(),
        add=lambda *branches: Add(branches),
        identity=nn.Identity,
    )


def lenet(make: Any) -> Any:
    return make.chain(
        *(make.convolution(1, 6, 5, 1, 2, bias=True), make.relu(), make.max_pool(2, 2, 0)),
        *(make.convolution(6, 16, 5, 1, 0, bias=True), make.relu(), make.max_pool(2, 2, 0)),
        make.flatten(400),
        *(make.linear(400, 120), make.relu(), make.linear(120, 84), make.relu()),
        make.linear(84, 10),
    )


def mlp(make: Any) -> Any:
    return make.chain(make.linear(64, 128), make.relu(), make.linear(128, 10))


def wide_mlp(make: Any) -> Any:
    return make.chain(make.linear(784, 128), make.relu(), make.linear(128, 10))


def normed(make: Any, inputs: int, outputs: int, size: int, stride: int = 1) -> Any:
    layer = make.convolution(inputs, outputs, size, stride, size // 2, bias=False)
    return make.chain(layer, make.norm(outputs))


def classifier(make: Any, planes: int) -> Any:
    return make.chain(make.mean_pool(), make.flatten(planes), make.linear(planes, 1000))


def resnet(make: Any, depths: list[int], growth: int) -> Any:
    """With a growth above 1, its blocks are bottlenecks."""
    layers, planes = [normed(make, 3, 64, 7, 2), make.relu(), make.max_pool(3, 2, 1)], 64
    for stage, depth in enumerate(depths):
        width, outputs = 64 << stage, growth * 64 << stage
        for stride in [2 if stage else 1] + [1] * (depth - 1):
            shapes = [(planes, width, 3, stride), (width, width, 3)]
            if growth > 1:
                shapes = [(planes, width, 1), (width, width, 3, stride), (width, outputs, 1)]
            main = [layer for shape in shapes for layer in (normed(make, *shape), make.relu())]
            is_same = planes == outputs
            shortcut = make.identity() if is_same else normed(make, planes, outputs, 1, stride)
            layers += [make.add(make.chain(*main[:-1]), shortcut), make.relu()]
            planes = outputs
    return make.chain(*layers, classifier(make, planes))


def resnet18(make: Any) -> Any:
    return resnet(make, [2, 2, 2, 2], 1)


def resnet50(make: Any) -> Any:
    return resnet(make, [3, 4, 6, 3], 4)


def mobilenet_v2(make: Any) -> Any:
    layers, planes = [normed(make, 3, 32, 3, 2), make.relu6()], 32
    stages = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for outputs, depth, first_stride in stages:
        for stride in [first_stride] + [1] * (depth - 1):
            wide = planes if outputs == 16 else 6 * planes
            block = make.chain(
                *([normed(make, planes, wide, 1), make.relu6()] if wide > planes else []),
                *(make.depthwise(wide, stride), make.norm(wide), make.relu6()),
                normed(make, wide, outputs, 1),
            )
            layers.append(make.add(block, make.identity()) if planes == outputs else block)
            planes = outputs
    return make.chain(*layers, normed(make, planes, 1280, 1), make.relu6(), classifier(make, 1280))


def unet(make: Any) -> Any:
    """Four levels below the first, which has 32 planes."""

    def twice(inputs: int, outputs: int) -> Any:
        first, second = normed(make, inputs, outputs, 3), normed(make, outputs, outputs, 3)
        return make.chain(first, make.relu(), second, make.relu())

    def level(inputs: int, planes: int) -> Any:
        if planes == 512:
            return twice(inputs, planes)
        below = [
            make.max_pool(2, 2, 0),
            level(planes, 2 * planes),
            make.enlarge(2 * planes, planes),
        ]
        both = make.join(make.identity(), make.chain(*below))
        return make.chain(twice(inputs, planes), both, twice(2 * planes, planes))

    return make.chain(level(3, 32), make.convolution(32, 2, 1, 1, 0, bias=True))
