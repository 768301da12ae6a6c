"""The encoding against the exact model, on random statements and random instances."""

import operator
from collections import Counter
from fractions import Fraction
from random import Random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from mdlverify.model import Instance
from mdlverify.prove import (
    Distributions,
    Statement,
    Valuation,
    all_of,
    any_of,
    classifiers,
    disagreement,
    maximum,
    minimum,
    parameter,
    prove,
    region,
)
from mdlverify.prove.library import STEPS

COMPARISONS = [operator.le, operator.lt, operator.ge, operator.gt, operator.eq, operator.ne]
seeds = st.integers(0, 2**32)


class Vocabulary:
    """Random expressions over three classifiers, a region, a parameter and every kind of law."""

    def __init__(self, random):
        self.random = random
        self.members = f, g, _ = classifiers("f", "g", "h")
        d = Distributions(random.randint(1, 3))
        corrupted = d.corrupted("1/4")
        surrogate = d.surrogate(same_on=region("R"))
        imputed = d.imputed(f, outside=region("R"))
        self.laws = [d, d, imputed, corrupted, surrogate, corrupted.imputed(g, outside=f != g)]
        self.k = d.k
        self.names = Statement(
            all_of(law.error(h) <= parameter("r") for law in self.laws for h in self.members)
        )

    def member(self):
        return self.random.choice(self.members)

    def region(self, depth=1):
        options = [
            lambda: region("R"),
            lambda: self.member().positive,
            lambda: self.member() != self.member(),
            lambda: self.member() == self.member(),
            lambda: disagreement(self.members),
        ]
        if depth:
            combine = self.random.choice([operator.and_, operator.or_, operator.sub])
            options += [lambda: ~self.region(0), lambda: combine(self.region(0), self.region(0))] * 2
        return self.random.choice(options)()

    def term(self, depth=1):
        law = self.random.choice(self.laws)
        law = self.random.choice([law, *law])
        options = [
            lambda: law.error(self.member()),
            lambda: law.rho(self.member(), self.member()),
            lambda: law.mass(self.region()),
        ]
        if depth:
            combine = self.random.choice([operator.add, operator.sub, maximum, minimum])
            options += [
                lambda: combine(self.term(depth - 1), self.term(depth - 1)),
                lambda: abs(self.term(depth - 1) - parameter("r")),
                lambda: (1 - self.random.randint(-3, 3) * self.term(depth - 1)) / 2,
            ]
        return self.random.choice(options)()

    def formula(self, depth=1):
        options = [lambda: self.random.choice(COMPARISONS)(self.term(), self.term())] * 3
        options += [lambda: self.region() <= self.region()]
        if depth:
            combine = self.random.choice([operator.and_, operator.or_, lambda a, b: a.implies(b)])
            options += [lambda: ~self.formula(0), lambda: combine(self.formula(0), self.formula(0))]
        return self.random.choice(options)()


def random_valuation(random, statement):
    """Up to six points, so cells are shared, empty or without mass. Errors tend to be small."""
    points = [f"x{x}" for x in range(random.randint(1, 6))]
    truth = [random.choice([-1, 1]) for _ in points]
    hypotheses = {name: [y * random.choice([1, 1, 1, -1]) for y in truth] for name in statement.classifiers}
    regions = {name: [x for x in points if random.random() < 0.7] for name in statement.regions}
    parameters = {name: Fraction(random.randint(0, 8), 8) for name in statement.parameters}
    if not statement.k:
        return Valuation(parameters=parameters)

    def shares(count):
        weights = [random.randint(0, 4) for _ in range(count)]
        weights[random.randrange(count)] += 1
        return [Fraction(weight, sum(weights)) for weight in weights]

    def chance(y):
        return random.choice([Fraction(y + 1, 2)] * 3 + [Fraction(random.randint(0, 6), 6)])

    laws = [(shares(len(points)), list(map(chance, truth))) for _ in range(statement.k)]
    instance = Instance.of(hypotheses, laws, points=points)

    def changed(law, mass, p_plus):
        if law.operation == "corrupted":
            level = Valuation(parameters=parameters).value(law.operands[1])
            return mass, [min(1, max(0, p + level * random.randint(-2, 2) / 2)) for p in p_plus]
        mass, p_plus = list(mass), list(p_plus)
        if free := [x for x, point in enumerate(points) if point not in regions[law.operands[1].detail]]:
            total = sum(mass[x] for x in free)
            for x, share in zip(free, shares(len(free)), strict=True):
                mass[x], p_plus[x] = total * share, chance(truth[x])
        return mass, p_plus

    others = {
        law.detail: Instance.of(hypotheses, [changed(law, *each) for each in laws], points=points)
        for law in statement.laws
    }
    return Valuation(instance, parameters=parameters, regions=regions, laws=others)


def test_random_statements_that_are_proved_hold_on_random_instances():
    outcomes = Counter()
    for seed in range(500):
        words = Vocabulary(Random(seed))
        result = prove(words.formula(), given=[words.formula() for _ in range(seed % 3)])
        outcomes[result.status] += 1
        statement = result.statement
        if result.status in ("proved", "contradictory"):
            for _ in range(20):
                valuation = random_valuation(words.random, words.names)
                used = {law.detail: valuation.laws[law.detail] for law in statement.laws}
                valuation = Valuation(**{**vars(valuation), "laws": used})
                if all(map(valuation.holds, statement.premises)):
                    assert result.status == "proved" and valuation.holds(statement.conclusion), result
                    outcomes["premises met"] += 1
    assert outcomes["unknown"] == 0  # which is what a model rejected by the exact recheck would give
    assert outcomes["proved"] >= 15 and outcomes["contradictory"] >= 3 and outcomes["premises met"] >= 150


@settings(phases=[Phase.generate])  # a smaller seed is no simpler
@given(seeds)
def test_what_is_true_of_some_instance_is_never_disproved(seed):
    """A wrong proof means that the encoding misses an instance. So describe one closely, and ask for it."""
    words = Vocabulary(Random(seed))
    valuation = random_valuation(words.random, words.names)
    terms = [words.term(2) for _ in range(6)] + [law.error(words.member()) for law in words.laws]
    facts = [term == valuation.value(term) for term in terms]
    facts += [fact if valuation.holds(fact) else ~fact for fact in (words.formula() for _ in range(3))]
    result = prove(any_of(~fact for fact in facts))
    assert result.status == "refuted"
    assert list(map(result.witness.value, terms)) == list(map(valuation.value, terms))


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_library_steps_hold_on_random_instances(step):
    random = Random(step.name)
    statement = step.statement(min(2, step.ks[-1]))
    met = 0
    for _ in range(20_000):
        valuation = random_valuation(random, statement)
        if all(map(valuation.holds, statement.premises)):
            assert valuation.holds(statement.conclusion), valuation
            if (met := met + 1) == 20:
                break
    assert met == 20
