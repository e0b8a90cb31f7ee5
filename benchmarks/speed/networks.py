"""Times whole networks on thnn.nn beside PyTorch's eager mode, and compares their peak memory."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from benchmarks.speed import turns
from benchmarks.speed.models import lenet, mlp, resnet18, thnn_layers, torch_layers, wide_mlp

LEARNING_RATE, MOMENTUM = 0.01, 0.9


class Network(NamedTuple):
    build: Callable[[Any], Any]
    input: tuple[int, ...]
    trains: bool


NETWORKS = {
    "LeNet-5, training step at batch 64": Network(lenet, (64, 1, 28, 28), True),
    "MLP 64-128-10, training step at batch 8": Network(mlp, (8, 64), True),
    "MLP 784-128-10, training step at batch 8": Network(wide_mlp, (8, 784), True),
    "ResNet-18, inference at batch 1": Network(resnet18, (1, 3, 224, 224), False),
}


def randomise(network: Network, parameters: list[Any]) -> tuple[Any, Any]:
    """Gives both sides the same weights, and returns an input and its classes."""
    rng = np.random.default_rng(0)
    for parameter in parameters:
        rng.random(dtype=np.float32, out=parameter)
        parameter -= 0.5
        parameter *= 2 / math.sqrt(math.prod(parameter.shape[1:]))
    return rng.standard_normal(network.input, np.float32), rng.integers(0, 10, network.input[0])


def prepare_thnn(name: str) -> turns.Prepared:
    from thnn import nn

    network = NETWORKS[name]
    model = network.build(thnn_layers())
    x, classes = randomise(network, [np.asarray(weight) for weight in model.parameters()[0]])
    if not network.trains:
        model.evaluate(keep_buffers=False)
        return lambda: model.forward(x), [model.forward(x)]
    criterion = nn.CrossEntropyCriterion()
    optimizer = nn.SGD(model, lr=LEARNING_RATE, momentum=MOMENTUM)

    def step() -> float:
        optimizer.zero_grad()
        scores = model.forward(x)
        loss = criterion.forward(scores, classes)
        model.backward(x, criterion.backward(scores, classes), propagate=False)
        optimizer.step()
        return float(loss)

    return step, [[step() for _ in range(3)]]


def prepare_torch(name: str) -> turns.Prepared:
    import torch

    network = NETWORKS[name]
    model = network.build(torch_layers())
    arrays = randomise(network, [weight.detach().numpy() for weight in model.parameters()])
    x, classes = map(torch.tensor, arrays)
    if not network.trains:
        infer = torch.inference_mode()(model.eval().forward)
        return lambda: infer(x), [infer(x).numpy()]
    criterion = torch.nn.CrossEntropyLoss()
    optimizer = torch.optim.SGD(model.parameters(), lr=LEARNING_RATE, momentum=MOMENTUM)

    def step() -> float:
        optimizer.zero_grad()
        loss = criterion(model(x), classes)
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step, [[step() for _ in range(3)]]


def peak_mib(library: str, name: str) -> float:
    """How far a new process's memory rises above what its imports took. Code does not count."""
    prepare = prepare_thnn if library == "thnn" else prepare_torch
    # Both import more on their first training step, which the smallest network gets done.
    prepare(min(NETWORKS, key=lambda other: math.prod(NETWORKS[other].input)))

    def start() -> None:
        job, _ = prepare(name)
        for _ in range(3):
            job()

    return turns.rise_in_memory(start) / 1024


def main() -> None:
    options = turns.new_parser(__doc__, rounds=10).parse_args()
    chosen = turns.matching(NETWORKS, options.pattern)

    def measure_memory(library: str, name: str) -> str:
        with turns.worker(library, options.threads) as fresh:
            return f"{fresh.submit(peak_mib, library, name).result():.1f}"

    # First, while the allocator has its usual settings. The MLPs take too little to measure.
    memory = {
        name: [measure_memory(library, name) for library in turns.LIBRARIES]
        for name in chosen
        if not name.startswith("MLP")
    }
    with turns.both_sides(options.threads) as workers:
        print(turns.describe(workers, options.threads), end="\n\n")
        print("| Network | thnn, ms | PyTorch, ms | Ratio | thnn, MiB | PyTorch, MiB |")
        print("|---|--:|--:|--:|--:|--:|")
        for name in chosen:
            mine, other = turns.compare(
                workers, [prepare_thnn, prepare_torch], name, options.rounds, 0.1
            )
            cells = [f"{mine * 1e3:.3g}", f"{other * 1e3:.3g}", f"{other / mine:.2f}"]
            print("|", " | ".join([name, *cells, *memory.get(name, ["", ""])]), "|", flush=True)


if __name__ == "__main__":
    main()
