"""Time and memory of `certify` and `verify` as whole commands, on the largest families they promise."""

import json
import os
from fractions import Fraction

import pytest

from mdlverify.lower_bounds import certify, make, save_family, theorem5, theorem6
from tests.benchmarks.measuring import command

FAMILIES = {
    "Theorem 6, k = 64": ("theorem6", {"k": 64}, "proper"),
    "Theorem 6 repaired, k = 64": ("theorem6-repaired", {"k": 64}, "improper"),
    "Hard for all outputs, k = 64": ("hard-for-all-outputs", {"k": 64}, "randomised"),
    "Theorem 5, k = 2, ϑ = 128": ("theorem5", {"k": 2, "theta": 128}, "mixture"),
    "Theorem 5, k = 16, ϑ = 16": ("theorem5", {"k": 16, "theta": 16}, "proper"),
    "Theorem 5, k = 256, ϑ = 1": ("theorem5", {"k": 256, "theta": 1}, "randomised"),
}


def measured(*arguments):
    seconds, megabytes, _, output = command(*arguments, "--json")
    return json.loads(output), seconds, megabytes


@pytest.mark.parametrize("title", FAMILIES)
def test_certify_and_verify(title, benchmark, figure, tmp_path):
    name, parameters, outputs = FAMILIES[title]
    family, certificate = (os.fspath(tmp_path / file) for file in ("family.json", "certificate.json"))
    save_family(make(name, **parameters), family)
    certify(theorem5())  # fills the cache of compiled code
    arguments = "certify", family, "--outputs", outputs, "--out", certificate
    result, seconds, megabytes = benchmark.pedantic(measured, arguments, rounds=1)
    assert result["certified"]
    assert not result["notes"]
    met = seconds <= 10 and megabytes <= 1000
    figure(f"Certify {title}, {outputs}", "10 s, 1 GB", f"{seconds:.1f} s, {megabytes:.0f} MB", met)
    check, seconds, _ = measured("verify", certificate)
    assert check["valid"]
    figure(f"Verify {title}", "2 s", f"{seconds:.1f} s", seconds <= 2)


def test_the_bound_on_theorem6(benchmark, figure):
    labels = benchmark.pedantic(certify, [theorem6(k=4, nu="1/5", epsilon="1/100")], rounds=1).expected_labels
    job = "Certified labels, Theorem 6 at k = 4, ν = 1/5, ε = 1/100"
    figure(job, "553 (the paper's constant gives 85.9)", f"{float(labels):.1f}", labels >= Fraction(553))
