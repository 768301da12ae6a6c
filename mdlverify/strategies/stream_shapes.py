"""Small classes and clean distributions on which stream learners go wrong."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from random import Random

from mdlverify.strategies.scope import Scope

HALF = Fraction(1, 2)

# The hypotheses, a whole weight for each point, and p_plus.
Shape = tuple[list[list[int]], list[int], list[Fraction]]


def _edge(random: Random, rounds: int) -> Fraction:
    """p_plus − 1/2: clear, next to the 1/4 at which Robust CAL stops removing, or near the sampling error."""
    if random.randrange(3):
        return Fraction(random.choice((32, 32, 32, 26, 24, 17, 16, 15, 7, 4, 1, 0)), 64)
    return min(HALF, Fraction(random.choice((1, 2, 3, 6, 12, 48)), 2 << rounds.bit_length() // 2))


def _duel(random: Random, rounds: int) -> Shape:
    """Two hypotheses that differ on one point, which may be the only one, or so rare that it is missed."""
    rare = max(1, rounds >> random.randint(0, min(20, rounds.bit_length())))
    rest = random.choice((0, 0, 1, 1, 3, 15, rare))
    p_plus = [HALF + _edge(random, rounds), random.choice((Fraction(1), Fraction(1), HALF))]
    return ([[1, 1], [-1, 1]], [1, rest], p_plus) if rest else ([[1], [-1]], [1], p_plus[:1])


def _thresholds(random: Random, rounds: int) -> Shape:
    points, edge, growth = random.randint(2, 8), _edge(random, rounds), random.choice((1, 1, 2, 16))
    cut = random.randint(0, points)
    matrix = [[1 if x >= start else -1 for x in range(points)] for start in range(points + 1)]
    weights = [growth ** abs(x - cut) for x in range(points)]
    return matrix, weights, [HALF + edge * label for label in matrix[cut]]


def _coin_and_needle(random: Random, rounds: int) -> Shape:
    """Proposition C.1: the rival differs on a heavy fair coin, and is wrong on a light clean point."""
    heavy = 1 << random.randint(2, 7)
    return [[1, 1, 1], [-1, -1, 1]], [heavy, 1, heavy - 1], [HALF, Fraction(1), Fraction(1)]


def _one_mistake_each(random: Random, rounds: int) -> Shape:
    """Each hypothesis errs on its own point. The worst is removed, yet is right where the rest differ."""
    light = random.randint(2, 4)
    matrix = [[-1 if x == h else 1 for x in range(light + 1)] for h in range(light + 1)]
    return matrix, [random.choice((1, 8, 32))] + [1] * light, [Fraction(1)] * (light + 1)


def _arbitrary(random: Random, rounds: int) -> Shape:
    points, size = random.randint(1, 6), random.randint(1, 7)
    matrix = [[random.choice((1, -1)) for _ in range(points)] for _ in range(size)]
    weights = [random.choice((1, 2, 3, 5, 8, 64, 4096, 1 << 22)) for _ in range(points)]
    if points > 1 and random.randrange(8) == 7:
        weights[-1] = 0
    truth = random.choice((matrix[0], [random.choice((1, -1)) for _ in range(points)]))
    return matrix, weights, [HALF + _edge(random, rounds) * label for label in truth]


_SHAPES = (_duel, _duel, _duel, _thresholds, _thresholds, _arbitrary, _arbitrary, _arbitrary)
_SHAPES_WITH_A_TRAP = (_coin_and_needle, _one_mistake_each)


def choose(
    random: Random, scope: Scope, rounds: int
) -> tuple[list[list[int]], Sequence[Fraction], Sequence[Fraction]]:
    """Hypotheses, masses and p_plus. The order of the hypotheses varies, since ties go to the first."""
    matrix, weights, p_plus = random.choice(_SHAPES + _SHAPES_WITH_A_TRAP)(random, rounds)
    matrix = [row[: scope.max_points] for row in matrix[: scope.max_hypotheses]]
    weights, turn = weights[: scope.max_points], random.randrange(len(matrix))
    mass = [Fraction(weight, sum(weights)) for weight in weights]
    return matrix[turn:] + matrix[:turn], mass, p_plus[: scope.max_points]
