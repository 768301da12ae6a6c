"""Single checked runs, against what a NumPy user would write."""

from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from mdlverify import Instance, learner, load, run
from mdlverify.learners.hedge import hedge
from mdlverify.oracles.events import HedgeConstants
from tests.benchmarks.algorithm1_baseline import checked_run, multi_scale
from tests.benchmarks.measuring import best_seconds, process
from tests.commands import INSTANCES, ROOT


@pytest.mark.parametrize("size", [(8, 16, 3), (64, 256, 8)], ids=str)
@pytest.mark.parametrize(("epsilon", "target"), [(0.1, 1), (0.01, 2), (1e-4, 100), (1e-6, 3000)])
def test_algorithm1(benchmark, figure, size, epsilon, target):
    instances = [multi_scale(*size, seed) for seed in range(10, 14)]

    def ours(seed):
        result = run("algorithm1", instances[seed % 4], epsilon=epsilon, delta=0.1, seed=seed)
        assert result.verdicts["explicit_label_bound"] == "holds"

    def baseline(seed):
        each = instances[seed % 4]
        checked_run(each.hypotheses.matrix, each.marginals.matrix, each.law.p_plus, epsilon, 0.1, seed)

    effort = (
        {"rounds": 5, "calls": 40} if epsilon > 1e-3 else {"rounds": 1, "calls": 4 if epsilon > 1e-5 else 1}
    )
    theirs = best_seconds(baseline, **effort)
    seconds = benchmark.pedantic(best_seconds, (ours,), {"calls": 40})
    figure(
        f'`run("algorithm1")` at {size}, ε = {epsilon:g}',
        f"{target:,}× NumPy samples",
        f"{theirs / seconds:,.{2 if target < 100 else 0}f}× ({seconds * 1e3:.2f} ms)",
        theirs / seconds >= target,
    )


LARGE = """
import time
from mdlverify import run
from tests.benchmarks.algorithm1_baseline import multi_scale
instance = multi_scale(1000, 10000, 32, 10)
started = time.perf_counter()
assert run("algorithm1", instance, epsilon=1e-6).verdicts["explicit_label_bound"] == "holds"
print(time.perf_counter() - started)
"""


def test_algorithm1_on_a_large_class(benchmark, figure):
    _, megabytes, status, output = benchmark.pedantic(process, ("-c", LARGE), {"cwd": ROOT})
    assert status == 0
    measured = f"{float(output):.2f} s, {megabytes:.0f} MB"
    figure(
        "the same at (1000, 10000, 32), ε = 1e-06",
        "2 s, 1 GB",
        measured,
        float(output) <= 2 and megabytes <= 1024,
    )


def numpy_hedge(matrix, mass, p_plus, constants, seed):
    """The loop on bare arrays, with no meter and with the pool's errors given for free."""
    rng, (k, points), step_size = np.random.default_rng(seed), mass.shape, np.log1p(float(constants.growth))
    says_plus, edges = matrix > 0, (mass.cumsum(axis=1) + np.arange(k)[:, None]).ravel()
    losses = says_plus @ (mass * (1 - p_plus)).T + ~says_plus @ (mass * p_plus).T
    log_weights, peaks, plays = np.zeros(k), np.zeros(k), np.zeros(len(matrix))
    for _ in range(constants.rounds):
        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()
        h = (losses @ weights).argmin()
        plays[h] += 1
        peaks = np.maximum(peaks, weights)
        batch = np.ceil(k * peaks).astype(int)
        owners = np.repeat(np.arange(k), batch)
        cells = edges.searchsorted(owners + rng.random(len(owners)))
        wrong = says_plus[h, cells % points] != (rng.random(len(cells)) < p_plus.flat[cells])
        log_weights += step_size * np.bincount(owners, wrong) / batch
    return plays


@pytest.mark.parametrize(("k", "size", "target"), [(2, 4, 100), (8, 64, 30)])
def test_hedge(benchmark, figure, k, size, target):
    rng = np.random.default_rng(k)
    laws = [(["1/16"] * 16, [Fraction(int(n), 8) for n in rng.integers(0, 9, 16)]) for _ in range(k)]
    instance = Instance.of(rng.choice([-1, 1], (size, 16)), laws)
    long, short = (HedgeConstants(rounds, 10**9, Fraction(1, 10**4)) for rounds in (3 * 10**6, 20_000))
    compiled = learner(knows_nu=True)(partial(hedge, constants=lambda *setting: long))
    arrays = instance.hypotheses.matrix, instance.marginals.matrix, instance.law.p_plus
    theirs = short.rounds / best_seconds(partial(numpy_hedge, *arrays, short), rounds=3)
    ours = long.rounds / benchmark.pedantic(
        best_seconds, (lambda seed: run(compiled, instance, seed=seed),), {"rounds": 3}
    )
    measured = f"{ours / theirs:.0f}× ({ours / 1e6:.1f} million rounds a second)"
    figure(f"Hedge, k = {k}, {size} hypotheses", f"{target}× a NumPy loop", measured, ours / theirs >= target)


PRINTED = """
import sys
from mdlverify import run
from mdlverify.oracles.events import HedgeSummary
result = run("hedge-printed", sys.argv[1], epsilon=sys.argv[2])
assert result.finished and not result.witnesses
print(result.trace.of(HedgeSummary)[0].constants.rounds)
"""


def test_hedge_at_the_printed_constants(benchmark, figure):
    path = INSTANCES / "multi-distribution" / "thm6_central.json"
    run("hedge", load(path))  # compiles the loop
    _, short_megabytes, _, short_rounds = process("-c", PRINTED, path, "9/10")
    seconds, megabytes, status, rounds = benchmark.pedantic(process, ("-c", PRINTED, path, "1/2"))
    assert status == 0
    figure(
        "`hedge-printed`, one full run",
        "T ≥ 1e8, memory flat in T",
        f"T = {int(rounds):.1e} in {seconds:.0f} s and {megabytes:.0f} MB "
        f"({short_megabytes:.0f} MB at T = {int(short_rounds):.1e})",
        int(rounds) >= 10**8 and megabytes <= 1.1 * short_megabytes,
    )
