from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlverify import Abstaining, Instance, Mixture
from mdlverify.model.exact import Ratios
from mdlverify.model.games import solve_game
from tests import naive
from tests.naive import awkward_instances

thorough = settings(max_examples=200)
radii = st.sampled_from(
    [Fraction(1, 10**500), Fraction(1, 10), Fraction(1, 4), Fraction(1, 2), Fraction(3, 2)]
)


@thorough
@given(awkward_instances())
def test_errors_and_optima(instance):
    rows = instance.hypotheses.matrix.tolist()
    losses = [[naive.loss(h, each) for each in instance.distributions] for h in rows]
    assert [instance.losses_of(h) for h in range(len(rows))] == losses
    assert instance.nu == min(map(max, losses))
    for gap in {max(row) - instance.nu for row in losses}:  # each ε is an exact tie
        assert instance.epsilon_optimal(gap) == {
            h for h, row in enumerate(losses) if max(row) <= instance.nu + gap
        }
    assert instance.optimal == instance.epsilon_optimal(0)


@thorough
@given(awkward_instances())
def test_distances_balls_and_regions(instance):
    rows, space = instance.hypotheses.matrix.tolist(), instance.hypotheses
    distances = [naive.rho(rows[0], h, instance.distributions) for h in rows]
    assert instance.distances_from(0).fractions() == distances
    assert instance.marginals.rho(rows[0], rows[-1]) == distances[-1]
    for radius in distances:
        ball = space.ball(0, radius, instance.marginals)
        assert ball.members == {h for h, distance in enumerate(distances) if distance <= radius}
        split = naive.disagreement([rows[h] for h in ball.members])
        assert ball.disagreement.tolist() == split == (~ball.agreement).tolist()
        mass = sum(m for m, inside in zip(instance.distributions[0].mass, split, strict=True) if inside)
        assert instance.marginals.mass(0, ball.disagreement) == mass


@thorough
@given(awkward_instances(), radii)
def test_theta(instance, radius):
    rows = instance.hypotheses.matrix.tolist()
    assert instance.theta(radius, 0) == naive.theta(rows, instance.distributions, rows[0], radius)


@thorough
@given(awkward_instances(), st.data())
def test_imputed_distributions(instance, data):
    known = [data.draw(st.sampled_from([-1, 0, 1])) for _ in instance.points]
    imputed = instance.imputed(np.array(known, dtype=np.int8))
    expected = [
        each._replace(p_plus=[(1 + y) // 2 if y else p for y, p in zip(known, each.p_plus, strict=True)])
        for each in instance.distributions
    ]
    matrix = instance.hypotheses.matrix
    stacked = instance.law.losses_under(imputed.law.bias.numerators[None], matrix)
    for h, row in enumerate(matrix.tolist()):
        assert (
            imputed.losses_of(h)
            == [naive.loss(row, each) for each in expected]
            == stacked.take(h).fractions()
        )


@given(awkward_instances(), st.data())
def test_mixtures_of_hypotheses_and_of_distributions(instance, data):
    rows = instance.hypotheses.matrix.tolist()
    weights = [data.draw(st.integers(1, 5)) for _ in rows]
    mean = [
        sum(w * naive.loss(h, each) for w, h in zip(weights, rows, strict=True)) / sum(weights)
        for each in instance.distributions
    ]
    assert instance.error(Mixture(weights)) == max(mean)
    shares = [data.draw(st.integers(1, 2**70)) for _ in instance.groups]
    mixed = sum(s * naive.loss(rows[0], each) for s, each in zip(shares, instance.distributions, strict=True))
    assert instance.mixed(shares).error(0) == mixed / sum(shares)


@thorough
@given(awkward_instances(min_k=2, max_k=2))
def test_nu_bar(instance):
    losses = [instance.losses_of(h) for h in range(len(instance.hypotheses))]
    assert instance.nu_bar == naive.nu_bar_of_two_distributions(losses)


@given(st.integers(0, 2**32), st.sampled_from([(3, 3), (7, 5), (30, 4), (15, 20)]), st.sampled_from([2, 100]))
def test_an_equilibrium_is_its_own_proof(seed, shape, top):
    table = np.random.default_rng(seed).integers(0, top + 1, shape)
    value, rows, columns = solve_game(Ratios(table, top))
    assert sum(rows.values()) == 1 == sum(columns.values())
    assert min(*rows.values(), *columns.values()) > 0
    assert max(sum(w * int(table[h, i]) for h, w in rows.items()) for i in range(shape[1])) == value * top
    assert min(sum(w * int(table[h, i]) for i, w in columns.items()) for h in range(shape[0])) == value * top


def test_classes_too_large_for_one_block_agree_too():
    rng = np.random.default_rng(0)
    for size, points in ((40, 30_000), (6000, 300)):
        matrix = rng.choice(np.array([-1, 1], dtype=np.int8), (size, points), p=[0.01, 0.99])
        instance = Instance.of(matrix, [([Fraction(1, points)] * points, [1] * points)])
        assert instance.losses.numerators[:, 0].tolist() == (matrix < 0).sum(axis=1).tolist()
        differs = matrix != matrix[0]
        counts = differs.sum(axis=1)
        ratios = (Fraction(int(differs[counts <= r].any(axis=0).sum()), int(r)) for r in set(counts) - {0})
        assert instance.theta(Fraction(1, points), 0) == max(ratios)


def test_an_abstention_counts_as_a_mistake():
    instance = Instance.of([[1, 1]], [(["1/4", "3/4"], [1, "2/3"])])
    assert instance.error(Abstaining([0, 1])) == Fraction(1, 4) + Fraction(1, 4)
