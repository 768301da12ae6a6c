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
        # s is 0 only if no two hypotheses differ, so a noisy table is refused without a search for it.
        if case.epsilon < slack * case.nu and case.instance.hypotheses.disagreement.any():
            return False
        return not case.nu or case.epsilon >= slack * case.star_number * case.nu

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
