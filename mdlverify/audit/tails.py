"""Evidence from exact tail probabilities, held as rigorous intervals."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import accumulate
from math import comb
from typing import NamedTuple

from mdlverify.audit.findings import FAILS, HOLDS, UNDECIDED, Finding
from mdlverify.model.intervals import Ball, ball, sign


class Comparison(NamedTuple):
    where: str
    value: Ball
    bound: Ball


def fractions(text: str) -> list[Fraction]:
    return list(map(Fraction, text.split()))


def positive(expression: Callable[..., Ball], *arguments: object) -> bool:
    """Decided at whatever precision it takes."""
    return sign(lambda: expression(*arguments)) > 0


def binomial(n: int, p: Fraction, most: int | None = None) -> list[Ball]:
    """The probabilities of 0 to n successes, or only up to `most`."""
    if p == 1:
        return [ball(0)] * n + [ball(1)]
    odds, none, steps = ball(p / (1 - p)), ball(1 - p) ** n, range(n if most is None else min(n, most))
    return list(accumulate(steps, lambda last, j: last * odds * (n - j) / (j + 1), initial=none))


def total(terms: Iterable[Ball]) -> Ball:
    return sum(terms, ball(0))


def upper_tails(law: Iterable[tuple[Fraction, Ball]]) -> Iterator[tuple[Fraction, Ball]]:
    """(v, Pr[value ≥ v]) at each attained value. A bound that falls with v need only be checked there."""
    tails, above = {}, ball(0)
    for value, probability in sorted(law, key=lambda atom: atom[0], reverse=True):
        tails[value] = above = above + probability
    return iter(tails.items())


def unseen(points: int, mass: Fraction, n: int, spoilt: Fraction = Fraction(0)) -> list[Fraction]:
    """For each j, the probability that n draws miss exactly j of some points of equal mass, and also
    miss a further event of probability `spoilt`. By inclusion and exclusion."""
    missed = [(1 - spoilt - count * mass) ** n for count in range(points + 1)]
    return [
        comb(points, j)
        * sum(((-1) ** i * comb(points - j, i) * missed[j + i] for i in range(points - j + 1)), Fraction(0))
        for j in range(points + 1)
    ]


def within(comparisons: Iterable[Comparison], what: str = "exact tail probabilities") -> Finding:
    """Holds if every value is certainly at most its bound."""
    count, largest = 0, 0.0
    for where, value, bound in comparisons:
        if value > bound:
            return Finding(FAILS, f"at {where} it is {float(value):.4g}, above the bound {float(bound):.4g}")
        if not value <= bound:
            return Finding(UNDECIDED, f"at {where} the intervals overlap")
        count, largest = count + 1, max(largest, float(value / bound))
    if not count:
        return Finding(UNDECIDED, "no case was compared")
    return Finding(HOLDS, f"{count:,} {what}, in which the largest ratio to the bound is {largest:.3g}")
