"""Times the MiniLM of examples/minilm.py beside PyTorch eager and ONNX Runtime."""

from __future__ import annotations

import functools
import os
import statistics
import sys
from typing import Any

import minilm  # type: ignore[import-not-found]
import numpy as np
from hub import download  # type: ignore[import-not-found]

from benchmarks.speed import turns

SHAPES = (1, 16), (32, 128)
ONNX = "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"
WEIGHTS = minilm.MODEL, "model.safetensors"


def sentences(shape: tuple[int, int]) -> tuple[Any, Any]:
    """Random tokens and their mask. There is no padding, which thnn's attention would skip."""
    return np.random.default_rng(0).integers(1000, minilm.WORDS, shape), np.ones(shape, bool)


def prepare_thnn(shape: tuple[int, int]) -> turns.Prepared:
    tokens, is_token = sentences(shape)
    network = minilm.load_network(download(*WEIGHTS))
    job = functools.partial(network, [tokens, is_token[:, None, None]])
    return job, [job()]


def prepare_torch(shape: tuple[int, int]) -> turns.Prepared:
    import torch
    from safetensors.torch import load_file

    from tests.examples.torch_minilm import features

    state = {name: x.clone() for name, x in load_file(download(*WEIGHTS)).items()}
    inputs = map(torch.tensor, sentences(shape))
    job = functools.partial(torch.inference_mode(features), state, *inputs)
    return job, [job().numpy()]


def prepare_onnxruntime(threads: int, shape: tuple[int, int]) -> turns.Prepared:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(download(*ONNX), options)
    tokens, is_token = sentences(shape)
    inputs = {"input_ids": tokens, "attention_mask": is_token.astype(np.int64)}
    job = functools.partial(session.run, None, inputs | {"token_type_ids": 0 * tokens})
    return job, job()


def main() -> None:
    parser = turns.new_parser(__doc__, rounds=10)
    parser.add_argument("--peers", help="a folder that has tools/requirements/inference.txt")
    options = parser.parse_args()
    sys.path += [options.peers] if options.peers else []
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"

    prepares: list[turns.Prepare] = [prepare_thnn, prepare_torch]
    prepares.append(functools.partial(prepare_onnxruntime, options.threads))
    with turns.both_sides(options.threads) as sides, turns.worker("", 0) as third:
        print(turns.describe(sides, options.threads), end="\n\n")
        print("| Tokens | thnn, ms | PyTorch, ms | ONNX Runtime, ms | Ratios |")
        print("|---|" + "--:|" * 4)
        for shape in turns.matching(SHAPES, options.pattern):
            # The pause outlasts the spinning of ONNX Runtime's idle threads.
            own, *peers = turns.compare(
                [*sides, third], prepares, shape, options.rounds, 0.1, 0.1, statistics.median
            )
            cells = [f"{seconds * 1e3:.4g}" for seconds in (own, *peers)]
            ratios = ", ".join(f"{seconds / own:.2f}" for seconds in peers)
            print("|", " | ".join([f"{shape[0]} by {shape[1]}", *cells, ratios]), "|", flush=True)


if __name__ == "__main__":
    main()
