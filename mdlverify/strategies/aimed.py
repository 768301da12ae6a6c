"""Generators that reach a regime that the general one meets too seldom for a short campaign."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from random import Random

from mdlverify.model import Case, Instance
from mdlverify.strategies.generate import generate
from mdlverify.strategies.scope import Scope


def single_distribution(random: Random, scope: Scope) -> Case:
    return generate(random, replace(scope, max_k=1))


def real_stage_one(random: Random, scope: Scope) -> Case:
    """Half the time ε < 100ν < 1/2, where Algorithm 2 runs both stages; 100ν is then a power of two."""
    if random.randrange(2):
        return generate(random, scope)
    coarse = Fraction(1, 1 << random.randint(2, 4))
    epsilon = scope.epsilon or coarse / (1 << random.randint(1, 4))
    return generate(random, replace(scope, epsilon=epsilon, noise_ratio=coarse / 100 / epsilon, max_k=4))


def on_instance(instance: Instance, random: Random, scope: Scope, *, stream: bool) -> Case:
    """A given instance. Unless ε is fixed, it is round, or just below a rival's excess error."""
    epsilon = scope.choose_epsilon(random, instance.k)
    if scope.epsilon is None and random.randrange(2):
        just_below = (instance.errors[random.randrange(len(instance.hypotheses))] - instance.nu) * 15 / 16
        if just_below * 2**scope.reach >= 1:
            epsilon = just_below
    rounds = scope.rounds or (scope.choose_rounds(random) if stream else None)
    return Case(instance, epsilon, scope.delta or Fraction(1, 10), rounds)
