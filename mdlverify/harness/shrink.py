"""Making a counterexample small enough to check by hand.

Shrinking can weaken a statistical fault. So the verdict rests on the original case, and the small one
is reported only after the gate has convicted it too, on fresh seeds.
"""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from mdlverify.claims.core import Claim
from mdlverify.harness import simplify
from mdlverify.harness.bench import Bench, OutOfTime, counterexample_of
from mdlverify.harness.gate import FALSE_ALARM
from mdlverify.harness.learner import REPRODUCIBLE
from mdlverify.harness.plan import Plan
from mdlverify.harness.results import Counterexample
from mdlverify.harness.run import derived_seed
from mdlverify.harness.sketch import Sketch
from mdlverify.harness.watch import Watch
from mdlverify.model import Case

_MOST_RUNS = 60_000
_PATIENCE = 120  # fresh runs in which to see a claim that must always hold break again
_LARGEST_CELLS = 2_000_000


@dataclass
class Shrink:
    plan: Plan
    found: Counterexample

    def __call__(self, watch: Watch, seconds: float) -> Counterexample:
        bench, claim, case = (
            self.plan.bench(watch, seconds),
            self.plan.claim(self.found.claim.name),
            self.found.case,
        )
        if claim is None or len(case.instance.points) * (case.size + 8 * case.k) > _LARGEST_CELLS:
            return self.found
        bench.claims = [claim]
        return _Shrinker(self.plan, bench, claim, self.found).shrink(seconds)


class _Shrinker:
    def __init__(self, plan: Plan, bench: Bench, claim: Claim, found: Counterexample) -> None:
        self._plan, self._bench, self._claim, self._found = plan, bench, claim, found
        self._sketch = Sketch.of(found.case, keep_names=not plan.generates)
        self._steps: list[tuple[Case, int]] = []  # each accepted case, with a seed on which it failed
        self._seed = found.seed
        self._rate = found.failures / found.runs
        self._tried: set[tuple[bytes, bool]] = set()

    def shrink(self, seconds: float) -> Counterexample:
        end, minimal = self._bench.deadline, False
        self._bench.deadline -= min(seconds / 4, 5)
        with suppress(OutOfTime):
            while self._improve(simplify.removals, thorough=False) or self._improve(
                simplify.roundings, thorough=False
            ):
                pass
            while self._improve(lambda sketch: simplify.removals(sketch, singly=True), thorough=True):
                self._improve(simplify.roundings, thorough=False)
            minimal = True
        self._bench.deadline = end
        with suppress(OutOfTime):
            for back in (1, 2, 3, 5, 9, 17, 33):
                if back <= len(self._steps) and (confirmed := self._confirm(*self._steps[-back])):
                    return replace(confirmed, original=self._found.case, minimal=minimal and back == 1)
        return replace(self._found, minimal=minimal and not self._steps)

    def _improve(self, edits: Callable[[Sketch], Iterator[Sketch]], *, thorough: bool) -> bool:
        """Take simpler cases that still fail until none does. Returns whether any did."""
        before = len(self._steps)
        while self._take_one(edits(self._sketch), thorough):
            pass
        return len(self._steps) > before

    def _take_one(self, sketches: Iterator[Sketch], thorough: bool) -> bool:
        size, limit = (
            len(self._sketch.matrix) + sum(self._sketch.mass.shape),
            simplify.complexity(self._sketch),
        )
        for sketch in filter(self._keeps_given_parameters, sketches):
            if self._bench.tally.runs > _MOST_RUNS or time.monotonic() > self._bench.deadline:
                raise OutOfTime
            if len(sketch.matrix) + sum(sketch.mass.shape) >= size and simplify.complexity(sketch) >= limit:
                continue
            if (case := sketch.case()) is None or (case.digest, thorough) in self._tried:
                continue
            self._tried.add((case.digest, thorough))
            if self._bench.learner.fits(case) and self._still_fails(case, thorough):
                self._sketch = sketch
                self._steps.append((case, self._seed))
                return True
        return False

    def _keeps_given_parameters(self, sketch: Sketch) -> bool:
        scope = self._plan.scope
        return scope.epsilon in (None, sketch.epsilon) and scope.delta in (None, sketch.delta)

    def _still_fails(self, case: Case, thorough: bool) -> bool:
        """A cheap guess. It decides only what to try next."""
        allowed = float(self._bench.allowed(self._claim, case))
        fresh = (derived_seed(self._found.seed, "shrink", case.digest, trial) for trial in itertools.count())
        if not allowed:
            seeds = itertools.chain([self._seed], itertools.islice(fresh, _PATIENCE // 3 if thorough else 4))
            return any(map(lambda seed: self._fails(case, seed), seeds))  # noqa: C417
        # Wald's test of a rate too weak to keep against one worth keeping.
        weak = allowed * 1.25 if thorough else max(allowed * 1.5, self._rate / 2)
        strong = (
            max(allowed * 2.5, min(weak * 2, 0.02))
            if thorough
            else min(0.97, max(weak * 1.7, self._rate * 0.9))
        )
        if not weak < strong < 1:
            weak, strong = allowed, (1 + allowed) / 2
        evidence, failures = 0.0, 0
        for runs, seed in enumerate(itertools.islice(fresh, 3000 if weak < strong < 1 else 0), 1):
            failures += (failed := self._fails(case, seed))
            evidence += math.log(strong / weak if failed else (1 - strong) / (1 - weak))
            if evidence < -2.5 or (evidence > (5 if thorough else 3.5) and failures > 2):
                self._rate = (
                    min(self._rate, failures / runs * 1.5) if thorough and evidence > 0 else self._rate
                )
                return evidence > 0
        return False

    def _fails(self, case: Case, seed: int) -> bool:
        failed = self._claim.name in self._bench.run(case, seed, twice=self._claim is REPRODUCIBLE).witnesses
        self._seed = seed if failed else self._seed
        return failed

    def _confirm(self, case: Case, seed: int) -> Counterexample | None:
        gate_seed = derived_seed(self._found.seed, "confirm")
        return confirm_again(self._bench, self._claim, case, seed, gate_seed, FALSE_ALARM / 8)


def confirm_again(
    bench: Bench, claim: Claim, case: Case, seed: int, gate_seed: int, alpha: Fraction
) -> Counterexample | None:
    """Judge one claim on one case, starting from the seed on which it last failed."""
    if not bench.allowed(claim, case):
        run = bench.run(case, seed, twice=claim is REPRODUCIBLE)
        if claim.name in run.witnesses:
            return counterexample_of(claim, run)
    return bench.confirm(claim, case, gate_seed, alpha, _PATIENCE)
