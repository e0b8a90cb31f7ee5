"""Times frozen networks beside ONNX Runtime and OpenVINO, with their start and their memory."""

from __future__ import annotations

import argparse
import contextlib
import functools
import math
import os
import pickle
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.speed import models, turns

NETWORKS = {
    "ResNet-18": (models.resnet18, 224),
    "ResNet-50": (models.resnet50, 224),
    "MobileNetV2": (models.mobilenet_v2, 224),
    "U-Net": (models.unet, 256),
}
Run = Callable[[Any], Any]


def picture(name: str, batch: int) -> Any:
    side = NETWORKS[name][1]
    return np.random.default_rng(0).standard_normal((batch, 3, side, side), np.float32)


def save(name: str, batch: int, stem: Path) -> None:
    """Writes one network with random weights for thnn, and for the peers at this batch size."""
    import torch

    from thnn import nn

    torch.manual_seed(0)
    own, theirs = (NETWORKS[name][0](make()) for make in (models.thnn_layers, models.torch_layers))
    for module in theirs.modules():
        module.momentum = 1
    with torch.no_grad():  # gives batch norm its statistics
        theirs(torch.tensor(picture(name, 2)))
    arrays = [array.numpy() for array in theirs.eval().state_dict().values() if array.ndim]
    pairs = zip(own.state_dict().items(), arrays, strict=True)
    own.load_state_dict({key: array.reshape(like.shape) for (key, like), array in pairs})
    stem.with_suffix(".pickle").write_bytes(pickle.dumps(nn.freeze(own), pickle.HIGHEST_PROTOCOL))
    with warnings.catch_warnings(action="ignore"):
        example = (torch.tensor(picture(name, batch)),)
        torch.onnx.export(
            theirs, example, stem.with_suffix(".onnx"), input_names=["x"], dynamo=False
        )


def load_thnn(stem: Path, threads: int) -> Run:
    import thnn

    thnn.set_num_threads(threads)
    with stem.with_suffix(".pickle").open("rb") as file:
        return pickle.load(file)  # type: ignore[no-any-return]


def load_onnxruntime(stem: Path, threads: int) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(stem.with_suffix(".onnx"), options)
    return lambda x: session.run(None, {"x": x})[0]


def load_openvino(stem: Path, threads: int) -> Run:
    import openvino

    options = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    options["PERFORMANCE_HINT"] = "LATENCY"
    model = openvino.Core().compile_model(stem.with_suffix(".onnx"), "CPU", options)
    request = model.create_infer_request()
    return lambda x: request.infer([x], share_inputs=True)[0]


LOADERS = {"thnn": load_thnn, "ONNX Runtime": load_onnxruntime, "OpenVINO": load_openvino}


def prepare(library: str, stem: Path, threads: int, batch: int, name: str) -> turns.Prepared:
    run, x = LOADERS[library](stem, threads), picture(name, batch)
    return lambda: run(x), [run(x)]


def start(*arguments: Any) -> tuple[float, float]:
    """In a new process: seconds from the import to the first answer, and its peak in MiB."""
    began = time.perf_counter()
    job, _ = prepare(*arguments)
    seconds = time.perf_counter() - began
    job(), job()
    return seconds, turns.kib("VmHWM") / 1024


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with turns.worker("", 0) as fresh:
        return fresh.submit(function, *arguments).result()


def measure(name: str, stem: Path, options: argparse.Namespace) -> tuple[float, list[str]]:
    """The ratio to the faster peer, and the cells of a row."""
    in_new_process(save, name, options.batch, stem)
    settings = stem, options.threads, options.batch
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(turns.worker("", 0)) for _ in LOADERS]
        prepares = [functools.partial(prepare, library, *settings) for library in LOADERS]
        # ONNX Runtime's idle threads spin for long. Turns are long too, so on a shared machine the
        # best would go to whoever met its quietest moment.
        times = turns.compare(workers, prepares, name, options.rounds, 0.1, 0.1, statistics.median)
    ratio = min(times[1:]) / times[0]
    starts = [
        np.min([in_new_process(start, library, *settings, name) for _ in range(3)], 0)
        for library in list(LOADERS)[:2]
    ]
    return ratio, [
        *(f"{seconds * 1e3:.{3 if seconds < 1 else 4}g}" for seconds in times),
        f"{ratio:.2f}",
        ", ".join(f"{math.ceil(seconds * 1e3)}" for seconds, _ in starts),
        ", ".join(f"{peak:.0f}" for _, peak in starts),
    ]


def main() -> None:
    parser = turns.new_parser(__doc__, rounds=20)
    parser.add_argument("--peers", help="a folder that has tools/requirements/inference.txt")
    parser.add_argument("--batch", type=int, default=1)
    options = parser.parse_args()
    chosen = turns.matching(NETWORKS, options.pattern)
    sys.path += [options.peers] if options.peers else []
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"

    print("The last two columns are thnn's and ONNX Runtime's.\n")
    titles = [f"{library}, ms" for library in LOADERS]
    print("| Network |", " | ".join(titles), "| Ratio | First answer, ms | Peak, MiB |")
    print("|---|" + "--:|" * 6)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        # Every library's modules are compiled once, as when it is installed.
        os.environ |= {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        for name in chosen:
            ratio, cells = measure(name, Path(folder, "network"), options)
            ratios.append(ratio)
            print("|", " | ".join([name, *cells]), "|", flush=True)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
