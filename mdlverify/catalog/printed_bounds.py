"""Learners that promise a bound exactly as a paper prints it, so that its counterexample can be replayed."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from mdlverify.catalog.declare import declare
from mdlverify.claims.core import Witness, claim
from mdlverify.learners.minimax import minimax
from mdlverify.model import Case
from mdlverify.oracles.trace import Trace


def _is_example1(case: Case) -> bool:
    """two hypotheses with the errors of Example 1: (0, ν' + a) and (2ν', a)"""
    if (case.k, case.size) != (2, 2):
        return False
    first, second = map(case.instance.losses_of, (0, 1))
    return first[0] == 0 and 2 * (first[1] - second[1]) == second[0]


@claim(source="Example 1, as printed")
def one_valid_output(case: Case, trace: Trace) -> Iterator[Witness]:
    """If the error a in the agreement region is at most ν' − ε or at least ν' + ε, one output is valid."""
    twice_nu, a = case.instance.losses_of(1)
    if abs(a - twice_nu / 2) >= case.epsilon and len(case.instance.epsilon_optimal(case.epsilon)) > 1:
        errors = " and ".join(str(case.instance.error(h)) for h in (0, 1))
        yield Witness(f"with a = {a} and ν' = {twice_nu / 2} the errors are {errors}, so both are valid")


VARIANTS = [
    declare("example1-printed", minimax, assumes=_is_example1, promises=[one_valid_output]),
]
