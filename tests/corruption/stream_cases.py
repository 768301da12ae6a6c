"""Cases and runs that the tests of stream learners share."""

import json
from fractions import Fraction

from mdlverify import Case, Instance, learner, load, run
from tests.commands import INSTANCES

EXPECTED = json.loads((INSTANCES / "corruption.expected.json").read_text())


def example(name):
    parameters = EXPECTED[name]["parameters"]
    instance = load(INSTANCES / "corruption" / f"{name}.json")
    return Case.of(instance, "1/10", parameters.get("delta", "1/20"), parameters["n"])


def case_of(hypotheses, mass, p_plus, rounds, corruption=()):
    return Case.of(Instance.of(hypotheses, [(mass, p_plus)], corruption=corruption), "1/10", "1/20", rounds)


def duel(p_plus, rounds, corruption=()):
    """One point, on which h1 says +1 and h2 says -1."""
    return case_of([[1], [-1]], [1], [p_plus], rounds, corruption)


def thresholds(rounds, points=4, corruption=()):
    """Equally likely points, every threshold rule, and labels that flip with probability 1/10."""
    rules = [[1 if x >= start else -1 for x in range(points)] for start in range(points + 1)]
    p_plus = ["9/10" if label > 0 else "1/10" for label in rules[points // 2]]
    return case_of(rules, [Fraction(1, points)] * points, p_plus, rounds, corruption)


def play(subject, case, seed=0):
    subject = (
        subject if isinstance(subject, str) or hasattr(subject, "claims") else learner(subject, stream=True)
    )
    return run(subject, case.instance, delta=case.delta, rounds=case.rounds, seed=seed)
