"""Catoni's estimator and CALruption's good events, against exact tail probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

from mdlverify.audit.findings import FAILS, Entry, Finding, Status, statement, step
from mdlverify.audit.tails import Comparison, binomial, fractions, positive, total, within
from mdlverify.learners.corruption.calruption import constants
from mdlverify.model.intervals import Ball, ball, ln, sqrt

_DELTA, _SIZE, _ROUNDS = Fraction(1, 20), 2, 1 << 24
# e^(−β3/2): an event's δ/3, shared among |H|² pairs and ⌊log n⌋/2 epochs.
_SHARE = _DELTA / 3 / _SIZE**2 / Fraction(_ROUNDS.bit_length() - 1, 2)


def _psi(y: Ball) -> Ball:
    return ln(1 + y + y * y / 2) if y >= 0 else -ln(1 - y + y * y / 2)


def _catoni_tail(
    atoms: Sequence[Fraction], q: Fraction, p: Fraction, draws: int, n: int, alpha: Ball, radius: Ball
) -> Ball:
    """Pr[|estimate − mean| > radius] for n values. Each of the first `draws` is atoms[0] with probability
    qp and atoms[1] with probability q(1 − p), and all else is 0.

    The estimate is the root of a falling function, so its signs at mean ∓ radius decide. A sign that the
    intervals leave open counts as a failure.
    """
    mean = ball(q * (p * atoms[0] + (1 - p) * atoms[1]) * draws / n)
    left, right = (
        [_psi(alpha * (ball(atom) - z)) for atom in (*atoms, 0)] for z in (mean - radius, mean + radius)
    )

    def inside(*counts: int) -> bool:
        low, high = (
            total(count * pull for count, pull in zip(counts, side, strict=True)) for side in (left, right)
        )
        return bool(low >= 0 and high <= 0)

    return total(
        chance * split
        for seen, chance in enumerate(binomial(draws, q))
        if not chance.is_zero()
        for first, split in enumerate(binomial(seen, p))
        if not inside(first, seen - first, n - seen)
    )


def _lemma_e1() -> Iterator[Comparison]:
    laws = product(((1, -1), (20, -1)), fractions("1 1/4"), fractions("1/2 1/20"))
    for (values, q, p), n, delta, scale in product(
        laws, (12, 48), fractions("1/4 1/20"), fractions("1/2 1 2")
    ):
        high, low = atoms = list(map(Fraction, values))
        spread = ball(n * (q * (p * high**2 + (1 - p) * low**2) - (q * (p * high + (1 - p) * low)) ** 2))
        confidence = 2 * ln(1 / delta)
        alpha = ball(scale) * sqrt(confidence / spread)
        if n >= alpha**2 * spread + confidence:
            tail = _catoni_tail(atoms, q, p, n, n, alpha, (alpha * spread + confidence / alpha) / n)
            yield Comparison(f"n = {n}, δ = {delta}, values {values}", tail, ball(2 * delta))


def _gap_tail(n: int, disagreements: int, q: Fraction, p: Fraction, confidence: Ball) -> Ball:
    """Given the points. A pair's weighted difference of losses is ±1/q where it disagrees and is queried."""
    alpha = sqrt(2 * confidence * ball(q) / (5 * disagreements))
    radius = sqrt(10 * confidence * disagreements / ball(q)) / n
    return _catoni_tail([1 / q, -1 / q], q, p, disagreements, n, alpha, radius)


def _lemma_e2() -> Iterator[Comparison]:
    sizes = (20, 1), (20, 20), (60, 60), (1000, 5), (1000, 60)
    laws = product(*map(fractions, ("1 1/4 1/50", "1/2 19/20", "1/12 1/100")))
    for (n, m), (q, p, delta) in product(sizes, laws):
        yield Comparison(f"N = {n}, q = {q}, δ = {delta}", _gap_tail(n, m, q, p, ln(1 / delta)), ball(delta))


def _printed_radius() -> Finding:
    """In units of √(λρ̂/(Nq)), the proof's bound is 2a + 2/a at α = a·√(λq/(Nρ̂))."""
    a = sqrt(Fraction(2, 5))
    return within([Comparison("the stated α", 2 * a + 2 / a, sqrt(10))])


def _lemma_e3() -> Iterator[Comparison]:
    beta1, _ = constants(_SIZE, _ROUNDS, _DELTA)
    settings = [(1, m, Fraction(1)) for m in (10, 400, 3000)] + list(
        product([2], (10, 150), fractions("1/4 1/64"))
    )
    for (epoch, m, q), p in product(settings, fractions("1/2 19/20")):
        tail = _gap_tail(beta1 * 4**epoch, m, q, p, 2 * ln(1 / _SHARE))
        yield Comparison(f"epoch {epoch}, {m} disagreements, q = {q}", tail, ball(_SHARE))


def _lemma_e4() -> Iterator[Comparison]:
    def slack(count: int, mean: int, scale: int) -> Ball:
        beta3 = 2 * ln(1 / _SHARE)
        return sqrt(beta3 * scale) + beta3 - abs(count - mean)

    n = 4 * constants(_SIZE, _ROUNDS, _DELTA)[0]
    for mean, empirical in product((1, 10, 20, 50, 300, 10_000), (True, False)):
        law = enumerate(binomial(n, Fraction(mean, n), most=2 * mean + 200))
        inside = total(p for count, p in law if positive(slack, count, mean, count if empirical else mean))
        yield Comparison(f"Nρ = {mean}", 1 - inside, ball(_SHARE))


_UNION = "each pair and epoch stays within its share of δ/3"
ENTRIES = [
    Entry(
        "Lemma E.1",
        "Catoni's estimate is within αV/n + 2 ln(1/δ)/(αn) of the mean, with probability 1 − 2δ",
        Status.NOT_REFUTED,
        [statement("for independent variables with up to three values", lambda: within(_lemma_e1()))],
    ),
    Entry(
        "Lemma E.2",
        "A pair's estimated gap is within √(10 ln(1/δ)ρ̂/(Nq)) of its mean, with probability 1 − δ",
        Status.STEP_FAILS,
        [
            statement("given the points, for δ ≤ 1/12", lambda: within(_lemma_e2())),
            step("Lemma E.1's radius has the constant √10", _printed_radius, FAILS),
        ],
        slip="faulty proof step",
        note="The stated α gives the constant √19.6, and Lemma E.1 costs 2δ.",
        repair="Condition on the points, and use the sharper radius from the proof of Lemma E.1.",
    ),
    Entry(
        "Lemma E.3",
        "All estimated gaps are accurate, with probability 1 − δ/3",
        Status.NOT_REFUTED,
        [statement(_UNION, lambda: within(_lemma_e3()))],
        slip="typo",
        note="The lemma names an event E_est that is not defined.",
        repair="Read E_gap.",
    ),
    Entry(
        "Lemma E.4",
        "All empirical distances are accurate, in two senses, each with probability 1 − δ/3",
        Status.NOT_REFUTED,
        [statement(_UNION, lambda: within(_lemma_e4()))],
        slip="typo",
        note="The lemma names events E_gap1 and E_gap2 that are not defined.",
        repair="Read E_dis1 and E_dis2.",
    ),
]
