"""Theorem 4 and its lemmas: Hedge at the printed constants."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import prod

from mdlverify.audit.findings import (
    FAILS,
    HOLDS,
    UNDECIDED,
    Entry,
    Finding,
    Status,
    aside,
    statement,
    step,
)
from mdlverify.audit.runs import fuzzed, run_of
from mdlverify.audit.tails import Comparison, binomial, fractions, upper_tails, within
from mdlverify.harness.run import Run
from mdlverify.learners import hedge_constants
from mdlverify.model import Case, Instance
from mdlverify.model.intervals import ball, exp, ln, sqrt
from mdlverify.oracles.events import WEIGHT_UNIT, HedgeSummary


def rivals() -> Case:
    """Each of two hypotheses is perfect on one distribution and too poor on the other."""
    instance = Instance.of(
        {"first": [1, -1, 1], "second": [-1, 1, 1], "balanced": [1, 1, -1]},
        [(["399/400", 0, "1/400"], [1, 1, 1]), ([0, "399/400", "1/400"], [1, 1, 1])],
    )
    return Case.of(instance, "2/5", "1/2")


def _on_printed_run(succeeds: Callable[[Run, HedgeSummary], bool]) -> Finding:
    """One run cannot refute a promise of probability 1 − δ, so a failure leaves the matter undecided."""
    run = run_of("hedge-printed", rivals)
    if not run.finished:
        return Finding(UNDECIDED, run.detail)
    (summary,), case = run.trace.of(HedgeSummary), run.case
    return Finding(
        HOLDS if succeeds(run, summary) else UNDECIDED,
        f"one run of {summary.constants.rounds:,} rounds, at k = {case.k}, ν = {case.nu}, ε = {case.epsilon}",
    )


def _printed_run_is_accurate() -> Finding:
    return _on_printed_run(lambda run, summary: not run.witnesses)


def _responds_well(run: Run, summary: HedgeSummary) -> bool:
    losses = run.case.instance.losses
    sums = {h: losses.numerators.astype(object) @ weights for h, weights in summary.weights.items()}
    return all(
        Fraction(own[h] - own.min(), losses.denominator * WEIGHT_UNIT * summary.plays[h])
        <= run.case.epsilon / 100
        for h, own in sums.items()
    )


def _union_bound() -> Finding:
    """Step 3's bound, at the ε' and T1 that step 4 gives it."""
    epsilon, nu, delta = fractions("1/2 2/5 1/10")
    hypotheses = Instance.of([[1], [-1]], [([1], [1])]).hypotheses
    rounds, pool, _ = hedge_constants.printed(hypotheses, 1, epsilon, delta, nu)
    fine = epsilon / 100
    events = 4 * rounds * (16 * pool / fine) * (2 * pool + 1)
    bound = ball(events) * exp(-pool * fine**2 / (256 * (fine + nu)))
    return within([Comparison(f"k = d = 1, ε = {epsilon}, ν = {nu}, δ = {delta}", bound, ball(delta / 2))])


def _regret_bounds() -> Iterator[Comparison]:
    """The excess error that Eq. (16) gives, against ε."""
    grid = product(*map(fractions, ("1/2 1/10 1/1000", "0 1/100 2/5", "1/2 1/1000")))
    for constant, k, (epsilon, nu, delta) in product((2000, 20000), (1, 2, 64), grid):
        fine = epsilon / 100
        level, eta = ball(nu + fine), ball(fine / (100 * (fine + nu)))
        rounds = constant * level / ball(fine**2) * ln(k / (delta * epsilon))
        confidence = ln(4 * (rounds + k + 1) * ln(rounds) / ln(2) / ball(delta))
        regret = 3 * ln(k) / (2 * eta) + 58 * confidence + 5 * sqrt(2 * confidence * rounds * level)
        excess = ball(fine) + 3 * eta * level / 2 + regret / rounds
        yield Comparison(f"k = {k}, ε = {epsilon}, ν = {nu}, δ = {delta}", excess, ball(epsilon))


def _claim1_tails(sizes: Sequence[int], losses: Sequence[Fraction], d: int) -> Iterator[Comparison]:
    """Equal weights. The class is one hypothesis if d = 0, and also its negation if d = 1."""
    k, true = len(sizes), sum(losses, Fraction(0)) / len(sizes)

    def deviation(counts: Sequence[int]) -> Fraction:
        seen = sum(map(Fraction, counts, sizes), Fraction(0)) / k
        return max((seen - true) ** 2 / (4 * scale) for scale in (seen + true, 2 - seen - true)[: d + 1])

    cells = product(*(enumerate(binomial(n, loss)) for n, loss in zip(sizes, losses, strict=True)))
    law = ((deviation([count for count, _ in cell]), prod(p for _, p in cell)) for cell in cells)
    for level, tail in upper_tails(law):
        bound = (2 * k * max(sizes) + 1) ** d * exp(-level * k * min(sizes))
        yield Comparison(f"n = {sizes[0]}, L = {true}, ε' = {level}", tail, bound)


def _claim1() -> Finding:
    sizes = [(1,), (4,), (30,), (200,), (2, 5), (12, 20)]
    losses = fractions("1/100 1/5 1/2")
    return within(
        each for own in sizes for ls in product(losses, repeat=len(own)) for each in _claim1_tails(own, ls, 1)
    )


ENTRIES = [
    Entry(
        "Theorem 4",
        "Hedge (Algorithm 6) returns a mixture of error ν + ε from Õ((d + k)(ν + ε)/ε²) examples",
        Status.NOT_REFUTED,
        [
            statement("the error bound, at the printed constants", _printed_run_is_accurate),
            aside("the error and sample bounds, at our smaller constants", fuzzed("hedge")),
        ],
        note="The printed constants take millions of rounds even at ε = 1/2, so they are run once, which is "
        "weak evidence. The polylogarithm in the sample bound rests on Lemma 15, which is not checked.",
    ),
    Entry(
        "Lemma 13",
        "With probability 1 − δ/4, each h^t is within ε1 of the best response to w^t",
        Status.STEP_FAILS,
        [
            statement(
                "at the printed constants, averaged over the rounds in which each hypothesis is played",
                lambda: _on_printed_run(_responds_well),
            ),
            step("the union bound of step 4 is at most δ/2", _union_bound, FAILS),
        ],
        slip="faulty proof step",
        note="For large ε, the printed T1 is too small for the union bound over the net of weights.",
        repair="For a finite class no net is needed, and `hedge` takes T1 > 48(3ν + ε)(k ln(8·T1) + "
        "2 ln(3N/δ))/ε² for N hypotheses and ε1 = ε/3.",
    ),
    Entry(
        "Lemma 14",
        "If each h^t is within ε1 of the best response, the mixture has error ν + ε",
        Status.NOT_REFUTED,
        [
            statement("at the printed constants", _printed_run_is_accurate),
            step(
                "Eq. (16) leaves an excess of at most ε, with 2000 or 20000 in T",
                lambda: within(_regret_bounds(), "parameter settings"),
            ),
        ],
        slip="typo",
        note="The proof takes the constant 2000 in T, and Theorem 4 takes 20000.",
        repair="Either will do.",
    ),
    Entry(
        "Lemma 15",
        "The largest weights that Hedge ever gives sum to O(ln⁸(k/(δε)))",
        Status.NOT_CHECKED,
        note="The bound has no constant and the sum never exceeds k, so no finite instance can break it.",
    ),
    Entry(
        "Lemma 16",
        "Few distributions ever reach a weight of about 2^−j",
        Status.NOT_CHECKED,
        note="Its sets are defined in Zhang et al. (2024), and its bound exceeds any k that we can run.",
    ),
    Entry(
        "Lemma 17",
        "A segment over which the weights change much is long",
        Status.NOT_CHECKED,
        note="It concerns the segments defined in Zhang et al. (2024), which we do not implement.",
    ),
    Entry(
        "Claim 1",
        "A relative deviation bound for weighted samples from several distributions",
        Status.STEP_FAILS,
        [
            statement("the printed bound, for d = 1 and k ≤ 2", _claim1),
            step(
                "the factor 2 of the proof's last line can be dropped for any class",
                lambda: within(_claim1_tails([1], [Fraction(1, 2)], d=0)),
                FAILS,
            ),
        ],
        slip="faulty proof step",
        note="The proof ends with twice the stated bound. Without the factor it fails for a class of one "
        "hypothesis (d = 0), which the paper's constants exclude.",
        repair="Keep the factor 2.",
    ),
]
