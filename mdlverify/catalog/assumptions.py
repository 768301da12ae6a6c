"""What the reference learners assume. Each docstring is shown when a case fails it."""

from __future__ import annotations

from mdlverify.harness.learner import Assumption
from mdlverify.model import Case


def noise_within(slack: int) -> Assumption:
    def holds(case: Case) -> bool:
        return case.epsilon >= case.nu * slack

    holds.__doc__ = f"ε ≥ {slack}ν"
    return holds


def noise_within_star(slack: int) -> Assumption:
    def holds(case: Case) -> bool:
        # s counts as at least 1, so a noisy table is refused without a search for it.
        scale = slack * case.nu
        return not scale or (case.epsilon >= scale and case.epsilon >= case.star_number * scale)

    holds.__doc__ = f"ξ = ε ≥ {slack}sν"
    return holds


def noise_within_dimension(case: Case) -> bool:
    """ε ≥ 100(d + k)ν"""
    scale = 100 * case.nu
    return not scale or (
        case.epsilon >= case.k * scale and case.epsilon >= (case.vc_dimension + case.k) * scale
    )


def realisable(case: Case) -> bool:
    """ν = 0"""
    return case.nu == 0


def one_distribution(case: Case) -> bool:
    """k = 1"""
    return case.k == 1


def small_epsilon(case: Case) -> bool:
    """ε < 100ν"""
    return case.epsilon < 100 * case.nu
