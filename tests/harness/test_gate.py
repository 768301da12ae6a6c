"""The gate's operating characteristics, by dynamic programming over (runs, failures)."""

import math
from fractions import Fraction
from functools import cache

import pytest

from mdlverify.harness.gate import FALSE_ALARM, GATE_BUDGET, Gate, share


@cache
def decision(delta, alpha):
    gate = Gate(delta, alpha)

    @cache
    def decide(failures, passes):
        gate.failures, gate.passes = failures, passes
        return "convict" if gate.convicts else "give up" if gate.gives_up else None

    return decide


def conviction_probability(delta, rate, alpha, *, exact):
    """`alive[f]` is the chance of f failures with no decision; if exact, times rate.denominator^runs."""
    decide, unit = decision(delta, alpha), rate.denominator if exact else 1
    fail = rate.numerator if exact else float(rate)
    alive, convicted, runs = {0: 1}, 0, 0
    while alive:
        runs += 1
        convicted *= unit
        reached = range(min(alive), max(alive) + 2)
        alive = {f: alive.get(f, 0) * (unit - fail) + alive.get(f - 1, 0) * fail for f in reached}
        for failures in reached:
            if decided := decide(failures, runs - failures):
                chance = alive.pop(failures)
                convicted += chance if decided == "convict" else 0
    return Fraction(convicted) / unit**runs


@pytest.mark.parametrize("delta", [Fraction(1, 10), Fraction(1, 4), Fraction(3, 4)])
def test_the_false_alarm_probability_at_rate_delta_is_within_the_budget(delta):
    alpha = GATE_BUDGET * share(1)
    assert alpha / 20 < conviction_probability(delta, delta, alpha, exact=True) <= alpha


@pytest.mark.parametrize(
    ("rate", "low", "high"),
    [("3/10", 0.999, 1), ("1/5", 0.997, 0.999), ("3/20", 0.89, 0.91), ("3/25", 0.01, 0.03)],
)
def test_the_power_is_as_documented(rate, low, high):
    assert low < conviction_probability(Fraction(1, 10), Fraction(rate), FALSE_ALARM / 2, exact=False) < high


def test_all_the_shares_fit_in_the_budget():
    assert sum(share(batch) * share(gate) for batch in range(1, 60) for gate in range(1, 60)) < 1
    assert GATE_BUDGET + 10**11 * Fraction(1, 10**18) <= FALSE_ALARM


def test_seven_straight_failures_convict_and_six_do_not():
    gate = Gate(Fraction(1, 10), FALSE_ALARM / 2)
    verdicts = []
    for _ in range(7):
        gate.record(True)
        verdicts.append(gate.convicts)
    assert verdicts == [False] * 6 + [True]


def test_exact_arithmetic_decides_a_tie():
    evidence = (Fraction(3, 2) ** 5 + 2**5 + 4**5 + 5**5 + 10**5) / 5
    hair = Fraction(1, 10**30)
    assert Gate(Fraction(1, 10), 1 / evidence, failures=5).convicts
    assert not Gate(Fraction(1, 10), 1 / (evidence + hair), failures=5).convicts


def test_a_delta_too_small_for_floats_still_works():
    gate = Gate(Fraction(1, 10**400), FALSE_ALARM, failures=1, passes=3)
    assert gate.convicts
    assert math.isfinite(gate._log_evidence())
