"""Certified lower bounds, held against real learners."""

import copy
import math
from collections import Counter
from fractions import Fraction as F

import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from mdlverify import run
from mdlverify.errors import InputError
from mdlverify.formats.certificate import OUTPUTS
from mdlverify.formats.family import family_from
from mdlverify.lower_bounds import Family, certify, hard_for_all_outputs, theorem5, theorem6, verify
from tests.lower_bounds.best_learner import least_cost
from tests.lower_bounds.cut_off import cut_off
from tests.lower_bounds.families import deltas, families, noiseless_families, output_classes

HORIZON = 4  # labels; the best learner is sought among those with this budget
LP_ERROR = 1e-6


def assert_no_learner_beats(claim, family):
    cost = least_cost(family, claim.outputs, claim.delta, HORIZON, claim.member)
    assert claim.expected_labels <= cost + LP_ERROR
    assert least_cost(family, claim.outputs, claim.delta, min(HORIZON, claim.budget - 1)) == math.inf
    return cost


def test_no_bound_exceeds_the_cost_of_the_best_learner():
    compared = Counter()

    @settings(max_examples=150)
    @given(families(points=3), output_classes, deltas)
    def check(family, outputs, delta):
        result = certify(family, outputs=outputs, delta=delta)
        if result.certified and assert_no_learner_beats(result, family) < math.inf:
            compared[outputs] += 1

    check()
    assert compared.keys() == set(OUTPUTS)


@given(noiseless_families(), output_classes, deltas)
def test_on_noiseless_families_some_learner_attains_the_bounds(family, outputs, delta):
    result = certify(family, outputs=outputs, delta=delta)
    cost = least_cost(family, outputs, delta, HORIZON)
    assert float(result.expected_labels or 0) == pytest.approx(cost, abs=LP_ERROR)
    assert least_cost(family, outputs, delta, result.budget or 0) < math.inf


@given(st.fractions(F(11, 20), F(19, 20), max_denominator=100), st.integers(1, 12))
def test_walds_sequential_test_attains_the_change_of_measure_bound(p, lead):
    """Ask until one label leads by `lead`. The gambler's ruin gives its error and its cost exactly."""
    delta = 1 / (1 + (p / (1 - p)) ** lead)
    cost = lead * (1 - 2 * delta) / (2 * p - 1)
    coin = Family.of([[1], [-1]], {"heads": [([1], [p])], "tails": [([1], [1 - p])]}, epsilon="1/100")
    assert cost * (1 - F(1, 10**6)) <= certify(coin, delta=delta).expected_labels <= cost


# All of Theorem 5's members have ν = 0, so its bound also covers the learners that are told ν.
@pytest.mark.parametrize(
    ("learner", "family", "outputs"),
    [
        ("algorithm1", theorem5(k=2, theta=2), "proper"),
        ("algorithm2", theorem5(k=2, theta=2), "mixture"),
        ("algorithm4", theorem5(k=2, theta=2), "proper"),
        ("hedge", theorem5(k=2, theta=2), "mixture"),
        ("halve", theorem5(k=2, theta=2), "proper"),
        ("vote", theorem5(k=2, theta=2), "improper"),
        ("minimax", theorem6(k=3), "proper"),
        ("minimax", hard_for_all_outputs(k=3), "randomised"),
    ],
)
def test_reference_learners_cut_off_below_a_certified_budget_fail(learner, family, outputs):
    members, epsilon, delta = [family.instance(name) for name in family.members], family.epsilon, F(1, 10)
    budget = certify(family, outputs=outputs, delta=delta).budget

    def fails_too_often(member, labels, runs):
        failures = 0
        for seed in range(runs):
            with cut_off(labels, members):
                error = run(learner, member, epsilon=epsilon, delta=delta, seed=seed).error
            failures += error > member.nu + epsilon
        return binom.sf(failures - 1, runs, float(delta)) < 1e-6

    assert any(fails_too_often(member, budget - 1, runs=150) for member in reversed(members))
    # The cut-off alone is not to blame: with labels to spare the same construction succeeds.
    assert not any(fails_too_often(member, 100 * budget, runs=10) for member in members)


def entries(node):
    """Each (container, key) in a JSON document."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from entries(node[key])


def alterations(certificate, value):
    family = certificate["family"]
    if isinstance(value, int):
        return [value + 1, value * 2, -value, 0]
    if isinstance(value, dict | list):
        return [type(value)()]
    for names in (
        OUTPUTS,
        [None, *family["members"]],
        family["hypotheses"],
        family["points"],
        ("sizes", "subsets"),
    ):
        if value in names:
            return [name for name in names if name != value]
    try:
        number = F(value)
    except ValueError:
        return [""]
    return [str(other) for other in (number + F(1, 1000), number * 2, number / 2, 1 - number, -number)]


def assert_true(certificate, claim):
    family = family_from({**certificate["family"], "epsilon": str(claim.epsilon)})
    assert_no_learner_beats(claim, family)
    for member, stated in certificate["facts"].items():
        instance = family.instance(member)
        centre = instance.hypotheses.names.index(stated["theta_around"])
        assert list(map(F, stated["errors"])) == instance.errors.fractions()
        assert F(stated["nu"]) == instance.nu == instance.errors[centre]
        assert F(stated["theta"]) == instance.theta(claim.epsilon, centre)
        assert stated["good"] == instance.names(instance.epsilon_optimal(claim.epsilon))


def test_a_certificate_altered_to_claim_anything_false_is_rejected():
    outcomes = Counter()

    @settings(max_examples=40, phases=[Phase.generate])  # shrinking the alterations takes minutes
    @given(
        families(points=2, members=3) | noiseless_families(),
        output_classes,
        deltas,
        st.randoms(use_true_random=True),
    )
    def check(family, outputs, delta, random):
        original = certify(family, outputs=outputs, delta=delta).certificate
        assume(original)
        for _ in range(40):
            certificate = copy.deepcopy(original)
            # One entry changes. Often the claim is inflated too, and sometimes the weights to match.
            if random.random() < 0.5:
                key = random.choice(["expected_labels", "budget"])
                certificate[key] = random.choice(alterations(original, original[key])[:2])
            if random.random() < 0.25 and "change_of_measure" in certificate:
                for kind in ("divergence_weights", "difference_weights"):
                    weights = certificate["change_of_measure"][kind]
                    weights.update({name: str(4 * F(weight)) for name, weight in weights.items()})
            section = random.choice(list(certificate))
            inner = entries(certificate[section]) if isinstance(certificate[section], dict | list) else ()
            container, key = random.choice([(certificate, section), *inner])
            container[key] = random.choice(alterations(original, container[key]))
            try:
                claim = verify(certificate).claim
            except InputError:
                claim = None
            outcomes[claim is not None] += 1
            if claim:
                assert_true(certificate, claim)

    check()
    assert outcomes[False] > outcomes[True] > 0
