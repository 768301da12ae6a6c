"""Algorithm 6 of Zhang and Zhou (MDL-Hedge-VC): a passive learner that returns a mixture."""

from __future__ import annotations

import logging
import math
from collections import Counter
from fractions import Fraction

import numpy as np

from mdlverify.learners import hedge_constants
from mdlverify.learners.sampled import margins
from mdlverify.model import Mixture
from mdlverify.model.exact import Array
from mdlverify.oracles.env import Env
from mdlverify.oracles.events import HedgeConstants, HedgeSummary

_TAPE_CELLS = 1 << 17
_LONG_SECONDS = 60


def hedge(env: Env, *, constants: hedge_constants.Constants = hedge_constants.provable) -> Mixture:
    """Hedge over the distributions against ERM on a reused pool. Needs an upper bound on ν."""
    plan = constants(env.hypotheses, env.k, env.epsilon, env.delta, env.nu)
    _warn_if_long(plan.rounds, len(env.hypotheses), env.k)
    pool, game = _Pool(env, plan.pool), _Game(env, plan)
    while game.rounds_left:
        if (game.weights >= 2 * pool.weights).any():
            pool.grow(game.weights)
        game.batch = np.maximum(game.batch, np.ceil(env.k * game.weights).astype(np.int64))
        game.play(pool)
    env.emit(game.summary(pool))
    return Mixture(game.plays)


def hedge_printed(env: Env) -> Mixture:
    """Algorithm 6 at Theorem 4's printed constants. A run takes from seconds to days."""
    return hedge(env, constants=hedge_constants.printed)


def _warn_if_long(rounds: int, size: int, k: int) -> None:
    if (seconds := hedge_constants.seconds(rounds, size, k)) > _LONG_SECONDS:
        length = f"{seconds / 60:,.1f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"
        logging.getLogger("mdlverify").warning(
            "Hedge will play %.2g rounds, which takes about %s.", min(rounds, 10**200), length
        )


class _Pool:
    """The sample S that ERM reuses: ⌈T1·ŵ_i⌉ examples of each distribution."""

    def __init__(self, env: Env, scale: int) -> None:
        self._env, self._scale = env, scale
        self._margins = np.zeros((env.k, len(env.hypotheses)))
        self._sizes = np.zeros(env.k, dtype=object)
        self.weights = np.zeros(env.k)
        self.history: list[tuple[Array, Array]] = []

    def grow(self, weights: Array) -> None:
        self.weights = np.maximum(self.weights, weights)
        sizes = np.array([math.ceil(self._scale * Fraction(weight)) for weight in self.weights], dtype=object)
        self._margins += margins(self._env.hypotheses.matrix, *self._env.sample(sizes - self._sizes)).T
        self._sizes = sizes
        self.losses = (1 - self._margins / sizes.astype(np.float64)[:, None]) / 2
        self.peaks = np.zeros(len(weights))
        self.history.append((sizes, self.peaks))


class _Game:
    """Runs the compiled loop in stretches, and keeps its sums as Python ints, which cannot overflow."""

    def __init__(self, env: Env, plan: HedgeConstants) -> None:
        self._env, self._plan = env, plan
        self._is_plus = np.ascontiguousarray(env.hypotheses.matrix > 0).view(np.uint8)
        self._tapes = np.empty((env.k, max(16 * env.k, _TAPE_CELLS // env.k)), dtype=np.int32)
        self._lengths = np.zeros(env.k, dtype=np.int64)
        self._unit = math.lcm(*range(1, env.k + 1))  # a multiple of every batch size
        self._estimates, self._weighted = np.zeros(env.k, dtype=object), 0
        self._played_weights: dict[int, Array] = {}
        self.plays: Counter[int] = Counter()
        self.rounds_left = plan.rounds
        self.weights = np.full(env.k, 1 / env.k)
        self.batch = np.ones(env.k, dtype=np.int64)

    def play(self, pool: _Pool) -> None:
        from mdlverify.learners import hedge_kernel

        env, step_size = self._env, math.log1p(self._plan.growth)
        # Batches never shrink, so every example bought ahead is used: none is wasted, and none is unpaid.
        rounds = min(self.rounds_left, self._tapes.shape[1] // int(self.batch.max()))
        missing = np.maximum(0, rounds * self.batch - self._lengths)
        hedge_kernel.extend_tapes(self._tapes, self._lengths, *env.sample(missing))

        behind = self._estimates - self._estimates.max()
        log_weights = step_size * np.asarray(behind / self._unit, dtype=np.float64)
        plays = np.zeros(len(env.hypotheses), dtype=np.int64)
        played_weights = np.zeros((len(plays), env.k), dtype=np.int64)
        errors, weighted_errors = np.zeros((2, env.k), dtype=np.int64)
        self.rounds_left -= hedge_kernel.play(
            rounds, step_size, log_weights, pool.losses, pool.weights, self.batch,
            self._is_plus, self._tapes, self._lengths, env.rng,
            self.weights, pool.peaks, plays, played_weights, errors, weighted_errors,
        )  # fmt: skip

        per_error = self._unit // self.batch.astype(object)
        self._estimates += errors.astype(object) * per_error
        self._weighted += weighted_errors.astype(object) @ per_error
        for h in plays.nonzero()[0].tolist():
            self.plays[h] += int(plays[h])
            self._played_weights[h] = played_weights[h].astype(object) + self._played_weights.get(h, 0)

    def summary(self, pool: _Pool) -> HedgeSummary:
        estimates = [Fraction(total, self._unit) for total in self._estimates]
        weighted = Fraction(self._weighted, self._unit)
        return HedgeSummary(
            self._plan, dict(self.plays), self._played_weights, estimates, weighted, pool.history
        )
