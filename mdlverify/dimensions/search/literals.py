"""A class as the star searches see it, and the bounds that they share."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mdlverify.dimensions.arguments import Labels
from mdlverify.dimensions.result import Dimension
from mdlverify.dimensions.search.annealing import Walk
from mdlverify.dimensions.search.bits import Indices, first
from mdlverify.dimensions.search.reduction import reduce


class Stars:
    """A class as literals, and the largest star seen in it.

    Literal p gives point p the label of the reference row, which is the centre if that is fixed.
    Otherwise there is also literal `width` + p, for the other label.
    """

    best: Dimension
    best_literals: Indices

    def __init__(self, labels: Labels, centre: int | None) -> None:
        self.centre = centre
        self.reduced = reduce(labels, centre or 0)
        self.height, self.width = len(self.reduced.rows), len(self.reduced.points)
        self.upper = min(self.width, self.height - 1)
        self.matching, sizes = self.reduced.agreeing, self.reduced.sizes
        if centre is None:
            self.matching = np.concatenate((self.matching, self.matching ^ first(self.height)))
            sizes = np.concatenate((sizes, self.height - sizes))
        self.rarest_first = sizes.argsort(kind="stable")
        self._adopt(self.rarest_first[::-1].copy(), self.upper)

    def record(self, literals: Indices) -> None:
        if len(literals) > self.best.lower:
            self._adopt(literals, self.best.upper)

    def bound(self, upper: int) -> None:
        self.best = replace(self.best, upper=min(upper, self.best.upper))

    def _adopt(self, literals: Indices, upper: int) -> None:
        walk = Walk(self.matching, self.height, self.upper)
        walk.restart(literals)
        *leaves, centre = self.reduced.rows[walk.rows].tolist()
        points = self.reduced.points.take(walk.literals, mode="wrap").tolist()
        centre = centre if self.centre is None else self.centre
        self.best = Dimension("star", upper, tuple(points), tuple(leaves), centre, self.centre is not None)
        self.best_literals = walk.literals
