"""Classifies pictures with a pretrained ResNet-18, without torch."""

from __future__ import annotations

import argparse
import re
import sys
import time
from pathlib import Path

import numpy as np
from hub import download, read_weights
from numpy.typing import NDArray
from PIL import Image, ImageOps
from safetensors import SafetensorError
from user_paths import user_path

from thnn import nn

MODEL = "timm/resnet18.a1_in1k"
# How that model was evaluated.
SIDE, CROPPED_SHARE = 224, 0.95
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def convolution(inputs: int, outputs: int, size: int, stride: int) -> nn.Module:
    return nn.SpatialConvolution(inputs, outputs, size, size, stride, stride, size // 2).no_bias()


def residual_block(inputs: int, outputs: int, stride: int) -> nn.Module:
    main = nn.Sequential(
        conv1=convolution(inputs, outputs, 3, stride),
        bn1=nn.SpatialBatchNormalization(outputs),
        relu=nn.ReLU(inplace=True),
        conv2=convolution(outputs, outputs, 3, 1),
        bn2=nn.SpatialBatchNormalization(outputs),
    )
    shortcut: nn.Module = nn.Identity()
    if stride != 1:
        projection = convolution(inputs, outputs, 1, stride)
        shortcut = nn.Sequential(projection, nn.SpatialBatchNormalization(outputs))
    return nn.Sequential(
        branches=nn.ConcatTable(main=main, downsample=shortcut),
        sum=nn.CAddTable(),
        relu=nn.ReLU(inplace=True),
    )


def stage(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(
        residual_block(inputs, outputs, stride), residual_block(outputs, outputs, 1)
    )


def build_network() -> nn.Module:
    return nn.Sequential(
        conv1=convolution(3, 64, 7, 2),
        bn1=nn.SpatialBatchNormalization(64),
        relu=nn.ReLU(inplace=True),
        maxpool=nn.SpatialMaxPooling(3, 3, 2, 2, 1, 1),
        layer1=stage(64, 64, 1),
        layer2=stage(64, 128, 2),
        layer3=stage(128, 256, 2),
        layer4=stage(256, 512, 2),
        avgpool=nn.SpatialAdaptiveAveragePooling(1, 1),
        flatten=nn.View(512).set_num_input_dims(3),
        fc=nn.Linear(512, 1000),
    )


def own_name(name: str) -> str:
    """Here a block's layers lie inside its two branches."""
    name = re.sub(r"^(layer\d\.\d)\.(?=conv|bn)", r"\1.branches.main.", name)
    return name.replace(".downsample.", ".branches.downsample.")


def load_network(weights: Path) -> nn.Module:
    arrays = read_weights(weights)
    network = build_network().load_state_dict(arrays, layout="torch", rename=own_name)
    return network.evaluate(keep_buffers=False)


def download_weights() -> Path:
    """Fetches the model's 47 MB from Hugging Face, once."""
    return download(MODEL, "model.safetensors")


def load_picture(path: Path) -> NDArray[np.float32]:
    """The picture's centre, as a batch of one."""
    try:
        with Image.open(path) as picture:
            upright = ImageOps.exif_transpose(picture).convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read the picture {path}: {error}") from error
    outer = int(SIDE / CROPPED_SHARE)
    start = (outer - SIDE) // 2
    square = np.asarray(ImageOps.fit(upright, (outer, outer), Image.Resampling.BICUBIC))
    pixels = (square[start : start + SIDE, start : start + SIDE] / 255 - MEAN) / DEVIATION
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="resnet18", description=__doc__)
    parser.add_argument("pictures", nargs="+", type=user_path, metavar="PICTURE")
    parser.add_argument("--weights", type=user_path, help=f"default: download those of {MODEL}")
    parser.add_argument("--labels", type=user_path, help="1,000 class names, one on each line")
    options = parser.parse_args(argv)
    try:
        labels = [f"class {index}" for index in range(1000)]
        if options.labels:
            lines = options.labels.read_text("utf-8-sig").splitlines()
            labels = [line.strip() for line in lines if line.strip()]
            if len(labels) != 1000:
                raise ValueError(f"{options.labels} has {len(labels)} names, expected 1000")
        pictures = [load_picture(path) for path in options.pictures]
        network = load_network(options.weights or download_weights())
    except (OSError, ValueError, SafetensorError) as error:
        sys.exit(f"resnet18: {error}")

    for path, pixels in zip(options.pictures, pictures, strict=True):
        start = time.perf_counter()
        chances = nn.SoftMax().forward(network.forward(pixels))[0]
        print(f"{path} ({(time.perf_counter() - start) * 1000:.0f} ms)")
        for index in np.argsort(-chances)[:5]:
            print(f"  {chances[index]:6.1%}  {labels[index]}")


if __name__ == "__main__":
    main()
