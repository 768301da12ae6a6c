"""Robust CAL (Section 4). Its steps are keyword arguments, so that a variant can replace one."""

from __future__ import annotations

import math
from collections.abc import Callable
from operator import attrgetter

import numpy as np

from mdlverify.learners.corruption.erm import mistakes
from mdlverify.model import Hypotheses
from mdlverify.model.exact import Array
from mdlverify.oracles.stream import Stream
from mdlverify.oracles.stream_events import Update


def per_round(errors: Array, t: int, labels: Array) -> Array:
    return errors / t


def best_member(losses: Array, space: Hypotheses) -> int:
    return int(space.rows[losses[space.rows].argmin()])


def deviation(u: float, distances: Array) -> Array:
    return np.sqrt(2 * u * distances) + 1.5 * u


def robust_cal(
    stream: Stream,
    *,
    slack: float = 0.5,
    region: Callable[[Hypotheses], Array] = attrgetter("disagreement"),
    average: Callable[[Array, int, Array], Array] = per_round,
    choose: Callable[[Array, Hypotheses], int] = best_member,
    radius: Callable[[float, Array], Array] = deviation,
) -> int:
    """Query where V disagrees; at t = 2, 4, 8, … drop what trails by a deviation and half its distance."""
    space, best = stream.hypotheses, 0
    matrix, counts = space.matrix, np.zeros((3, space.matrix.shape[1]), dtype=np.int64)
    seen, asked, plus = counts
    confidence = math.log(3 * len(space) ** 2 * stream.delta.denominator) - math.log(stream.delta.numerator)
    for doublings in range(1, stream.rounds.bit_length()):
        t = 1 << doublings
        counts += stream.block(t - stream.played, region(space))
        losses = average(mistakes(matrix, asked, plus), t, asked)
        best = choose(losses, space)
        if len(space) > 1:
            distances = (space.matrix != matrix[best]).dot(seen) / t
            allowance = radius((confidence + math.log(doublings)) / t, distances) + slack * distances
            space = space.where(losses[space.rows] - losses[best] <= allowance)
        stream.emit(Update(t, best, space, losses))
    stream.block(stream.remaining, region(space))
    return best


def vanilla_robust_cal(stream: Stream) -> int:
    """Robust CAL without the allowance for corruption: it drops what trails by a deviation alone."""
    return robust_cal(stream, slack=0)
