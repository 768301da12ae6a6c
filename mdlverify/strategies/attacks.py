"""Corruption schedules aimed at a learner's weak moments. Random ones seldom expose a fault."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from random import Random
from typing import Literal, NamedTuple

from mdlverify.model import Corruption, Instance

Attack = Literal["none", "early-burst", "aimed", "just-under", "last-epoch", "scattered"]

_FULL = Fraction(1)
# Where the analyses change: Robust CAL's 1/8, ERM's 1/4 and CALruption's 1/32.
_CRITICAL_RATES = tuple(Fraction(1, n) for n in (8, 8, 8, 4, 32))


class Target(NamedTuple):
    instance: Instance
    rounds: int
    milestones: Sequence[int]  # the rounds after which the learner acts


def _against_best(random: Random, instance: Instance, level: Fraction) -> tuple[Fraction, ...]:
    """Labels moved by up to `level` away from h*: where one rival differs from it, or everywhere."""
    matrix = instance.hypotheses.matrix
    best = matrix[instance.best].tolist()
    rival = random.choice([row for row in matrix.tolist() if row != best] + [[-label for label in best]])
    return tuple(
        min(_FULL, max(Fraction(0), p + level * theirs)) if theirs != ours else p
        for p, ours, theirs in zip(instance.distributions[0].p_plus, best, rival, strict=True)
    )


def _early_burst(random: Random, target: Target) -> list[Corruption]:
    """The stream lies until the learner has acted on it, and is clean from then on."""
    last = random.choice(target.milestones[: max(1, len(target.milestones) * 2 // 3)])
    level = random.choice((_FULL, _FULL, _FULL, Fraction(1, 2), Fraction(1, 8), Fraction(1, 32)))
    return [Corruption(1, last, _against_best(random, target.instance, level))]


def _aimed(random: Random, target: Target) -> list[Corruption]:
    """From start to end, just enough to put a rival ahead of h*, or a few times that."""
    instance = target.instance
    rival = random.randrange(len(instance.hypotheses))
    distance = instance.distances_from(instance.best)[rival]
    tie = (instance.errors[rival] - instance.nu) / (2 * distance) if distance else 0
    level = Fraction(int(tie * random.choice((17, 20, 32, 64)) * 4096) + 1, 1 << 16)
    return [Corruption(1, target.rounds, _against_best(random, instance, level))]


def _just_under(random: Random, target: Target) -> list[Corruption]:
    """The most that an analysis allows: spread evenly, or saved up and spent just before a milestone."""
    rate = random.choice(_CRITICAL_RATES) * random.choice((_FULL, Fraction(63, 64)))
    last = random.choice((target.rounds, random.choice(target.milestones)))
    if (burst := int(rate * last)) and random.randrange(3) == 2:
        return [Corruption(last - burst + 1, last, _against_best(random, target.instance, _FULL))]
    return [Corruption(1, last, _against_best(random, target.instance, rate))]


def _last_epoch(random: Random, target: Target) -> list[Corruption]:
    """Full flips after the last milestone, after the one before it, or in the second half."""
    starts = [end for end in reversed(target.milestones[-2:]) if end < target.rounds]
    clean = random.choice([*starts, target.rounds // 2])
    return [Corruption(clean + 1, target.rounds, _against_best(random, target.instance, _FULL))]


def _scattered(random: Random, target: Target) -> list[Corruption]:
    """Up to three stretches of arbitrary labels, which begin and end anywhere."""
    schedule, clean = [], 0
    for _ in range(random.randint(1, 3)):
        if clean < target.rounds:
            left = target.rounds - clean
            first = clean + 1 + (random.randrange(left) >> random.randint(0, left.bit_length()))
            clean = random.randint(first, min(target.rounds, 4 * first))
            p_plus = tuple(Fraction(random.randint(0, 8), 8) for _ in target.instance.points)
            schedule.append(Corruption(first, clean, p_plus))
    return schedule


ATTACKS: dict[Attack, Callable[[Random, Target], list[Corruption]]] = {
    "none": lambda random, target: [],
    "early-burst": _early_burst,
    "aimed": _aimed,
    "just-under": _just_under,
    "last-epoch": _last_epoch,
    "scattered": _scattered,
}
