"""The disagreement coefficient θ."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from mdlverify.model.exact import Array
from mdlverify.model.marginals import Marginals

_BLOCK_CELLS = 1 << 22


def theta_max(matrix: Array, marginals: Marginals, centre: int, radius: Fraction) -> Fraction:
    """max_i sup_{r ≥ radius} Pr_i[DIS(ball_i(centre, r))] / r.

    A point enters the disagreement region at the distance of the nearest hypothesis that differs there,
    so the supremum is a maximum over those entry distances.
    """
    distances = marginals.distances(matrix, matrix[centre])
    contested = np.flatnonzero((matrix != matrix[centre]).any(axis=0))
    if not len(contested):
        return Fraction(0)
    by_distribution = distances.numerators.T
    rows = np.arange(len(by_distribution))[:, None]
    order = by_distribution.argsort(axis=1)
    nearest = _least_ranks(order.argsort(axis=1), matrix == matrix[centre])[:, contested]
    arrival = nearest.argsort(axis=1)
    entries = by_distribution[rows, order[rows, nearest[rows, arrival]]]
    covered = marginals.weights.numerators[rows, contested[arrival]].cumsum(axis=1)
    last_at_its_distance = np.ones(entries.shape, dtype=bool)
    last_at_its_distance[:, :-1] = entries[:, 1:] != entries[:, :-1]

    scales = [distances.denominator // own * radius.denominator for own in marginals.weights.denominators]
    floor = radius.numerator * distances.denominator
    top, bottom = 0, 1
    for i, mass, entry in zip(
        last_at_its_distance.nonzero()[0].tolist(),
        covered[last_at_its_distance].tolist(),
        entries[last_at_its_distance].tolist(),
        strict=True,
    ):
        mass, reach = int(mass) * scales[i], max(entry * radius.denominator, floor)
        if mass * bottom > top * reach:
            top, bottom = mass, reach
    return Fraction(top, bottom)


def _least_ranks(ranks: Array, agrees: Array) -> Array:
    """For each distribution and point, the least rank among the hypotheses that do not agree there."""
    narrow = np.min_scalar_type(len(agrees))
    ranks = ranks.astype(narrow)
    barred = agrees * narrow.type(len(agrees))
    step = max(1, _BLOCK_CELLS // barred.size)
    return np.concatenate(
        [np.maximum(ranks[i : i + step, :, None], barred).min(axis=1) for i in range(0, len(ranks), step)]
    )
