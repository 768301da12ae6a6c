"""A bound on the expected number of labels on one reference member, by change of measure.

Let n_c be the expected number of queries to cell c under the reference, and ℓ = ln((1-δ)/δ). Each
alternative that is separated from it gives two inequalities:

    divergence:  Σ_c n_c · min(kl_c, 2ℓ) ≥ (1-2δ)ℓ        difference:  Σ_{c differs} n_c ≥ 1-2δ

Weights on them that load no cell by more than 1 bound Σ n_c. Floats propose the weights; rationals,
with every logarithm rounded against us, accept them.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array
from scipy.special import rel_entr

from mdlverify.lower_bounds.result import Bound
from mdlverify.lower_bounds.rounding import rounded_down, whole_weights
from mdlverify.lower_bounds.tables import Tables
from mdlverify.model import intervals
from mdlverify.model.exact import Array

LARGEST_PROGRAMME = 100_000  # differing cells, summed over one reference's alternatives
_LARGEST_COMPARISON = 8_000_000  # cells looked at to find those
_SLACK = 1 + Fraction(1, 10**12)  # leaves a checker room to round its logarithms differently


class _Programme(NamedTuple):
    """One entry for each cell in which an alternative differs from the reference."""

    reference: int
    alternatives: Sequence[int]
    rows: Array  # positions in `alternatives`, in increasing order
    cells: Array
    laws: Array  # 2 × entries: the codes of the reference's and the alternative's Pr[+1]
    divergences: Array


class ChangeOfMeasure:
    def __init__(self, tables: Tables, delta: Fraction) -> None:
        self.tables, self.gap = tables, 1 - 2 * delta
        self.cut_short = False
        odds, unit = (1 - delta) / delta, self.gap / 2**64
        self.cap = 2 * unit * intervals.ceil(lambda: intervals.ln(odds) / intervals.ball(unit))
        self.evidence = -self.gap * unit * intervals.ceil(lambda: -intervals.ln(odds) / intervals.ball(unit))
        codes = {Fraction(0): 0}
        self.codes = np.zeros(tables.support.shape, dtype=np.int32)
        for d, x in np.argwhere(tables.support).tolist():
            self.codes[d, x] = codes.setdefault(tables.family.distributions[d].p_plus[x], len(codes))
        self.chances = list(codes)
        self._floats = np.array(self.chances, dtype=float)
        self._divergences: dict[tuple[int, ...], Fraction] = {}

    def best(self, alternatives: Mapping[int, Sequence[int]], deadline: float) -> Bound | None:
        """The best bound over the references that are the keys."""
        best: tuple[float, _Programme, Array] | None = None
        for reference in sorted(alternatives, key=lambda m: (-len(alternatives[m]), self.tables.names[m])):
            if not alternatives[reference]:
                break
            if best and time.monotonic() > deadline:
                self.cut_short = True
                break
            programme = self._programme(reference, alternatives[reference])
            if not best or self._ceiling(programme) > best[0] * (1 + 1e-9):
                value, weights = self._propose(programme)
                if not best or value > best[0] * (1 + 1e-9):
                    best = value, programme, weights
        return self._accept(*best[1:]) if best else None

    def _divergence(self, laws: tuple[int, ...]) -> Fraction:
        """min(kl, 2ℓ), rounded up."""
        if laws not in self._divergences:
            p, q = (self.chances[code] for code in laws)
            unit, terms = (p - q) ** 2 / 2**64, [(a, b) for a, b in ((p, q), (1 - p, 1 - q)) if a]
            self._divergences[laws] = self.cap
            if all(b for _, b in terms):
                units = intervals.ceil(
                    lambda: sum(intervals.ball(a / unit) * intervals.ln(a / b) for a, b in terms)
                )
                self._divergences[laws] = min(self.cap, units * unit)
        return self._divergences[laws]

    def _programme(self, reference: int, alternatives: Sequence[int]) -> _Programme:
        own, theirs = self.tables.holds[reference], self.tables.holds[list(alternatives)]
        points = len(self.tables.family.points)
        rows, groups = np.nonzero(theirs != own)
        kept = self._whole_rows(rows, _LARGEST_COMPARISON // points)
        laws = np.stack([self.codes[own[groups[kept]]], self.codes[theirs[rows[kept], groups[kept]]]])
        changed, xs = np.nonzero(laws[0] != laws[1])
        kept = self._whole_rows(rows[changed], LARGEST_PROGRAMME)
        changed, xs = changed[kept], xs[kept]
        laws = laws[:, changed, xs]
        p, q = self._floats[laws]
        divergences = np.minimum(rel_entr(p, q) + rel_entr(1 - p, 1 - q), float(self.cap))
        for entry in np.flatnonzero(abs(p - q) < 1e-4):  # where floats cancel
            divergences[entry] = self._divergence(tuple(laws[:, entry].tolist()))
        cells = np.unique(groups[changed] * points + xs, return_inverse=True)[1]
        compared = alternatives[: rows[changed[-1]] + 1]
        return _Programme(reference, compared, rows[changed], cells, laws, np.maximum(divergences, 1e-280))

    def _whole_rows(self, rows: Array, limit: int) -> Array:
        """The entries of as many alternatives as fit within the limit, and of one at least."""
        kept: Array = rows < (max(1, rows[limit]) if len(rows) > limit else np.inf)
        self.cut_short |= not kept.all()
        return kept

    def _ceiling(self, programme: _Programme) -> float:
        """The cost of two simple ways to meet every inequality: one cell for all, or one for each."""
        needs = np.maximum(float(self.evidence) / programme.divergences, float(self.gap))
        each = np.full(len(programme.alternatives), np.inf)
        np.minimum.at(each, programme.rows, needs)
        shared = np.zeros(programme.cells.max() + 1)
        np.maximum.at(shared, programme.cells, needs)
        covers_all = np.bincount(programme.cells) == len(each)
        return float(shared[covers_all].min(initial=each.sum()))

    def _propose(self, programme: _Programme) -> tuple[float, Array]:
        """The value, and the load that each inequality puts on its heaviest cell."""
        count, rows, cells = len(programme.alternatives), programme.rows, programme.cells
        heaviest = np.zeros(count)
        np.maximum.at(heaviest, rows, programme.divergences)
        worth = np.r_[float(self.evidence) / heaviest, np.full(count, float(self.gap))]
        entries = np.r_[programme.divergences / heaviest[rows], np.ones(len(rows))]
        loads: Any = csr_array((entries, (np.r_[cells, cells], np.r_[rows, rows + count])))
        answer = linprog(-worth / (worth.max() or 1), A_ub=loads, b_ub=np.ones(cells.max() + 1))
        weights = np.ones(2 * count) if answer.x is None else answer.x
        return float(worth @ weights), weights

    def _accept(self, programme: _Programme, proposal: Array) -> Bound:
        count, shares = (
            len(programme.alternatives),
            whole_weights(proposal if proposal.any() else proposal + 1),
        )
        by_divergence: dict[int, Fraction] = {}
        by_difference = {row: Fraction(share) for row, share in enumerate(shares[count:]) if share}
        loads: dict[int, Fraction] = defaultdict(Fraction)
        for row in range(count):
            entries = slice(*np.searchsorted(programme.rows, [row, row + 1]))
            cells = programme.cells[entries].tolist()
            if shares[row]:
                exact = [self._divergence(tuple(laws)) for laws in programme.laws[:, entries].T.tolist()]
                by_divergence[row] = rounded_down(shares[row] / max(exact), 10**12)
                for cell, divergence in zip(cells, exact, strict=True):
                    loads[cell] += _on_grid(by_divergence[row] * divergence * _SLACK)
            for cell in cells if row in by_difference else ():
                loads[cell] += by_difference[row]
        heaviest, names = max(loads.values()), self.tables.names
        divergence_weights, difference_weights = (
            {
                names[programme.alternatives[row]]: rounded_down(y / heaviest, 10**10)
                for row, y in each.items()
            }
            for each in (by_divergence, by_difference)
        )
        value = self.evidence / _SLACK * sum(divergence_weights.values()) + self.gap * sum(
            difference_weights.values()
        )
        proof = {
            "reference": names[programme.reference],
            "divergence_weights": {name: str(weight) for name, weight in divergence_weights.items()},
            "difference_weights": {name: str(weight) for name, weight in difference_weights.items()},
        }
        return Bound(
            "change of measure", "expectation", rounded_down(value), names[programme.reference], proof
        )


def _on_grid(load: Fraction) -> Fraction:
    """Rounded up to a binary grid, so that a sum of many loads keeps a small denominator."""
    return Fraction(-(-load * 2**64 // 1), 2**64)
