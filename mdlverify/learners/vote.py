"""VOTE: multiplicative weights over the distributions, and a majority of the fitted hypotheses."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from mdlverify.learners.halve import Fitter, Tester
from mdlverify.learners.sampled import Fit, Test, failed_tests, fit_to_mixture, sample_size
from mdlverify.model.exact import Array
from mdlverify.oracles.env import Env, Subroutine
from mdlverify.oracles.events import Tested


def vote(
    env: Env,
    *,
    fitter: Fitter = fit_to_mixture,
    tester: Tester = failed_tests,
    factor: int = 2,
    round_constant: Fraction | int = 19,
    fit_constant: Fraction | int = 1152,
    test_constant: Fraction | int = 72,
) -> Array:
    """Double the weight of each distribution that the last fit neglects, then vote. Needs ν ≤ ε/96."""
    target, k = env.epsilon, env.k
    rounds = max(1, sample_size(round_constant, k))
    fit = Fit(
        sample_size(fit_constant / target, 2 * rounds * (len(env.hypotheses) + 1) / env.delta), target / 48
    )
    draws = sample_size(test_constant / target, 2 * k * rounds / env.delta)
    test = Test(draws, 6 * target * draws // 25, target / 6, target / 3)
    weights, voters = [1] * k, []
    for _ in range(rounds):
        voters.append(fitter(env, weights, fit))
        failed = tester(env, voters[-1], frozenset(range(k)), test)
        env.emit(Tested(weights, voters[-1], failed))
        weights = [weight * factor if i in failed else weight for i, weight in enumerate(weights)]
    return np.where(env.hypotheses.matrix[voters].sum(axis=0) >= 0, 1, -1)


def vote_projected(env: Env, *, improper: Subroutine = vote) -> int:
    """The member of the class nearest to VOTE's majority. Needs ν ≤ ε/193."""
    majority = env.call(improper, epsilon=env.epsilon * 96 / 193, role="improper")
    return env.marginals.distances(env.hypotheses.matrix, majority).worst().argmin()
