"""Claims about rounds that impute the labels they know. Algorithms 1 and 4 share them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from mdlverify.claims.bounds import ledger_limit
from mdlverify.claims.core import Claim, Witness, claim
from mdlverify.model import Case, Law
from mdlverify.model.exact import Array
from mdlverify.oracles.trace import ASKED, DRAWN, Call, Queries, Trace


@dataclass(slots=True)
class Round:
    """What the oracle recorded while the labels `known` (0 for unknown) were in force."""

    number: int
    known: Array
    law: Law  # D_{·,n}, rebuilt from the truth
    counts: Array | None = None  # as `Queries.totals`
    calls: list[Call] = field(default_factory=list)


@dataclass(slots=True)
class Ledger:
    rounds: list[Round]
    labels: int
    expected: Fraction  # Λ: the sum, over all draws, of the probability that the draw needs a label


def read_ledger(case: Case, trace: Trace, marker: type, knowns: Sequence[Array]) -> Ledger:
    """Cut the trace at each `marker` event. `knowns` has an entry for each round, and one for any rest."""
    law = case.instance.law
    rounds: list[Round] = []
    number = 1
    for event in trace.events:
        kind = type(event)
        if kind in (marker, Queries, Call) and len(rounds) < number:
            rounds.append(Round(number, knowns[number - 1], law.imputed(knowns[number - 1])))
        if kind is marker:
            number += 1
        elif kind is Call:
            rounds[-1].calls.append(event)
        elif kind is Queries:
            earlier = rounds[-1].counts
            rounds[-1].counts = event.totals() if earlier is None else earlier + event.totals()
    counted = [each for each in rounds if each.counts is not None]
    if not counted:
        return Ledger(rounds, 0, Fraction(0))
    totals = np.add.reduce(np.array([each.counts for each in counted]), axis=3)
    unknown = law.marginals.masses(np.array([each.known for each in counted]) == 0)
    return Ledger(rounds, int(totals[:, ASKED].sum()), unknown.weighted_sum(totals[:, DRAWN]))


def expected_labels_above(ledger: Ledger, bound: Fraction) -> Iterator[Witness]:
    if ledger.expected > bound:
        yield Witness(
            f"its draws needed Λ = {ledger.expected} labels in expectation, above the bound {bound}"
        )


def imputation_claims(
    ledger_of: Callable[[Case, Trace], Ledger], reads: type, region: str, source: str
) -> list[Claim]:
    """`region` names the points whose labels are unknown: "disagreement" or "abstention"."""

    def asks_where_known(case: Case, trace: Trace) -> Iterator[Witness]:
        instance = case.instance
        for each in ledger_of(case, trace).rounds:
            if each.counts is not None and np.count_nonzero(wasted := each.counts[ASKED] * each.known):
                i, x = np.argwhere(wasted)[0]
                yield Witness(
                    f"round {each.number} asked {instance.groups[i]} for {abs(wasted[i, x]):,} labels of "
                    f"{instance.points[x]}, which is outside the {region} region"
                )

    @claim(source=source, reads=[reads, Call])
    def serves_imputed_distributions(case: Case, trace: Trace) -> Iterator[Witness]:
        """Round n's subroutine sees D_i's marginal, with the known labels imputed and D_i's own elsewhere."""
        for each in ledger_of(case, trace).rounds:
            for served in (call.case.instance.law for call in each.calls):
                if served.marginals is not each.law.marginals:
                    yield Witness(f"round {each.number} changed the marginals")
                elif np.count_nonzero(differs := served.bias.numerators != each.law.bias.numerators):
                    point = case.instance.points[np.argwhere(differs)[0][1]]
                    yield Witness(f"round {each.number} served the wrong label law at {point}")

    def rounds_true_to_best(case: Case, trace: Trace) -> Iterator[tuple[Round, Law]]:
        best = case.instance.hypotheses.matrix[case.instance.best]
        for each in ledger_of(case, trace).rounds:
            if not np.count_nonzero(each.known == -best):
                laws = (call.case.instance.law for call in each.calls)
                yield from ((each, law) for law in laws if law.marginals is each.law.marginals)

    @claim(source="Lemma 25", reads=[reads, Call], premise=lambda *run: any(rounds_true_to_best(*run)))
    def favourable_bias(case: Case, trace: Trace) -> Iterator[Witness]:
        """While the known labels are h*'s, no classifier's excess error over h* is smaller on the served
        distributions than on the true ones.

        Excess error adds up over the points, so flipping h* at each single point covers every classifier.
        """
        instance = case.instance
        best, true = instance.hypotheses.matrix[instance.best], instance.law.bias
        for each, served in rounds_true_to_best(case, trace):
            if np.count_nonzero(worse := (served.bias.numerators - true.numerators) * best < 0):
                i, x = np.argwhere(worse)[0]
                before, after = (
                    Fraction(int(bias.numerators[i, x]) * int(best[x]), bias.denominators[i])
                    for bias in (true, served.bias)
                )
                yield Witness(
                    f"flipping h* at {instance.points[x]} costs {before} on {instance.groups[i]}, "
                    f"but only {after} on what round {each.number} served"
                )

    @claim(source="Theorem 20", reads=[reads])
    def label_ledger(case: Case, trace: Trace) -> Iterator[Witness]:
        """Labels are at most 2Λ + 42, where Λ sums each draw's probability of needing one.

        A faithful run breaks this with probability below 1e-18, which the false-alarm budget allows for.
        """
        ledger = ledger_of(case, trace)
        if ledger.labels > ledger_limit(ledger.expected):
            yield Witness(f"it asked for {ledger.labels:,} labels, though Λ = {ledger.expected}")

    statement = f"Each round asks for labels only in the {region} region that the round before left."
    only_there = Claim(f"labels_only_in_{region}", statement, source, asks_where_known, reads=(reads,))
    return [only_there, serves_imputed_distributions, favourable_bias, label_ledger]
