"""Passive empirical risk minimisation (Section 3)."""

from __future__ import annotations

from mdlverify.model.exact import Array
from mdlverify.oracles.stream import Stream


def mistakes(matrix: Array, asked: Array, plus: Array) -> Array:
    """How many of the labels each hypothesis gets wrong."""
    return (matrix > 0).dot(asked - 2 * plus) + sum(plus.tolist())  # type: ignore[no-any-return]


def erm(stream: Stream) -> int:
    """Ask for every label, and return the first hypothesis with the fewest mistakes."""
    _, asked, plus = stream.block(stream.rounds)
    return int(mistakes(stream.hypotheses.matrix, asked, plus).argmin())
