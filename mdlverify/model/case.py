"""An instance with the parameters of a run."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from mdlverify import limits
from mdlverify.errors import InputError
from mdlverify.model.exact import Array
from mdlverify.model.instance import Instance
from mdlverify.model.numbers import Number, strictly_between_0_and_1


@dataclass(eq=False)
class Case:
    instance: Instance
    epsilon: Fraction
    delta: Fraction
    rounds: int | None = None  # the length of the stream, for stream learners

    @staticmethod
    def of(instance: Instance, epsilon: Number, delta: Number, rounds: int | None = None) -> Case:
        """Reads the numbers exactly and checks their ranges."""
        if rounds is not None and not 1 <= rounds <= limits.DRAW:
            raise InputError(f"rounds must lie between 1 and 2^53, not {rounds}")
        return Case(
            instance, strictly_between_0_and_1(epsilon, "ε"), strictly_between_0_and_1(delta, "δ"), rounds
        )

    @property
    def k(self) -> int:
        return self.instance.k

    @property
    def nu(self) -> Fraction:
        return self.instance.nu

    @property
    def size(self) -> int:
        """The number of hypotheses."""
        return len(self.instance.hypotheses)

    @cached_property
    def theta(self) -> Fraction:
        """θ_max(ε). Among tied optima it is the largest, so a bound proved for any of them applies."""
        matrix = self.instance.hypotheses.matrix
        distinct = {matrix[row].tobytes(): row for row in self.instance.optimal}
        return max(self.instance.theta(self.epsilon, row) for row in distinct.values())

    @property
    def vc_dimension(self) -> int:
        return dimension_of("vc_dimension", self.instance.hypotheses.matrix)

    @property
    def star_number(self) -> int:
        """The largest over all centres."""
        return dimension_of("star_number", self.instance.hypotheses.matrix)

    @cached_property
    def digest(self) -> bytes:
        parameters = f"{self.epsilon} {self.delta} {self.rounds}".encode()
        return hashlib.blake2b(self.instance.digest + parameters, digest_size=16).digest()


def dimension_of(name: str, matrix: Array) -> int:
    """`vc_dimension` or `star_number` of a class, computed once for each class."""
    return _dimension(name, np.packbits(matrix > 0).tobytes(), *matrix.shape)


@lru_cache(maxsize=256)
def _dimension(name: str, bits: bytes, rows: int, points: int) -> int:
    from mdlverify import dimensions

    matrix = np.unpackbits(np.frombuffer(bits, np.uint8), count=rows * points).reshape(rows, points)
    return int(getattr(dimensions, name)(matrix).upper)
