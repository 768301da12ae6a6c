"""CALruption (Section 5). Its steps are keyword arguments, so that a variant can replace one."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from mdlverify.learners.corruption.fit import Sample, estimate_gaps, fit_labels
from mdlverify.model import intervals
from mdlverify.model.exact import Array
from mdlverify.oracles.stream import Stream
from mdlverify.oracles.stream_events import Epoch, Unfinished

BETA2 = 5 / 32


@lru_cache(maxsize=64)
def constants(size: int, rounds: int, delta: Fraction) -> tuple[int, float]:
    """β1 = ⌈20480 β3⌉ and β3 = 2 ln(1.5 ⌊log2 n⌋ |H|² / δ)."""
    events = Fraction(3 * max(1, rounds.bit_length() - 1) * size**2, 2) / delta
    return intervals.ceil(lambda: 40960 * intervals.ln(events)), float(2 * intervals.ln(events))


def epoch_ends(size: int, rounds: int, delta: Fraction) -> list[int]:
    """The last round of each complete epoch."""
    beta1, _ = constants(size, rounds, delta)
    ends = (beta1 * (4 ** (number + 1) - 4) // 3 for number in range(1, rounds.bit_length()))
    return [end for end in ends if end <= rounds]


def shrunk_gaps(risks: Array, previous: Array, epsilon: float, beta2: float = BETA2) -> tuple[int, Array]:
    """Step 5: ĥ and Δ̂^l."""
    scores = risks + beta2 * previous
    best = int(scores.argmin())
    return best, np.maximum(epsilon, risks - scores[best])


def pair_rates(distances: Array, first: Array, second: Array, number: int) -> Array:
    """What each pair asks of q_{l+1}, given the deepest layer of each of its two hypotheses."""
    return distances * 4.0 ** (np.minimum(first, second) - number - 1)  # type: ignore[no-any-return]


def largest_rate(rates: Array, differs: Array) -> Array:
    return (rates[:, None] * differs).max(axis=0, initial=0)  # type: ignore[no-any-return]


def calruption(
    stream: Stream,
    *,
    beta1: int | None = None,
    estimate: Callable[[Sample], Array] = estimate_gaps,
    fit: Callable[[Sample, Array], Array] = fit_labels,
    rank: Callable[[Array, Array, float], tuple[int, Array]] = shrunk_gaps,
    rates: Callable[[Array, Array, Array, int], Array] = pair_rates,
    combine: Callable[[Array, Array], Array] = largest_rate,
) -> int:
    """Drop no hypothesis: query a point as often as the estimated gaps of those that differ on it require."""
    matrix = stream.hypotheses.matrix
    size, points = matrix.shape
    full_beta1, beta3 = constants(size, stream.rounds, stream.delta)
    first, second = np.triu_indices(size, 1)
    signs = (matrix[second] - matrix[first]) / 2
    differs = np.abs(signs)
    query, gaps, best, number = np.ones(points), np.zeros(size), 0, 1
    while (length := (beta1 or full_beta1) * 4**number) <= stream.remaining:
        block = stream.block(length, query)
        distances = differs @ block.seen / length
        least_query = np.where(differs, query, 1).min(axis=1)
        kept = np.flatnonzero(distances * least_query)
        estimates, labels = np.zeros((size, size)), np.zeros(points)
        if len(kept):
            radius = np.sqrt(beta3 * distances[kept] / (length * least_query[kept]))
            sample = Sample(
                block, length, query, signs[kept], radius, math.sqrt(0.4) * beta3 / length / radius
            )
            estimates[first[kept], second[kept]] = estimated = estimate(sample)
            labels = fit(sample, estimated)
        best, gaps = rank(0.5 - matrix @ (block.seen * labels) / (2 * length), gaps, 0.5**number)
        layers = (gaps[:, None] <= 0.5 ** np.arange(1, number + 1)).sum(axis=1)
        query = combine(rates(distances, layers[first], layers[second], number), differs)
        stream.emit(Epoch(number, estimates - estimates.T, labels, best, gaps, query))
        number += 1
    if played := stream.remaining:
        stream.block(played, query)
        stream.emit(Unfinished(number, played, length))
    return best
