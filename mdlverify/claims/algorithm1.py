"""The invariants of Algorithm 1 (Theorem 2). They hold for every optimal hypothesis at once."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import takewhile

import numpy as np

from mdlverify.claims import bounds, passive
from mdlverify.claims.core import Claim, Witness, claim, delta, per_run
from mdlverify.claims.imputation import Ledger, expected_labels_above, imputation_claims, read_ledger
from mdlverify.claims.promises import error_above_promise
from mdlverify.model import Case
from mdlverify.model.exact import Ratios
from mdlverify.oracles.events import VersionSpace
from mdlverify.oracles.trace import Trace

_PROOF = "Theorem 2, proof"
_READS = [VersionSpace]


@per_run
def ledger(case: Case, trace: Trace) -> Ledger:
    spaces = [case.instance.hypotheses, *(event.space for event in trace.of(VersionSpace))]
    return read_ledger(case, trace, VersionSpace, [space.consensus for space in spaces])


@per_run
def _passive_misses(case: Case, trace: Trace) -> list[tuple[VersionSpace, Fraction | None]]:
    """Each round, with max_i L(h_n, D_{i,n}) if that is above ε_n."""
    matrix, misses = case.instance.hypotheses.matrix, []
    for event, each in zip(trace.of(VersionSpace), ledger(case, trace).rounds, strict=False):
        losses = each.law.losses(matrix[event.centre])
        misses.append((event, losses.max() if losses.exceeds(event.step.epsilon) else None))
    return misses


@per_run
def good_rounds(case: Case, trace: Trace) -> list[VersionSpace]:
    """The rounds up to the first whose passive step failed, or whose target is below ν."""
    nu = case.nu
    good = takewhile(
        lambda pair: pair[1] is None and nu <= pair[0].step.epsilon, _passive_misses(case, trace)
    )
    return [event for event, _ in good]


def all_rounds_good(case: Case, trace: Trace) -> bool:
    return len(good_rounds(case, trace)) == len(trace.of(VersionSpace))


@claim(source=_PROOF, rate=delta, reads=_READS)
def passive_steps_succeed(case: Case, trace: Trace) -> Iterator[Witness]:
    """With probability 1 − δ, every h_n has error at most ε_n on every imputed distribution."""
    for event, error in _passive_misses(case, trace):
        if error is not None:
            template = "round {step.number} chose {h}, whose imputed error is {error} > ε_n = {step.epsilon}"
            yield Witness(template, step=event.step, h={event.centre}, error=error)


@claim(source="Algorithm 1, repaired", reads=_READS)
def follows_schedule(case: Case, trace: Trace) -> Iterator[Witness]:
    """There are ⌈log(1/ε)⌉ rounds, with ε_n = max(2^−n, ε) and δ_n = δ/(2n²)."""
    taken, planned = (
        tuple(e.step for e in trace.of(VersionSpace)),
        bounds.algorithm1_steps(case.epsilon, case.delta),
    )
    if taken != planned:
        shown = (", ".join(f"({step.epsilon}, {step.delta})" for step in steps) for steps in (taken, planned))
        yield Witness("its (ε_n, δ_n) were {}, not {}".format(*shown))


@claim(source="Algorithm 1, line 5", reads=_READS)
def spaces_nest(case: Case, trace: Trace) -> Iterator[Witness]:
    """h_n ∈ V_n ⊆ V_{n−1}."""
    previous = case.instance.hypotheses
    for step, centre, space in trace.of(VersionSpace):
        if centre not in space.members:
            yield Witness("V_{n} lacks its own centre {h}", n=step.number, h={centre})
        if space is not previous and (revived := space.members - previous.members):
            yield Witness("round {n} brought back {h}", n=step.number, h=revived)
        previous = space


@claim(source="Algorithm 1, line 5", reads=_READS)
def space_is_ball(case: Case, trace: Trace) -> Iterator[Witness]:
    """V_n is exactly the members of V_{n−1} within 2ε_n of h_n."""
    previous = case.instance.hypotheses
    for step, centre, space in trace.of(VersionSpace):
        distances = case.instance.distances_from(centre)
        expected = previous.rows[distances.take(previous.rows).at_most(2 * step.epsilon)]
        if wrong := space.members.symmetric_difference(expected.tolist()):
            h = min(wrong)
            template = "round {step.number} {did} {h}, at distance {rho} from h_n, with ε_n = {step.epsilon}"
            yield Witness(
                template, step=step, did="kept" if h in space.members else "dropped", h={h}, rho=distances[h]
            )
        previous = space


@claim(source=_PROOF, premise=good_rounds, reads=_READS)
def keeps_best(case: Case, trace: Trace) -> Iterator[Witness]:
    """While the passive steps succeed, every version space holds each hypothesis of least error."""
    for event in good_rounds(case, trace):
        if lost := case.instance.optimal - event.space.members:
            yield Witness("round {n} dropped the optimal {lost}", n=event.step.number, lost=lost)


def _distances_from_optima(case: Case) -> Ratios:
    """Each hypothesis's distance from the farthest optimal one."""
    rows = [case.instance.distances_from(best) for best in case.instance.distinct_optima]
    return Ratios(np.maximum.reduce([row.numerators for row in rows]), rows[0].denominator)


