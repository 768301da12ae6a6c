"""Algorithm 2 of Zhang and Zhou, for any noise level. It is told ν."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from mdlverify.learners.algorithm1 import algorithm1, algorithm1_printed
from mdlverify.learners.hedge import hedge
from mdlverify.learners.minimax import minimax_passive, minimax_told_nu
from mdlverify.learners.sampled import sample_size
from mdlverify.model import Hypotheses, Mixture
from mdlverify.oracles.env import Env, Subroutine
from mdlverify.oracles.events import Localised
from mdlverify.oracles.sampling import EVERY, Sampler
from mdlverify.oracles.views import Surrogate


def algorithm2(
    env: Env,
    *,
    stage_one: Subroutine = algorithm1,
    stage_two: Subroutine = hedge,
    slack: Fraction | int = 100,
    radius: Fraction | int = 2,
    sample_factor: Fraction | int = 1,
) -> int | Mixture:
    """Localise with Algorithm 1, estimate the agreement region's errors once, then play Hedge."""
    epsilon, delta, nu = env.epsilon, env.delta, env.nu
    if epsilon >= slack * nu:
        return int(env.call(stage_one, role="stage one"))
    space = localise(env, stage_one, slack * nu, delta / 3, radius)
    per_unit_mass = sample_factor * (32 * nu + 3 * epsilon) / epsilon**2
    masses = env.marginals.masses(space.agreement).fractions()
    surrogates = surrogate(
        env, space, [sample_size(mass * per_unit_mass, 6 * env.k / delta) for mass in masses]
    )
    output: int | Mixture = env.call(
        stage_two,
        surrogates,
        within=space,
        epsilon=epsilon / 2,
        delta=delta / 3,
        nu=nu + epsilon / 4,
        role="stage two",
    )
    return output


def algorithm2_proper(env: Env, *, stage_one: Subroutine = algorithm1) -> int | Mixture:
    """Algorithm 2 with MINIMAX for Hedge: it returns a member of the class, for k times the draws."""
    return algorithm2(env, stage_one=stage_one, stage_two=minimax_told_nu)


_printed_stage_one = partial(algorithm1_printed, passive=minimax_passive)


def algorithm2_printed(
    env: Env, *, stage_one: Subroutine = _printed_stage_one, stage_two: Subroutine = hedge
) -> Mixture:
    """Algorithm 2 as printed: V_0 is centred on an arbitrary survivor of the printed Algorithm 1.

    Its subroutines are MINIMAX and Hedge at the provable constants, and it skips an empty agreement region.
    """
    epsilon, delta, nu = env.epsilon, env.delta / 6, env.nu
    space = localise(env, stage_one, 100 * nu, delta, 2)
    size = sample_size(100 * (epsilon + nu) / epsilon**2, env.k / delta)
    masses = env.marginals.masses(space.agreement).fractions()
    surrogates = surrogate(env, space, [size if mass else 0 for mass in masses])
    output: Mixture = env.call(
        stage_two,
        surrogates,
        within=space,
        epsilon=epsilon / 2,
        delta=delta,
        nu=nu + epsilon / 4,
        role="stage two",
    )
    return output


def localise(
    env: Env, stage_one: Subroutine, target: Fraction, delta: Fraction, radius: Fraction | int
) -> Hypotheses:
    """V_0: a ball around stage one's answer, or the whole class if the ball would hold it anyway."""
    space = env.hypotheses
    if radius * target < 1:
        centre = env.call(stage_one, epsilon=target, delta=delta, role="stage one")
        space = space.ball(centre, radius * target, env.marginals)
    env.emit(Localised(space))
    return space


def surrogate(env: Env, space: Hypotheses, sizes: Sequence[int]) -> Surrogate:
    """Label `sizes[i]` examples of D_i restricted to the agreement region, to stand in for it."""
    region = space.agreement
    seen = Sampler(env.marginals.matrix * region).counts(env.rng, EVERY, np.array(sizes))
    return Surrogate(region, seen, np.array([env.label_counts(i, seen[i]) for i in range(env.k)]))
