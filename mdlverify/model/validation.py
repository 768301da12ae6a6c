"""The parts of an instance as users give them, checked, with errors that name the place."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mdlverify.errors import InputError
from mdlverify.model.exact import Array, read_only
from mdlverify.model.numbers import Number, rational


class Corruption(NamedTuple):
    """In rounds `first` to `last`, both included and counted from 1, labels follow `p_plus`."""

    first: int
    last: int
    p_plus: tuple[Fraction, ...]


def named(entries: Any, prefix: str, what: str) -> tuple[tuple[str, ...], Any]:
    if not len(entries):
        raise InputError(f"{what}: there must be at least one")
    if isinstance(entries, Mapping):
        return tuple(entries), list(entries.values())
    return tuple(f"{prefix}{number + 1}" for number in range(len(entries))), entries


def _require_length(values: Sequence[object], points: Sequence[str], place: str) -> None:
    if len(values) != len(points):
        raise InputError(f"{place} has length {len(values)}, but the number of points is {len(points)}")


def per_point(values: Iterable[Any], points: Sequence[str], place: str) -> tuple[Fraction, ...]:
    row = tuple(values)
    _require_length(row, points, place)
    if set(map(type, row)) == {Fraction}:
        return row
    return tuple(rational(value, f"{place}[{x}]") for x, value in enumerate(row))


def signs(rows: Any, names: Sequence[str], points: Sequence[str]) -> Array:
    for name, row in zip(names, rows, strict=True):
        _require_length(row, points, f"hypothesis {name!r}")
    matrix = np.asarray(rows)
    legal = matrix == 1
    legal |= matrix == -1
    if not legal.all():
        h, x = np.argwhere(~legal)[0]
        raise InputError(f"hypothesis {names[h]!r} says {matrix[h, x]} at {points[x]!r}; labels are -1 or 1")
    return matrix.astype(np.int8, order="C")


def features_of(features: Any, points: Sequence[str]) -> Array:
    _require_length(features, points, "features")
    try:
        array = np.array(features, dtype=np.float64).reshape(len(points), -1)
    except (ValueError, OverflowError):
        raise InputError("features: every point needs equally many numbers") from None
    if not np.isfinite(array).all():
        raise InputError("features: every number must be finite")
    return read_only(array)


def schedule_of(
    entries: Iterable[tuple[int, int, Iterable[Number]]], points: Sequence[str], k: int
) -> tuple[Corruption, ...]:
    schedule = []
    for first, last, p_plus in entries:
        place = f"corruption from {first} to {last}"
        if k != 1:
            raise InputError(f"{place}: a corrupted stream has one distribution, not {k}")
        if first < 1:
            raise InputError(f"{place}: rounds are counted from 1")
        if last < first:
            raise InputError(f"{place} runs backward: it ends before it starts")
        schedule.append(Corruption(first, last, per_point(p_plus, points, f"{place}: p_plus")))
        if not all(0 <= p <= 1 for p in schedule[-1].p_plus):
            raise InputError(f"{place}: p_plus must lie in [0, 1]")
    schedule.sort()
    for a, b in pairwise(schedule):
        if b.first <= a.last:
            raise InputError(
                f"corruption from {a.first} to {a.last} overlaps that from {b.first} to {b.last}"
            )
    return tuple(schedule)
