"""Cases for stream learners: a small instance, a length, and a corruption schedule aimed to hurt."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from random import Random
from typing import TYPE_CHECKING, get_args

from mdlverify.errors import InputError
from mdlverify.model import Case, Instance, Number
from mdlverify.model.numbers import as_rounds, strictly_between_0_and_1
from mdlverify.strategies import stream_shapes
from mdlverify.strategies.attacks import ATTACKS, Attack, Target
from mdlverify.strategies.scope import FULL_REACH, Scope

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

# From the number of hypotheses, n and δ: the rounds after which a learner acts on what it has seen.
Milestones = Callable[[int, int, Fraction], Sequence[int]]

_MIX: tuple[Attack, ...] = ("none", "aimed", "just-under", *get_args(Attack))


def doublings(size: int, rounds: int, delta: Fraction) -> list[int]:
    return [1 << power for power in range(1, rounds.bit_length())]


def generate_stream(
    random: Random, scope: Scope, *, attack: Attack | None = None, milestones: Milestones = doublings
) -> Case:
    delta = scope.choose_delta(random)
    rounds = scope.choose_rounds(random)
    if not milestones(2, rounds, delta):  # a stream too short to act on shows little
        rounds = scope.choose_rounds(random)
    epsilon = scope.choose_epsilon(random, 1)
    matrix, mass, p_plus = stream_shapes.choose(random, scope, rounds)
    clean = Instance.of(matrix, [(mass, p_plus)])
    target = Target(clean, rounds, milestones(len(matrix), rounds, delta) or [rounds])
    schedule = ATTACKS[attack or random.choice(_MIX)](random, target)
    instance = Instance.of(matrix, [(mass, p_plus)], corruption=schedule) if schedule else clean
    return Case(instance, epsilon, delta, rounds)


def streams(
    *,
    attack: Attack | None = None,
    rounds: Number | None = None,
    max_rounds: Number | None = None,
    max_points: int = 8,
    max_hypotheses: int = 9,
    delta: Number | None = None,
) -> SearchStrategy[Case]:
    """Cases of one distribution, with a number of rounds and a corruption schedule.

    `attack` is "none", "early-burst", "aimed" (at the best hypothesis), "just-under" (a rate of 1/8, 1/4 or
    1/32), "last-epoch" or "scattered". None means any. Without `rounds`, streams have up to 2^41 rounds.
    """
    from hypothesis import strategies

    if attack not in (None, *ATTACKS):
        raise InputError(f"attack is one of {', '.join(ATTACKS)}, not {attack!r}")
    length, longest = as_rounds(rounds), as_rounds(max_rounds)
    if length and longest and length > longest:
        raise InputError(f"rounds is {length:,}, which is more than max_rounds")
    scope = Scope(
        max_points=max_points,
        max_hypotheses=max_hypotheses,
        delta=None if delta is None else strictly_between_0_and_1(delta, "δ"),
        rounds=length,
        # `choose_rounds` stays below 2^(2 reach + 1).
        reach=FULL_REACH if longest is None else ((longest + 1).bit_length() - 2) // 2,
    )
    if fault := scope.impossibility():
        raise InputError(fault)
    return strategies.randoms(use_true_random=False).map(
        lambda random: generate_stream(random, scope, attack=attack)
    )
