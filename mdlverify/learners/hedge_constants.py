"""Algorithm 6's hyperparameters, as functions of the class, k, ε, δ and a bound on ν."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from mdlverify.learners.sampled import sample_size
from mdlverify.model import Hypotheses
from mdlverify.model.intervals import ball, bounds, ceil, exp, ln
from mdlverify.oracles.events import HedgeConstants

Constants = Callable[[Hypotheses, int, Fraction, Fraction, Fraction], HedgeConstants]


def provable(
    hypotheses: Hypotheses, k: int, epsilon: Fraction, delta: Fraction, nu: Fraction
) -> HedgeConstants:
    """Constants for a finite class, under which the mixture's error is at most ν̄ + ε."""
    scale = 48 * (3 * nu + epsilon) / epsilon**2

    def pool_needed(pool: int) -> int:
        return ceil(lambda: ball(scale) * (k * ln(8 * pool) + 2 * ln(3 * len(hypotheses) / delta)))

    pool = 1
    while (needed := pool_needed(pool)) > pool:
        pool = needed
    return HedgeConstants(provable_rounds(k, epsilon, delta, nu), pool, epsilon / (3 * nu + epsilon))


def provable_rounds(k: int, epsilon: Fraction, delta: Fraction, nu: Fraction) -> int:
    return sample_size(6 * (3 * nu + 2 * epsilon) / epsilon**2, 3 * k / delta)


def printed(
    hypotheses: Hypotheses, k: int, epsilon: Fraction, delta: Fraction, nu: Fraction
) -> HedgeConstants:
    """Theorem 4's constants, which take millions of rounds at the least. γ = e^η − 1 is rounded down."""
    d, fine = max(1, hypotheses.vc_dimension), epsilon / 100
    scale = 1 / fine + nu / fine**2
    pool = ceil(lambda: ball(4000 * scale) * (k * ln(k / epsilon) + d * ln(k * d / epsilon) + ln(1 / delta)))
    growth = bounds(lambda: exp(fine / (100 * (fine + nu))) - 1)[0]
    return HedgeConstants(sample_size(20000 * scale, k / (delta * epsilon)), pool, growth)


def seconds(rounds: int, size: int, k: int) -> float:
    """A rough running time of the compiled loop, to warn of long runs."""
    return min(rounds, 10**200) * (20 + 22 * k + size * (k + 4) / 6) * 1e-9
