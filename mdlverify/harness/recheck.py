"""Judging a saved counterexample again."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from mdlverify.harness.bench import OutOfTime, Refuted
from mdlverify.harness.plan import Plan
from mdlverify.harness.results import Counterexample, Tally
from mdlverify.harness.watch import Watch


class Rechecked(NamedTuple):
    tally: Tally
    counterexample: Counterexample | None


@dataclass
class Recheck:
    plan: Plan
    saved: Counterexample
    alpha: Fraction

    def __call__(self, watch: Watch, seconds: float) -> Rechecked:
        bench, saved, found = self.plan.bench(watch, seconds), self.saved, None
        claim = self.plan.claim(saved.claim.name)
        if claim is None or claim not in bench.claims or not bench.learner.fits(saved.case):
            return Rechecked(bench.tally, None)
        bench.claims = [claim]
        # At a tiny δ the gate would be slow to give up on a learner that has been fixed.
        most_runs = max(3000, 5 * saved.runs)
        try:
            found = bench.reconfirm(
                claim, saved.case, saved.seed, saved.gate_seed or 0, self.alpha, most_runs
            )
        except Refuted as refuted:
            found = refuted.counterexample
        except OutOfTime:
            pass
        if found and found.learner == saved.learner:
            found = replace(found, path=saved.path, original=saved.original, minimal=saved.minimal)
        return Rechecked(bench.tally, found)
