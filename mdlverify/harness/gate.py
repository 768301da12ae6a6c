"""The sequential test of "this claim fails more often than it may".

The evidence E is the mean, over a few alternative rates q, of (q/δ)^failures ((1−q)/(1−δ))^passes. At
every true rate ≤ δ it is a supermartingale, so by Ville's inequality it ever reaches 1/α with probability
at most α.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

FALSE_ALARM = Fraction(1, 10**6)
# The rest covers claims that a faithful run breaks with probability 1e-18, over up to 1e10 runs.
GATE_BUDGET = FALSE_ALARM * 9 / 10

FUTILE = 0.02
MOST_RUNS = 60_000


def share(number: int) -> Fraction:
    """The part of a budget that goes to the n-th user of it, counted from 1. The parts sum to 1."""
    return Fraction(1, number * (number + 1))


@dataclass
class Gate:
    rate: Fraction  # δ, strictly between 0 and 1
    alpha: Fraction
    failures: int = 0
    passes: int = 0

    def __post_init__(self) -> None:
        multiples = (self.rate * 3 / 2, 2 * self.rate, 4 * self.rate, Fraction(1, 2), Fraction(1))
        self._factors = [(q / self.rate, (1 - q) / (1 - self.rate)) for q in multiples if self.rate < q <= 1]
        self._logs = [(_log(up), _log(down)) for up, down in self._factors]
        self._threshold = -_log(self.alpha)
        self._most_runs = min(MOST_RUNS, math.ceil(600 / self.rate))

    @property
    def runs(self) -> int:
        return self.failures + self.passes

    def record(self, failed: bool) -> None:
        self.failures += failed
        self.passes += not failed

    @property
    def convicts(self) -> bool:
        """Floats only say when to look; exact arithmetic decides."""
        if self._log_evidence() < self._threshold - 1e-6:
            return False
        total = sum(up**self.failures * down**self.passes for up, down in self._factors)
        return total * self.alpha >= len(self._factors)

    @property
    def gives_up(self) -> bool:
        return self.runs >= self._most_runs or self._log_evidence() < math.log(FUTILE)

    def _log_evidence(self) -> float:
        terms = [self.failures * up + (self.passes and self.passes * down) for up, down in self._logs]
        if (top := max(terms)) == -math.inf:
            return top
        return top + math.log(sum(math.exp(term - top) for term in terms) / len(terms))


def _log(value: Fraction) -> float:
    return math.log(value.numerator) - math.log(value.denominator) if value else -math.inf
