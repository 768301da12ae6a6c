"""CALruption's estimated gaps, and its guarantee."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from mdlverify.audit.corruption.passive import corrupted
from mdlverify.audit.corruption.printed_gaps import CLAIMS, beta1_of, printed_epochs
from mdlverify.audit.findings import (
    FAILS,
    PROVED,
    Entry,
    Finding,
    Status,
    aside,
    finding,
    repair,
    statement,
    step,
)
from mdlverify.audit.proofs import decided, library
from mdlverify.audit.runs import fuzzed, judged_on, run_of
from mdlverify.catalog.printed_bounds import corruption_rate, length
from mdlverify.learners.corruption.calruption import shrunk_gaps
from mdlverify.model import Case, Instance
from mdlverify.model.intervals import ball
from mdlverify.oracles.stream_events import Epoch
from mdlverify.prove.library import STEPS

_on_runs = partial(fuzzed, "calruption", adding=CLAIMS)
_READING = (
    "We fix the marginal of D̂ at the epoch's empirical one, and take the probability over the events on ρ̂ "
    "as well as E_gap. The proof goes through Lemma E.5, whose repair it survives."
)


def two_rivals() -> Case:
    instance = Instance.of(
        [[1, 1], [-1, 1], [1, -1]],
        [(["1/2", "1/2"], [1, "3/4"])],
        corruption=[(1, 1 << 24, ["3/4", 1])],
        name="two rivals that differ everywhere",
    )
    return Case.of(instance, "1/10", "1/20", 1 << 24)


def _printed_corruption_term() -> Finding:
    case = two_rivals()
    clean, seen, c = case.instance, corrupted(case.instance), corruption_rate(case, length(case))
    moved = abs(seen.error(1) - seen.error(2) - clean.error(1) + clean.error(2))
    term = 4 * c * case.nu + 2 * c * (max(clean.error(1), clean.error(2)) - case.nu)
    return finding(
        moved <= term, f"on that instance c = {c}, the gap moves by {moved}, and the term is {term}"
    )


def _rare_point() -> Case:
    mass = Fraction(1, 1 << 22)
    return Case.of(Instance.of([[1, 1], [-1, 1]], [([mass, 1 - mass], [1, 1])]), "1/10", "1/20", 1 << 24)


def _free_marginal() -> Finding:
    """If epoch 1 misses the point, epoch 2 never queries it. Every law then fits, such as one on which h*
    always errs."""
    case = _rare_point()
    absent = ball(1 - case.instance.distributions[0].mass[0]) ** (4 * beta1_of(case))
    chance = absent * (1 - absent**4)
    _, gaps = shrunk_gaps(np.array([1.0, 0.0]), np.array([0.5, 0.5]), 0.25)  # dyadic, so exact
    estimate, bound = Fraction(gaps[0]), 2 * Fraction(1, 4)
    return finding(
        estimate <= bound or not chance > ball(case.delta),
        f"a point of mass 2^−22 is missed in epoch 1 and seen in epoch 2 with probability "
        f"{float(chance):.2g}, and then one best fit gives h* the gap {estimate}, against a bound of {bound}",
    )


def _awkward_length() -> Case:
    case = replace(_rare_point(), rounds=1 << 22)  # β1 is the same for all n up to twice this
    return replace(case, rounds=17 * beta1_of(case))


def _last_but_one_is_complete() -> Finding:
    run = run_of("calruption", _awkward_length)
    complete, printed = len(run.trace.of(Epoch)), printed_epochs(run.case) - 1
    return finding(complete >= printed, f"at n = 17β1, L − 1 = {printed} and a run completes {complete}")


def _last_epoch_has_length_n() -> Finding:
    case = _awkward_length()
    true, printed = 4 ** printed_epochs(case), Fraction(length(case), beta1_of(case))
    return finding(true <= printed, f"at n = {printed}β1 it is {true}")


ENTRIES = [
    Entry(
        "Lemma E.5",
        "D̂ estimates each R(h) − R(h') up to a sampling term and 4cR* + 2c·max(Δ_h, Δ_h')",
        Status.REFUTED,
        [
            statement(
                "the printed bound",
                judged_on("calruption-printed", "printed_gap_accuracy", two_rivals, same_every_time=False),
                FAILS,
                "lemmaE.5-corruption-term.json",
            ),
            step("corruption moves a gap by at most the printed term", _printed_corruption_term, FAILS),
            step(
                "ρ(h, h') ≤ 2R* + max(Δ_h, Δ_h')",
                lambda: decided([STEPS["distance-by-gaps"].twin(1)], "for k = 1"),
                FAILS,
            ),
            repair("ρ(h, h') ≤ 2R* + Δ_h + Δ_h'", library("distance-by-gaps"), PROVED),
            repair("the bound with 2cρ(h, h'), and what follows from it", _on_runs()),
        ],
        slip="false statement, by a constant factor",
        note="The proof bounds a distance by the larger of two gaps, where only their sum is valid.",
        repair="The corruption term is 2cρ(h, h'), which is at most 4cR* + 2c(Δ_h + Δ_h').",
    ),
    Entry(
        "Lemma E.6",
        "If the last epoch's gaps were accurate, Δ̂ ≤ 2(Δ + ε_l + g_l)",
        Status.NOT_REFUTED,
        [statement("the printed bound", _on_runs("printed_upper_gaps"))],
        note=_READING,
    ),
    Entry(
        "Lemma E.7",
        "If the last epoch's gaps were not too large, Δ ≤ 1.5(Δ̂ + ε_l) + 3g_l",
        Status.NOT_REFUTED,
        [statement("the printed bound", _on_runs("printed_lower_gaps"))],
        note="It is read as Lemma E.6 is.",
    ),
    Entry(
        "Lemma E.8",
        "Both bounds on the estimated gaps hold in every epoch",
        Status.NOT_REFUTED,
        [
            statement("the printed bounds", _on_runs("printed_gaps")),
            aside("they hold if D̂ may have any marginal", _free_marginal, FAILS),
        ],
        note="It is read as Lemma E.6 is. The appendix does not say what D̂ ranges over, and the lemma needs "
        "the fixed marginal.",
    ),
    Entry(
        "Lemma E.9",
        "Layer j lies within 2R* + 3ε_j + 3g of h*",
        Status.NOT_REFUTED,
        [statement("the printed bound", _on_runs("printed_layers"))],
        note="It is read as Lemma E.6 is.",
    ),
    Entry(
        "Theorem 5.1",
        "Under any corruption, CALruption has excess risk at most 6√(2β1/n) + 24C̄/n, from few labels",
        Status.STEP_FAILS,
        [
            statement("the risk bound", _on_runs("printed_final_risk")),
            statement(
                "the label bound with its explicit constants, for θ ≥ 1", _on_runs("printed_final_labels")
            ),
            step("epoch L − 1 is complete, where L = ⌈log4(n/β1)⌉", _last_but_one_is_complete, FAILS),
            step("ε_L^−2 = n/β1", _last_epoch_has_length_n, FAILS),
        ],
        slip="faulty proof steps",
        note="Epochs 1 to m take β1(4^(m+1) − 4)/3 rounds, so the epoch that the proof takes as the last "
        "complete one can be unfinished. The label bound also loses a factor of up to 4.",
        repair="Argue from the last complete epoch. `calruption` is held to the risk bound "
        "4√(β1/n) + (160/13)C̄/n, which implies the printed one, and to a label bound for each epoch.",
    ),
]
