"""Every random decision is a named integer, so a failure shrinks by moving them towards 0."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")

_MOST_ATTEMPTS = 1000


class RejectedError(Exception):
    """These choices give no call that the kernel accepts."""


class Choices:
    def __init__(self, seed: str, made: Mapping[str, int] | None = None) -> None:
        self.seed, self.random = seed, Random(seed)
        self.made = dict(made or {})
        self.used: dict[str, None] = {}

    def integer(self, key: str, options: Sequence[int]) -> int:
        """One of `options` at first, but shrinking may bring it anywhere nearer to 0."""
        if key not in self.made:
            self.made[key] = self.random.choice(options)
        self.used[key] = None
        return self.made[key]

    def pick(self, key: str, options: Sequence[T]) -> T:
        """`options` has the simplest first."""
        return options[self.integer(key, range(len(options))) % len(options)]

    def weight(self) -> int:
        return sum(abs(self.made[key]) for key in self.used)


def _nearer_zero(value: int) -> Iterator[int]:
    size, sign = abs(value), 1 if value > 0 else -1
    smaller = [0, 1, *(size - (size >> bit) for bit in range(1, size.bit_length())), size - 2]
    return (sign * other for other in dict.fromkeys(smaller) if 0 <= other < size)


def shrink(choices: Choices, fault: T, attempt: Callable[[Choices], T | None]) -> T:
    """The fault of the lightest choices for which `attempt` still finds one."""
    best, left = Choices(choices.seed, choices.made), _MOST_ATTEMPTS
    attempt(best)  # tells which of the choices matter
    weight = None
    while weight != best.weight():
        weight = best.weight()
        for key in list(best.used):
            for value in _nearer_zero(best.made[key]):
                if (left := left - 1) < 0:
                    return fault
                candidate = Choices(best.seed, best.made | {key: value})
                if (found := attempt(candidate)) and candidate.weight() < best.weight():
                    best, fault = candidate, found
                    break
    return fault
