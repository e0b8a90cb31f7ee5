"""Trains a small convolutional network on handwritten digits, or on any set in MNIST's format."""

from __future__ import annotations

import argparse
import math
import sys
import time

import numpy as np
from image_sets import Images, load_digits, load_mnist
from user_paths import user_path

import thnn
from thnn import nn

BATCH = 64
PEAK_RATE = 4e-3


def convolution_block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.SpatialConvolution(inputs, outputs, 3, 3, padW=1).no_bias(),
        nn.SpatialBatchNormalization(outputs),
        nn.SpatialMaxPooling(2, 2),
        nn.ReLU(),
    )


def build_network(height: int, width: int, classes: int) -> nn.Module:
    features = 32 * (height // 4) * (width // 4)
    return nn.Sequential(
        convolution_block(1, 16),
        convolution_block(16, 32),
        nn.View(features).set_num_input_dims(3),
        nn.Linear(features, 128),
        nn.ReLU(inplace=True),
        nn.Dropout(0.25),
        nn.Linear(128, classes),
        nn.LogSoftMax(),
    )


def train(network: nn.Module, images: Images, epochs: int, rng: np.random.Generator) -> None:
    criterion, optimizer = nn.ClassNLLCriterion(), nn.Adam(network)
    batches = math.ceil(len(images.labels) / BATCH)
    network.training()
    for epoch in range(1, epochs + 1):
        start, total = time.perf_counter(), 0.0
        order = rng.permutation(len(images.labels))
        for done, batch in enumerate(np.array_split(order, batches), 1):
            pixels, labels = images.pixels[batch], images.labels[batch]
            scores = network.forward(pixels)
            total += criterion.forward(scores, labels)
            network.zero_grad()
            network.backward(pixels, criterion.backward(scores, labels), propagate=False)
            optimizer.lr = PEAK_RATE * (1 - optimizer.steps / (epochs * batches))
            optimizer.step()
            if done % 200 == 0 or done == batches:
                progress = f"epoch {epoch}/{epochs}  batch {done}/{batches}"
                seconds = time.perf_counter() - start
                print(f"{progress}  loss {total / done:.4f}  {seconds:.1f} s", flush=True)


def accuracy(network: nn.Module, images: Images) -> float:
    network.evaluate()
    batches = np.array_split(images.pixels, math.ceil(len(images.labels) / BATCH))
    guesses = np.concatenate([network.forward(pixels).argmax(1) for pixels in batches])
    return float(np.mean(guesses == images.labels))


def natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number of 0 or more, not {text!r}")
    return int(text)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="train_digits", description=__doc__)
    parser.add_argument("--data", type=user_path, metavar="DIR", help="holds MNIST's four files")
    parser.add_argument("--epochs", type=natural, help="default: 15, or 3 with --data")
    parser.add_argument("--seed", type=natural, default=0)
    options = parser.parse_args(argv)
    try:
        training_set, test_set = load_mnist(options.data) if options.data else load_digits()
    except (OSError, ValueError) as error:
        sys.exit(f"train_digits: {error}")
    count, _, height, width = training_set.pixels.shape
    if min(height, width) < 4:
        sys.exit(f"train_digits: the images are {height} by {width}, but must be at least 4 by 4")

    thnn.default_generator.manual_seed(options.seed)
    network = build_network(height, width, classes=int(training_set.labels.max()) + 1)
    print(network)
    print(f"{count} training and {len(test_set.labels)} test images of {height} by {width}")
    epochs = (3 if options.data else 15) if options.epochs is None else options.epochs
    train(network, training_set, epochs, np.random.default_rng(options.seed))
    print(f"test accuracy: {accuracy(network, test_set):.3f}")


if __name__ == "__main__":
    main()
