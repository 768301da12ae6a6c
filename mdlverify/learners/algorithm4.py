"""Algorithm 4 of Zhang and Zhou: distribution-free, for ε ≥ 100(d + k)ν."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from mdlverify.learners.algorithm1 import printed_step
from mdlverify.learners.halve import halve
from mdlverify.learners.minimax import minimax_passive
from mdlverify.learners.rpu import rpu_mdl
from mdlverify.model import Abstaining
from mdlverify.model.numbers import ceil_log2
from mdlverify.oracles.env import Env, Subroutine
from mdlverify.oracles.events import Abstention
from mdlverify.oracles.views import Imputed


def algorithm4(env: Env, *, rpu: Subroutine = rpu_mdl, passive: Subroutine = halve) -> int:
    """Halve the abstention region each round, then learn passively with labels only from inside it."""
    if not env.hypotheses.star_number:
        return 0
    last = printed_step(max(1, printed_rounds(env)), env.delta)
    known = cover(env, rpu, last.number - 1)
    return int(env.call(passive, Imputed(known), delta=last.delta))


def algorithm4_printed(
    env: Env, *, rpu: Subroutine = rpu_mdl, passive: Subroutine = minimax_passive
) -> int | None:
    """Algorithm 4 as printed: its last target is ε_n0, and if n0 ≤ 0 it returns nothing."""
    if not env.hypotheses.star_number:
        return 0
    if not (rounds := printed_rounds(env)):
        return None
    last = printed_step(rounds, env.delta)
    known = cover(env, rpu, rounds - 1)
    return int(env.call(passive, Imputed(known), epsilon=last.epsilon, delta=last.delta))


def printed_rounds(env: Env) -> int:
    """n0 = ⌈log((d + k)/(sε))⌉, or 0 if that is negative."""
    return ceil_log2(Fraction(env.hypotheses.vc_dimension + env.k, env.hypotheses.star_number) / env.epsilon)


def cover(env: Env, rpu: Subroutine, rounds: int) -> Abstaining:
    """f_n after that many rounds: it abstains on a mass of at most 2^-n."""
    known = Abstaining(np.zeros(env.hypotheses.matrix.shape[1]))
    for n in range(1, rounds + 1):
        step = printed_step(n, env.delta)
        known = env.call(rpu, Imputed(known), epsilon=step.epsilon, delta=step.delta, role="rpu-mdl")
        env.emit(Abstention(step, known))
    return known
