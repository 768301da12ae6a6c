"""Catoni's estimate of a mean, from counts."""

from __future__ import annotations

import numpy as np

from mdlverify.model.exact import Array

_MOST_STEPS = 200
_PRECISION = 2.0**-47


def catoni(atoms: Array, counts: Array, alpha: Array) -> Array:
    """For each row of `counts`, the root z of Σ_i counts_i ψ(α(atoms_i − z)).

    ψ(y) = sign(y) ln(1 + |y| + y²/2). Newton's method starts at the mean, and bisects when a step leaves
    the bracket. Every row needs a positive count.
    """
    present = counts > 0
    low, high = np.where(present, atoms, np.inf).min(axis=1), np.where(present, atoms, -np.inf).max(axis=1)
    weights = counts / counts.sum(axis=1, keepdims=True)
    root: Array = np.minimum(np.maximum(weights @ atoms, low), high)
    for _ in range(_MOST_STEPS):
        offsets = alpha[:, None] * (atoms - root[:, None])
        sizes = np.abs(offsets)
        growth = sizes + sizes * sizes / 2
        pulls = weights * np.log1p(growth)
        balance = np.copysign(pulls, offsets).sum(axis=1)
        step = balance / (alpha * (weights * (1 + sizes) / (1 + growth)).sum(axis=1))
        # A row is done when its balance, or its step, is down to rounding error.
        moving = (np.abs(balance) > _PRECISION * pulls.sum(axis=1)) & (root + step != root)
        if not moving.any():
            break
        low, high = np.where(balance > 0, root, low), np.where(balance < 0, root, high)
        proposed = root + step
        root = np.where(
            moving, np.where((low < proposed) & (proposed < high), proposed, (low + high) / 2), root
        )
    return root
