"""Running Z3 on a query, within a deadline."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence

import z3

LARGEST_QUERY = 16_000_000  # characters; Z3 takes some 40 bytes of memory for each
_BATCH = 200_000  # characters read between looks at the clock
_LONGEST_TIMEOUT = 2**32 - 1  # milliseconds; Z3 reads it as "none"


class Undecided(Exception):
    """Z3 ran out of time, or the query is too large to give it."""


def satisfy(commands: Iterable[str], names: Sequence[str], deadline: float) -> list[int] | None:
    """The positions of the `names` that are true in some model, or None if there is no model."""
    solver = z3.SolverFor("QF_FD", ctx=z3.Context())
    batch: list[str] = []
    written = read = 0
    for command in commands:
        batch.append(command)
        written += len(command)
        if written > LARGEST_QUERY or time.monotonic() >= deadline:
            raise Undecided
        if written - read > _BATCH:
            solver.from_string("".join(batch))
            batch, read = [], written
    solver.from_string("".join(batch))
    solver.set(timeout=int(min(max(1, 1000 * (deadline - time.monotonic())), _LONGEST_TIMEOUT)))
    answer = solver.check()
    if answer == z3.unknown:
        if time.monotonic() < deadline - 0.05 and "interrupted" in solver.reason_unknown():
            raise KeyboardInterrupt  # Z3 takes the signal itself
        raise Undecided
    if answer == z3.unsat:
        return None
    model = solver.model()
    return [j for j, name in enumerate(names) if z3.is_true(model[z3.Bool(name, solver.ctx)])]
