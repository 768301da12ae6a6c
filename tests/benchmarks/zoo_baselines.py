"""What people write today, and a check of minimality that shares no code with the shrinker."""

import itertools
import time
from fractions import Fraction

from hypothesis import HealthCheck, Phase, assume, given, seed, settings
from hypothesis import strategies as st
from scipy.stats import binom

from mdlverify import Case, Instance
from mdlverify.harness.run import run_once

REPEATS = 100


@st.composite
def uniform_cases(draw):
    """Half are labelled by a member of the class, or few would meet a learner's assumptions."""
    points, k = draw(st.integers(1, 12)), draw(st.integers(1, 4))

    def rows(values, least, most):
        return draw(
            st.lists(st.lists(values, min_size=points, max_size=points), min_size=least, max_size=most)
        )

    matrix = rows(st.sampled_from((-1, 1)), 1, 16)
    masses = [[Fraction(weight, sum(row)) for weight in row] for row in rows(st.integers(1, 100), k, k)]
    if draw(st.booleans()):
        chances = [[int(label > 0) for label in draw(st.sampled_from(matrix))]] * k
    else:
        chances = rows(st.integers(0, 100).map(lambda n: Fraction(n, 100)), k, k)
    instance = Instance.of(matrix, list(zip(masses, chances, strict=True)))
    return Case.of(instance, Fraction(1, draw(st.integers(4, 128))), "1/10")


class _Over(BaseException):
    """Ends Hypothesis's search at once, so that it is not charged for shrinking."""


def plain_hypothesis(learner, seconds):
    """Seconds until some case fails in over a fraction δ of 100 repeats, or None."""
    started, seeds = time.perf_counter(), itertools.count()

    @seed(0)
    @settings(max_examples=10**6, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(uniform_cases())
    def test(case):
        failures = 0
        for _ in range(REPEATS):
            if time.perf_counter() - started > seconds:
                raise _Over(None)
            assume(learner.fits(case))
            run = run_once(learner, case, next(seeds))
            failures += bool(run.witnesses)
            if failures > case.delta * REPEATS or not run.finished:
                raise _Over(time.perf_counter() - started)

    try:
        test()
    except _Over as over:
        return over.args[0]


def smaller_cases(case):
    """Without one hypothesis, one distribution, or one point, whose mass goes to the others in proportion."""
    matrix = case.instance.hypotheses.matrix.tolist()
    laws = [(list(each.mass), list(each.p_plus)) for each in case.instance.distributions]

    def without(items, index):
        return items[:index] + items[index + 1 :]

    variants = [(without(matrix, h), laws) for h in range(len(matrix))]
    variants += [(matrix, without(laws, i)) for i in range(len(laws))]
    for x in range(len(matrix[0])):
        if all(mass[x] < 1 for mass, _ in laws):
            fewer = [([m / (1 - mass[x]) for m in without(mass, x)], without(p, x)) for mass, p in laws]
            variants.append(([without(row, x) for row in matrix], fewer))
    cases = (Case(Instance.of(*each), case.epsilon, case.delta) for each in variants if all(each))
    return {each.digest: each for each in cases}.values()


def refutes(learner, claim, case):
    """By one violation, or for a rate by an exact binomial test at level 1e-6 on up to 400 runs."""
    allowed, failures = float(claim.allowed_rate(case)), 0
    for runs in range(1, 401 * learner.fits(case)):
        run = run_once(learner, case, runs)
        if claim.name == "reproducible":
            failures += run.differs_from(run_once(learner, case, runs))
        failures += claim.name in run.witnesses
        if runs % 25 == 0:
            if binom.sf(failures - 1, runs, allowed) < 1e-6:
                return True
            if failures <= allowed * runs:
                break
    return False
