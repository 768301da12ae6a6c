"""Algorithm 1 as a competent user writes it: NumPy arrays of samples, minimax ERM and float checks."""

import math
from fractions import Fraction

import numpy as np

from mdlverify import Instance


def multi_scale(points, size, k, seed):
    """A realisable instance whose masses span 2^22, so that every round has rivals left to remove."""
    rng = np.random.default_rng(seed)
    best = rng.choice(np.array([-1, 1], dtype=np.int8), points)
    scales = np.linspace(0, 22, points).astype(int)
    differs = (rng.random((size, points)) < 0.5) & (scales >= rng.integers(0, 23, (size, 1)))
    differs[rng.integers(size)] = False
    total = 1 << 40
    units = (rng.integers(8, 16, (k, points)) << 22) >> scales
    units = units * (total // units.sum(axis=1, keepdims=True))
    units[:, 0] += total - units.sum(axis=1)
    p_plus = [int(label > 0) for label in best]
    distributions = [([Fraction(int(n), total) for n in row], p_plus) for row in units]
    return Instance.of(np.where(differs, -best, best), distributions)


def checked_run(H, mass, p_plus, epsilon, delta, seed):
    rng = np.random.default_rng(seed)
    k, points = mass.shape
    says_plus = (H > 0).astype(float)
    losses = says_plus @ (mass * (1 - p_plus)).T + (1 - says_plus) @ (mass * p_plus).T
    errors = losses.max(axis=1)
    best, nu = errors.argmin(), errors.min()
    from_best = ((H[best] != H) @ mass.T).max(axis=1)
    alive, labels = np.arange(len(H)), 0
    for n in range(1, math.ceil(math.log2(1 / epsilon)) + 1):
        target, confidence = max(2.0**-n, epsilon), delta / (2 * n * n)
        V = H[alive]
        contested = (V[0] != V).any(axis=0)
        m = math.ceil(8 * math.log((len(V) + k) / confidence) / target)
        mistakes = np.empty((k, len(V)))
        for i in range(k):
            x = rng.choice(points, m, p=mass[i])
            y = V[0, x] > 0
            ask = contested[x]
            y[ask] = rng.random(ask.sum()) < p_plus[i, x[ask]]
            labels += ask.sum()
            plus, minus = np.bincount(x[y], minlength=points), np.bincount(x[~y], minlength=points)
            mistakes[i] = (V < 0) @ plus + (V > 0) @ minus
        centre = alive[mistakes.max(axis=0).argmin()]
        alive = alive[((H[centre] != V) @ mass.T).max(axis=1) <= 2 * target]
        imputed = np.where(contested, p_plus, V[0] > 0)
        if (mass * np.where(H[centre] > 0, 1 - imputed, imputed)).sum(axis=1).max() <= target:
            assert best in alive
            assert from_best[alive].max() <= 4 * target + 1e-12
    return errors[centre] <= nu + epsilon + 1e-12, labels
