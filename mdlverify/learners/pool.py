"""Running a pool-based query strategy, as active-learning libraries write them, through Env."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from mdlverify.errors import InvalidOutput
from mdlverify.learners.sampled import margins
from mdlverify.model.exact import Array, read_only
from mdlverify.oracles.env import Env

Query = Callable[[Array, Array, np.random.Generator], Any]
Predict = Callable[[Array, Array, Array], Any]
Size = int | Callable[[Env], int]


def learn_from_pool(
    env: Env, *, query: Query, budget: Size, pool_size: Size, predict: Predict | None
) -> int | Array:
    """Buy the labels that a strategy picks from a pool, then fit the class or the strategy's own model."""
    rows, budget = (size(env) if callable(size) else size for size in (pool_size, budget))
    features = np.eye(env.marginals.matrix.shape[1]) if env.features is None else env.features
    groups, points = _draw_pool(env, rows)
    pool, labels = read_only(features[points]), np.full(len(points), np.nan)
    budget, bought = min(budget, len(points)), 0
    while bought < budget:
        # Most strategies cannot start before they have seen both classes. The pool is in random order.
        warm = (labels == 0).any() and (labels == 1).any()
        for row in (
            _picked(query(pool, labels.copy(), env.rng), labels)[: budget - bought] if warm else [bought]
        ):
            labels[row] = env.label(int(groups[row]), int(points[row])) > 0
            bought += 1
    known = ~np.isnan(labels)
    if predict is None:
        return _best_on(env, groups[known], points[known], labels[known] > 0)
    if len(seen := np.unique(labels[known])) < 2:
        return np.full(len(features), 1 if seen.any() else -1)
    predicted = np.asarray(predict(pool[known], labels[known].astype(int), features))
    if not np.isin(predicted, (0, 1)).all():
        raise InvalidOutput("`predict` must give 0 or 1 for each point")
    return np.where(predicted, 1, -1)


def _draw_pool(env: Env, rows: int) -> tuple[Array, Array]:
    """Each row's distribution and point, with equally many rows of each distribution."""
    counts = np.array([env.draw_counts(i, max(1, rows // env.k)) for i in range(env.k)])
    cells = env.rng.permutation(np.repeat(np.arange(counts.size), counts.ravel()))
    return np.divmod(cells, counts.shape[1])


def _picked(answer: Any, labels: Array) -> list[int]:
    rows = np.ravel(answer)
    if not len(rows) or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(labels):
        raise ValueError(
            f"the strategy must pick rows of the pool, from 0 to {len(labels) - 1}, not {answer!r:.80}"
        )
    if len(np.unique(rows)) < len(rows):
        raise ValueError(f"the strategy picked a row twice in one batch: {answer!r:.80}")
    if len(again := rows[~np.isnan(labels[rows])]):
        raise ValueError(
            f"the strategy picked row {again[0]}, which has a label. Is it a position among the unlabelled "
            "rows, where a row of the whole pool is needed?"
        )
    return list(rows.tolist())


def _best_on(env: Env, groups: Array, points: Array, positive: Array) -> int:
    """The hypothesis whose worst error over the groups' labelled rows is least."""
    seen, plus = np.zeros((2, *env.marginals.matrix.shape), dtype=np.int64)
    np.add.at(seen, (groups, points), 1)
    np.add.at(plus, (groups, points), positive)
    sizes = seen.sum(axis=1)
    accuracy = margins(env.hypotheses.matrix, seen, plus)[:, sizes > 0] / sizes[sizes > 0]
    return int(accuracy.min(axis=1, initial=1).argmax())
