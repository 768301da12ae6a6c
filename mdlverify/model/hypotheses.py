"""A hypothesis class, and the version spaces inside it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from mdlverify.model.exact import Array, read_only
from mdlverify.model.marginals import Marginals
from mdlverify.model.numbers import Number, rational

_SEARCH_SECONDS = 5


@dataclass(eq=False)
class Hypotheses:
    """The given `rows` of a `whole` class, whose matrix has a ±1 row for each hypothesis."""

    whole: Array
    rows: Array
    whole_names: Array

    @staticmethod
    def of(matrix: Array, names: Sequence[str] | Array) -> Hypotheses:
        return Hypotheses(read_only(matrix), np.arange(len(matrix)), np.asarray(names, dtype=object))

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def matrix(self) -> Array:
        """Read-only int8, a row for each member and a column for each point."""
        return self.whole if len(self.rows) == len(self.whole) else read_only(self.whole.take(self.rows, 0))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.whole_names[self.rows].tolist())

    @cached_property
    def members(self) -> frozenset[int]:
        """The members' rows in the whole class."""
        return frozenset(self.rows.tolist())

    @cached_property
    def consensus(self) -> Array:
        """The label that all members give, or 0 where they disagree."""
        if not len(self.rows):
            return read_only(np.zeros(self.whole.shape[1], dtype=np.int8))
        return read_only((np.minimum.reduce(self.matrix) + np.maximum.reduce(self.matrix)) >> 1)

    @property
    def disagreement(self) -> Array:
        """DIS, as a boolean mask of the points."""
        return np.logical_not(self.consensus)

    @property
    def agreement(self) -> Array:
        """AGR, as a boolean mask of the points."""
        return self.consensus.astype(bool)

    @cached_property
    def vc_dimension(self) -> int:
        """Exact, or an upper bound if the search takes over five seconds."""
        return _dimension("vc_dimension", np.packbits(self.matrix > 0).tobytes(), *self.matrix.shape)

    @cached_property
    def star_number(self) -> int:
        """The largest over all centres: exact, or an upper bound if the search takes over five seconds."""
        return _dimension("star_number", np.packbits(self.matrix > 0).tobytes(), *self.matrix.shape)

    def where(self, keep: Array) -> Hypotheses:
        """The members for which the boolean mask `keep` is true."""
        rows = self.rows[np.asarray(keep, dtype=bool)]
        return self if len(rows) == len(self.rows) else Hypotheses(self.whole, rows, self.whole_names)

    def ball(self, centre: int | Array, radius: Number, marginals: Marginals) -> Hypotheses:
        """The members within ρ ≤ radius of a ±1 classifier, or of a row of the whole class."""
        classifier = centre if isinstance(centre, np.ndarray) else self.whole[centre]
        return self.where(marginals.distances(self.matrix, classifier).worst().at_most(rational(radius)))

    @cached_property
    def alone(self) -> Hypotheses:
        """The members as a whole class of their own, with rows counted from 0."""
        return (
            self
            if len(self.rows) == len(self.whole)
            else Hypotheses.of(self.matrix, self.whole_names[self.rows])
        )


@lru_cache(maxsize=256)
def _dimension(name: str, bits: bytes, rows: int, points: int) -> int:
    """Keyed by content, so that every instance on one class shares the search."""
    from mdlverify import dimensions

    matrix = np.unpackbits(np.frombuffer(bits, np.uint8), count=rows * points).reshape(rows, points)
    found = getattr(dimensions, name)(matrix, seconds=_SEARCH_SECONDS)
    if found.interrupted:
        raise KeyboardInterrupt
    return int(found.upper)
