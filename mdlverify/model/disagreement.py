"""The disagreement coefficient θ."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from mdlverify.model.exact import Array
from mdlverify.model.marginals import Marginals

_BLOCK_CELLS = 1 << 20
_NARROWEST = 256


def theta_max(matrix: Array, marginals: Marginals, centre: int, radius: Fraction) -> Fraction:
    """max_i sup_{r ≥ radius} Pr_i[DIS(ball_i(centre, r))] / r.

    A point enters the disagreement region at the distance of the nearest hypothesis that differs there,
    so the supremum is a maximum over those entry distances.
    """
    distances = marginals.distances(matrix, matrix[centre])
    by_distribution = distances.numerators.T
    rows = np.arange(len(by_distribution))[:, None]
    order = by_distribution.argsort(axis=1)
    nearest = _least_ranks(order.argsort(axis=1), matrix, centre)
    contested = np.flatnonzero(nearest[0] < len(matrix))
    if not len(contested):
        return Fraction(0)
    nearest = nearest[:, contested]
    arrival = nearest.argsort(axis=1, kind="stable")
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


def _least_ranks(ranks: Array, matrix: Array, centre: int) -> Array:
    """For each distribution and point, the least rank of a hypothesis that differs from the centre there.

    It is the number of hypotheses if none does. The work is cut into blocks that stay in the cache.
    """
    narrow = np.min_scalar_type(len(matrix))
    ranks = ranks.astype(narrow)[:, :, None]
    least = np.empty((len(ranks), matrix.shape[1]), dtype=narrow)
    width = max(_NARROWEST, _BLOCK_CELLS // len(matrix))
    for x in range(0, matrix.shape[1], width):
        block = matrix[:, x : x + width]
        barred = (block == block[centre]) * narrow.type(len(matrix))
        step = max(1, _BLOCK_CELLS // barred.size)
        for i in range(0, len(ranks), step):
            least[i : i + step, x : x + width] = np.maximum(ranks[i : i + step], barred).min(axis=1)
    return least
