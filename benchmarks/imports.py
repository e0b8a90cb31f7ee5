"""How long `import thnn` and `import torch` take in a new process that has loaded NumPy."""

import subprocess
import sys

PROGRAM = "import time, numpy; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"
ROUNDS = 7


def seconds(module: str) -> float:
    return float(subprocess.check_output([sys.executable, "-c", PROGRAM.format(module)]))


def main() -> None:
    rounds = [(seconds("thnn"), seconds("torch")) for _ in range(ROUNDS)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    print(f"thnn {ours * 1e3:.1f} ms, torch {theirs * 1e3:.0f} ms: {theirs / ours:.0f} times")


if __name__ == "__main__":
    main()
