"""Times the CUDA backend beside PyTorch, on torch tensors. It needs a GPU and a CUDA torch."""

import functools
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.nn import functional

from thnn import ops

Call = Callable[[], object]
Workload = tuple[str, Call, Call, int]  # name, ours, PyTorch's, bytes that must move


def device_seconds(call: Call, repeats: int = 20) -> float:
    """The best time of a call on the device, replayed from a graph so that launches are free."""
    call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(repeats):
            call()
    best = float("inf")
    for _ in range(5):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        best = min(best, start.elapsed_time(end) / 1000 / repeats)
    return best


def launch_seconds(call: Call, repeats: int = 500) -> float:
    best = float("inf")
    for _ in range(20):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        best = min(best, (time.perf_counter() - start) / repeats)
    return best


def workloads(dtype: Any) -> Iterator[Workload]:
    random = functools.partial(torch.randn, device="cuda", dtype=dtype)
    x = random(64, 128, 96, 96)
    y, both = torch.empty_like(x), 2 * x.nbytes
    yield (
        "ReLU",
        lambda: ops.Threshold_updateOutput(x, 0, 0, output=y),
        lambda: torch.relu(x),
        both,
    )
    yield "sigmoid", lambda: ops.Sigmoid_updateOutput(x, output=y), x.sigmoid, both
    yield "tanh", lambda: ops.Tanh_updateOutput(x, output=y), x.tanh, both
    for width in (32, 1024, 32768):
        rows, result = x.view(-1, width), y.view(-1, width)
        yield (
            f"softmax over {width}",
            functools.partial(ops.SoftMax_updateOutput, rows, output=result),
            functools.partial(rows.softmax, 1),
            both,
        )
    yield (
        "max pooling 3x3",
        lambda: ops.SpatialMaxPooling_updateOutput(x, 3, 3, 2, 2, 1, 1, False)[0],
        lambda: functional.max_pool2d(x, 3, 2, 1, return_indices=True)[0],
        x.nbytes * 5 // 4 + 2 * x.numel(),
    )
    yield (
        "average pooling 2x2",
        lambda: ops.SpatialAveragePooling_updateOutput(x, 2, 2, 2, 2, 0, 0, False, True),
        lambda: functional.avg_pool2d(x, 2),
        x.nbytes * 5 // 4,
    )
    weight, bias, mean, variance = random(128), random(128), random(128), random(128).abs()
    yield (
        "batch norm, training",
        lambda: ops.BatchNormalization_updateOutput(
            x, weight, bias, mean, variance, True, 0.1, 1e-5, output=y
        )[0],
        lambda: functional.batch_norm(x, mean, variance, weight, bias, True),
        3 * x.nbytes,
    )


def main() -> None:
    source = torch.empty(2**28, dtype=torch.uint8, device="cuda")
    copy = functools.partial(torch.empty_like(source).copy_, source)
    bandwidth = 2 * source.nbytes / device_seconds(copy)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    print(f"copy bandwidth: {bandwidth / 1e9:.0f} GB/s")
    print(f"{'workload':<38}{'thnn us':>9}{'torch us':>10}{'speed-up':>10}{'of copy':>9}")
    for dtype, tolerance in ((torch.float16, 5e-3), (torch.float32, 1e-4)):
        for name, ours, theirs, size in workloads(dtype):
            torch.testing.assert_close(ours(), theirs(), rtol=tolerance, atol=tolerance)
            own, peer = device_seconds(ours), device_seconds(theirs)
            print(
                f"{f'{name}, {dtype}':<38}{own * 1e6:>9.1f}{peer * 1e6:>10.1f}"
                f"{peer / own:>10.2f}{size / own / bandwidth:>9.0%}"
            )

    x, y = torch.ones(1, device="cuda"), torch.ones(1, device="cuda")
    own = launch_seconds(lambda: ops.Threshold_updateOutput(x, 0, 0, output=y))
    peer = launch_seconds(lambda: torch.threshold(x, 0, 0, out=y))
    print(f"{'launch':<38}{own * 1e6:>9.1f}{peer * 1e6:>10.1f}{peer / own:>10.2f}")


if __name__ == "__main__":
    main()
