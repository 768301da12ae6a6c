"""Making a learner of code that was written for another interface."""

from __future__ import annotations

from functools import partial
from typing import Any

from mdlverify.errors import InputError
from mdlverify.harness.learner import Learner, learner
from mdlverify.learners.pool import Predict, Query, Size, learn_from_pool


def pool_based(
    query: Query, *, budget: Size, pool_size: Size = 4000, predict: Predict | None = None, **declared: Any
) -> Learner:
    """A learner from `query(X, y, rng)`, which picks the next row or rows of a pool to label.

    `y` is 0 or 1, and NaN where unlabelled. The output is the member of the class that best fits the labels
    bought, or else `predict(X_labelled, y_labelled, X_all)`. The sizes are numbers or functions of the Env,
    and `declared` is as for `@learner`.
    """
    if not all(callable(size) or (isinstance(size, int) and size > 0) for size in (budget, pool_size)):
        raise InputError("budget and pool_size are positive whole numbers, or functions of the Env")
    function = partial(learn_from_pool, query=query, budget=budget, pool_size=pool_size, predict=predict)
    defaults = {"name": getattr(query, "__name__", "pool"), "output": "improper" if predict else "proper"}
    return learner(function, **(defaults | declared))
