"""Worst legal subroutines. Each sees the truth, asks for no label, and gives the most harmful answer that
its contract allows. Under a reduction, they test it apart from the luck of sampling."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from random import Random

import numpy as np

from mdlverify.learners.sampled import Fit, Test
from mdlverify.model import Abstaining, Instance
from mdlverify.oracles.env import Env


def _truth(env: Env) -> Instance:
    return env._case.instance


def _worst_within(instance: Instance, bound: Fraction) -> int:
    """The largest error within the bound; the best hypothesis if none is within it."""
    errors = instance.errors
    return int(np.where(errors.at_most(max(bound, instance.nu)), errors.numerators, -1).argmax())


def worst_passive(env: Env) -> int:
    """For PASSIVE-MDL: the hypothesis whose error is largest without exceeding the target."""
    return _worst_within(_truth(env), env.epsilon)


def worst_agnostic(env: Env) -> int:
    """For a learner that promises ν + ε, such as Hedge or Algorithm 1."""
    return _worst_within(_truth(env), _truth(env).nu + env.epsilon)


def worst_rpu(env: Env) -> Abstaining:
    """For Algorithms 7 and 8: abstains on as much as ξ allows, heaviest points first.

    It is reliable for every hypothesis that the noise assumption admits as h*.
    """
    instance, marginals = _truth(env), env.marginals
    admitted = max(instance.nu, env.epsilon / (50 * max(1, env.hypotheses.star_number)))
    labels = env.hypotheses.where(instance.errors.at_most(admitted)).consensus.copy()
    masses = marginals.weights.integers()
    room = np.array([own * env.epsilon // 1 for own in marginals.weights.denominators], dtype=object)
    room -= masses[:, labels == 0].sum(axis=1)
    for x in np.argsort(-marginals.matrix.max(axis=0), kind="stable"):
        if labels[x] and (masses[:, x] <= room).all():
            labels[x] = 0
            room -= masses[:, x]
    return Abstaining(labels)


def worst_fit(env: Env, shares: Sequence[int], fit: Fit) -> int:
    """For the ERM step of HALVE and VOTE: good enough on the mixture, and bad on most of its members."""
    instance = _truth(env)
    mixed = instance.mixed(shares)
    neglected = ~instance.losses.at_most(2 * fit.target) @ np.array(shares, dtype=np.float64)
    legal = np.flatnonzero(mixed.errors.at_most(max(fit.target, mixed.nu)))
    return int(max(legal, key=lambda h: (neglected[h], instance.errors.numerators[h])))


def worst_test(env: Env, fitted: int, tested: frozenset[int], test: Test) -> frozenset[int]:
    """For their test step. Between the thresholds it fails all, which takes most rounds, or passes all,
    which leaves most error, by the toss of a coin."""
    passes = _truth(env).losses.take(fitted).at_most(test.low if env.rng.random() < 0.5 else test.high)
    return frozenset(i for i in tested if not passes[i])


def failing_at(env: Env, rate: Fraction) -> int:
    """To calibrate the gate: the worst hypothesis with exactly that probability, and otherwise the best."""
    instance = _truth(env)
    fails = Random(int(env.rng.integers(1 << 62))).randrange(rate.denominator) < rate.numerator
    return int(instance.errors.numerators.argmax()) if fails else instance.best
