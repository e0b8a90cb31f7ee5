"""Files of models on Hugging Face."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import urllib.request
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file


def download(model: str, name: str) -> Path:
    """Fetches one of a model's files, once."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "thnn/models"
    path = cache / f"{model}/{name}".replace("/", "--")
    if not path.exists():
        hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
        url = f"{hub}/{model}/resolve/main/{name}"
        print(f"Downloading {url}", file=sys.stderr)
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            partial = Path(folder) / path.name
            with urllib.request.urlopen(url, timeout=60) as source, partial.open("wb") as target:
                shutil.copyfileobj(source, target)
                size = int(source.headers.get("Content-Length", target.tell()))
                if target.tell() != size:
                    raise OSError(f"{url} ended after {target.tell()} of its {size} bytes")
            if path.suffix == ".safetensors":
                safe_open(partial, "numpy")  # what is damaged must not reach the cache
            partial.replace(path)
    return path


def read_weights(path: Path) -> dict[str, NDArray[Any]]:
    try:
        return dict(load_file(path))
    except SafetensorError as error:
        raise ValueError(f"{path} is not a safetensors file: {error}") from error
