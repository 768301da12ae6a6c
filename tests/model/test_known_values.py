import json
from fractions import Fraction

import numpy as np
import pytest

from mdlverify import Case, Instance, Mixture, load
from tests.commands import INSTANCES

EXPECTED = json.loads((INSTANCES / "multi-distribution.expected.json").read_text())


def example(name):
    return load(INSTANCES / "multi-distribution" / f"{name}.json")


@pytest.mark.parametrize("name", EXPECTED)
def test_example(name):
    instance, expected = example(name), EXPECTED[name]["expected"]
    epsilon = Fraction(EXPECTED[name]["parameters"].get("epsilon", "1/2"))
    case, names = Case.of(instance, epsilon, "1/10"), instance.hypotheses.names

    def thetas(problem, radius):
        return {h: str(problem.theta(radius, row)) for row, h in enumerate(names)}

    computed = {
        "losses": lambda: {h: list(map(str, instance.losses_of(row))) for row, h in enumerate(names)},
        "nu": lambda: str(instance.nu),
        "nu_bar": lambda: str(instance.nu_bar),
        "optimal": lambda: instance.names(instance.optimal),
        "epsilon_optimal": lambda: instance.names(instance.epsilon_optimal(epsilon)),
        "optimal_mixture": lambda: {names[row]: str(w) for row, w in instance.equilibrium.rows.items()},
        "theta_max": lambda: thetas(instance, epsilon),
        "theta_average_at_epsilon_over_k": lambda: thetas(instance.mixed([1] * case.k), epsilon / case.k),
        "fair_coin_error": lambda: str(instance.error(Mixture([0.5, 0.5]))),
        "spliced_error": lambda: str(instance.error(np.array(expected["spliced_classifier"]))),
        "vc_dimension": lambda: case.vc_dimension,
        "star_number": lambda: case.star_number,
    }
    shared = computed.keys() & expected.keys()
    assert shared >= {"losses", "nu", "optimal"}
    assert {key: computed[key]() for key in shared} == {key: expected[key] for key in shared}


def test_german_credit():
    instance = load(INSTANCES / "german-credit.csv")
    expected = json.loads((INSTANCES / "german-credit.expected.json").read_text())
    assert instance.nu == Fraction(31, 106)
    assert instance.names(instance.optimal) == ["logreg_061"]
    assert instance.theta("1/50") == Fraction(expected["theta_max_at_eps_1_50"]["value"])
    errors = dict(zip(instance.hypotheses.names, map(str, instance.errors.fractions()), strict=True))
    assert errors == expected["worst_group_error"]
    for epsilon, names in expected["eps_optimal"].items():
        assert instance.names(instance.epsilon_optimal(epsilon)) == names


def test_theta_of_a_case_is_the_largest_among_tied_optima():
    star = [[1, -1, -1], [-1, -1, -1], [-1, 1, -1], [-1, -1, 1]]
    tied = Instance.of(star, [(["1/3"] * 3, ["1/2"] * 3)])
    assert (tied.best, tied.theta("1/3")) == (0, Fraction(3, 2))
    assert Case.of(tied, "1/3", "1/10").theta == 3
