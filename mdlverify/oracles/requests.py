"""Checking what a learner asks of an oracle. A bad request stops the run as an illegal query."""

from __future__ import annotations

import reprlib
from typing import Any

import numpy as np

from mdlverify.model.exact import Array
from mdlverify.oracles.session import Session


def index(session: Session, value: Any, count: int, what: str) -> int:
    if not isinstance(value, int | np.integer) or not 0 <= value < count:
        session.refuse(f"{reprlib.repr(value)} is not a {what}: they are numbered from 0 to {count - 1}")
    return int(value)


def size(session: Session, value: Any, times: int = 1) -> int:
    """A number of examples, charged `times` over. A whole float, as np.ceil returns, is accepted."""
    try:
        whole = int(value)
    except (TypeError, ValueError, OverflowError):
        whole = -1
    if whole < 0 or whole != value:
        session.refuse(f"{reprlib.repr(value)} is not a number of examples: it must be a whole number ≥ 0")
    session.charge(whole * times, whole)
    return whole


def counts(session: Session, value: Any, length: int, of: str) -> Array:
    """A private int64 copy of a vector of counts, charged to the session."""
    array = np.asarray(value)
    if array.shape != (length,):
        session.refuse(f"counts need one entry for each of the {length} {of}, not the shape {array.shape}")
    entries = array.tolist()
    if array.dtype.kind not in "iub":
        if not all(isinstance(entry, int | float) and entry % 1 == 0 for entry in entries):
            session.refuse(f"counts must be whole numbers, not {reprlib.repr(entries)}")
        entries = list(map(int, entries))
    if min(entries) < 0:
        session.refuse(f"counts cannot be negative: {reprlib.repr(entries)}")
    session.charge(sum(entries), max(entries))
    return array.astype(np.int64)
