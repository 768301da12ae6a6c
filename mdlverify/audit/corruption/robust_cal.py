"""Robust CAL, with and without its allowance for corruption."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

from mdlverify.audit.corruption.passive import corrupted
from mdlverify.audit.findings import (
    FAILS,
    HOLDS,
    Entry,
    Finding,
    Status,
    aside,
    finding,
    repair,
    statement,
    step,
)
from mdlverify.audit.runs import fuzzed, judged_on, run_of
from mdlverify.audit.tails import positive
from mdlverify.catalog.printed_bounds import corruption_rate, excess_above, mild_corruption
from mdlverify.claims.core import Claim, Witness, claim, delta
from mdlverify.lower_bounds.builders import proposition_c1
from mdlverify.model import Case, Instance
from mdlverify.model.intervals import Ball, ball, ln, sqrt
from mdlverify.oracles.stream_events import Update
from mdlverify.oracles.trace import Trace

_TRIALS, _NEARLY_ALL = 100, 95
# How many of the first t labels are −1, in a sample that stays just inside the proof's events.
_UNLUCKY = {2: 0, 4: 0, 8: 1, 16: 2, 32: 4, 64: 8, 128: 16, 256: 32, 512: 78, 1024: 188}


def nearly_fair_coin() -> Case:
    instance = Instance.of(
        [[1], [-1]], [([1], ["39/64"])], corruption=[(1, 1 << 16, ["31/64"])], name="a coin tipped by 1/8"
    )
    return Case.of(instance, "1/10", "1/20", 1 << 16)


def early_corruption() -> Case:
    return Case.of(proposition_c1(), "1/256", "1/20", 1 << 36)


def _u(case: Case, t: int) -> Ball:
    """β_t/t."""
    return ln(3 * (t.bit_length() - 1) * case.size**2 / case.delta) / t


def _at_every_update(name: str, breaches: Callable[[Case, Update], Iterator[Witness]]) -> Claim:
    @claim(
        name=name,
        source="Theorem 4.1",
        rate=delta,
        reads=[Update],
        premise=lambda case, _: mild_corruption(case),
    )
    def judged(case: Case, trace: Trace) -> Iterator[Witness]:
        return (witness for update in trace.of(Update) for witness in breaches(case, update))

    return judged


def _loses_best(case: Case, update: Update) -> Iterator[Witness]:
    if case.instance.best not in update.space.members:
        yield Witness(f"round {update.t:,} dropped h*")


def _poor_survivor(case: Case, update: Update) -> Iterator[Witness]:
    worst = max(update.space.members, key=case.instance.error)
    return excess_above(case, worst, lambda: 120 * _u(case, update.t) + ball(12 * case.nu))


def _poor_leader(case: Case, update: Update) -> Iterator[Witness]:
    def bound() -> Ball:
        u, c = ln(case.size / case.delta) / update.t, corruption_rate(case, update.t)
        return 22 * u + ball(4 * c * case.nu / (1 - 2 * c)) + sqrt(8 * u * ball(case.nu))

    return excess_above(case, update.best, bound)


CLAIMS = [
    _at_every_update("printed_best_survives", _loses_best),
    _at_every_update("printed_survivor_risk", _poor_survivor),
    _at_every_update("repaired_leader_risk", _poor_leader),
]
_on_runs = partial(fuzzed, "robust-cal", adding=CLAIMS)


def _events_imply_120() -> Finding:
    """One point, clean label +1, flipped at rate 1/8. Then ρ = ρ̂ = 1, and the three events are one."""
    case = Case.of(Instance.of([[1], [-1]], [([1], [1])]), "1/10", "1/20")

    def slack(t: int, factor: Fraction, gap: Fraction) -> Ball:
        return sqrt(2 * _u(case, t)) + ball(factor) * _u(case, t) - ball(gap)

    leads = {t: 1 - Fraction(2 * minus, t) for t, minus in _UNLUCKY.items()}  # R̂(h2) − R̂(h1)
    typical = all(positive(slack, t, Fraction(1), abs(lead - Fraction(3, 4))) for t, lead in leads.items())
    survives = all(positive(slack, t, Fraction(3, 2), lead - Fraction(1, 2)) for t, lead in leads.items())
    last = max(leads)
    return finding(
        not (typical and survives and positive(lambda: 1 - 120 * _u(case, last))),
        f"on a rare sample of {last:,} labels of one point, the events hold at every update and a hypothesis "
        f"with excess risk 1 survives, against a bound of {float(120 * _u(case, last)):.3g}",
    )


def _nearly_always_returns(name: str, hypothesis: int) -> Finding:
    count = sum(run_of(name, early_corruption, trial).output == hypothesis for trial in range(_TRIALS))
    holds = count >= _NEARLY_ALL
    how_many = f"{'at least' if holds else 'fewer than'} {_NEARLY_ALL} of {_TRIALS}"
    text = f"`{name}` does so in {how_many} runs of 2^36 rounds"
    return Finding(HOLDS if holds else FAILS, text, f"namely {count}")


def _printed_order() -> Finding:
    first, second = corrupted(proposition_c1()).errors.fractions()
    return finding(second >= first, f"they are {second} and {first}")


ENTRIES = [
    Entry(
        "Lemma C.1",
        "If C_t ≤ t/8, Robust CAL's leader has Δ ≤ 22u + 4cR* + √(8uR*), with u = ln(|H|/δ)/t",
        Status.REFUTED,
        [
            statement(
                "the first displayed bound",
                judged_on("robust-cal-printed", "printed_leader_risk", nearly_fair_coin),
                FAILS,
                "lemmaC.1-corruption-term.json",
            ),
            repair("the bound with 4cR*/(1 − 2c)", _on_runs("repaired_leader_risk")),
        ],
        slip="false statement, by a constant factor; typo",
        note="The corruption term 4cR* is too small. It is printed with C_t/n, which we read as c = C_t/t.",
        repair="Write 4cR*/(1 − 2c), which is at most (16/3)cR*.",
    ),
    Entry(
        "Theorem 4.1",
        "If C_t ≤ t/8, Robust CAL keeps h*, meets Lemma C.1's bound, and drops all with Δ > 120β_t/t + 12R*",
        Status.REFUTED,
        [
            statement(
                "the excess risk of the output",
                judged_on("robust-cal-printed", "printed_output_risk", nearly_fair_coin),
                FAILS,
                "theorem4.1-corruption-term.json",
            ),
            statement("h* is never removed", _on_runs("printed_best_survives")),
            statement("the bound on survivors, with probability 1 − δ", _on_runs("printed_survivor_risk")),
            step("the bound on survivors follows from the three events", _events_imply_120, FAILS),
            repair("the risk and label bounds, on those events", _on_runs()),
        ],
        slip="false statement, inherited from Lemma C.1; faulty proof step",
        note="The excess risk inherits Lemma C.1's corruption term. The bound on survivors, from which the "
        "label bound follows, uses ρ̂(h*, ĥ) where the elimination rule has ρ̂(h, ĥ).",
        repair="Use the repaired Lemma C.1, and bound survivors by 286β_t/t + 28R*. Only constants change.",
    ),
    Entry(
        "Proposition C.1",
        "A mild early corruption makes vanilla Robust CAL lose the best hypothesis for good",
        Status.STEP_FAILS,
        [
            statement(
                "it returns the worse hypothesis", partial(_nearly_always_returns, "vanilla-robust-cal", 1)
            ),
            step("the corrupted risks satisfy R̄(h2) ≥ R̄(h1)", _printed_order, FAILS),
            aside("the modified rule returns the best", partial(_nearly_always_returns, "robust-cal", 0)),
        ],
        slip="faulty proof step; typo",
        note="We read “never” as “with high probability”. The corrupted risks are ordered the wrong way "
        "round, and η(x2) is defined twice.",
        repair="Reverse that inequality, and read the second η(x2) as η(x3).",
    ),
]
