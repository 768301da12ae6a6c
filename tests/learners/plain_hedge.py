"""Algorithm 6 line by line in NumPy: the reference for the compiled loop's law, and its speed baseline."""

import math

import numpy as np

from mdlverify import Mixture


def plain_hedge(env, constants):
    rounds, pool, growth = constants
    H, k, step_size = env.hypotheses.matrix, env.k, math.log1p(growth)
    log_weights, pooled, peaks, sizes = np.zeros((4, k))
    mistakes, plays = np.zeros((len(H), k)), np.zeros(len(H), dtype=int)
    for _ in range(rounds):
        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()
        if (weights >= 2 * pooled).any():
            pooled = np.maximum(pooled, weights)
            seen, plus = env.sample(np.ceil(pool * pooled) - sizes)
            sizes = np.ceil(pool * pooled)
            mistakes += (H < 0) @ plus.T + (H > 0) @ (seen - plus).T
        h = (mistakes @ (weights / sizes)).argmin()
        plays[h] += 1
        peaks = np.maximum(peaks, weights)
        batch = np.ceil(k * peaks).astype(int)
        seen, plus = env.sample(batch)
        log_weights += step_size * np.where(H[h] > 0, seen - plus, plus).sum(axis=1) / batch
    return Mixture(plays)
