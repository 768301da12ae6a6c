"""The dimension searches beside Z3, CP-SAT and CaDiCaL. Stored classes have rows and columns shuffled."""

import os
import subprocess
import sys
import time
from statistics import geometric_mean

import pytest

from tests.commands import ROOT
from tests.dimensions.classes import ANSWERS, CLASSES, KNOWN, OPEN, answer, shuffled

pytest.importorskip("ortools", reason="needs the benchmark extra")
pytest.importorskip("pysat", reason="needs the benchmark extra")
from tests.benchmarks.dimension_solvers import STAR_SOLVERS, VC_SOLVERS

SOLVER_SECONDS = 1.5
GRAPH = """
import re, time, numpy as np
from mdlverify.dimensions import vc_dimension
from tests.dimensions.classes import neighbourhoods
vc_dimension(np.eye(3))
matrix = neighbourhoods(10_000, np.random.default_rng(0).integers(10_000, size=(50_000, 2)))
start = time.process_time()
assert vc_dimension(matrix).exact
print(time.process_time() - start, re.search(r"VmHWM:.*?([0-9]+)", open("/proc/self/status").read())[1])
"""


def solver_arguments(question, matrix, row0):
    return matrix.astype("uint8"), row0 if question == "star_at_row0" else None


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def test_known_values(benchmark, figure):
    jobs = [(name, question, *shuffled(name)) for name, question in KNOWN]
    benchmark.pedantic(lambda: [answer(*job[1:]) for job in jobs], rounds=1, warmup_rounds=1)
    times, speed_ups = {}, {}
    for name, question, matrix, row0 in jobs:
        job = f"{name} {question}"
        result, seconds = timed(answer, question, matrix, row0)
        assert result.value == ANSWERS[name][question]
        if seconds < 0.02:
            seconds = sorted(timed(answer, question, matrix, row0)[1] for _ in range(9))[4]
        times[job], fastest = seconds, SOLVER_SECONDS
        for solver, solve in (VC_SOLVERS if question == "vc" else STAR_SOLVERS).items():
            outcome = solve(*solver_arguments(question, matrix, row0), fastest)
            if outcome.proved:
                assert outcome.size == result.value
            if outcome.proved and outcome.seconds < fastest:
                fastest, speed_ups[job] = outcome.seconds, outcome.seconds / seconds
                benchmark.extra_info[job] = {"search": seconds, solver: fastest}
    slowest, closest = max(times, key=times.get), min(speed_ups, key=speed_ups.get)
    mean = geometric_mean(speed_ups.values())
    figure(
        f"Slowest of {len(jobs)} known dimensions",
        "1 s",
        f"{times[slowest]:.2f} s ({slowest})",
        times[slowest] <= 1,
    )
    figure(
        f"Speed-up over the best solver, on the {len(speed_ups)} that one finishes in {SOLVER_SECONDS} s",
        "300× in geometric mean",
        f"{mean:,.0f}×",
        mean >= 300,
    )
    figure("Least such speed-up", "30×", f"{speed_ups[closest]:,.0f}× ({closest})", speed_ups[closest] >= 30)


def test_witnesses_on_hard_classes(benchmark, figure):
    def compare():
        for name, question in OPEN:
            matrix, row0 = shuffled(name)
            solve = (VC_SOLVERS if question == "vc" else STAR_SOLVERS)["CP-SAT"]
            theirs = solve(*solver_arguments(question, matrix, row0), 1).size
            yield answer(question, matrix, row0, seconds=1).lower, theirs

    pairs = benchmark.pedantic(lambda: list(compare()), rounds=1)
    larger, smaller = sum(a > b for a, b in pairs), sum(a < b for a, b in pairs)
    measured = f"{larger} larger, {len(pairs) - larger - smaller} equal, {smaller} smaller"
    figure("Witnesses after 1 s on the hard classes", "as large as CP-SAT's", measured, not smaller)


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, cwd=ROOT, env=os.environ | environment, capture_output=True, check=True
    ).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, as getrusage would count the parent too")
def test_sparse_graph(benchmark, figure):
    seconds, peak = map(float, benchmark.pedantic(python, ("-c", GRAPH), rounds=1).split())
    megabytes = peak * 1024 / 1e6
    measured, met = f"{seconds:.2f} s, {megabytes:.0f} MB", seconds <= 1 and megabytes <= 500
    figure("VC dimension of a graph with 10,000 vertices and 50,000 edges", "1 s, 500 MB", measured, met)


def test_command(benchmark, figure, tmp_path):
    def wall_time():
        start = time.perf_counter()
        python("-m", "mdlverify", "dimensions", CLASSES / "graph_karate.txt", NUMBA_CACHE_DIR=str(tmp_path))
        return time.perf_counter() - start

    cold, warm = wall_time(), benchmark.pedantic(wall_time, rounds=2)
    figure("`mdlverify dimensions` on a small class, first use", "15 s", f"{cold:.1f} s", cold <= 15)
    figure("`mdlverify dimensions` on a small class, compiled", "1.5 s", f"{warm:.2f} s", warm <= 1.5)
