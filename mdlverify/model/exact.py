"""Arrays of rationals held as integer numerators, so that exact sums run at the speed of BLAS."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdlverify import limits
from mdlverify.errors import InputError

Array = NDArray[Any]

FLOAT_EXACT = 1 << 52  # float64 adds integers exactly while every partial sum is below twice this
_BLOCK_CELLS = 1 << 18


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def common_denominator(denominators: Iterable[int]) -> int:
    common = 1
    for denominator in set(denominators):
        common = math.lcm(common, denominator)
        if common.bit_length() > limits.COMMON_DENOMINATOR_BITS:
            raise InputError(
                f"the common denominator is past the limit of {limits.COMMON_DENOMINATOR_BITS:,} bits"
            )
    return common


def product(signs: Array, columns: Array) -> Array:
    """`signs @ columns` for float64 columns, converting a block of the narrow matrix at a time."""
    if signs.size <= _BLOCK_CELLS or signs.ndim == 1:
        return signs.dot(columns)  # type: ignore[no-any-return]
    rows, points = signs.shape
    if rows >= points:
        step = max(1, _BLOCK_CELLS // points)
        return np.concatenate([signs[r : r + step].dot(columns) for r in range(0, rows, step)])
    step = max(1, _BLOCK_CELLS // rows)
    return np.asarray(sum(signs[:, x : x + step].dot(columns[x : x + step]) for x in range(0, points, step)))


@dataclass(eq=False, slots=True)
class Ratios:
    """Rationals in [-1, 1] over one denominator. Numerators are int64, or Python ints if it is large."""

    numerators: Array
    denominator: int

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, index: Any) -> Fraction:
        return Fraction(int(self.numerators[index]), self.denominator)

    def take(self, index: Any) -> Ratios:
        return Ratios(self.numerators[index], self.denominator)

    def worst(self) -> Ratios:
        """The maximum over the distributions, which are the last axis."""
        return Ratios(np.maximum.reduce(self.numerators, axis=-1), self.denominator)

    def max(self) -> Fraction:
        return Fraction(int(np.maximum.reduce(self.numerators, axis=None)), self.denominator)

    def min(self) -> Fraction:
        return Fraction(int(np.minimum.reduce(self.numerators, axis=None)), self.denominator)

    def argmin(self) -> int:
        return int(self.numerators.argmin())

    def at_most(self, bound: Fraction) -> NDArray[np.bool_]:
        return self.numerators <= bound.numerator * self.denominator // bound.denominator

    def exceeds(self, bound: Fraction) -> bool:
        """Whether any entry is above the bound."""
        entries = self.numerators
        largest = max(entries.ravel().tolist(), default=None) if entries.size < 64 else int(entries.max())
        return largest is not None and largest * bound.denominator > bound.numerator * self.denominator

    def fractions(self) -> list[Fraction]:
        """A vector's entries."""
        return [Fraction(numerator, self.denominator) for numerator in self.numerators.tolist()]

    def weighted_sum(self, weights: Sequence[int] | Array) -> Fraction:
        """Σ weight × entry, for integer weights of any size."""
        factors = weights.ravel().tolist() if isinstance(weights, np.ndarray) else weights
        return Fraction(sum(map(int.__mul__, factors, self.numerators.ravel().tolist())), self.denominator)


@dataclass(eq=False)
class Weights:
    """A signed weight for each distribution and point; a row's absolute values sum to at most 1.

    Row i is `numerators[i] / denominators[i]`. The numerators are float64 when `denominator`, the common
    one, is small enough for exact sums, and every row then uses it. Otherwise they are Python ints.
    """

    numerators: Array
    denominators: Sequence[int]
    denominator: int

    @staticmethod
    def of(rows: Sequence[Sequence[int]] | Array, denominators: Sequence[int]) -> Weights:
        common = common_denominator(denominators)
        if common >= FLOAT_EXACT:
            return Weights(np.array(rows, dtype=object), denominators, common)
        numerators = np.array(rows, dtype=np.float64)
        if min(denominators) != common:
            numerators *= np.array([[common // denominator] for denominator in denominators])
        return Weights(numerators, [common] * len(denominators), common)

    def replaced(self, numerators: Array) -> Weights:
        return Weights(numerators, self.denominators, self.denominator)

    def integers(self) -> Array:
        """The numerators as Python ints."""
        wide = self.numerators.dtype == object
        return self.numerators if wide else self.numerators.astype(np.int64).astype(object)

    def floats(self) -> Array:
        if self.numerators.dtype != object:
            return self.numerators / self.denominator
        return np.asarray(self.numerators / np.array(self.denominators, dtype=object)[:, None], np.float64)

    def sums(self, signs: Array) -> Ratios:
        """Σ_x signs[..., x] × weight[i, x] for each i, where `signs` holds -1, 0 and 1."""
        if self.denominator < FLOAT_EXACT:
            return self.over_common(product(signs, self.numerators.T))
        total: Any = 0
        for shift, limb in self._limbs:
            total = total + (product(signs, limb).astype(np.int64).astype(object) << shift)
        return self.over_common(total)

    def over_common(self, totals: Array) -> Ratios:
        """Sums of numerators, whose last axis is the distributions, over the common denominator."""
        if self.denominator < FLOAT_EXACT:
            return Ratios(totals.astype(np.int64), self.denominator)
        scales = np.array([self.denominator // own for own in self.denominators], dtype=object)
        return Ratios(totals * scales, self.denominator)

    def mismatch(self, signs: Array) -> Ratios:
        """(1 - sums) / 2 for ±1 rows. Both an error and a distance have this form."""
        return self.mismatch_of(self.sums(signs))

    def mismatch_of(self, sums: Ratios) -> Ratios:
        return Ratios((self.denominator - sums.numerators) >> 1, self.denominator)

    @cached_property
    def _limbs(self) -> list[tuple[int, Array]]:
        """The numerators cut into pieces narrow enough for exact float64 sums."""
        if max(self.denominators) < FLOAT_EXACT:
            return [(0, self.numerators.T.astype(np.float64))]
        width = 52 - self.numerators.shape[1].bit_length()
        sizes: Array = np.abs(self.numerators.T)
        signs = np.where(self.numerators.T < 0, -1.0, 1.0)
        return [
            (shift, (sizes >> shift & (1 << width) - 1).astype(np.float64) * signs)
            for shift in range(0, max(self.denominators).bit_length(), width)
        ]
