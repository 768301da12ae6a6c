"""The two searches as users call them: a time limit, Ctrl-C and the check of the witness."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from mdlverify.dimensions.arguments import ClassLike, Labels, as_labels, as_row, as_seconds
from mdlverify.dimensions.result import Dimension, Quantity
from mdlverify.dimensions.witness import check_witness


def vc_dimension(matrix: ClassLike, *, seconds: float | None = None) -> Dimension:
    """The size of a largest set of points on which the class shows every pattern.

    `matrix` is 0/1 or ±1 with a row per hypothesis, or an instance. After `seconds`, or on Ctrl-C, the
    result holds the bounds proved so far.
    """
    labels = as_labels(matrix)
    upper = min(labels.shape[1], len(labels).bit_length() - 1)
    return _tighten(labels, Dimension("vc", upper, (), (0,)), as_seconds(seconds))


def star_number(matrix: ClassLike, *, centre: int | None = None, seconds: float | None = None) -> Dimension:
    """The size of a largest set of points, each of which some hypothesis alone flips from the centre.

    `centre` is a row; None asks for the maximum over all rows. The rest is as in `vc_dimension`.
    """
    labels = as_labels(matrix)
    row = as_row(centre, labels)
    upper = min(labels.shape[1], len(labels) - 1)
    return _tighten(labels, Dimension("star", upper, (), (), row or 0, row is not None), as_seconds(seconds))


def _tighten(labels: Labels, best: Dimension, seconds: float) -> Dimension:
    try:
        if not best.exact:
            compile_search(best.quantity)
            deadline = time.monotonic() + seconds
            steps = _search(labels, best.quantity, best.centre if best.centred else None)
            best = next(steps)
            while not best.exact and time.monotonic() < deadline:
                best = next(steps)
    except KeyboardInterrupt:
        best = replace(best, interrupted=True)
    return check_witness(labels, best)


def _search(labels: Labels, quantity: Quantity, centre: int | None) -> Iterator[Dimension]:
    from mdlverify.dimensions.search import star, vc

    return vc.search(labels) if quantity == "vc" else star.search(labels, centre)


@cache
def compile_search(quantity: Quantity) -> None:
    """Run every kernel once, so that compiling does not use up the time limit."""
    steps = _search(np.tri(4, 3, -1, dtype=np.int8), quantity, None)
    next(steps), next(steps)
