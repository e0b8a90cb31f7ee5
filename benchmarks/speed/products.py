"""Times thnn's own matrix product beside OpenBLAS, on the same threads."""

from __future__ import annotations

import functools
import itertools

import thnn
from benchmarks.speed import turns
from thnn._blas import packaged_blas

SIZES = [
    (256, 256, 256),
    (1000, 1000, 1000),
    (1536, 2048, 1024),
    (4096, 384, 1536),
    (64, 4096, 1024),
]
# Whether each operand is stored transposed.
FORMS = {"a b": (False, False), "a bᵀ": (False, True), "aᵀ b": (True, False)}


def main() -> None:
    options = turns.new_parser(__doc__, rounds=3).parse_args()
    chosen = turns.matching(itertools.product(SIZES, ["float32", "float64"]), options.pattern)
    thnn.set_num_threads(options.threads)

    print(f"{thnn.get_vector_target()}: GFLOP/s, and the ratio to OpenBLAS\n")
    print("| Rows, depth, columns | Type |", " | ".join(FORMS), "|\n|---|---|--:|--:|--:|")
    for (n, k, m), dtype in chosen:
        cells = []
        for form in FORMS.values():
            a, b = (
                thnn.randn(*shape[::-1], dtype=dtype).T
                if turned
                else thnn.randn(*shape, dtype=dtype)
                for shape, turned in zip([(n, k), (k, m)], form, strict=True)
            )
            job = functools.partial(thnn.mm, a, b, out=thnn.zeros(n, m, dtype=dtype))
            best = {"": float("inf"), packaged_blas(): float("inf")}
            for library in [*best] * options.rounds:
                thnn.set_blas_library(library)
                best[library] = min(best[library], turns.median_time(job, 0.03))
            own, other = best.values()
            cells.append(f"{2 * n * k * m / own / 1e9:.0f}, {other / own:.2f}")
        print(f"| {n}, {k}, {m} | {dtype} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
