"""What corruption does to risks, and to passive learning."""

from __future__ import annotations

from dataclasses import replace

from mdlverify.audit.findings import FAILS, PROVED, Entry, Finding, Status, finding, repair, statement, step
from mdlverify.audit.proofs import library
from mdlverify.audit.runs import fuzzed, judged_on
from mdlverify.audit.tails import Comparison, within
from mdlverify.catalog.printed_bounds import corruption_rate, length, printed_erm_risk
from mdlverify.model import Case, Instance
from mdlverify.model.intervals import ball, sqrt

_RISK_AT_LOW_RATES = replace(
    printed_erm_risk, premise=lambda case, trace: 4 * corruption_rate(case, length(case)) < 1
)


def corrupted(instance: Instance) -> Instance:
    """The instance whose clean labels are those of the first corrupted rounds."""
    law = instance.distributions[0].mass, instance.corruption[0].p_plus
    return Instance.of(instance.hypotheses.matrix, [law])


def all_flipped() -> Case:
    instance = Instance.of([[1], [-1]], [([1], [1])], corruption=[(1, 100, [0])], name="every label flipped")
    return Case.of(instance, "1/10", "1/20", 100)


def _middle_bound() -> Finding:
    clean = Instance.of([[1, 1], [-1, 1]], [(["1/2", "1/2"], [1, 1])], corruption=[(1, 1, [0, 1])])
    shifts = [corrupted(clean).error(h) - clean.error(h) for h in (0, 1)]
    moved, bound = shifts[0] - shifts[1], 2 * clean.distances_from(0)[1] * max(shifts)
    return finding(
        moved <= bound,
        f"with one of two equal points flipped, the gap moves by {moved} and the bound is {bound}",
    )


def _quadratic() -> Finding:
    """Without corruption, Δ ≤ √(4Δu) + u allows √(Δ/u) = 1 + √2."""
    return within([Comparison("c = 0", (1 + sqrt(2)) ** 2, ball(5))])


ENTRIES = [
    Entry(
        "Lemma A.1",
        "Corruption at the average level c moves a risk by at most c",
        Status.PROVED,
        [statement("in both directions and for every c, on the averaged law", library("lemmaA1"), PROVED)],
    ),
    Entry(
        "Lemma A.2",
        "Corruption at the average level c moves R(h) − R(h') by at most 2cρ(h, h')",
        Status.STEP_FAILS,
        [
            statement("in both directions and for every c, on the averaged law", library("lemmaA2"), PROVED),
            step("the gap moves by at most 2ρ times the largest shift of a risk", _middle_bound, FAILS),
        ],
        slip="faulty proof step",
        note="The intermediate bound counts the mass of the disagreement region twice.",
        repair="Bound the shift point by point.",
    ),
    Entry(
        "Theorem 3.1",
        "The excess risk of passive ERM is at most u + √(8uR*) + 8cR* + 5u/(1 − 4c)², with u = ln(|H|/δ)/n",
        Status.REFUTED,
        [
            statement(
                "for any corruption",
                judged_on("erm-printed", "printed_erm_risk", all_flipped),
                FAILS,
                "theorem3.1-heavy-corruption.json",
            ),
            step("solving the quadratic gives a constant of at most 5", _quadratic, FAILS),
            repair(
                "the printed bound for c < 1/4",
                fuzzed("erm", "printed_erm_risk", adding=[_RISK_AT_LOW_RATES]),
            ),
            repair("a bound for every c, on the proof's good event", fuzzed("erm")),
        ],
        slip="omitted hypothesis; faulty proof step",
        note="The appendix derives the bound without asking for c < 1/4, and it is false without that. The "
        "main text, which we did not have, may state the condition.",
        repair="Assume c < 1/4. The printed bound is then not refuted.",
    ),
]