@claim(source=_PROOF, premise=good_rounds, reads=_READS)
def stays_near_best(case: Case, trace: Trace) -> Iterator[Witness]:
    """While the passive steps succeed, ρ(h_n, h*) ≤ ε_n + ν, and ρ(h, h*) ≤ 3ε_n + ν on all of V_n."""
    distances, nu = _distances_from_optima(case), case.nu
    for step, centre, space in good_rounds(case, trace):
        for rows, multiple in (([centre], 1), (space.rows, 3)):
            if (near := distances.take(rows)).exceeds(step.epsilon * multiple + nu):
                template = "round {step.number} left {h} at {rho} > {multiple} × {step.epsilon} + ν from h*"
                yield Witness(
                    template, step=step, h={rows[near.numerators.argmax()]}, rho=near.max(), multiple=multiple
                )


@claim(source=_PROOF, premise=good_rounds, reads=_READS)
def disagreement_shrinks(case: Case, trace: Trace) -> Iterator[Witness]:
    """While the passive steps succeed, Pr_i[DIS(V_n)] ≤ 4ε_n θ(ε)."""
    events, instance = good_rounds(case, trace), case.instance
    masses = instance.marginals.masses(np.array([event.space.consensus for event in events]) == 0).worst()
    slope, least = 4 * instance.theta(case.epsilon), case.epsilon / 4
    for (step, _, _), mass in zip(events, masses.numerators.tolist(), strict=True):
        if mass and Fraction(mass, masses.denominator) > slope * max(step.epsilon, least):
            mass = Fraction(mass, masses.denominator)
            yield Witness(f"DIS(V_{step.number}) has mass {mass} > 4ε_nθ = {slope * step.epsilon}")


@claim(source="Lemma 25", premise=good_rounds, reads=_READS)
def centres_are_accurate(case: Case, trace: Trace) -> Iterator[Witness]:
    """While the passive steps succeed, h* has imputed error at most ν, and L(h_n) ≤ ν + ε_n."""
    instance = case.instance
    optima = instance.hypotheses.matrix[instance.distinct_optima]
    for (step, centre, _), each in zip(good_rounds(case, trace), ledger(case, trace).rounds, strict=False):
        if (losses := each.law.losses(optima)).exceeds(case.nu):
            yield Witness(f"in round {step.number} h* has imputed error {losses.max()} > ν = {case.nu}")
        if centre not in instance.optimal and instance.errors[centre] > case.nu + step.epsilon:
            template = "round {step.number} chose {h}, whose error is {error} > ν + {step.epsilon}"
            yield Witness(template, step=step, h={centre}, error=instance.errors[centre])


@claim(source="Theorem 2, repaired", premise=all_rounds_good, reads=_READS)
def good_run_is_accurate(case: Case, trace: Trace) -> Iterator[Witness]:
    """If every passive step succeeds, the output's error is at most ν + ε."""
    return error_above_promise(case, trace)


def explicit_label_bound(contract: bounds.Contract) -> Claim:
    def all_but_last_good(case: Case, trace: Trace) -> bool:
        return len(good_rounds(case, trace)) >= len(trace.of(VersionSpace)) - 1

    @claim(source="Theorem 2, with constants", premise=all_but_last_good, reads=_READS)
    def explicit_label_bound(case: Case, trace: Trace) -> Iterator[Witness]:
        """If the passive steps before the last succeed, Λ ≤ Σ_n min(1, 4ε_{n−1}θ(ε))·M(ε_n, δ_n)."""
        return expected_labels_above(ledger(case, trace), bounds.algorithm1_expected_labels(case, contract))

    return explicit_label_bound


# These hold whatever the schedule, the passive learner and the return step.
INVARIANTS = (
    passive_steps_succeed,
    keeps_best,
    spaces_nest,
    space_is_ball,
    stays_near_best,
    disagreement_shrinks,
    centres_are_accurate,
    *imputation_claims(ledger, VersionSpace, "disagreement", "Algorithm 5"),
)


def algorithm1_claims(contract: bounds.Contract = bounds.HALVE) -> list[Claim]:
    """Everything that Algorithm 1 promises over a passive learner with that contract."""
    own = [follows_schedule, good_run_is_accurate, explicit_label_bound(contract)]
    return [*INVARIANTS, *own, *passive.is_served_by(contract)]
