"""Appendix F: the concentration inequalities and the other tools."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import permutations, product

from mdlverify.audit.findings import FAILS, PROVED, Entry, Finding, Status, aside, finding, statement
from mdlverify.audit.proofs import library
from mdlverify.audit.tails import (
    Comparison,
    binomial,
    fractions,
    positive,
    total,
    unseen,
    upper_tails,
    within,
)
from mdlverify.model.intervals import Ball, ball, exp, ln, sqrt

_RATES = fractions("1/1000 1/50 1/10 1/3 1/2 9/10")
_PANELS = 1000


def _chernoff() -> Iterator[Comparison]:
    """A count m is reached with the δ for which 2np + 2 ln(1/δ) = m."""
    for n, p in product((1, 2, 5, 20, 100, 500), _RATES):
        for count, tail in upper_tails((Fraction(j), mass) for j, mass in enumerate(binomial(n, p))):
            if count > 2 * n * p:
                yield Comparison(f"n = {n}, p = {p}, count {count}", tail, exp(n * p - count / 2))


def _bernstein() -> Iterator[Comparison]:
    """n Bernoulli(p) variables, and m fair coins of half their range."""
    for (n, m), p in product(((1, 0), (5, 0), (50, 0), (400, 0), (3, 2), (30, 10)), _RATES):
        cells = product(enumerate(binomial(n, p)), enumerate(binomial(m, Fraction(1, 2))))
        law = ((abs(i - n * p + Fraction(2 * j - m, 4)), first * second) for (i, first), (j, second) in cells)
        variance, reach = n * p * (1 - p) + Fraction(m, 16), max(p, 1 - p)
        for t, tail in upper_tails(law):
            bound = 2 * exp(-(t**2) / (2 * variance + 2 * reach * t / 3))
            yield Comparison(f"n = {n}, m = {m}, p = {p}, t = {t}", tail, bound)


def _martingale(rounds: int, odds: int, bets: Callable[[int], bool]) -> dict[tuple[int, int], Ball]:
    """The law of (sum, bets made). A bet wins `odds` or loses 1, fairly, so its variance is `odds`."""
    win, law = ball(Fraction(1, odds + 1)), {(0, 0): ball(1)}
    for _ in range(rounds):
        after: dict[tuple[int, int], Ball] = defaultdict(int)
        for (wealth, made), p in law.items():
            if bets(wealth):
                after[wealth + odds, made + 1] += p * win
                after[wealth - 1, made + 1] += p * (1 - win)
            else:
                after[wealth, made] += p
        law = after
    return law


def _freedman() -> Iterator[Comparison]:
    def excess(wealth: int, made: int, odds: int, delta: Fraction) -> Ball:
        return wealth - 4 * sqrt(made * odds * ln(1 / delta)) - 2 * odds * ln(1 / delta)

    for rounds, odds, goal in product((4, 16, 64), (1, 3, 20), (8, 30, 10**6)):
        law = _martingale(rounds, odds, (goal * odds).__gt__)
        for delta in fractions("1/3 1/10 1/100"):
            tail = total(p for state, p in law.items() if positive(excess, *state, odds, delta))
            yield Comparison(f"T = {rounds}, b = {odds}, δ = {delta}", tail, ln(rounds) / ln(2) * ball(delta))


def _lemma26_excess(mass: Fraction, s: int, n: int, delta: Fraction) -> Ball:
    return ball(mass * n) - 10 * s * (1 + ln(Fraction(n, s))) - 4 * ln(2 / delta)


def _lemma26_tail(s: int, mass: Fraction, n: int, delta: Fraction) -> Comparison:
    """On a star, the disagreement region is the points that the sample missed."""
    law = enumerate(unseen(s, mass, n))
    tail = sum((p for missed, p in law if positive(_lemma26_excess, missed * mass, s, n, delta)), Fraction(0))
    return Comparison(f"s = {s}, n = {n}, δ = {delta}", ball(tail), ball(delta))


def _lemma26() -> Finding:
    grid = product((1, 2, 5), fractions("1 1/2 1/4"), (5, 100, 400, 1000), fractions("1/2 1/100"))
    return within(_lemma26_tail(s, share / s, n, delta) for s, share, n, delta in grid)


def _divergence_is_integral() -> Finding:
    """The integrand (1 − p)/(1 − x) − p/x rises with x, so Riemann sums enclose the integral."""

    def enclosed(p: Fraction, q: Fraction) -> bool:
        start, width = ball(p), ball((q - p) / _PANELS)
        heights = [j * width / ((x := start + j * width) * (1 - x)) for j in range(_PANELS + 1)]
        divergence = ball(p) * ln(p / q) + ball(1 - p) * ln((1 - p) / (1 - q))
        return bool(width * total(heights[:-1]) < divergence < width * total(heights[1:]))

    pairs = list(permutations(_RATES, 2))
    return finding(
        all(enclosed(*pair) for pair in pairs),
        f"on {len(pairs)} pairs, it lies between the lower and upper Riemann sums of {_PANELS:,} panels",
    )


ENTRIES = [
    Entry(
        "Theorem 20",
        "Chernoff: a binomial count reaches 2np + 2 ln(1/δ) with probability at most δ",
        Status.NOT_REFUTED,
        [statement("for every δ, on a grid of p and n ≤ 500", lambda: within(_chernoff()))],
    ),
    Entry(
        "Theorem 21",
        "Bernstein's inequality",
        Status.NOT_REFUTED,
        [statement("for every t, on sums of up to 400 coins of two kinds", lambda: within(_bernstein()))],
    ),
    Entry(
        "Theorem 22",
        "Freedman's inequality, with a random sum of variances",
        Status.NOT_REFUTED,
        [statement("on fair bets that stop at a goal, for T ≤ 64", lambda: within(_freedman()))],
    ),
    Entry(
        "Lemma 23",
        "If |A − C| ≤ B√(A + C), then |A − C| ≤ 2(B² + B·min(√A, √C))",
        Status.PROVED,
        [statement("for A, B, C ≥ 0", library("lemma23"), PROVED)],
    ),
    Entry(
        "Lemma 24",
        "If A − C ≤ B√(A + C) + D, then A − C ≤ 1.5(D + B²) + B√(2C)",
        Status.PROVED,
        [statement("for A, B, C, D ≥ 0", library("lemma24"), PROVED)],
    ),
    Entry(
        "Lemma 25",
        "Imputing the labels of h* lowers no classifier's excess error over h*",
        Status.PROVED,
        [statement("with the marginal kept", library("lemma25"), PROVED)],
        slip="typo",
        note="The imputed term lacks the factor D(x), here and in Algorithm 4, so the law does not sum to 1.",
        repair="Multiply that term by D(x).",
    ),
    Entry(
        "Lemma 26",
        "After n clean examples, the disagreement region has mass at most (10s ln(en/s) + 4 ln(2/δ))/n",
        Status.NOT_REFUTED,
        [
            statement("on stars of up to five points, for s ≤ n ≤ 1,000", _lemma26),
            aside(
                "the probability of failure is at most δ for n < s too",
                lambda: within([_lemma26_tail(10, Fraction(1, 10), 1, Fraction(1, 10))]),
                FAILS,
            ),
        ],
        slip="omitted case",
        note="We read the lemma for n ≥ s, as the paper uses it. Far below s its bound is negative.",
        repair="State n ≥ s.",
    ),
    Entry(
        "Lemma 27",
        "kl(p, q) is the integral of (x − p)/(x(1 − x)) from p to q",
        Status.NOT_REFUTED,
        [statement("for q on either side of p", _divergence_is_integral)],
    ),
]
