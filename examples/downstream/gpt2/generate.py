"""Continues a text with GPT-2, on the kernels of transformer.h and without torch."""

import argparse
import json
import os
import sys
import time
from pathlib import Path

import checkpoint
import ml_dtypes
import numpy as np
from tokenizer import Tokenizer
from transformer import ops

import thnn

DTYPES = {"float32": np.float32, "bfloat16": ml_dtypes.bfloat16}


class Gpt2:
    def __init__(self, folder, dtype):
        config = json.loads((folder / "config.json").read_bytes())
        self.epsilon = config["layer_norm_epsilon"]
        self.weights = {}
        for name, array in checkpoint.read_safetensors(folder / "model.safetensors"):
            # The file holds the matrices of its layers as [inputs, outputs].
            array = array.T if ".c_" in name else array
            self.weights[name.removeprefix("transformer.")] = np.array(array, dtype, order="C")

        self.heads, self.capacity, self.seen = config["n_head"], config["n_positions"], 0
        keys = (self.heads, self.capacity, config["n_embd"] // self.heads)
        self.caches = np.empty((config["n_layer"], 2, *keys), dtype)

    def linear(self, name, x):
        return ops.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def norm(self, name, x):
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return ops.layer_norm(x, weight, bias, self.epsilon)

    def attend(self, name, x, cache):
        """The last rows of `cache`, [2, heads, seen, n], receive the keys and values of x."""
        projected = self.linear(f"{name}.c_attn", x).reshape(len(x), 3, self.heads, -1)
        cache[:, :, -len(x) :] = projected[:, 1:].transpose(1, 2, 0, 3)
        mixed = ops.attention(projected[:, 0], *cache)
        return self.linear(f"{name}.c_proj", mixed.reshape(x.shape))

    def feed(self, tokens):
        """Reads some more tokens, and returns the logits of the one that follows."""
        start, self.seen = self.seen, self.seen + len(tokens)
        table, positions = self.weights["wte.weight"], self.weights["wpe.weight"]
        x = ops.embed(np.asarray(tokens), table, positions[start : self.seen])
        for i, cache in enumerate(self.caches[:, :, :, : self.seen]):
            x = ops.add(x, self.attend(f"h.{i}.attn", self.norm(f"h.{i}.ln_1", x), cache))
            hidden = ops.gelu(self.linear(f"h.{i}.mlp.c_fc", self.norm(f"h.{i}.ln_2", x)))
            x = ops.add(x, self.linear(f"h.{i}.mlp.c_proj", hidden))
        return ops.linear(self.norm("ln_f", x[-1:]), table)


def generate(options):
    folder = options.model or checkpoint.download()
    model, tokenizer = Gpt2(folder, DTYPES[options.dtype]), Tokenizer(folder)
    generator = thnn.Generator(options.seed)
    tokens = tokenizer.encode(options.prompt) or [tokenizer.end]
    if len(tokens) > model.capacity:
        raise ValueError(f"the prompt has {len(tokens)} tokens, and {model.capacity} fit")

    def show(tokens):
        ids = b"".join(b"%d " % token for token in tokens)
        sys.stdout.buffer.write(ids if options.ids else tokenizer.decode(tokens))
        sys.stdout.buffer.flush()

    show(tokens)
    count, start = 0, time.perf_counter()
    while count < options.tokens and model.seen < model.capacity:
        tokens = ops.sample(model.feed(tokens), options.top_k, options.temperature, generator)
        count += 1
        if tokens[0] == tokenizer.end:
            break
        show(tokens)
    print(flush=True)
    print(f"{count / (time.perf_counter() - start):.1f} tokens/s", file=sys.stderr)


def user_path(text):
    """Relative to where the user is, since `bazel run` starts a program somewhere else."""
    return Path(os.environ.get("BUILD_WORKING_DIRECTORY", "")) / Path(text).expanduser()


def main():
    parser = argparse.ArgumentParser(prog="generate", description=__doc__)
    parser.add_argument("prompt")
    parser.add_argument("--model", type=user_path, help=f"a folder; default: {checkpoint.MODEL}")
    parser.add_argument("--dtype", choices=DTYPES, default="float32")
    parser.add_argument("--tokens", type=int, default=40, help="the most to add")
    parser.add_argument("--top-k", type=int, default=40, help="1 is greedy")
    parser.add_argument("--temperature", type=float, default=0.8)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--ids", action="store_true", help="print the tokens' numbers, not text")
    try:
        generate(parser.parse_args())
    except KeyError as error:
        sys.exit(f"generate: the model lacks {error}")
    except (OSError, OverflowError, ValueError) as error:
        sys.exit(f"generate: {error}")


if __name__ == "__main__":
    main()
