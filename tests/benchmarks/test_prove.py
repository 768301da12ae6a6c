"""How long proofs take. The baseline is Z3 alone on the exported queries, with no shrinking or recheck."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import z3

from mdlverify.prove import prove
from mdlverify.prove.library import STEPS

QUERIES = [(build, k) for step in STEPS.values() for k in step.ks for build in (step.statement, step.twin)]


def test_whole_library(benchmark, figure):
    statuses = benchmark.pedantic(lambda: [prove(build(k)).status for build, k in QUERIES], rounds=3)
    assert statuses == ["proved", "refuted"] * (len(QUERIES) // 2)
    seconds = benchmark.stats["median"]
    figure(
        f"Prove the library, refute its twins ({len(QUERIES)} queries)",
        "10 s",
        f"{seconds:.1f} s",
        seconds <= 10,
    )


def test_baseline_z3_alone(benchmark, figure):
    def answer(script):
        solver = z3.Solver(ctx=z3.Context())
        solver.from_string(script)
        return str(solver.check())

    scripts = [build(k).smtlib() for build, k in QUERIES]
    answers = benchmark.pedantic(lambda: list(map(answer, scripts)), rounds=3)
    assert answers == ["unsat", "sat"] * (len(QUERIES) // 2)
    figure("Z3 alone on the same queries", "baseline", f"{benchmark.stats['median']:.1f} s", True)


@pytest.mark.parametrize(("radius", "status"), [("2", "proved"), ("1", "refuted")])
def test_changing_the_radius_from_a_cold_start(benchmark, figure, tmp_path, radius, status):
    page = (Path(__file__).parents[2] / "docs" / "prove.md").read_text(encoding="utf-8")
    script = tmp_path / "radius.py"
    script.write_text(re.search(r"```python\n(# radius\.py\n.*?)```", page, re.DOTALL)[1], encoding="utf-8")
    printed = benchmark.pedantic(subprocess.check_output, ([sys.executable, script, radius],), rounds=5)
    assert printed.startswith(status.encode())
    seconds = benchmark.stats["median"]
    figure(
        f"Algorithm 1 at radius {radius}ε_n: {status}, start-up included",
        "1 s",
        f"{seconds:.2f} s",
        seconds <= 1,
    )
