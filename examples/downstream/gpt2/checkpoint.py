"""A model's files, as Hugging Face publishes them."""

import json
import os
import socket
import sys
import tempfile
import urllib.request
from pathlib import Path

import ml_dtypes
import numpy as np

MODEL = "distilbert/distilgpt2"
FILES = ("config.json", "vocab.json", "merges.txt", "model.safetensors")
DTYPES = {"F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16}


def download():
    """Fetches the model's 354 MB, once, and returns their folder."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "thnn/models"
    folder = cache / MODEL.replace("/", "--")
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
    socket.setdefaulttimeout(60)
    for name in FILES:
        if not (folder / name).exists():
            url = f"{hub}/{MODEL}/resolve/main/{name}"
            print(f"Downloading {url}", file=sys.stderr)
            folder.mkdir(parents=True, exist_ok=True)
            # A download that was cut short raises, and must not reach the cache.
            with tempfile.TemporaryDirectory(dir=folder) as partial:
                urllib.request.urlretrieve(url, Path(partial) / name)
                (Path(partial) / name).replace(folder / name)
    return folder


def read_safetensors(path):
    """Yields the name and a read-only view of each array of reals."""
    try:
        content = np.memmap(path, mode="r")
        start = 8 + int.from_bytes(content[:8], "little")
        if start > len(content):
            raise ValueError("its header is longer than the file")
        for name, entry in json.loads(bytes(content[8:start])).items():
            if dtype := DTYPES.get(entry.get("dtype")):
                begin, end = entry["data_offsets"]
                yield name, content[start + begin : start + end].view(dtype).reshape(entry["shape"])
    except ValueError as error:
        raise ValueError(f"{path} is not a safetensors file: {error}") from error
