"""Tests that follow from a header: `check(module)`. docs/testing.md describes them."""

from __future__ import annotations

import collections
import contextlib
import fnmatch
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import thnn
from thnn._functional import ops_of
from thnn.testing import _calls, _checks, _drawing, _illegal
from thnn.testing._calls import FaultError, laid_out, overlapping
from thnn.testing._choices import Choices, RejectedError, shrink
from thnn.testing._drawing import Case, Draw, Hooks
from thnn.testing._kernels import Kernel

__all__ = ["Draw", "check", "laid_out", "legal_calls", "overlapping"]

_CHECKS = [*_checks.LEGAL, _illegal.illegal]
_DRAWS_PER_EXAMPLE = 50
_ILLEGAL_PER_EXAMPLE = 3


def check(
    target: object,
    *,
    values: Hooks | None = None,
    tolerances: Mapping[str, float] | None = None,
    skip: Iterable[str] = (),
    examples: int = 20,
    largest: int = 70_000,
    seed: int = 0,
    log: str | os.PathLike[str] | None = None,
) -> dict[str, collections.Counter[str]]:
    """Tests the kernels of a module, of its `ops`, or one op, against their marks.

    Raises AssertionError with the smallest failing call of each kernel that has one. Otherwise it
    gives, for each kernel, the number of calls that each check judged.

    Args:
      target: what to test.
      values: hooks, by a pattern of kernels' names and then by a parameter or an axis. Each is a
        range `(low, high)`, a list of options, a constant, or a function of a `Draw`.
      tolerances: factors for the error that is allowed, by a pattern of kernels' names.
      skip: patterns such as "kernel", or "kernel:gradients" for one of its checks.
      examples: the number of legal calls of each kernel.
      largest: one in ten of them grows until a tensor has this many elements.
      seed: the same one gives the same calls.
      log: a file that describes the running call, to read after a crash.
    """
    ops, values, tolerances = ops_of(target), values or {}, tolerances or {}
    skipped = [pattern if ":" in pattern else f"{pattern}:*" for pattern in _listed(skip)]
    _refuse_slips(ops, values, examples, [*(f"{pattern}:*" for pattern in tolerances), *skipped])
    counts, reports = {}, []
    with _session(log):
        for op in ops:
            name = op.__name__
            wanted = [
                one
                for one in _CHECKS
                if not any(
                    fnmatch.fnmatchcase(f"{name}:{one.__name__}", pattern) for pattern in skipped
                )
            ]
            factors = [x for pattern, x in tolerances.items() if fnmatch.fnmatchcase(name, pattern)]
            search = _Search(Kernel(op), values, [1.0, *factors][-1], seed)
            try:
                if wanted:
                    counts[name] = search.run(wanted, examples, largest)
            except FaultError as fault:
                reports.append(_report(search.kernel, fault))
    if reports:
        raise AssertionError("\n\n\n".join(reports))
    if not any(counts.values()):
        raise ValueError("skip leaves no check that has a call to judge")
    return counts


def legal_calls(
    op: object,
    dtype: DTypeLike | None = None,
    *,
    values: Hooks | None = None,
    examples: int = 20,
    seed: int = 0,
) -> list[dict[str, Any]]:
    """Keyword arguments of small calls that an op accepts, for tests of your own.

    `dtype` is that of a column, by default the widest. The rest is as for `check`.
    """
    ops = ops_of(op)
    if ops != [op]:
        raise TypeError(f"expected one op, not {op!r}")
    _refuse_slips(ops, values or {}, examples, [])
    kernel = Kernel(op)
    with _session(None):
        try:
            cases = [case for _, case in _Search(kernel, values or {}, 1, seed).cases(examples, 0)]
        except FaultError as fault:
            raise AssertionError(_report(kernel, fault)) from None
    column = next((c for c in kernel.columns if dtype is None or c.dtype == dtype), None)
    if column is None:
        raise TypeError(f"{kernel.name} has no column of {dtype}")
    made = {p.name for p in ops[0].parameters if p.supply in ("hidden", "new", "scratch")}
    calls = (case.call.given({}, column).objects({}) for case in cases if case.is_telling())
    return [{name: value for name, value in call.items() if name not in made} for call in calls]


def _report(kernel: Kernel, fault: FaultError) -> str:
    return f"{kernel.name}: {fault}" + (f"\n\n{_calls.program(fault.calls)}" if fault.calls else "")


def _listed(patterns: Iterable[str]) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns)


def _refuse_slips(ops: list[Any], values: Hooks, examples: int, patterns: list[str]) -> None:
    if examples < 1:
        raise ValueError(f"examples must be positive, but is {examples}")
    # One table may serve a whole module, so all of its kernels count here.
    modules = dict.fromkeys(op._module for op in ops)
    every = {op.__name__: op for module in modules for op in ops_of(module)}
    for pattern in [*patterns, *(f"{pattern}:*" for pattern in values)]:
        kernels, _, checks = pattern.partition(":")
        if not fnmatch.filter(every, kernels):
            raise ValueError(f"no kernel matches {kernels!r}")
        if not fnmatch.filter(names := [one.__name__ for one in _CHECKS], checks):
            raise ValueError(f"no check matches {checks!r}; there are {', '.join(names)}")
    for pattern, table in values.items():
        left = set(table)
        for name in fnmatch.filter(every, pattern):
            if left:
                left -= {*(p.name for p in every[name].parameters), *Kernel(every[name]).axes}
        if left:
            raise ValueError(f"{pattern!r} has no parameter or axis named {min(left)!r}")


