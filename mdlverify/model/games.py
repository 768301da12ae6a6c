"""Zero-sum games solved exactly. ν̄ is the value of the game between hypotheses and distributions."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mdlverify.model.exact import Array, Ratios

_SMALL_GAME = 12


class Equilibrium(NamedTuple):
    value: Fraction
    rows: dict[int, Fraction]  # the minimiser's mixed strategy
    columns: dict[int, Fraction]  # the maximiser's


def solve_game(losses: Ratios) -> Equilibrium:
    """min over mixtures of rows of the largest column. Subgames grow until neither side can improve."""
    lowest = int(losses.numerators.min())
    payoffs = losses.numerators.astype(object) - lowest + 1
    rows, columns = _likely_supports(losses)
    while True:
        total, x, y, scale = _simplex(payoffs[np.ix_(rows, columns)])
        against_x, against_y = x @ payoffs[rows], payoffs[:, columns] @ y
        if against_x.max() <= scale <= against_y.min():
            return Equilibrium(
                (Fraction(scale, total) + lowest - 1) / losses.denominator,
                {row: Fraction(share, total) for row, share in zip(rows, x, strict=True) if share},
                {column: Fraction(share, total) for column, share in zip(columns, y, strict=True) if share},
            )
        rows = sorted({*rows, int(against_y.argmin())})
        columns = sorted({*columns, int(against_x.argmax())})


def _likely_supports(losses: Ratios) -> tuple[list[int], list[int]]:
    """Where to start. A floating-point LP saves many exact solves on a large game."""
    count, k = losses.numerators.shape
    if min(count, k) > _SMALL_GAME:
        from scipy.optimize import linprog

        payoffs = np.asarray(losses.numerators / losses.denominator, dtype=np.float64) + 2
        answer = linprog(-np.ones(count), A_ub=payoffs.T, b_ub=np.ones(k))
        if answer.x is not None:
            return np.flatnonzero(answer.x).tolist(), np.flatnonzero(answer.ineqlin.marginals).tolist()
    row = losses.worst().argmin()
    return [row], [int(losses.numerators[row].argmax())]


def _simplex(payoffs: Array) -> tuple[int, Array, Array, int]:
    """max Σx subject to xᵀ·payoffs ≤ 1, x ≥ 0: (optimum, x, dual), as integers over the last value.

    Fraction-free pivots on the condensed tableau, chosen by Bland's rule, which cannot cycle.
    """
    count, k = payoffs.shape
    tableau = np.zeros((k + 1, count + 1), dtype=object)
    tableau[:k, :count], tableau[:k, count], tableau[k, :count] = payoffs.T, 1, -1
    free, basic, scale = list(range(count)), list(range(count, count + k)), 1
    while improving := [j for j in range(count) if tableau[k, j] < 0]:
        j = min(improving, key=free.__getitem__)
        blocking = (i for i in range(k) if tableau[i, j] > 0)
        _, _, i = min((Fraction(tableau[i, count], tableau[i, j]), basic[i], i) for i in blocking)
        pivot, row, column = tableau[i, j], tableau[i].copy(), tableau[:, j].copy()
        tableau = (tableau * pivot - np.outer(column, row)) // scale
        tableau[i], tableau[:, j] = row, -column
        tableau[i, j], scale = scale, pivot
        free[j], basic[i] = basic[i], free[j]
    primal, dual = np.zeros(count + k, dtype=object), np.zeros(count + k, dtype=object)
    primal[basic], dual[free] = tableau[:k, count], tableau[k, :count]
    return int(tableau[k, count]), primal[:count], dual[count:], scale
