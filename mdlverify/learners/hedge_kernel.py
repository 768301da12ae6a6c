"""The compiled inner loop of Algorithm 6. It sees only examples that the meter has already charged for."""

from __future__ import annotations

import math

import numpy as np

from mdlverify.compiled import compiled
from mdlverify.model.exact import Array
from mdlverify.oracles.events import WEIGHT_UNIT


@compiled
def extend_tapes(tapes: Array, lengths: Array, seen: Array, plus: Array) -> None:
    """Append each labelled example to its distribution's tape, as 2x, or 2x + 1 if the label is +1."""
    for i in range(len(tapes)):
        for x in range(seen.shape[1]):
            for copy in range(seen[i, x]):
                tapes[i, lengths[i] + copy] = 2 * x + (copy < plus[i, x])
            lengths[i] += seen[i, x]


@compiled
def play(
    rounds: int,
    step_size: float,
    log_weights: Array,
    pool_losses: Array,
    pool_weights: Array,
    batch: Array,
    is_plus: Array,
    tapes: Array,
    lengths: Array,
    rng: np.random.Generator,
    weights: Array,
    peaks: Array,
    plays: Array,
    played_weights: Array,
    errors: Array,
    weighted_errors: Array,
) -> int:
    """Play up to `rounds` rounds, and return how many, adding to the last five arrays.

    Stops early when the weights, left in `weights`, call for a larger pool or a larger batch.
    """
    k, size = pool_losses.shape
    scores, per_error = np.empty(size), step_size / batch
    for played in range(rounds):
        top, total = -np.inf, 0.0
        for i in range(k):
            weights[i] = log_weights[i] + per_error[i] * errors[i]
            top = max(top, weights[i])
        for i in range(k):
            weights[i] = math.exp(weights[i] - top)
            total += weights[i]
        outgrown = False
        for i in range(k):
            weights[i] /= total
            outgrown |= weights[i] >= 2 * pool_weights[i] or k * weights[i] > batch[i]
        if outgrown:
            return played

        for h in range(size):
            scores[h] = 0.0
        for i in range(k):
            weight = weights[i]
            for h in range(size):
                scores[h] += weight * pool_losses[i, h]
        best, least = 0, scores[0]
        for h in range(1, size):
            if scores[h] < least:
                best, least = h, scores[h]

        plays[best] += 1
        for i in range(k):
            wrong, length = 0, lengths[i]
            for _ in range(batch[i]):
                # Taken in random order, a multiset of independent examples is an independent sequence.
                position = int(rng.random() * length)
                cell = tapes[i, position]
                length -= 1
                tapes[i, position] = tapes[i, length]
                wrong += is_plus[best, cell >> 1] ^ (cell & 1)
            lengths[i] = length
            units = int(weights[i] * WEIGHT_UNIT + 0.5)
            peaks[i] = max(peaks[i], weights[i])
            played_weights[best, i] += units
            errors[i] += wrong
            weighted_errors[i] += units * wrong
    return rounds
