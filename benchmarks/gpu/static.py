"""Static figures of the compiled sm_90 kernels. It needs no GPU, and measures no time.

Instructions per element are those on a thread's main path, divided by the elements that it loads
and stores there. The main path is the shortest of those that move the most bytes of global memory,
with each compiled loop run once.
"""

import argparse
import os
import re
from collections.abc import Iterable
from pathlib import Path

from benchmarks.gpu import kernels
from benchmarks.gpu.kernels import Kernel

# The kernel that does most of a layer's work on aligned arrays, as a pattern for its name.
_PACKS = r"Inputs<[^,]+, \d, [248]>.*"
HOT = {
    "ReLU": r"Threshold_updateOutput",
    "ReLU, backward": r"Threshold_updateGradInput",
    "tanh": r"Tanh_updateOutput",
    "GELU": r"1, Gated<NormalGate",
    "LSTM cell": r"LSTMFused_updateOutput",
    "squared error": _PACKS + r"MSECriterion_updateOutput",
    "class likelihood": r"likelihood_loss",
    "softmax": _PACKS + r"ExponentialTerm",
    "softmax, backward": _PACKS + r"SoftMaxGradient",
    "batch norm: moments": _PACKS + r"SpreadTerms",
    "batch norm: result": _PACKS + r"Normalize>",
    "layer norm: moments": r"^Reduction.*rows::normalize",
    "layer norm: result": r"^EachIndex.*rows::normalize",
    "attention: heads": r"attention::Unchanged",
    "attention: mask": r"AtColumn<attention::apply_masks",
    "convolution: unfold": r"unfold_by_windows",
    "convolution: fold": r"conv::fold<",
    "depthwise convolution": r"apply_filters<false.*DepthwiseWiring",
    "depthwise convolution: weights": r"add_filter_gradients.*DepthwiseWiring",
    "max pooling": r"max_forward<.*planar::Window",
    "average pooling, backward": r"apply_weights<.*Adjoint<planar::Window",
    "bilinear upsampling": r"apply_weights<(?!.*Adjoint).*Interpolated",
    "embedding, backward": r"sparse::add_to_rows",
    "sparse linear": r"AtGridPoint.*sparse::multiply<.*lambda#2",
    "a + b": r"OneOf<Add, ",
    "sum": _PACKS + r"EveryRow<Unchanged>",
    "index_select": r"Gather<",
    "sort": r"MergeRuns",
}


def faults(kernel: Kernel) -> tuple[int, int, int]:
    return kernel.code.spills, kernel.code.wide_divisions, kernel.stack


def print_kernels(rows: Iterable[Kernel], width: int | None) -> None:
    print(
        "| Kernel | Type | Registers | Spill instructions | 64-bit divisions | Stack, bytes "
        "| Instructions per element |\n|---|---|--:|--:|--:|--:|--:|"
    )
    for kernel in rows:
        cells = [f"`{kernel.name[:width]}`", kernel.element[0], kernel.registers, *faults(kernel)]
        print("|", *(f"{cell} |" for cell in cells), f"{kernel.instructions_per_element:.1f} |")


def print_hot(found: list[Kernel]) -> None:
    print("Hot kernels. Registers, spills and divisions are the most in any type.\n")
    print(
        "| Layer | Registers | Spill instructions | 64-bit divisions "
        "| Instructions per element: float32 | float16 |\n|---|--:|--:|--:|--:|--:|"
    )
    for layer, pattern in HOT.items():
        own = [kernel for kernel in found if re.search(pattern, kernel.name)]
        if not own:
            raise SystemExit(f"no kernel of {layer} matches {pattern!r}")
        counts = zip(
            *((k.registers, k.code.spills, k.code.wide_divisions) for k in own), strict=True
        )
        cells = [layer, *map(max, counts)]
        # Kernels that only move elements know them by their size.
        for real, bits in ("float32", "32 bits"), ("float16", "16 bits"):
            typed = [k for k in own if k.element[0] == real] or [
                k for k in own if k.element[0] == bits
            ]
            cells.append(f"{max(k.instructions_per_element for k in typed):.1f}" if typed else "")
        print("|", *(f"{cell} |" for cell in cells))


def print_summary(found: list[Kernel]) -> None:
    print_hot(found)
    spill, divide, stack = (sum(map(bool, each)) for each in zip(*map(faults, found), strict=True))
    print(
        f"\nOf {len(found)} kernels, {spill} spill, {divide} divide in 64 bits, and "
        f"{stack - spill} more use the stack for arrays. The worst, by those and by registers:\n"
    )
    worst = sorted(filter(lambda k: any(faults(k)), found), key=faults, reverse=True)[:10]
    print_kernels(worst + sorted(found, key=lambda k: k.registers, reverse=True)[:3], width=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--all",
        metavar="PATTERN",
        nargs="?",
        const="",
        help="list every kernel, or those that match",
    )
    parser.add_argument(
        "--files",
        nargs="+",
        type=Path,
        help="list the kernels of these libraries, objects or cubins",
    )
    options = parser.parse_args()
    try:
        wanted = re.compile(options.all or "")
    except re.error as error:
        parser.error(f"--all takes a regular expression: {error}")
    folder = Path(os.environ.get("BUILD_WORKING_DIRECTORY", ""))
    files = [folder / file for file in options.files or []]
    own = map(Path, os.environ.get("THNN_CUDA_LIBRARIES", "").split())
    if not (files := files or list(own)):
        parser.error("name some --files, or run it with `./bazelw run --config=cuda`")
    # Several translation units may each hold the same kernel.
    found = list(dict.fromkeys(kernel for file in files for kernel in kernels.read(file)))
    print("Static figures, read from the code for sm_90. Nothing has run.\n")
    if options.all is None and not options.files:
        print_summary(found)
    else:
        print_kernels([k for k in found if wanted.search(k.name)], width=None)


if __name__ == "__main__":
    main()
