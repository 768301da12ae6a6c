"""The default problem of a sweep, on which active learning should pay."""

from __future__ import annotations

from fractions import Fraction

from mdlverify import limits
from mdlverify.errors import InputError
from mdlverify.model import Instance, Number, rational

_DEPTH = 24


def thresholds(*, k: Number = 3, nu: Number = 0) -> Instance:
    """Thresholds on a line, with each label flipped with probability ν. θ < 4 at every ε.

    The masses halve at each step towards the true threshold, so 48 points do for ε down to 2^-24. The
    distributions differ in how they split their mass between the two sides.
    """
    count, nu = rational(k, "k"), rational(nu, "ν")
    if count.denominator != 1 or not 1 <= count <= limits.DISTRIBUTIONS:
        raise InputError(f"k must be a whole number from 1 to {limits.DISTRIBUTIONS:,}, not {count}")
    if not 0 <= nu < Fraction(1, 2):
        raise InputError(f"thresholds needs 0 ≤ ν < 1/2, not {nu}")
    inwards = [Fraction(1, 2 ** min(step, _DEPTH - 1)) for step in range(1, _DEPTH + 1)]
    p_plus = [nu] * _DEPTH + [1 - nu] * _DEPTH

    def masses(left: Fraction) -> list[Fraction]:
        return [left * mass for mass in inwards] + [(1 - left) * mass for mass in reversed(inwards)]

    return Instance.of(
        [[-1] * cut + [1] * (2 * _DEPTH - cut) for cut in range(2 * _DEPTH + 1)],
        [(masses((1 + Fraction(i + 1, count + 1)) / 3), p_plus) for i in range(int(count))],
        name="thresholds",
    )
