"""The distributions of the points: what a learner may know for free."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from mdlverify.model.exact import FLOAT_EXACT, Array, Ratios, Weights, read_only

_SMALL = 2048


@dataclass(eq=False)
class Marginals:
    weights: Weights

    def __len__(self) -> int:
        return len(self.weights.numerators)

    @cached_property
    def matrix(self) -> Array:
        """Floats, k × points."""
        return read_only(self.weights.floats())

    @cached_property
    def support(self) -> Array:
        """Booleans, k × points: where the mass is positive."""
        return read_only(self.weights.numerators > 0)

    def mass(self, i: int, region: Array | Sequence[int] | int) -> Fraction:
        """D_i's exact mass on a point, a list of points or a boolean mask."""
        chosen = np.zeros(self.matrix.shape[1], dtype=bool)
        chosen[region] = True
        return self.masses(chosen)[i]

    def masses(self, regions: Array) -> Ratios:
        """The mass of each boolean mask under each distribution."""
        return self.weights.sums(regions)

    def distances(self, classifiers: Array, centre: Array) -> Ratios:
        """ρ_i(h, centre) for each ±1 row h and each i. `centre` is one row, or one for each i."""
        # A large class is not copied, unless the numerators are wide and have cached limbs to keep.
        if centre.ndim == 1 and (classifiers.size < _SMALL or self.weights.denominator >= FLOAT_EXACT):
            return self.weights.mismatch(classifiers * centre)
        return self.weights.replaced(self.weights.numerators * centre).mismatch(classifiers)

    def rho(self, first: Array, second: Array) -> Fraction:
        """ρ = max_i ρ_i between two ±1 classifiers."""
        return self.distances(np.asarray(first), np.asarray(second)).max()

    def mixed(self, shares: Sequence[int]) -> Marginals:
        """The one distribution that draws from D_i with probability proportional to `shares[i]`."""
        return Marginals(mix(self.weights, shares))


def mix(weights: Weights, shares: Sequence[int]) -> Weights:
    common = weights.denominator
    scales = [share * (common // own) for share, own in zip(shares, weights.denominators, strict=True)]
    return Weights.of([np.array(scales, dtype=object) @ weights.integers()], [common * sum(shares)])
