"""Neighbours of a suspect case, on which the same fault may show more often."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np

from mdlverify.harness.sketch import Sketch
from mdlverify.model import Case
from mdlverify.strategies.scope import FINEST, Scope

_HALF = Fraction(1, 2)
_JUST_BELOW = Fraction(31, 32)


def _tighter_target(sketch: Sketch, case: Case, random: Random) -> Sketch:
    """ε just below a rival's excess error, most often the nearest rival that already fails."""
    gaps = sorted({error - case.nu for error in case.instance.errors.fractions()} - {0}) or [case.epsilon]
    fatal = [gap for gap in gaps if gap > case.epsilon]
    return replace(
        sketch, epsilon=(fatal[0] if fatal and random.randrange(3) else random.choice(gaps)) * _JUST_BELOW
    )


def _other_delta(sketch: Sketch, case: Case, random: Random) -> Sketch:
    return replace(sketch, delta=sketch.delta * random.choice((Fraction(1, 4), Fraction(1, 10), 2)))


def _lighter_or_heavier(sketch: Sketch, case: Case, random: Random) -> Sketch:
    return sketch.zoomed(Fraction(random.choice((4, 6, 7, 10)), 8))


def _smaller_scale(sketch: Sketch, case: Case, random: Random) -> Sketch:
    factor = Fraction(1, random.choice((2, 4, 16)))
    return replace(sketch.zoomed(factor), epsilon=sketch.epsilon * factor)


def _noisier(sketch: Sketch, case: Case, random: Random) -> Sketch:
    contrast = Fraction(1, random.choice((2, 4)))
    return replace(
        sketch, p_plus=_HALF + (sketch.p_plus - _HALF) * contrast, epsilon=sketch.epsilon * contrast
    )


def _one_point_changed(sketch: Sketch, case: Case, random: Random) -> Sketch:
    mass, p_plus = sketch.mass.copy(), sketch.p_plus.copy()
    cell = random.randrange(case.k), random.randrange(mass.shape[1])
    if random.randrange(2):
        mass[cell] *= Fraction(random.choice((2, 3, 5, 8)), 4)
    else:
        p_plus[cell] = (p_plus[cell] + random.choice((0, _HALF, 1))) / 2
    return replace(sketch, mass=mass, p_plus=p_plus).topped_up()


def _reordered(sketch: Sketch, case: Case, random: Random) -> Sketch:
    worst_first = np.argsort(-case.instance.errors.numerators, kind="stable").tolist()
    return sketch.with_hypotheses(worst_first[:: random.choice((1, 1, -1))])


def _doubled(sketch: Sketch, case: Case, random: Random) -> Sketch:
    """A second copy of every rival on points of its own, so that the learner has two chances to fail.

    The copies get distributions of their own, or share the old ones, with every gap and ε halved.
    """
    points, best = sketch.mass.shape[1], sketch.matrix[case.instance.best]
    twice = sketch.with_points([*range(points), *range(points)])
    rivals = np.delete(sketch.matrix, case.instance.best, axis=0)
    bests = np.broadcast_to(best, rivals.shape)
    matrix = np.block([[rivals, bests], [bests, rivals], [best, best]])[:: random.choice((1, 1, -1))]
    if random.randrange(2):
        return replace(twice, matrix=matrix, mass=twice.mass / 2, epsilon=sketch.epsilon / 2)
    mass = np.block([[sketch.mass, 0 * sketch.mass], [0 * sketch.mass, sketch.mass]])
    return replace(twice, matrix=matrix, mass=mass, p_plus=np.tile(twice.p_plus, (2, 1)))


def _outvoted(sketch: Sketch, case: Case, random: Random) -> Sketch:
    return sketch.with_distributions(sorted([*range(case.k), *[random.randrange(case.k)] * case.k]))


def _one_fewer_distribution(sketch: Sketch, case: Case, random: Random) -> Sketch:
    return sketch.with_distributions(sorted(random.sample(range(case.k), max(1, case.k // 2))))


def _stretch(random: Random) -> Fraction:
    return Fraction(random.choice((1, 3, 6, 16)), 4)


def _other_length(sketch: Sketch, case: Case, random: Random) -> Sketch:
    return replace(sketch, rounds=sketch.rounds and max(1, int(sketch.rounds * _stretch(random))))


def _retimed(sketch: Sketch, case: Case, random: Random) -> Sketch:
    """The schedule runs faster or slower, and half the time the stream's length changes with it."""
    factor = _stretch(random)
    moved = (
        each._replace(first=int((each.first - 1) * factor) + 1, last=int(each.last * factor))
        for each in sketch.corruption
    )
    rounds = sketch.rounds and max(1, int(sketch.rounds * random.choice((1, factor))))
    return replace(sketch, rounds=rounds, corruption=[each for each in moved if each.first <= each.last])


def _other_strength(sketch: Sketch, case: Case, random: Random) -> Sketch:
    factor, clean = Fraction(random.choice((2, 3, 5, 8)), 4), sketch.p_plus[0]
    laws = (np.clip(clean + (each.p_plus - clean) * factor, 0, 1) for each in sketch.corruption)
    corruption = [each._replace(p_plus=tuple(law)) for each, law in zip(sketch.corruption, laws, strict=True)]
    return replace(sketch, corruption=corruption)


_NUDGES: tuple[Callable[[Sketch, Case, Random], Sketch], ...] = (
    _tighter_target,
    _doubled,
    _doubled,
    _other_delta,
    _lighter_or_heavier,
    _smaller_scale,
    _noisier,
    _one_point_changed,
    _reordered,
    _outvoted,
    _one_fewer_distribution,
)
_STREAM_NUDGES = (
    *(nudge for nudge in _NUDGES if nudge not in (_outvoted, _one_fewer_distribution)),
    *(_other_length, _retimed, _other_strength) * 2,
)


def neighbours(case: Case, scope: Scope, random: Random) -> list[Case]:
    sketch = Sketch.of(case)
    nudges = _NUDGES if case.rounds is None else _STREAM_NUDGES
    sketches = (nudge(sketch, case, random) for nudge in nudges)
    cases = (each.case() for each in sketches if _within(each, scope))
    return [each for each in cases if each is not None and each.digest != case.digest]


def _within(sketch: Sketch, scope: Scope) -> bool:
    k, points = sketch.mass.shape
    return (
        k <= scope.max_k
        and points <= scope.max_points
        and len(sketch.matrix) <= scope.max_hypotheses
        and scope.keeps_fixed(sketch.epsilon, sketch.delta, sketch.rounds)
        and (scope.epsilon is not None or sketch.epsilon * 2**FINEST >= 1)
    )


def near_miss(case: Case, excess: Fraction) -> Case | None:
    """The same instance with ε just below an excess error that the learner has shown."""
    if case.epsilon / 4 <= excess <= case.epsilon and excess * 2**FINEST > 1:
        return Case(case.instance, excess * _JUST_BELOW, case.delta, case.rounds)
    return None
