"""What the GPU benchmark runs: the layers of the CPU benchmark, larger, and tensor operations."""

from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.speed import workloads as kinds

# Larger than any GPU's cache, even in half precision.
LARGE = (64, 128, 96, 96)
SQUARE = (8192, 8192)


def layers() -> Iterator[kinds.Workload]:
    yield from kinds.relu(LARGE)
    yield from kinds.squashing("tanh", LARGE)
    yield from kinds.squashing("sigmoid", LARGE)
    yield from kinds.criterion("squared error", "MSECriterion", "mse_loss", LARGE)
    yield from kinds.criterion("squared error", "MSECriterion", "mse_loss", (1024, 1024))
    yield from kinds.criterion(
        "binary cross entropy", "BCECriterion", "binary_cross_entropy", (32, 64, 96, 96)
    )
    for x in [(1 << 20, 32), (65536, 1000), (2048, 32768), (8, 50000), (16, 21, 256, 256)]:
        yield from kinds.softmax("SoftMax", x)
    yield from kinds.softmax("LogSoftMax", (4096, 10001))
    for x in [LARGE, (256, 512, 7, 7), (16384, 1024)]:
        yield from kinds.batch_norm(x)
    yield from kinds.pooling(LARGE, 2, 2, 0)
    yield from kinds.pooling((32, 64, 113, 113), 3, 2, 1)
    yield from kinds.upsampling((16, 64, 64, 64), 128, 128)
    yield from kinds.convolution("3x3", (32, 64, 56, 56), 64, 3, 1, 1)
    yield from kinds.convolution("3x3", (64, 256, 14, 14), 256, 3, 1, 1)
    yield from kinds.convolution("3x3", (64, 512, 7, 7), 512, 3, 1, 1)
    yield from kinds.convolution("1x1", (32, 256, 56, 56), 64, 1, 1, 0)
    yield from kinds.convolution("strided", (32, 3, 224, 224), 64, 7, 2, 3)
    yield from kinds.convolution("depthwise", (32, 144, 56, 56), 144, 3, 1, 1)
    yield from kinds.linear(4096, 4096, 4096)
    yield from kinds.linear(256, 1024, 1024)


# Each takes thnn or torch, two matrices and a vector of rows, and comes with the number of
# matrices that it must read and write.
OPERATIONS: dict[str, tuple[Callable[[Any, Any, Any, Any], Any], float]] = {
    "a + b": (lambda m, a, b, rows: m.add(a, b), 3),
    "a * 3": (lambda m, a, b, rows: m.mul(a, 3), 2),
    "a + a row": (lambda m, a, b, rows: m.add(a, b[0]), 2),
    "a + b.T": (lambda m, a, b, rows: m.add(a, b.T), 3),
    "exp": (lambda m, a, b, rows: m.exp(a), 2),
    "sum(0)": (lambda m, a, b, rows: m.sum(a, 0), 1),
    "sum(1)": (lambda m, a, b, rows: m.sum(a, 1), 1),
    "max(0)": (lambda m, a, b, rows: m.max(a, 0)[0], 1),
    "max(1)": (lambda m, a, b, rows: m.max(a, 1)[0], 1),
    "var(1)": (lambda m, a, b, rows: m.var(a, 1), 1),
    "cumsum(1)": (lambda m, a, b, rows: m.cumsum(a, 1), 2),
    "cat": (lambda m, a, b, rows: m.cat([a, b], 1), 4),
    "index_select": (lambda m, a, b, rows: m.index_select(a, 0, rows), 2),
    "sort(1) of 512 rows": (lambda m, a, b, rows: m.sort(a[:512], 1)[0], 0),
}
