"""What a learner may return: a row of the class, a ±1 labelling, a mixture, or an abstaining classifier."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from mdlverify.errors import InputError, InvalidOutput
from mdlverify.model.exact import Array, read_only
from mdlverify.model.numbers import rational

_SOLVER_ROUNDING = 1e-9


class Mixture:
    """A random hypothesis, drawn afresh for each example: its error is max_i Σ_h p(h) L_i(h).

    Give a weight for every row, or a dict from rows to weights. They are divided by their sum, exactly.
    """

    def __init__(self, weights: Iterable[Any] | Mapping[int, Any]) -> None:
        given = dict(weights) if isinstance(weights, Mapping) else dict(enumerate(weights))
        self._length = None if isinstance(weights, Mapping) else len(given)
        exact = {row: _weight(weight) for row, weight in given.items() if np.ndim(weight) or weight != 0}
        total = sum(exact.values())
        if not total:
            raise InvalidOutput("a Mixture needs a positive weight")
        self.weights: dict[int, Fraction] = {row: weight / total for row, weight in exact.items() if weight}

    def distance(self, other: Mixture) -> Fraction:
        """Total variation."""
        shared = (
            min(weight, other.weights[row]) for row, weight in self.weights.items() if row in other.weights
        )
        return 1 - sum(shared, Fraction(0))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mixture) and self.weights == other.weights

    def __repr__(self) -> str:
        return f"Mixture({ {row: str(weight) for row, weight in self.weights.items()} })"


class Abstaining:
    """A classifier that says -1, +1, or 0 for "I don't know", at each point."""

    def __init__(self, labels: Iterable[int] | Array) -> None:
        self.labels = _labelling(labels, "-1, 0 or +1", zero_allowed=True)

    def __repr__(self) -> str:
        return f"Abstaining({self.labels.tolist()})"


Output = int | Array | Mixture | Abstaining


def as_output(returned: object, hypotheses: int, points: int) -> Output:
    """What a learner returned, in its normal form, or InvalidOutput with the likely mistake."""
    if isinstance(returned, np.ndarray) and returned.ndim == 0:
        returned = returned.item()
    if isinstance(returned, int | np.integer):
        return _row(returned, hypotheses)
    if isinstance(returned, Mixture):
        if returned._length not in (None, hypotheses):
            raise InvalidOutput(f"the Mixture has {returned._length} weights for {hypotheses} hypotheses")
        return Mixture({_row(row, hypotheses): weight for row, weight in returned.weights.items()})
    if isinstance(returned, np.ndarray | list | tuple):
        labels = _labelling(returned, "-1 or +1 (map 0/1 labels with 2 * y - 1; wrap weights in Mixture)")
    elif isinstance(returned, Abstaining):
        labels = returned.labels
    else:
        hint = " (is a `return` missing?)" if returned is None else ""
        raise InvalidOutput(f"{reprlib.repr(returned)} is not a row index, a ±1 array or a Mixture{hint}")
    if len(labels) != points:
        raise InvalidOutput(f"the classifier has {len(labels)} labels for {points} points")
    return returned if isinstance(returned, Abstaining) else labels


def _row(row: object, hypotheses: int) -> int:
    if isinstance(row, bool) or not isinstance(row, int | np.integer) or not 0 <= row < hypotheses:
        raise InvalidOutput(
            f"{reprlib.repr(row)} is not a row of the class: rows run from 0 to {hypotheses - 1}"
        )
    return int(row)


def _weight(weight: object) -> Fraction:
    # LP solvers return zeros such as -1e-17, which are no fault of the learner.
    if isinstance(weight, float | np.floating) and -_SOLVER_ROUNDING < weight < 0:
        return Fraction(0)
    try:
        exact = rational(weight, "a Mixture's weight")
    except InputError as error:
        raise InvalidOutput(str(error)) from None
    if exact < 0:
        raise InvalidOutput(f"a Mixture's weight is negative: {weight}")
    return exact


def _labelling(labels: object, alphabet: str, *, zero_allowed: bool = False) -> Array:
    try:
        array = np.asarray(labels)
    except ValueError:
        array = np.array(None)
    if array.ndim == 1 and array.dtype.kind in "iuf":
        legal = np.abs(array) == 1
        if (legal | (array == 0) if zero_allowed else legal).all():
            return read_only(array.astype(np.int8))
    raise InvalidOutput(f"{reprlib.repr(array.tolist())} is no classifier: give each point {alphabet}")
