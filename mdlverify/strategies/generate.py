"""One case from a source of randomness. `check` seeds it; the strategies let Hypothesis drive it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np

from mdlverify.model import Case
from mdlverify.strategies import conflicts, noise, realisable
from mdlverify.strategies.draft import Aim, Draft, zeros
from mdlverify.strategies.scope import Scope

Generator = Callable[[Random, Scope], Case]

_REALISABLE = (
    [realisable.scattered] * 5
    + [realisable.needles] * 6
    + [realisable.ladder] * 3
    + [realisable.cube, realisable.dust, realisable.private_ladders] * 2
    + [realisable.degenerate]
)
_CONFLICTS = (conflicts.tug_of_war, conflicts.tug_of_war, conflicts.tug_of_war, conflicts.contested_point)
_GAPS_IN_64THS_OF_EPSILON = (68, 68, 68, 68, 65, 66, 72, 72, 80, 96, 64, 128, 136, 256, 1024)
_LARGE_DELTAS = (Fraction(1, 10), Fraction(1, 4), Fraction(1, 2))


def generate(random: Random, scope: Scope) -> Case:
    regime = scope.noise or random.choice(("noiseless", "low-noise", "agnostic") * 3 + ("agnostic",) * 2)
    style = random.randrange(32) if _is_free(scope) and scope.noise_ratio is None else 0
    if style >= 30 and regime == "noiseless":
        return _crowd_of_hypotheses(random, scope)
    if style >= 29 and regime != "agnostic":
        return _crowd_of_distributions(random, scope, noisy=regime == "low-noise")
    aim = _aim(random, scope, scope.choose_k(random))
    return _case(aim, _draft(aim, regime), scope.choose_delta(random))


def _aim(random: Random, scope: Scope, k: int) -> Aim:
    epsilon = scope.choose_epsilon(random, k)
    odd_part = epsilon.denominator // (epsilon.denominator & -epsilon.denominator)
    unit = 25 * max(epsilon.denominator << 12, odd_part << 22)  # ε/100 and the powers of two are whole in it
    target = epsilon.numerator * unit // epsilon.denominator
    gap = min(unit, target * random.choice(_GAPS_IN_64THS_OF_EPSILON) // 64)
    return Aim(random, scope, k, unit, target, gap)


def _draft(aim: Aim, regime: str) -> Draft:
    if aim.scope.noise_ratio is not None or regime == "low-noise":
        return noise.sprinkled(aim, _realisable(aim), min(aim.unit, int(aim.epsilon * _noise_ratio(aim))))
    return _realisable(aim) if regime == "noiseless" else _agnostic(aim)


def _case(aim: Aim, draft: Draft, delta: Fraction) -> Case:
    instance = _with_oddities(aim, draft).trimmed(aim.scope).instance(aim)
    return Case(instance, Fraction(aim.epsilon, aim.unit), delta)


def _crowd_of_hypotheses(random: Random, scope: Scope) -> Case:
    """Where ln|H| is most of a sample's size: many rivals, and a large δ."""
    if scope.epsilon is None:
        scope = replace(scope, epsilon=Fraction(1, 2 << min(8, scope.reach - 1)))
    aim = _aim(random, scope, scope.min_k)
    draft = realisable.haystack(_barely(aim))
    return _case(aim, draft, scope.delta or random.choice(_LARGE_DELTAS))


def _crowd_of_distributions(random: Random, scope: Scope, *, noisy: bool) -> Case:
    """Where a mean over the distributions is far from their maximum, even if ε ≥ Cν: k above C."""
    slack = random.choice((8, 16)) if not noisy else 100 if scope.noise else random.choice((100, 100, 48, 8))
    k = max(scope.min_k, min(scope.max_k, 2 * slack, 4 ** max(1, scope.reach - 1)))
    aim = _aim(random, scope, k)
    draft = (
        conflicts.outvoted(_barely(aim), aim.epsilon // slack) if noisy else realisable.private_ladders(aim)
    )
    return _case(aim, draft, scope.choose_delta(random))


def _barely(aim: Aim) -> Aim:
    return replace(aim, gap=min(aim.unit, aim.epsilon * 65 // 64))


def _is_free(scope: Scope) -> bool:
    return scope.shape is None and scope.supports is None


def _realisable(aim: Aim) -> Draft:
    return (aim.random.choice(_REALISABLE) if _is_free(aim.scope) else realisable.scattered)(aim)


def _noise_ratio(aim: Aim) -> Fraction:
    """ν/ε at the limits that analyses assume: ε ≥ Cν, perhaps with a factor of k or of a dimension."""
    if aim.scope.noise_ratio is not None:
        return aim.scope.noise_ratio
    slacks = [100, 100, 100, 200, 100 * (aim.k + 1), 100 * (aim.k + 2), 100 * aim.random.randint(3, 16)]
    if aim.scope.noise is None:
        slacks += [2, 4, 8, 10, 25, 48]
    return Fraction(1, aim.random.choice(slacks))


def _agnostic(aim: Aim) -> Draft:
    random = aim.random
    style = random.randrange(10)
    if style < 2:
        return noise.scrambled(aim, realisable.scattered(aim))
    if style == 2:
        level = random.choice((aim.epsilon, 2 * aim.epsilon, aim.unit // 8, aim.unit // 4, aim.unit // 2))
        return noise.sprinkled(aim, _realisable(aim), min(level, aim.unit))
    # The gap is widened by as much as the noise will narrow it. The last choice leaves labels near 1/2.
    widest = aim.unit // aim.gap
    widening = min(widest, random.choice((2, 4, max(1, widest // 4), widest, widest)))
    if style < 7 and aim.k > 1 and _is_free(aim.scope):
        widening = random.choice((1, 1, max(1, widening // 4)))
        draft = random.choice(_CONFLICTS)(replace(aim, gap=aim.gap * widening))
    else:
        draft = _realisable(replace(aim, gap=aim.gap * widening))
    return noise.blurred(aim, draft, Fraction(1, widening))


def _with_oddities(aim: Aim, draft: Draft) -> Draft:
    """Now and then a twin hypothesis, a crowd of them, or a point that no distribution has."""
    oddity = aim.random.randrange(24) if _is_free(aim.scope) else 0
    size = len(draft.differs)
    if oddity == 23:
        return draft.with_points(aim.bulk.random((size, 1)) < 0.5, zeros(aim, 1))
    if oddity >= 21:
        twins = [aim.random.randrange(size)] * (1 if oddity == 21 else aim.size(256))
        return replace(draft, differs=draft.differs[np.sort([*range(size), *twins])])
    return draft
