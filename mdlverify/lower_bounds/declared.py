"""The class's dimensions, and the hypotheses of a theorem that a user declares about a family."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from mdlverify.dimensions import confirm, star_number, vc_dimension
from mdlverify.formats.family import Family
from mdlverify.lower_bounds.result import Declared, DimensionFacts, MemberFacts


def dimensions_of(family: Family, seconds: float) -> tuple[DimensionFacts, DimensionFacts]:
    """The VC dimension and the star number. The two searches and the two checks share `seconds`."""
    matrix, names = family.hypotheses.matrix, family.hypotheses.names

    def facts(quantity: str) -> DimensionFacts:
        found = (vc_dimension if quantity == "vc" else star_number)(matrix, seconds=seconds / 4)
        if found.interrupted:
            raise KeyboardInterrupt
        return DimensionFacts(
            found.lower,
            found.upper,
            tuple(family.points[x] for x in found.points),
            None if found.centre is None else names[found.centre],
            confirm(matrix, found, seconds=seconds / 4),
        )

    return facts("vc"), facts("star")


def judge(
    key: str, value: Fraction, members: Mapping[str, MemberFacts], vc: DimensionFacts, star: DimensionFacts
) -> Declared:
    if key in ("nu_at_most", "theta_at_most"):
        found = {name: each.nu if key == "nu_at_most" else each.theta for name, each in members.items()}
        worst = max(found, key=found.__getitem__)
        holds, fails = found[worst] <= value, found[worst] > value
        evidence = f"the largest is {found[worst]}, on {worst}"
    else:
        if key == "vc_dimension_at_most":
            facts, holds, fails = vc, vc.upper <= value, vc.lower > value
        else:
            facts, holds, fails = star, star.lower >= value, star.upper < value
        exact = facts.lower == facts.upper
        evidence = f"it is {facts.lower}" if exact else f"it lies between {facts.lower} and {facts.upper}"
    return Declared(key, value, "holds" if holds else "fails" if fails else "undecided", evidence)
