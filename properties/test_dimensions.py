"""The VC dimension d and the star number s: three ways to compute them agree, and they obey the theory."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlverify.dimensions import star_number, vc_dimension, z3_star_number, z3_vc_dimension
from mdlverify.model import Instance
from tests.dimensions.classes import (
    QUESTIONS,
    answer,
    at_most,
    brute_star,
    brute_vc,
    intervals,
    matrices,
    parities,
    thresholds,
)


def values(matrix, centre=0):
    return tuple(answer(question, matrix, centre).value for question in QUESTIONS)


@given(matrices(), st.data())
def test_search_z3_and_brute_force_agree(matrix, data):
    centre = data.draw(st.integers(0, len(matrix) - 1))
    by_z3 = z3_vc_dimension(matrix), z3_star_number(matrix), z3_star_number(matrix, centre=centre)
    by_brute_force = brute_vc(matrix), brute_star(matrix), brute_star(matrix, centre)
    assert values(matrix, centre) == by_z3 == by_brute_force


@given(matrices(most_rows=150) | matrices(most_rows=5, most_points=70))
def test_search_and_brute_force_agree_on_tall_and_wide_classes(matrix):
    distinct = np.unique(matrix, axis=1)
    assert values(matrix) == (brute_vc(distinct), brute_star(distinct), brute_star(distinct, 0))


@pytest.mark.parametrize("n", [3, 7, 63, 64, 65, 130])
def test_closed_forms(n):
    assert values(thresholds(n)) == (1, 2, 1)
    assert values(np.eye(n)) == (1, n - 1, n - 1)
    assert values(at_most(1, n)) == (1, n, n)
    assert values(intervals(n)) == (2, n, n)


@pytest.mark.parametrize("d", range(1, 8))
def test_closed_forms_of_any_vc_dimension(d):
    assert values(parities(d)) == (d, d, d)
    assert values(at_most(d, 9)) == (d, 9, 9)


@given(matrices(most_rows=40, most_points=12))
def test_vc_dimension_is_at_most_the_star_number_of_every_centre(matrix):
    centred = [star_number(matrix, centre=row).value for row in range(len(matrix))]
    assert vc_dimension(matrix).value <= min(centred)
    assert max(centred) == star_number(matrix).value


def with_masses(matrix, weights):
    masses = [Fraction(weight, sum(weights)) for weight in weights]
    return Instance.of(2 * matrix - 1, [(masses, [1] * len(masses))])


@given(matrices(), st.fractions(Fraction(1, 50), 1, max_denominator=50), st.data())
def test_theta_is_at_most_the_centred_star_number_and_the_inverse_radius(matrix, radius, data):
    points = matrix.shape[1]
    instance = with_masses(matrix, data.draw(st.lists(st.integers(1, 5), min_size=points, max_size=points)))
    for centre in range(len(matrix)):
        assert instance.theta(radius, centre) <= min(star_number(instance, centre=centre).value, 1 / radius)


def test_a_star_with_equal_masses_attains_the_bound_on_theta():
    instance = with_masses(at_most(1, 6), [1] * 6)
    assert instance.theta(Fraction(1, 6), 0) == star_number(instance, centre=0).value == 6


def sauer(matrix):
    return sum(comb(matrix.shape[1], size) for size in range(vc_dimension(matrix).value + 1))


@given(matrices(most_rows=300))
def test_sauers_bound(matrix):
    assert len(np.unique(matrix, axis=0)) <= sauer(matrix)


def test_sauers_bound_is_attained():
    assert len(at_most(3, 9)) == sauer(at_most(3, 9))


@settings(max_examples=40)
@given(matrices(most_rows=70, most_points=20), st.integers(0, 2**32))
def test_permuting_duplicating_and_flipping_change_nothing(matrix, seed):
    random = np.random.default_rng(seed)
    rows, columns = (random.permutation([*range(n), *random.integers(n, size=60)]) for n in matrix.shape)
    changed = matrix[np.ix_(rows, columns)] ^ random.integers(2, size=len(columns))
    assert values(changed, int(rows.argmin())) == values(2 * matrix - 1)
