"""The black-box promise of a stream learner: a bound on its excess risk under the clean labels."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction

from mdlverify.claims.core import Claim, Witness, claim, delta
from mdlverify.claims.promises import describe
from mdlverify.model import Case
from mdlverify.oracles.schedule import total_corruption
from mdlverify.oracles.trace import Trace

ExcessBound = Callable[[Case], float | Fraction]


def excess_within(bound: ExcessBound) -> Claim:
    """A bound of 1 or more cannot fail, so such a case does not count as exercising the claim."""

    @claim(source="the learner's max_excess", rate=delta, premise=lambda case, trace: bound(case) < 1)
    def excess_within_bound(case: Case, trace: Trace) -> Iterator[Witness]:
        """With probability at least 1 − δ, the output's excess risk is no more than it declares."""
        excess, allowed = case.instance.error(trace.output) - case.nu, bound(case)
        if excess > (allowed if isinstance(allowed, Fraction) else float(allowed)):
            yield Witness(
                f"it returned {describe(trace.output, case.instance)}, whose excess risk is {excess}, and "
                f"declared at most {float(allowed):.6g} (the total corruption is {total_corruption(case)})"
            )

    return excess_within_bound


# No run exercises it, so the campaign of a learner that promises nothing is inconclusive, and says why.
UNDECLARED = Claim(
    "an_error_bound",
    "It declares no bound on its error, so its error was not checked.",
    "none is declared: give @learner a max_excess",
    lambda case, trace: (),
    premise=lambda case, trace: False,
)
