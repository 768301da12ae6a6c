"""The change-of-measure bound: weights on its inequalities must load no cell by more than 1."""

from __future__ import annotations

import math
from collections import Counter
from fractions import Fraction
from functools import cache

from mdlverify.formats.certificate import MeasureSchema
from mdlverify.lower_bounds.verifier.conflicts import Conflicts
from mdlverify.lower_bounds.verifier.problem import require
from mdlverify.model.intervals import Expression, ball, ceil, ln
from mdlverify.model.numbers import rational

_FINE = 1 << 80


def proved_by_change_of_measure(conflicts: Conflicts, proof: MeasureSchema, delta: Fraction) -> Fraction:
    """A lower bound on the expected number of labels on the reference member."""
    problem, gap = conflicts.problem, 1 - 2 * delta
    cap = _above(lambda: 2 * ln((1 - delta) / delta), gap)
    needed = -_above(lambda: ball(gap) * ln(delta / (1 - delta)), gap * gap)

    @cache
    def capped_divergence(p: Fraction, q: Fraction) -> Fraction:
        if q in (0, 1):
            return cap
        outcomes = [(mine, theirs) for mine, theirs in ((p, q), (1 - p, 1 - q)) if mine > 0]
        return min(cap, _above(lambda: sum(ball(a) * ln(a / b) for a, b in outcomes), (p - q) ** 2))

    total = Fraction(0)
    by_divergence: Counter[tuple[int, int]] = Counter()  # in units of 1 / _FINE, rounded up
    by_difference: dict[tuple[int, int], Fraction] = {}
    reference = problem.member(proof.reference)
    for name in {**proof.divergence_weights, **proof.difference_weights}:
        problem.require_equal_marginals([proof.reference, name])
        conflicts.require_between(proof.reference, name)
        y, z = (
            rational(each.get(name, 0), name) for each in (proof.divergence_weights, proof.difference_weights)
        )
        require(y >= 0 and z >= 0, f"the weight of {name} is negative")
        total += y * needed + z * gap
        for i, (mine, theirs) in enumerate(zip(reference, problem.member(name), strict=True)):
            own, other = problem.cells[mine], problem.cells[theirs]
            for j, x in enumerate(own.points if mine != theirs else ()):
                if own.saving[j] != other.saving[j]:
                    by_difference[i, x] = by_difference.get((i, x), 0) + z
                    if y:
                        by_divergence[i, x] += math.ceil(
                            y * capped_divergence(own.p_plus[j], other.p_plus[j]) * _FINE
                        )
    for (i, x), load in by_difference.items():
        cell = f"({problem.family.groups[i]}, {problem.family.points[x]})"
        require(
            load + Fraction(by_divergence[i, x], _FINE) <= 1,
            f"the weights load the cell {cell} by more than 1",
        )
    return total


def _above(expression: Expression, size: Fraction) -> Fraction:
    """A rational no less than the value, and within size / 2^80 of it."""
    return ceil(lambda: expression() * ball(_FINE / size)) * size / _FINE
