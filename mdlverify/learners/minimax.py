"""MINIMAX: label equally many examples of each distribution, and minimise the worst empirical error."""

from __future__ import annotations

from fractions import Fraction

from mdlverify.learners.sampled import margins, sample_size
from mdlverify.oracles.env import Env


def minimax(env: Env, *, nu: Fraction | int = 1, constant: Fraction | int = 8) -> int:
    """Passive minimax ERM. Its error is at most ν + ε for any `nu` ≥ ν, so it need not be told ν."""
    return minimax_passive(env, constant=constant * (nu + env.epsilon) / env.epsilon)


def minimax_told_nu(env: Env) -> int:
    """Agnostic MINIMAX, on the smaller sample that a known bound on ν allows."""
    return minimax(env, nu=env.nu)


def minimax_passive(env: Env, *, constant: Fraction | int = 8) -> int:
    """MINIMAX as a PASSIVE-MDL subroutine: error at most ε whenever ν ≤ ε/4."""
    draws = sample_size(constant / env.epsilon, (len(env.hypotheses) + env.k) / env.delta)
    return minimax_on_sample(env, draws)


def minimax_on_sample(env: Env, draws: int) -> int:
    return int(margins(env.hypotheses.matrix, *env.sample(draws)).min(axis=1).argmax())