@contextlib.contextmanager
def _session(log: str | os.PathLike[str] | None) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stack.enter_context(np.errstate(all="ignore"))
        stack.callback(thnn.set_num_threads, thnn.get_num_threads())
        if log is not None:
            file = stack.enter_context(open(log, "wb", buffering=0))

            def write(call: _calls.Call) -> None:
                file.truncate(os.pwrite(file.fileno(), f"{call}\n".encode(), 0))

            stack.callback(_calls.observer.reset, _calls.observer.set(write))
        yield


class _Search:
    """Looks for a fault in one kernel, and raises the smallest that it can make of it."""

    def __init__(self, kernel: Kernel, hooks: Hooks, tolerance: float, seed: int) -> None:
        self.kernel, self.hooks, self.tolerance, self.seed = kernel, hooks, tolerance, seed

    def run(
        self, wanted: list[_checks.Check], examples: int, largest: int
    ) -> collections.Counter[str]:
        counts, small = collections.Counter[str](), []
        for choices, case in self.cases(examples, largest):
            for one in (one for one in wanted if one in _checks.LEGAL):
                counts[one.__name__] += self._apply(one, case, choices)
            if max((case.call.arguments[n].size for n in case.call.tensors()), default=0) < 10_000:
                small.append((choices, case))
        is_owed = _checks.gradients in wanted and _checks.has_gradients(case.call)
        if is_owed and not counts["gradients"]:
            raise self._vacuous("every call was at a kink, so no gradient was checked")
        # Last, since a kernel that is wrong on legal calls may well crash on these.
        for turn in range(_ILLEGAL_PER_EXAMPLE * (_illegal.illegal in wanted)):
            for choices, case in small:
                spoilt = Choices(choices.seed, choices.made)
                spoilt.made.pop("column", None)
                spoilt.random.seed(f"{choices.seed} {turn}")
                counts["illegal"] += self._apply(_illegal.illegal, case, spoilt)
        return +counts

    def cases(self, examples: int, largest: int) -> Iterator[tuple[Choices, Case]]:
        """Accepted calls, until that many have been telling ones."""
        if not self.kernel.columns:
            raise FaultError("it has only CUDA columns, and there is no device: skip it")
        found, draws, refusals = 0, _DRAWS_PER_EXAMPLE * examples, collections.Counter[str]()
        sizes = [
            min(largest, {2: 200, 4: 2000, 5: largest}.get(i % 10, 0)) for i in range(examples)
        ]
        for index in range(draws):
            choices = Choices(f"{self.seed} {self.kernel.name} {index}")
            try:
                case = self._draw(choices)
                if sizes[found] and case.is_telling():
                    size, sizes[found] = (
                        sizes[found],
                        sizes[found] * 3 // 4,
                    )  # in case it is refused
                    _drawing.grow(self.kernel, choices, self.hooks, size)
                    case = self._draw(choices)
            except RejectedError as error:
                refusals[str(error)] += 1
                continue
            yield choices, case
            if not case.is_finite():
                refusals["a result is not finite"] += 1
            if (found := found + case.is_telling()) == examples:
                return
        reason = refusals.most_common(1)[0][0] if refusals else "an input is empty"
        raise self._vacuous(f"only {found} of {draws} drawn calls were of use ({reason})", reason)

    def _vacuous(self, text: str, reason: str = "") -> FaultError:
        kernel = self.kernel.forward or self.kernel
        names = [
            n for n, p in kernel.parameters.items() if p.role not in ("state", "out", "buffer")
        ]
        blamed = [word for word in re.findall(r"\w+", reason) if word in names]
        table = ", ".join(f"{name!r}: ..." for name in blamed[:1] or names)
        return FaultError(f"{text}: supply a hook, as in values={{{kernel.name!r}: {{{table}}}}}")

    def _draw(self, choices: Choices) -> Case:
        try:
            return _drawing.draw_case(self.kernel, choices, self.hooks)
        except FaultError as fault:
            raise self._shrunk(_checks.memory, choices, fault) if fault.calls else fault from None

    def _apply(self, one: _checks.Check, case: Case, choices: Choices) -> bool:
        try:
            return one(case, choices, self.tolerance)
        except FaultError as fault:
            raise self._shrunk(one, choices, fault) from None

    def _shrunk(self, one: _checks.Check, choices: Choices, fault: FaultError) -> FaultError:
        def attempt(candidate: Choices) -> FaultError | None:
            try:
                one(
                    _drawing.draw_case(self.kernel, candidate, self.hooks),
                    candidate,
                    self.tolerance,
                )
            except FaultError as found:
                return found
            except RejectedError:
                pass
            return None

        return shrink(choices, fault, attempt)
