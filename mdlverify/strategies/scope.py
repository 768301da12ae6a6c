"""What a generator may produce, and the choice of a case's parameters within that."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Literal, get_args

from mdlverify.model import Case
from mdlverify.model.numbers import ceil_log2

Noise = Literal["noiseless", "low-noise", "agnostic"]
Shape = Literal["thresholds", "intervals", "star", "random"]
Supports = Literal["shared", "disjoint"]

FINEST = 20  # ε goes down to 2^-20
LONGEST = 40  # streams go up to about 2^40 rounds
FULL_REACH = 24

_COARSE = tuple(map(Fraction, ("1/2", "3/4", "1/2", "2/3", "3/8", "1/3")))
_DECIMALS = {4: 10, 5: 20, 6: 50, 7: 100, 8: 200, 9: 500, 10: 1000, 14: 10_000, 17: 100_000, 20: 1_000_000}
_DELTAS = tuple(Fraction(1, n) for n in (10, 10, 10, 10, 20, 20, 20, 4, 5, 100, 100, 1000))
_K_RANGES = (
    [(1, 1)] * 15 + [(2, 2)] * 18 + [(3, 4)] * 17 + [(5, 9)] * 9 + [(10, 33)] * 3 + [(34, 127), (128, 128)]
)


@dataclass(frozen=True)
class Scope:
    noise: Noise | None = None
    shape: Shape | None = None
    supports: Supports | None = None
    min_k: int = 1
    max_k: int = 128
    max_points: int = 300
    max_hypotheses: int = 300
    epsilon: Fraction | None = None
    delta: Fraction | None = None
    rounds: int | None = None
    reach: int = FULL_REACH  # the largest `difficulty` wanted
    at_reach: bool = False  # as difficult as `reach` allows
    noise_ratio: Fraction | None = None  # fixes ν/ε

    def impossibility(self) -> str | None:
        for name, kind in (("noise", Noise), ("shape", Shape), ("supports", Supports)):
            if getattr(self, name) not in (None, *get_args(kind)):
                return f"{name} is one of {', '.join(get_args(kind))}, not {getattr(self, name)!r}"
        if not 1 <= self.min_k <= self.max_k or min(self.max_points, self.max_hypotheses) < 1:
            return "sizes must be at least 1, and min_k at most max_k"
        if self.supports == "disjoint" and self.min_k > self.max_points:
            return f"{self.min_k} disjoint supports do not fit in {self.max_points} points"
        return None

    def keeps_fixed(self, epsilon: Fraction, delta: Fraction, rounds: int | None) -> bool:
        """Whether these agree with every parameter that the user fixed."""
        return (
            self.epsilon in (None, epsilon) and self.delta in (None, delta) and self.rounds in (None, rounds)
        )

    def choose_k(self, random: Random) -> int:
        most = min(self.max_k, self.max_points) if self.supports == "disjoint" else self.max_k
        most = max(self.min_k, min(most, 4 ** max(1, self.reach - 1)))
        k = random.randint(*random.choice(_K_RANGES))
        return k if self.min_k <= k <= most else random.randint(self.min_k, most)

    def choose_epsilon(self, random: Random, k: int) -> Fraction:
        if self.epsilon is not None:
            return self.epsilon
        deepest = max(1, min(FINEST, self.reach - k.bit_length() // 2))
        depth = random.randint(1, min(deepest, random.choice((2, 4, 4, 6, 6, 8, 12, FINEST))))
        if self.at_reach or random.randrange(24) == 23:
            depth = deepest
        if depth == 1:
            return random.choice(_COARSE)
        dyadic = Fraction(1, 1 << depth)
        near = Fraction(1, _DECIMALS.get(depth, (1 << depth) - 1)), dyadic * 3 / 2, dyadic * 15 / 8
        return random.choice((dyadic, dyadic, dyadic, near[0], *near))

    def choose_rounds(self, random: Random) -> int:
        """A power of two, or between two of them."""
        longest = min(2 * self.reach, LONGEST)
        power = 1 << (longest if self.at_reach else random.randint(0, longest))
        return self.rounds or power + random.choice((0, 0, power // 16, power // 2, power - 1))

    def choose_delta(self, random: Random) -> Fraction:
        return self.delta or random.choice(_DELTAS)


def difficulty(case: Case) -> int:
    """About log2(√k / ε), or half log2 of a stream's length: what a slow learner's time grows with."""
    if case.rounds is not None:
        return case.rounds.bit_length() // 2
    return ceil_log2(1 / case.epsilon) + case.k.bit_length() // 2
