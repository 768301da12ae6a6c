"""Algorithms 7 and 8 of Zhang and Zhou: reliable and probably useful classifiers, for ξ = `env.epsilon`."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from mdlverify.learners.sampled import margins, most_halvings, sample_size
from mdlverify.model import Abstaining
from mdlverify.model.exact import Array
from mdlverify.oracles.env import Env, Subroutine
from mdlverify.oracles.events import Retired
from mdlverify.oracles.views import Mixed

BatchPlan = Callable[[int, Fraction, Fraction], tuple[int, int]]


def small_batches(star_number: int, xi: Fraction, delta: Fraction) -> tuple[int, int]:
    """(batch size, batches). A batch this small is corrupt with probability at most 1/25."""
    return 2 * star_number // xi, max(sample_size(30, 2 / delta), sample_size(17, 12 / (delta * xi)))


def large_batches(star_number: int, xi: Fraction, delta: Fraction) -> tuple[int, int]:
    """The printed number of batches, each just large enough for Lemma 26 to give ξ/2 at confidence 1/40."""
    size, previous = max(1, star_number), 0
    while size > previous:
        needed = 10 * star_number * math.log(math.e * size / max(1, star_number)) + 4 * math.log(80)
        size, previous = math.ceil(2 * needed / xi), size
    return size, 60 * sample_size(1, 1 / delta)


def robust_rpu(env: Env, *, plan: BatchPlan = small_batches, quorum: Fraction = Fraction(1, 5)) -> Abstaining:
    """Algorithm 8: each batch votes where its consistent hypotheses agree. Needs k = 1 and ξ ≥ 50sν."""
    size, batches = plan(env.hypotheses.star_number, env.epsilon, env.delta)
    votes = _unanimous(env.hypotheses.matrix, *env.sample_batches(0, size, batches))
    quorate = np.count_nonzero(votes, axis=0) > math.floor(quorum * batches)
    return Abstaining(np.sign(votes.sum(axis=0)) * quorate)


def robust_rpu_large_batches(env: Env) -> Abstaining:
    """Algorithm 8 with its printed O(·) batch size read as the size that Lemma 26 asks for."""
    return robust_rpu(env, plan=large_batches)


def _unanimous(matrix: Array, seen: Array, plus: Array) -> Array:
    """For each batch, the label on which the hypotheses that fit it agree; 0 if they differ or none fits."""
    consistent = (margins(matrix, seen, plus) == seen.sum(axis=1)).T.astype(np.float64)
    tallies = consistent @ matrix
    return np.asarray(np.sign(tallies) * (np.abs(tallies) == consistent.sum(axis=1, keepdims=True)))


def rpu_mdl(env: Env, *, single: Subroutine = robust_rpu, share: Fraction = Fraction(1, 2)) -> Abstaining:
    """Algorithm 7: cover the active distributions' average, and retire those covered. Needs ξ ≥ 100sν."""
    rounds = most_halvings(env.k)
    active = frozenset(range(env.k))
    labels = np.zeros(env.hypotheses.matrix.shape[1], dtype=np.int8)
    for _ in range(rounds):
        average = Mixed([i in active for i in range(env.k)])
        found = env.call(
            single, average, epsilon=share * env.epsilon, delta=env.delta / rounds, role="rpu"
        ).labels
        labels = np.where(labels, labels, found)
        covered = env.marginals.masses(found == 0).at_most(env.epsilon)
        remaining = frozenset(i for i in active if not covered[i])
        env.emit(Retired(active, remaining))
        if not (active := remaining):
            break
    return Abstaining(labels)
