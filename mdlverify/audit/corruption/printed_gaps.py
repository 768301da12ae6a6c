"""Lemmas E.6 to E.9 and Theorem 5.1 with their printed constants, as claims on a run of CALruption."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from mdlverify.catalog.printed_bounds import excess_above, length
from mdlverify.claims.core import Witness, claim, delta, per_run
from mdlverify.learners.corruption.calruption import constants
from mdlverify.model import Case
from mdlverify.model.intervals import Ball, ball, ln, sign, sqrt
from mdlverify.model.numbers import ceil_log2
from mdlverify.oracles.ledger import spans_of
from mdlverify.oracles.schedule import total_corruption
from mdlverify.oracles.stream_events import Epoch
from mdlverify.oracles.trace import Trace

_printed = claim(source="Appendix E, as printed", rate=delta, reads=[Epoch])


class _State(NamedTuple):
    """After epoch l, or before the first."""

    number: int
    gaps: list[tuple[Fraction, Fraction]]  # Δ_h and Δ̂^l_h
    corruption: Fraction  # C̄_l
    g: Fraction

    @property
    def epsilon(self) -> Fraction:
        return Fraction(1, 2**self.number)

    @property
    def overestimates(self) -> bool:
        return any(estimate > 2 * (gap + self.epsilon + self.g) for gap, estimate in self.gaps)

    @property
    def underestimates(self) -> bool:
        return any(gap > 3 * (estimate + self.epsilon) / 2 + 3 * self.g for gap, estimate in self.gaps)


@per_run
def _states(case: Case, trace: Trace) -> list[_State]:
    gaps, weighted = [error - case.nu for error in case.instance.errors.fractions()], Fraction(0)
    states = [_State(0, [(gap, Fraction(0)) for gap in gaps], weighted, weighted)]
    for span in spans_of(trace):
        if isinstance(epoch := span.event, Epoch):
            rounds, corruption = span.last - span.first + 1, total_corruption(case, span.first, span.last)
            weighted += corruption * (2 * case.nu if 32 * corruption <= rounds else 1)
            pairs = list(zip(gaps, map(Fraction, epoch.gaps), strict=True))
            states.append(_State(epoch.number, pairs, weighted, 2 * weighted / rounds))
    return states


def beta1_of(case: Case) -> int:
    return constants(case.size, length(case), case.delta)[0]


def printed_epochs(case: Case) -> int:
    """L = ⌈log4(n/β1)⌉."""
    return -(-ceil_log2(Fraction(length(case), beta1_of(case))) // 2)


@_printed
def printed_upper_gaps(case: Case, trace: Trace) -> Iterator[Witness]:
    """If the epoch before has both bounds, Δ̂ ≤ 2(Δ + ε_l + g_l)."""
    for before, after in pairwise(_states(case, trace)):
        if after.overestimates and not (before.overestimates or before.underestimates):
            yield Witness(f"epoch {after.number} overestimates a gap")


@_printed
def printed_lower_gaps(case: Case, trace: Trace) -> Iterator[Witness]:
    """If the epoch before has the upper bound, Δ ≤ 1.5(Δ̂ + ε_l) + 3g_l."""
    for before, after in pairwise(_states(case, trace)):
        if after.underestimates and not before.overestimates:
            yield Witness(f"epoch {after.number} underestimates a gap")


@_printed
def printed_gaps(case: Case, trace: Trace) -> Iterator[Witness]:
    """Every epoch has both bounds."""
    for state in _states(case, trace):
        if state.overestimates or state.underestimates:
            yield Witness(f"epoch {state.number} misjudges a gap")


@_printed
def printed_layers(case: Case, trace: Trace) -> Iterator[Witness]:
    """Layer j lies within 2R* + 3ε_j + 3g of h*."""
    distances = case.instance.distances_from(case.instance.best).fractions()
    for state in _states(case, trace):
        for distance, (_, estimate) in zip(distances, state.gaps, strict=True):
            layers = (Fraction(1, 2**j) for j in range(state.number + 1))
            finest = min((radius for radius in layers if estimate <= radius), default=None)
            if finest and distance > 2 * case.nu + 3 * finest + 3 * state.g:
                yield Witness(f"after epoch {state.number}, a hypothesis at distance {distance} is too deep")


@_printed
def printed_final_risk(case: Case, trace: Trace) -> Iterator[Witness]:
    """The output's excess risk is at most 6√(2β1/n) + 24C̄/n."""
    n, corruption = length(case), _states(case, trace)[-1].corruption
    return excess_above(
        case, trace.output, lambda: 6 * sqrt(Fraction(2 * beta1_of(case), n)) + ball(24 * corruption / n)
    )


@_printed
def printed_final_labels(case: Case, trace: Trace) -> Iterator[Witness]:
    """Labels are at most θ·(160R*²n + 480R*√(nβ1) + (200β1 + 2450C̄) log(n/β1)), with θ ≥ 1."""
    n, beta1, corruption, nu = length(case), beta1_of(case), _states(case, trace)[-1].corruption, case.nu
    epsilon = Fraction(2, 2 ** printed_epochs(case))
    theta = max(Fraction(1), case.instance.theta(2 * nu + 3 * epsilon + 2 * corruption * epsilon**2 / beta1))

    def bound() -> Ball:
        logarithmic = ball(200 * beta1 + 2450 * corruption) * ln(Fraction(n, beta1)) / ln(2)
        return ball(theta) * (ball(160 * nu**2 * n) + ball(480 * nu) * sqrt(n * beta1) + logarithmic)

    if sign(lambda: trace.labels - bound()) > 0:
        yield Witness(f"it asked for {trace.labels:,} labels, above the bound {float(bound()):.4g}")


CLAIMS = [
    printed_upper_gaps,
    printed_lower_gaps,
    printed_gaps,
    printed_layers,
    printed_final_risk,
    printed_final_labels,
]
