"""Rechecking a certificate in integers, rationals and intervals, with no solver.

This package shares no logic with the certifier. It takes the family's numbers as the file states them
and the proof's weights, and recomputes everything else.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from mdlverify.errors import InputError
from mdlverify.formats.certificate import MEANING, CertificateSchema, Outputs, read_certificate
from mdlverify.formats.family import family_from
from mdlverify.formats.files import PathLike
from mdlverify.lower_bounds.verifier.conflicts import Conflicts
from mdlverify.lower_bounds.verifier.facts import check_facts
from mdlverify.lower_bounds.verifier.measure import proved_by_change_of_measure
from mdlverify.lower_bounds.verifier.problem import Problem, Rejected, require
from mdlverify.lower_bounds.verifier.trees import budget_is_needed, proved_by_trees
from mdlverify.model.numbers import rational


@dataclass(frozen=True)
class Claim:
    expected_labels: Fraction
    member: str | None
    budget: int
    outputs: Outputs
    epsilon: Fraction
    delta: Fraction


@dataclass(frozen=True)
class Verification:
    valid: bool
    reason: str | None = None  # the first fault, if not valid
    claim: Claim | None = None  # what is proved, if valid
    not_rechecked: tuple[str, ...] = ()  # declared hypotheses too costly to recheck; the bound needs none

    def __bool__(self) -> bool:
        return self.valid


def verify(certificate: PathLike | Mapping[str, Any]) -> Verification:
    """Recheck a certificate, given as a file or as its JSON object. Raises InputError if it is neither."""
    read = read_certificate(certificate)
    try:
        return _verified(read)
    except (Rejected, InputError) as fault:
        return Verification(False, str(fault))


def _verified(read: CertificateSchema) -> Verification:
    expected, epsilon, delta = (
        rational(getattr(read, key), key) for key in ("expected_labels", "epsilon", "delta")
    )
    require(read.meaning == MEANING, "`meaning` is not the statement that this format proves")
    require(0 < epsilon < 1 and 0 < delta < Fraction(1, 2), "ε must lie in (0, 1) and δ in (0, 1/2)")
    require(expected >= 0 and read.budget >= 1, "the certificate claims no positive bound")
    problem = Problem(family_from(read.family), epsilon)
    not_rechecked = check_facts(problem, read)
    conflicts = Conflicts(problem, read.outputs, read.separations)

    on_some = on_named = Fraction(0)
    if read.member is not None:
        problem.member(read.member)
    if read.change_of_measure:
        on_some = proved_by_change_of_measure(conflicts, read.change_of_measure, delta)
        on_named = on_some if read.member == read.change_of_measure.reference else on_named
    if read.expectation_trees:
        on_some = max(on_some, proved_by_trees(conflicts, read.expectation_trees, delta))
    proved, where = (on_some, "some member") if read.member is None else (on_named, read.member)
    shown = Decimal(math.floor(proved * 10**6)) / 10**6
    require(
        expected <= proved,
        f"expected_labels is {read.expected_labels}, but the proof gives only {shown} on {where}",
    )

    by_trees = read.budget_trees and budget_is_needed(conflicts, read.budget_trees, delta, read.budget)
    require(
        by_trees or read.budget <= math.ceil(on_some), f"the proof does not give the budget {read.budget}"
    )
    claim = Claim(expected, read.member, read.budget, read.outputs, epsilon, delta)
    return Verification(True, None, claim, tuple(not_rechecked))
