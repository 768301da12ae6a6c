"""Steps 3 and 4 of CALruption: estimate the gap of every pair, then fit one law to all the estimates."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdlverify.learners.corruption.catoni import catoni
from mdlverify.model.exact import Array
from mdlverify.oracles.stream import Block


class Sample(NamedTuple):
    """An epoch's data, for the pairs (h, h') with ρ̂ > 0 and q_min > 0."""

    block: Block
    length: int  # N_l
    query: Array  # q_l
    signs: Array  # (h'(x) − h(x)) / 2, so that a label y adds `signs * y` to the loss of h less that of h'
    radius: Array  # r
    alpha: Array


def atoms_of(sample: Sample) -> tuple[Array, Array]:
    """The values that a round can give, 0 last, and for each pair how many rounds gave each."""
    _, asked, plus = sample.block
    weights = np.divide(1, sample.query, out=np.zeros(len(asked)), where=sample.query > 0)
    differs = np.abs(sample.signs)
    against = np.where(sample.signs > 0, plus, asked - plus) * differs
    zeros = sample.length - differs @ asked
    counts = np.concatenate((against, differs * asked - against, zeros[:, None]), axis=1)
    return np.concatenate((weights, -weights, [0])), counts


def estimate_gaps(sample: Sample) -> Array:
    """W: Catoni's estimate from the importance-weighted losses of all N_l rounds."""
    return catoni(*atoms_of(sample), sample.alpha)


def fit_labels(sample: Sample, estimates: Array) -> Array:
    """D̂: the mean labels y in [−1, 1] that minimise max |R_D[h, h'] − W| / r at the empirical marginal."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    seen, asked, plus = sample.block
    labels = np.zeros(len(seen))
    free = np.flatnonzero(sample.signs.any(axis=0) & (seen > 0))
    mass, rows = seen[free] / sample.length, sample.signs[:, free] / sample.radius[:, None]
    # The radii span many orders of magnitude, and the solver's tolerances are absolute. So each variable
    # is a move away from the observed mean label, in units that shift its tightest row by one radius.
    start = (2 * plus - asked)[free] / np.maximum(asked[free], 1)
    steepest = np.abs(rows).max(axis=0)
    units, residuals = steepest * mass, estimates / sample.radius - rows @ (mass * start)
    matrix = np.full((2 * len(rows), len(free) + 1), -1.0)
    matrix[:, :-1] = np.concatenate((rows, -rows)) / steepest
    cost = np.zeros(len(free) + 1)
    cost[-1] = 1
    solved = milp(  # without integer variables, the thinnest public interface to HiGHS's LP solver
        cost,
        constraints=LinearConstraint(matrix, ub=np.concatenate((residuals, -residuals))),
        bounds=Bounds(np.append((-1 - start) * units, 0), np.append((1 - start) * units, np.inf)),
        options={"presolve": False},
    )
    if solved.x is None:
        raise ArithmeticError(f"the linear programme was not solved: {solved.message}")
    labels[free] = np.clip(start + solved.x[:-1] / units, -1, 1)
    return labels
